"""Student copies of the solution notebooks, each with the student's own seed."""

import hashlib
import json
import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import bilink
from bilink._checks import listing
from bilink.data.labels import find_columns, label_key, matching_columns
from bilink.notebooks.classroom.blanks import blank, checks_a_written_answer
from bilink.notebooks.classroom.lesson import N_SEEDS, settled_seed

EXERCISES = tuple(sorted(Path(__file__).parent.glob("*.ipynb")))

_PROMPT = "**Your answer:** *double-click here, and write two or three sentences.*"
_NAME_COLUMNS = ("name", "student", "full name", "student name")
_NOT_IN_FOLDER_NAMES = re.compile(r'[<>:"/\\|?*]|^\.|\.$')
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def student_seed(name: str, course_seed: int = 0) -> int:
    """The same seed for a name on every machine, whatever its letter case and spacing.

    Parameters
    ----------
    name : str
        The student's name.
    course_seed : int
        Change it to change everybody's seed, for example for a new year.

    Returns
    -------
    int

    Examples
    --------
    >>> student_seed("Student One") == student_seed(" student  ONE ")
    True
    """
    digest = hashlib.sha256(f"{course_seed} {_tidy(name).casefold()}".encode()).hexdigest()
    return int(digest, 16) % N_SEEDS


def exercise_copy(
    path: str | os.PathLike[str],
    seed: int | None = 0,
    *,
    student: str = "",
    solutions: bool = False,
) -> bytes:
    """A student's copy of a solution notebook, with no outputs and with its answers left blank.

    Parameters
    ----------
    path : path
        The notebook. Its answers are in cells tagged "answer", or inside `lesson.check`.
    seed : int or None
        It is written into the cell tagged "parameters". None draws one.
    student : str
        A name to write beside the seed.
    solutions : bool
        Whether to keep the answers.

    Returns
    -------
    bytes
        The contents of an .ipynb file.

    Examples
    --------
    >>> b"shared = ..." in exercise_copy(EXERCISES[0], seed=7)
    True
    """
    owner = f"the data of {_tidy(student)}" if student else "your own data"
    seed_line = f"seed = {settled_seed(seed)}  # {owner}"
    notebook = json.loads(Path(path).read_bytes())
    notebook["metadata"].pop("widgets", None)
    blanks: set[str] = set()
    for number, cell in enumerate(notebook["cells"], start=1):
        tags, source = cell["metadata"].get("tags", []), "".join(cell["source"])
        is_code = cell["cell_type"] == "code"
        if "parameters" in tags:
            source = re.sub(r"(?m)^seed *(:[^=\n]*)?=.*", lambda _: seed_line, source)
        elif not solutions and ("answer" in tags or (is_code and checks_a_written_answer(source))):
            try:
                source = blank(source, blanks) if is_code else _PROMPT
            except SyntaxError as error:
                raise ValueError(
                    f"Cell {number} of {Path(path).name} cannot be left blank: {error.msg}."
                ) from None
            cell.pop("attachments", None)
        cell["source"] = source.splitlines(keepends=True)
        if is_code:
            cell.update(outputs=[], execution_count=None)
    return (json.dumps(notebook, indent=1) + "\n").encode()


def course_files(
    students: Sequence[str] = (), seed: int | None = 0, *, solutions: bool = False
) -> dict[str, bytes]:
    """The five exercises: one set, or a folder for each student.

    Parameters
    ----------
    students : list of str
        Their names. Each gets the `student_seed` of their name and `seed`.
    seed : int or None
        None draws one.
    solutions : bool
        Whether to keep the answers.

    Returns
    -------
    dict
        Each file's contents, by its relative path.

    Examples
    --------
    >>> next(iter(course_files(["Student One"])))
    'classroom/Student One/1-overlap-by-chance.ipynb'
    """
    seed = settled_seed(seed)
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
