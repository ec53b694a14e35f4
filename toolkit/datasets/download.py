"""Roll calls of the Seimas, the parliament of Lithuania, from 2008 to 2014."""

import hashlib
import os
from pathlib import Path

import numpy as np
import pandas as pd

from bilink.data.bipartite import Bipartite
from bilink.data.labels import NO_GROUP
from bilink.data.spells import Votes, matrix_spells

ADDRESS = (
    "https://raw.githubusercontent.com/bliausmas/seimas/"
    "758a8b9d11f34de614b9b46d309496dfcdffd543/data/"
)
CHECKSUMS = {
    "2008.11.17-2009.07.15.csv": "bdfe30bb80877f2408b2a486e4d4c2d4d6843311a8511256fd70d2d548b3abcc",
    "2009.07.16-2010.01.21.csv": "ccd13ba04d759212128aa08dacdaabdc2211e2da19216ce36669faae569a1cbd",
    "2010.02.11-2010.09.16.csv": "654aaf45db6910ae47e3b3e1fdf18a6db93163d421d81a2e4bc5395c4228dfee",
    "2010.09.21-2012.11.14.csv": "b95a311e156d2f0f427cb757790bdf129527ffa9588b94e5c5c63f12b05dd766",
    "2012.11.16-dabar.csv": "58284c2c1108a0c692c8ea368c3d42581d34dd56d6eb6bc3644f7f1c8eebd5f7",
    "frakcijos_2008.11.17-2009.07.15.csv": (
        "053af8c7e49a288fb535121e9ced8e9b49e59179ce4608571621023bbdfd82c1"
    ),
    "frakcijos_2009.07.16-2010.01.21.csv": (
        "04d4cccc065e910123cabaa2184819c4eed61a2b356f78454ef4f3cbd331742c"
    ),
    "frakcijos_2010.02.11-2010.09.16.csv": (
        "f782897294db230128cf0902c49cbc5d61467c19edc0ef9b21393b0a5182c4d0"
    ),
    "frakcijos_2010.09.21-2012.11.14.csv": (
        "95b1a7c40f0619900a3eb41aab32dbabdd5b337d8b42d6997f33047f83e74d14"
    ),
    "frakcijos_2012.11.16-dabar.csv": (
        "6b1f16aa25a54dbc44c714d7e0c610fe96237fbd97b77f3d460f1e27a66f33e7"
    ),
}
FOLDER_VARIABLE = "BILINK_SEIMAS"

_FACTIONS = "frakcijos_"
_BALLOTS = {1111: "yes", 3333: "no", 2222: "abstain"}
_SECOND_TERM = pd.Timestamp("2012-11-16")
_SECONDS_TO_CONNECT = 5


def _supply() -> str:
    return (
        f"Save the files {', '.join(CHECKSUMS)} from {ADDRESS} in one folder. Give that folder, "
        f"or name it in the environment variable {FOLDER_VARIABLE}."
    )


def _download() -> Path:
    import pooch

    store = pooch.create(pooch.os_cache("bilink") / "seimas", ADDRESS, registry=CHECKSUMS)
    try:
        for name in CHECKSUMS:
            store.fetch(name, downloader=pooch.HTTPDownloader(timeout=(_SECONDS_TO_CONNECT, 30)))
    except (OSError, ValueError) as error:
        raise ValueError(
            f"The Seimas votes could not be downloaded ({type(error).__name__}: {error}). "
            f"{_supply()} datasets.parliament() is a simulated stand-in that needs no files."
        ) from None
    return Path(store.abspath)


def _checked(folder: Path) -> Path:
    for name, checksum in CHECKSUMS.items():
        if not (folder / name).is_file():
            raise ValueError(f"The folder {folder} has no file {name}. {_supply()}")
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != checksum:
            raise ValueError(f"{folder / name} differs from the published file. {_supply()}")
    return folder


def _stacked(folder: Path, prefix: str, dtype: type) -> pd.DataFrame:
    names = [prefix + name for name in CHECKSUMS if not name.startswith(_FACTIONS)]
    parts = [
        pd.read_csv(folder / name, sep=";", index_col=0, dtype=object, na_filter=False)
        for name in names
    ]
    return pd.concat([part.astype(dtype) for part in parts]).rename(columns=int).sort_index(axis=1)


def seimas(folder: str | os.PathLike[str] | None = None) -> Votes:
    """The ballots (yes, no, abstain) and faction spells of 214 members in 12,211 roll calls.

    Roll calls are numbered from 1, and have a time and a `term`. A member's `party` is the faction,
    and changes over time.

    Parameters
    ----------
    folder : path, optional
        Where the files (18 MB) are; by default, the environment variable BILINK_SEIMAS says. With
        neither, they are downloaded once and cached.

    Returns
    -------
    Votes

    References
    ----------
    Office of the Seimas (www.lrs.lt, CC BY 4.0), compiled in github.com/bliausmas/seimas.

    Examples
    --------
    >>> seimas().data.shape  # doctest: +SKIP
    (214, 12211)
    """
    folder = folder or os.environ.get(FOLDER_VARIABLE)
    source = _checked(Path(folder).expanduser()) if folder else _download()
    ballots = _stacked(source, "", int)
    factions = _stacked(source, _FACTIONS, object).reindex_like(ballots).to_numpy().T
    codes, groups = pd.factorize(factions.ravel())
    codes = np.where(np.append(groups == NO_GROUP, True)[codes], -1, codes).reshape(factions.shape)
    times = pd.to_datetime(ballots.index.str.split("_", n=1).str[1], format="%Y-%m-%d_%H:%M:%S")
    term = pd.Series(np.where(times < _SECOND_TERM, "2008-2012", "2012-2016"), name="term")
    data = Bipartite(
        np.select([code == ballots.to_numpy().T for code in _BALLOTS], [1, 2, 3]),
        ballots.columns.rename("member"),
        pd.RangeIndex(1, len(ballots) + 1, name="rollcall"),
        "typed",
        list(_BALLOTS.values()),
        event_attributes=term.to_frame(),
        times=times,
    )
    spells = matrix_spells(codes, data, pd.Index(groups), term)
    return Votes(data.with_spells(spells), spells)
