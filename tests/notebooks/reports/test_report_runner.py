"""`bilink report` and `bilink notebooks`, on small notebooks that start quickly."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import symtable
import sys
from pathlib import Path

import nbformat
import pytest
from report_tools import WRITTEN_BY_RELEASE, Page, bilink_command, summary_of, write_notebook

from bilink._options import Use
from bilink.notebooks.parameters import check
from bilink.notebooks.reports.catalogue import REPORTS, find_template

COUNTING = """import json, pathlib
lines = pathlib.Path(file).read_text(encoding="utf-8").split()
if len(lines) < least:
    raise ValueError(f"Only {len(lines)} lines.")
pathlib.Path(save_to, f"{lines[0]}.csv").write_text("x")
pathlib.Path(save_to, "summary.json").write_text(json.dumps({"headline": {"lines": len(lines)}}))
print("<b>", lines, words)"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with an awkward name, that holds a notebook which counts lines."""
    path = tmp_path / "my {data} $HOME \u017e"
    path.mkdir()
    monkeypatch.chdir(path)
    parameters = 'file: "File" = None\nleast = 1\nwords = ["a"]\nseed = 3\nsave_to = None'
    write_notebook(path / "count.ipynb", parameters, "# Lines $x^2$", COUNTING)
    (path / "in.txt").write_text("one two", encoding="utf-8")
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_is_recorded_and_a_failed_one_keeps_it(folder):
    run = "report", "count.ipynb", "-p", "file", "in.txt", "-o", "out put/r.html"
    assert bilink_command(*run, "-p", "words", "x", "-p", "words", "y, z").exit_code == 0
    page, results = folder / "out put/r.html", folder / "out put/r_files"
    summary, digest = summary_of(page), hashlib.sha256(b"one two").hexdigest()
    assert summary["inputs"] == [{"parameter": "file", "file": "in.txt", "sha256": digest}]
    assert summary["parameters"] == {
        "file": "in.txt",
        "least": 1,
        "words": ["x", "y, z"],
        "seed": 3,
    }
    assert (summary["seed"], summary["headline"]) == (3, {"lines": 2})
    assert {"python", "bilink", "numpy"} <= set(summary["versions"])
    assert digest in Page(page).text and "<b> ['one', 'two'] ['x', 'y, z']" in Page(page).text
    assert folder.parent.name not in page.read_text(encoding="utf-8")
    executed = nbformat.read(results / "count.ipynb", as_version=4)
    assert executed.cells[-1].outputs and ".bilink-" not in json.dumps(executed)

    (results / "notes.txt").write_text("mine", encoding="utf-8")
    before = contents(folder)
    failed = bilink_command(*run, "-p", "least", "5")
    assert (failed.exit_code, failed.stderr.strip()) == (1, "Error: Only 2 lines.")
    assert contents(folder) == before

    (folder / "in.txt").write_text("three", encoding="utf-8")
    (results / "three.csv").write_text("mine", encoding="utf-8")
    before = contents(folder)
    assert "three.csv was not written by a report" in bilink_command(*run).stderr
    assert contents(folder) == before

    (results / "three.csv").unlink()
    for path in page, results / "summary.json":
        path.chmod(0o600)
    private = page.stat().st_mode
    assert bilink_command(*run).exit_code == 0
    assert page.stat().st_mode == (results / "summary.json").stat().st_mode == private
    kept = {path.name for path in results.iterdir()}
    assert kept == {"three.csv", "count.ipynb", "summary.json", "notes.txt"}


def test_a_kernel_that_dies_is_named(folder):
    notebook = write_notebook(folder / "crash.ipynb", "", "import os; os._exit(1)")
    result = bilink_command("report", notebook)
    assert result.exit_code == 1 and "ended early" in result.stderr
    assert not list(folder.glob("crash.html"))


def test_no_kernel_need_be_registered_and_no_locale_assumed(folder):
    stranger = folder / "jupyter/kernels/python3"
    stranger.mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "Other", "language": "python"}
    (stranger / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    write_notebook(folder / "who.ipynb", "", "import sys, tables; print(sys.prefix, tables.Z)")
    (folder / "tables.py").write_text("Z = '\\u017e'", encoding="ascii")
    plain = {"JUPYTER_PATH": str(folder / "jupyter"), "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "bilink", "report", "who.ipynb"]
    done = subprocess.run(command, env=os.environ | plain, capture_output=True, check=True)
    assert f"{sys.prefix} \u017e" in Page(folder / "who.html").text
    assert done.stderr == b""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["-p", "alhpa", "0.1"],
            "no parameter 'alhpa'. Did you mean alpha?\nThe parameters are: s",
        ),
        (["-p", "alpha", "high"], "alpha must be a number above 0, up to 1; got 'high'"),
        (["-p", "alpha", "nan"], "alpha must be"),
        (["-p", "seed", "1.5"], "seed must be a whole number"),
        (["-p", "correction", "fdr"], "one of 'bonferroni'"),
        (["-p", "source", "senate"], "one of 'simulated', 'seimas'"),
        (["-p", "start", "01/02/2020"], "start must be a year, a month or a day"),
        (["-p", "end", "2020-13"], "end must be"),
        (["-p", "seed", "1", "-p", "seed", "2"], "seed takes one value"),
        (["-p", "save_to", "x"], "no parameter 'save_to'"),
        (["-p", "file", "gone.csv"], "gone.csv, which does not exist"),
        (["-o", "out.pdf"], "ends in .html"),
        (["-o", "mine.html"], "files that are not a report's"),
        (["-p", "dayfirst", "maybe"], "The parameter dayfirst takes true or false"),
        (["-p", "duplicates", "merge"], "duplicates must be one of"),
        (["-o", "old.html", "-p", "file", "old_files/edges.csv"], "edges.csv"),
        (["-p", "seed", "1"], "politics.html was not written by bilink"),
        (["-f", "runs.yaml", "-o", "."], "index.html was not written by bilink"),
        (["-f", "runs.yaml", "-o", "mine_files"], "a.html was not written by bilink"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(folder, monkeypatch, arguments, message):
    monkeypatch.setattr("bilink.notebooks.runner.execute", None)
    (folder / "mine_files").mkdir()
    shutil.copytree(WRITTEN_BY_RELEASE, folder / "old_files")
    for name in (
        "mine_files/a.html",
        "index.html",
        *["politics.html"] * ("politics.html" in message),
    ):
        (folder / name).write_text("<!DOCTYPE html><p>Mine", encoding="utf-8")
    (folder / "runs.yaml").write_text("- {name: a}", encoding="utf-8")
    before = contents(folder)
    result = bilink_command("report", "politics", *arguments)
    assert result.exit_code == 1 and message in result.stderr
    assert contents(folder) == before


def test_values_get_their_declared_types(tmp_path):
    given = {"signed": "Yes", "min-agents": "3", "agent": "a, b", "type": "007", "absent": ""}
    given |= {"start": 2009, "file": "~/x.csv", "null": "bicm", "time": "", "correction": "none"}
    given |= {"strata": "3", "within": "week", "dayfirst": "false", "sep": "\t"}
    assert check(find_template("projection").parameters, given, tmp_path) == {
        "signed": True,
        "min_agents": 3,
        "agent": ["a", "b"],
        "type": "007",
        "absent": [],
        "start": "2009",
        "file": str(Path.home().resolve() / "x.csv"),
        "null": "bicm",
        "time": None,
        "correction": "none",
        "strata": 3,
        "within": "week",
        "dayfirst": False,
        "sep": "\t",
    }


PARAMETERS_OF_FIRST_RELEASE = {
    "politics": """
        source file members rollcalls spells agent event type party time absent opposing
        where start end min_voters alpha correction span window step unaffiliated watch_at
        encoding sheet sep decimal dayfirst earlier seed""",
    "investors": """
        file agent day bought sold side quantity security attributes category where start
        end theta min_days alpha correction encoding sheet sep decimal dayfirst earlier seed""",
    "projection": """
        file null agent event type weight kind absent time where start end agent_attributes
        event_attributes color duplicates negative links threshold transpose min_agents
        min_events opposing signed presence preferences combine draws alpha correction
        encoding sheet sep decimal dayfirst earlier seed""",
    "null-models": """
        file agent event weight time where start end attributes color duplicates negative
        nouns links threshold unit draws alpha correction encoding sheet sep decimal
        dayfirst earlier seed""",
    "reconstruction": """
        file source target n_events n_runs sweep_runs direct_runs alpha seed""",
}


@pytest.mark.parametrize("name", REPORTS)
def test_released_parameters_are_still_taken(name):
    assert set(PARAMETERS_OF_FIRST_RELEASE[name].split()) <= set(find_template(name).parameters)


def test_with_no_name_reports_and_parameters_are_listed():
    listed = bilink_command("report").output
    for name in REPORTS:
        assert f"{name}: " in listed
        for parameter in find_template(name).parameters.values():
            assert parameter.help and f"  {parameter.name} " in listed
    assert "politics:" not in bilink_command("report", "investors", "--list").output
    assert "'politics', 'investors'" in bilink_command("report", "politic").stderr


def test_a_batch_goes_on_after_a_failure(folder):
    (folder / "jobs").mkdir()
    (folder / "jobs/in.txt").write_text("a b c", encoding="utf-8")
    runs = "- {name: short, least: 9}\n- {name: a/b <i>, file: in.txt, words: [yes, no]}\n- {}"
    runs += "\n- {name: gone, file: no such.txt}\n- {name: crash, report: crash.ipynb}"
    crash = "raise FileExistsError(17, 'File exists', '/usr/local/lib')"
    write_notebook(folder / "jobs/crash.ipynb", "file: 'File' = None", crash)
    (folder / "jobs/runs.yaml").write_text(runs, encoding="utf-8")
    result = bilink_command("report", "count.ipynb", "-p", "file", "in.txt", "-f", "jobs/runs.yaml")
    assert result.exit_code == 1 and "3 of 5 runs failed" in result.stderr
    index = Page(folder / "reports/index.html")
    assert "short count file = in.txt least = 9 Only 2 lines." in index.text
    assert "gone count file = no such.txt The parameter file names no such.txt," in index.text
    assert "FileExistsError: [Errno 17] File exists: 'lib'" in index.text
    assert not re.search(r"Traceback|\w\w/\w|/\w\w", index.text)
    assert Page(folder / "reports/count-3.html").text.startswith("count-3: Lines")
    links = [attributes["href"] for tag, attributes in index.tags if tag == "a"]
    assert links == ["./a_b%20_i_.html", "./count-3.html"]
    second, third = (summary_of(folder / "reports" / n) for n in ("a_b _i_.html", "count-3.html"))
    assert (second["headline"], third["headline"]) == ({"lines": 3}, {"lines": 2})
    assert second["parameters"]["words"] == ["yes", "no"]


def test_a_batch_may_be_a_spreadsheet(folder):
    (folder / "runs.csv").write_text("name;file;least\n2020;in.txt;2\n2021;in.txt;\n", "utf-8")
    assert bilink_command("report", "count.ipynb", "-f", "runs.csv", "-o", "all").exit_code == 0
    runs = [summary_of(folder / f"all/{year}.html") for year in (2020, 2021)]
    assert [run["parameters"]["least"] for run in runs] == [2, 1]


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ("- {least: 1}\n- {lest: 1}", "Run 2 of runs.yaml: There is no parameter 'lest'"),
        ("- {name: A}\n- {name: a}", "'a' is taken"),
        ("- {name: index}", "'index' is taken"),
        ("least: 1", "must hold a list of runs"),
        ("- {least: 1", "Cannot read runs.yaml"),
    ],
)
def test_a_faulty_batch_runs_nothing(folder, runs, message):
    (folder / "runs.yaml").write_text(runs, encoding="utf-8")
    result = bilink_command("report", "count.ipynb", "-f", "runs.yaml")
    assert result.exit_code == 1 and message in result.stderr
    assert not (folder / "reports").exists()


def test_copies_overwrite_nothing(folder):
    (folder / "politics.ipynb").write_text("mine", encoding="utf-8")
    result = bilink_command("notebooks", ".")
    assert "Kept politics.ipynb" in result.output
    assert (folder / "politics.ipynb").read_text(encoding="utf-8") == "mine"
    for name in REPORTS[1:]:
        assert (folder / f"{name}.ipynb").read_bytes() == find_template(name).path.read_bytes()


@pytest.mark.parametrize("name", REPORTS)
def test_shipped_notebooks_have_short_cells_and_no_outputs(name):
    notebook = nbformat.read(find_template(name).path, as_version=4)
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert not cell.outputs and cell.execution_count is None
            assert len(cell.source.splitlines()) <= 12 or "parameters" in cell.metadata.get(
                "tags", []
            )


@pytest.mark.parametrize("slip", ["in.csv", "--file in.csv", "-p file=in.csv", "-p opposing a b"])
def test_other_ways_to_give_a_parameter_are_shown_the_right_one(slip):
    result = bilink_command("report", "politics", *slip.split())
    assert result.exit_code == 2 and "-p KEY VALUE, as in: -p file" in result.stderr


def test_a_missing_default_column_names_its_parameter(folder):
    parameters = 'agent = "member"  # the column of members'
    reading = "import bilink; bilink.read('in.csv', agent, 'bill')"
    (folder / "in.csv").write_text("who,bill\nAnn,1\n", encoding="utf-8")
    result = bilink_command("report", write_notebook(folder / "read.ipynb", parameters, reading))
    assert "Set -p agent to the column of members." in result.stderr


def test_a_refusal_advises_parameters_that_work(folder):
    rows = [f"{who},0{day}/01/2024" for who in ("Ann", "Bo") for day in (2, 3)]
    (folder / "in.csv").write_text("\n".join(["who,day", *rows]), encoding="utf-8")
    given = "-p file in.csv -p agent who -p event day -p time day -p null bicm -p sep ,"
    message = bilink_command("report", "projection", *given.split()).stderr
    assert (
        "unknown parameter" not in message
        and "-p dayfirst true" in message
        and "dayfirst=" not in message
    )


@pytest.mark.parametrize(
    ("use", "words"),
    [
        (Use("absent", []), '-p absent ""'),
        (Use("opposing", [("yes", "no")]), "-p opposing yes,no"),
        (Use("where", "id != ''"), "-p where \"id != ''\""),
        (Use("codes", {"yes": [1, 2], "no": 0}), "-p codes yes=1,yes=2,no=0"),
        (Use("rca", True, "data.rca()"), "-p links rca"),
        (Use("strata"), "-p strata"),
    ],
)
def test_options_are_spelt_as_parameters(use, words):
    assert find_template("projection").spell(use) == words


@pytest.mark.parametrize("name", REPORTS)
def test_no_variable_of_a_shipped_notebook_is_taken_for_an_option(name):
    """Cells are run again in Jupyter, when the later ones have already set their variables."""
    template = find_template(name)
    code = [c.source for c in nbformat.read(template.path, 4).cells if c.cell_type == "code"]
    table = symtable.symtable("\n".join(code), name, "exec")
    assigned = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()}
    assert not assigned & {key for key, value in template.parameters.items() if value.option}
