"""Handing out the course."""

import json
import os
import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner

from bilink.notebooks.classroom import course_files, exercise_copy, student_seed
from bilink.notebooks.classroom.copies import EXERCISES, read_roster
from bilink.notebooks.cli import main

NAMES = ["Žilvinė One", "Two, Student"]
each_exercise = pytest.mark.parametrize("path", EXERCISES, ids=lambda path: path.stem)


def hand_out(*arguments):
    return CliRunner().invoke(main, ["notebooks", *map(str, arguments)])


def seeds_in(folder):
    texts = [path.read_text("ascii") for path in folder.glob("*.ipynb")]
    assert len(texts) == 5
    return {int(re.search(r"seed = (\d+)", text)[1]) for text in texts}


@each_exercise
def test_shipped_exercises_are_clean_and_planned_for_45_minutes(path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert "**Goals.**" in notebook.cells[0].source
    minutes = re.findall(r"## Task \d\. .* \((\d+) minutes\)", path.read_text("utf-8"))
    assert sum(map(int, minutes)) == 45


@each_exercise
def test_student_copies_hold_no_solution(path):
    copy = nbformat.reads(exercise_copy(path, 5).decode("ascii"), 4)
    nbformat.validate(copy)
    everything = "\n".join(cell.source for cell in copy.cells)
    harmless = re.compile(r'\w+ = \.\.\.|def .*:| +""".*"""| +return \.\.\.|lesson\.check\(.*\)|')
    answers = 0
    for full, blank in zip(nbformat.read(path, 4).cells, copy.cells, strict=True):
        if "answer" not in full.metadata.get("tags", []):
            assert "lesson.check" not in full.source
            continue
        answers += 1
        if full.cell_type == "markdown":
            assert full.source[20:60] not in everything and "Your answer" in blank.source
        else:
            assert all(map(harmless.fullmatch, blank.source.split("\n"))), blank.source
    assert answers >= 6 and "Model answer" not in everything


def test_an_edited_and_executed_notebook_leaks_nothing(tmp_path):
    source = (
        "x, y = 42, 42  # 42\nfor _ in range(42):\n    x += 42\nprint(42)\n"
        "def f(a):\n    # 42\n    return 42\nlesson.check(x=x)"
    )
    output = nbformat.v4.new_output("stream", text="42")
    cell = nbformat.v4.new_code_cell(
        source, id="a", outputs=[output], metadata={"tags": ["answer"]}
    )
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"widgets": {"state": 42}})
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    copy = exercise_copy(tmp_path / "mine.ipynb")
    assert b"42" not in copy
    code = "".join(json.loads(copy)["cells"][0]["source"])
    assert " ".join(code.split()) == "x = ... y = ... def f(a): return ... lesson.check(x=x)"


def copy_of(folder, *sources, tags=("answer",)):
    cells = [nbformat.v4.new_code_cell(text, metadata={"tags": list(tags)}) for text in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "mine.ipynb")
    return nbformat.reads(exercise_copy(folder / "mine.ipynb", 7).decode(), 4).cells[-1].source


@pytest.mark.parametrize(
    ("solution", "left"),
    [
        ("lesson.check(x=42)", "lesson.check(x=...)"),
        ("y = 1\nlesson.check(x=y * 42, y=y)", "y = ... lesson.check(x=..., y=y)"),
        ("lesson.check(x=given_above)", "lesson.check(x=...)"),
        ("lesson.check(f=lambda a: 42)", "lesson.check(f=...)"),
        ("x = 42\nlesson.check(\n    x=x,  # 42\n) and 42", "x = ... lesson.check(x=x)"),
        ("mine = 42\nassert lesson.check(x=mine), 42", "mine = ... lesson.check(x=mine)"),
        ("x: Literal[42] = 42\nlesson.check(x=x)", "x = ... lesson.check(x=x)"),
        ("x = y = 42\n[a, (b, *c)] = 42\nd[42] = 42", "x = ... y = ... a = ... b = ... c = ..."),
        ("if a > 42:\n    x = 42\nelse:\n    x = 43\nprint(y := 42)", "x = ... y = ..."),
        ("%time x = 42\nlesson.check(x=x)", "x = ... lesson.check(x=x)"),
        ("%%time\nx = 42\n%time lesson.check(x=x)", "x = ... lesson.check(x=x)"),
        ("x = %time f(42)\n!echo 42\nf?\n%timeit -n 42 f()\n%who", "x = ..."),
        (
            "@cache(42)\ndef f(a: int) -> int:\n    'Twice.'\n    b = 42",
            'def f(a: int) -> int: """Twice.""" return ...',
        ),
        ("class A:\n    b = 42", "A = ..."),
    ],
)
def test_an_answer_in_any_form_is_left_blank(solution, left, tmp_path):
    assert " ".join(copy_of(tmp_path, solution).split()) == left


def test_a_check_may_stand_apart_from_its_answer(tmp_path):
    assert copy_of(tmp_path, "x = 42", "lesson.check(x=x)") == "lesson.check(x=x)"


def test_an_answer_inside_a_check_needs_no_tag(tmp_path):
    assert copy_of(tmp_path, "lesson.check(x=42)", tags=()) == "lesson.check(x=...)"
    scaffold = "x = ...  # count them\nlesson.check(x=x, y=...)"
    assert copy_of(tmp_path, scaffold, tags=()) == scaffold


@pytest.mark.parametrize("solution", ["x = 42 +", "lesson.check(**{'x': 42})"])
def test_an_answer_that_cannot_be_read_is_refused(solution, tmp_path):
    with pytest.raises(ValueError, match=r"Cell 2 of mine\.ipynb"):
        copy_of(tmp_path, "y = 1", solution)


@pytest.mark.parametrize("line", ["seed=0", "seed: int = 0  # mine"])
def test_the_seed_is_set_however_it_was_written(line, tmp_path):
    assert copy_of(tmp_path, line, tags=["parameters"]).startswith("seed = 7 ")


def test_student_copies_are_the_default_and_differ_between_people(tmp_path):
    for name in "ab":
        assert hand_out(tmp_path / name).exit_code == 0
    assert not (tmp_path / "a/solutions").exists()
    assert not any(b"Model answer" in path.read_bytes() for path in tmp_path.rglob("*.ipynb"))
    assert len(seeds_in(tmp_path / "a/classroom") | seeds_in(tmp_path / "b/classroom")) == 2


def test_work_is_never_overwritten(tmp_path):
    hand_out(tmp_path, "--seed", 7)
    assert seeds_in(tmp_path / "classroom") == {7}
    mine = tmp_path / "classroom" / EXERCISES[0].name
    mine.write_bytes(b"my work")
    assert f"Kept {mine}" in hand_out(tmp_path).output
    assert mine.read_bytes() == b"my work"


def test_a_students_solutions_have_that_students_seed(tmp_path):
    hand_out(tmp_path, "--student", "One", "--student", "Two")
    hand_out(tmp_path, "--student", "One", "--solutions")
    hand_out(tmp_path / "next year", "--student", "One", "--seed", 1)
    folders = "classroom/One", "solutions/One", "classroom/Two", "next year/classroom/One"
    one, solved, two, later = (seeds_in(tmp_path / folder) for folder in folders)
    assert one == solved == {student_seed("One")} and len(one | two | later) == 3
    assert b"Model answer" in (tmp_path / "solutions/One" / EXERCISES[0].name).read_bytes()


def test_seeds_ignore_how_a_name_was_typed():
    assert student_seed("Zo\u00eb One") == student_seed(" ZOE\u0308\u00a0one")
    assert len({student_seed(f"Student {n}") for n in range(1000)}) == 1000


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("list.TXT", "\ufeffŽilvinė One\r\n\r\n Two, Student \r\n", []),
        ("class.csv", 'Id,NAME\n1,Žilvinė One\n,\n2,"Two, Student"\n', []),
        ("class.csv", 'Name\nŽilvinė One\n"Two, Student"\n', []),
        ("class.csv", "Autumn\n\nFirst;Last\nŽilvinė;One\nTwo, Student;\n", ["first", "last"]),
    ],
)
def test_rosters_as_people_save_them(name, content, columns, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    assert read_roster(tmp_path / name, columns) == NAMES


def test_a_spreadsheet_of_student_numbers(tmp_path):
    frame = pd.DataFrame({"Student": [20240001, None, 20240002], "Group": ["a", "a", "b"]})
    frame.to_excel(tmp_path / "class.xlsx", index=False)
    assert read_roster(tmp_path / "class.xlsx") == ["20240001", "20240002"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"Student One\nStudent Two\n", "no header as a .txt"),
        ("a.txt", b"\n \n", "no names"),
        ("a.txt", b"One\nTwo\nONE\n", "share the folder 'one'"),
        ("a.txt", b"Zo\xeb\n", "Save it as UTF-8"),
        ("a.txt", b"x" * 300, "80 characters"),
    ],
)
def test_a_doubtful_roster_is_refused_before_anything_is_written(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    result = hand_out(tmp_path / "out", "--roster", tmp_path / name)
    assert result.exit_code == 1 and message in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["../up", "..", "a\\b:c?", "Con", "Jr.", 'x"\nimport os'])
def test_any_name_makes_one_portable_folder_and_stays_text(name):
    path, content = next(iter(course_files([name]).items()))
    _, folder, _ = path.split("/")
    assert not re.search(r'[\\:?"\n]|\.$|^con$', folder, re.I)
    assert len(json.loads(content)["cells"][1]["source"]) == 1


def test_an_ascii_locale_and_spaces_give_the_same_copies(tmp_path):
    roster, folder = tmp_path / "my class.txt", tmp_path / "my course"
    roster.write_bytes(NAMES[0].encode())
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "bilink", "notebooks", folder, "--roster", roster]
    subprocess.run(command, env=os.environ | ascii_only, check=True, capture_output=True)
    written = [path.read_bytes() for path in sorted(folder.glob("classroom/*One/*.ipynb"))]
    assert written == list(course_files(NAMES[:1]).values())
