"""Student copies of the solution notebooks, each with the student's own seed."""

import ast
import hashlib
import json
import os
import re
import secrets
import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import bilink
from bilink._checks import check_count, listing
from bilink.data.labels import find_columns, label_key, matching_columns

EXERCISES = tuple(sorted(Path(__file__).parent.glob("*.ipynb")))
N_SEEDS = 10**9

_PROMPT = "**Your answer:** *double-click here, and write two or three sentences.*"
_NAME_COLUMNS = ("name", "student", "full name", "student name")
_NOT_IN_FOLDER_NAMES = re.compile(r'[<>:"/\\|?*]|^\.|\.$')
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def student_seed(name: str, course_seed: int = 0) -> int:
    """The same seed for a name on every machine, whatever its letter case and spacing.

    >>> student_seed("Student One") == student_seed(" student  ONE ")
    True
    """
    digest = hashlib.sha256(f"{course_seed} {_tidy(name).casefold()}".encode()).hexdigest()
    return int(digest, 16) % N_SEEDS


def exercise_copy(
    path: str | os.PathLike[str], seed: int = 0, *, student: str = "", solutions: bool = False
) -> bytes:
    """A notebook with this seed and no outputs, and with its "answer" cells left blank.

    >>> b"shared = ..." in exercise_copy(EXERCISES[0], seed=7)
    True
    """
    check_count("seed", seed, least=0)
    owner = f"the data of {_tidy(student)}" if student else "your own data"
    seed_line = f"seed = {seed}  # {owner}"
    notebook = json.loads(Path(path).read_bytes())
    notebook["metadata"].pop("widgets", None)
    for cell in notebook["cells"]:
        tags, source = cell["metadata"].get("tags", []), "".join(cell["source"])
        is_code = cell["cell_type"] == "code"
        if "parameters" in tags:
            source = re.sub(r"(?m)^seed = .*", lambda _: seed_line, source)
        elif "answer" in tags and not solutions:
            source = _blank(source) if is_code else _PROMPT
            cell.pop("attachments", None)
        cell["source"] = source.splitlines(keepends=True)
        if is_code:
            cell.update(outputs=[], execution_count=None)
    return (json.dumps(notebook, indent=1) + "\n").encode()


def course_files(
    students: Sequence[str] = (), seed: int | None = None, *, solutions: bool = False
) -> dict[str, bytes]:
    """The exercises by relative path: one set with this seed, or a folder for each student.

    Given neither, student copies get a random seed, so that people who each make their own differ.

    >>> next(iter(course_files(["Student One"])))
    'classroom/Student One/1-overlap-by-chance.ipynb'
    """
    if seed is None:
        seed = 0 if students or solutions else secrets.randbelow(N_SEEDS)
    folders = [_folder(name) for name in students]
    if repeated := [key for key, n in Counter(map(str.casefold, folders)).items() if n > 1]:
        raise ValueError(
            f"Several students would share the folder {listing(repeated)}. Tell them apart, "
            "for example by their student numbers."
        )
    top = "solutions" if solutions else "classroom"
    sets = [
        (f"{top}/{folder}", name, student_seed(name, seed))
        for folder, name in zip(folders, students, strict=True)
    ]
    return {
        f"{folder}/{path.name}": exercise_copy(path, own_seed, student=name, solutions=solutions)
        for folder, name, own_seed in sets or [(top, "", seed)]
        for path in EXERCISES
    }


def read_roster(path: Path, columns: Sequence[str] = ()) -> list[str]:
    """Names from a .txt file with one on each line, or from the `columns` of a table."""
    if path.suffix.lower() == ".txt" and not columns:
        try:
            names = path.read_text("utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise ValueError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    else:
        table = bilink.read_table(path)
        usual = [found for name in _NAME_COLUMNS for found in matching_columns(table.columns, name)]
        if not columns and not usual:
            raise ValueError(
                f"Say with --column where the names are in {path.name}: its columns are "
                f"{listing(table)}. Save a list that has no header as a .txt file."
            )
        parts = table[find_columns(table, list(columns or usual[:1]))].astype(object).fillna("")
        names = [" ".join(map(label_key, row)) for row in parts.to_numpy()]
    if not (names := [name.strip() for name in names if name.strip()]):
        raise ValueError(f"There are no names in {path.name}.")
    return names


def _tidy(name: str) -> str:
    # Under an ASCII locale, Python receives the letters of a command line as escaped bytes.
    text = name.encode(errors="surrogateescape").decode(errors="replace")
    return " ".join(re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", text)).split())


def _folder(name: str) -> str:
    """A name that every system accepts for a folder, in letters that this locale has."""
    folder = _NOT_IN_FOLDER_NAMES.sub("_", _tidy(name))
    if not 0 < len(folder) <= 80:
        raise ValueError(f"A student's name must have from 1 to 80 characters; got {name!r}.")
    folder = "_" * bool(_WINDOWS_DEVICE.match(folder)) + folder
    return os.fsdecode(folder.encode(sys.getfilesystemencoding(), "xmlcharrefreplace"))


def _blank(source: str) -> str:
    """Keep only what is known to be no answer: names, signatures, docstrings and checks."""
    parts: list[str] = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Assign):
            target = node.targets[0]
            names = target.elts if isinstance(target, ast.Tuple) else [target]
            parts += [f"{name.id} = ...\n" for name in names if isinstance(name, ast.Name)]
        elif isinstance(node, ast.FunctionDef):
            header = f"def {node.name}({ast.unparse(node.args)}):\n"
            text = ast.get_source_segment(source, node.body[0])
            docstring = f"    {text}\n" if ast.get_docstring(node) else ""
            parts.append("\n\n" * bool(parts) + f"{header}{docstring}    return ...\n\n")
        elif (code := ast.get_source_segment(source, node) or "").startswith("lesson.check("):
            parts.append(f"\n{code}\n")
    return "".join(parts).strip()
