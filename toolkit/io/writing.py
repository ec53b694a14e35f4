"""Writing files whole or not at all."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

_TABLE_NAME = re.compile(r"\.(?:(csv|tsv)(?:\.(?:gz|bz2|xz|zip))?|(parquet))$")
_FORMULA_START = r"^(?![-+]?[0-9]*\.?[0-9]+$)([-+=@\t\r])"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".bilink-") as folder:
        scratch = Path(folder, target.name)
        yield scratch
        scratch.replace(target)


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
            defuse_formulas(frame).to_csv(scratch, index=False, sep="," if form == "csv" else "\t")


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
