"""Writing files whole or not at all."""

import csv
import os
import re
import secrets
import shutil
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from bilink._checks import listing

_TABLE_NAME = re.compile(r"\.(?:(csv|tsv)(?:\.(?:gz|bz2|xz|zip))?|(parquet))$")
_FORMULA_START = r"^(?![-+]?[0-9]*\.?[0-9]+$)([-+=@\t\r])"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block succeeds.

    A file that is replaced keeps its permissions, and a new one gets those of its folder.
    """
    target = Path(path).expanduser().resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.parent / f".bilink-{secrets.token_hex(6)}" / target.name
    # On Windows an owner-only folder passes its rights on, so only a private file gets one.
    is_private = target.is_file() and not target.stat().st_mode & stat.S_IROTH
    scratch.parent.mkdir(0o700 if is_private else 0o777)
    try:
        yield scratch
        if target.is_file():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        shutil.rmtree(scratch.parent, ignore_errors=True)


def check_targets(targets: Iterable[Any], inputs: Iterable[Any] = ()) -> None:
    """Refuse to write two files of one name, or over a file that was read."""
    written = [Path(target).expanduser().resolve() for target in targets]
    spellings = Counter(str(path).casefold() for path in written)
    if alike := [path.name for path in written if spellings[str(path).casefold()] > 1]:
        raise ValueError(
            f"The outputs {listing(alike, 4)} would have the same name. Rename one, or the value "
            "that it is named for."
        )
    there = [path for path in written if path.exists()]
    for source in (Path(name).expanduser() for name in inputs):
        if source.is_file() and any(path.samefile(source) for path in there):
            raise ValueError(f"Writing {source} would overwrite the input. Choose another name.")


def table_format(path: str | os.PathLike[str], also: Sequence[str] = ()) -> str:
    """The table format that a file name asks for; `also` names other endings for the refusal."""
    match = _TABLE_NAME.search(Path(path).name.lower())
    if match is None:
        endings = ", ".join([".csv", ".tsv", ".csv.gz", ".parquet", *also])
        raise ValueError(
            f"Cannot tell how to write {Path(path).name!r}. End it in one of {endings}."
        )
    return match[1] or match[2]


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the columns as CSV, TSV or Parquet, by the file's name."""
    form = table_format(path)
    with replacing(path) as scratch:
        if form == "parquet":
            frame.rename(columns=str).to_parquet(scratch, index=False)
        else:
            _to_csv(frame, scratch, "," if form == "csv" else "\t")


def _to_csv(frame: pd.DataFrame, path: Path, sep: str) -> None:
    # The writer quotes line feeds by itself, but a lone carriage return would split its row.
    texts = [
        frame.columns,
        *(column.unique() for _, column in frame.items() if column.dtype.kind == "O"),
    ]
    returns = any("\r" in str(text) for some in texts for text in some)
    quoting: Any = csv.QUOTE_NONNUMERIC if returns else csv.QUOTE_MINIMAL
    defuse_formulas(frame).to_csv(path, index=False, sep=sep, quoting=quoting)


def defuse_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def defuse(value: object) -> object:
        return re.sub(_FORMULA_START, r"'\1", value) if isinstance(value, str) else value

    safe = frame.rename(columns=defuse)
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufcmM":
            changed = {v: defuse(v) for v in column.dropna().unique() if defuse(v) != v}
            if changed:
                safe.isetitem(place, column.astype(object).replace(changed).to_numpy())
    return safe
