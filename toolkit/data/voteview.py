"""Roll calls of the United States Congress, as voteview.com publishes them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink.data.bipartite import Bipartite
from bilink.data.delimited import read_lines
from bilink.data.files import File, existing, naming_faults
from bilink.data.filters import Where, filter_rows
from bilink.data.labels import find_columns, matching_columns, name_rows
from bilink.data.readers import read_table
from bilink.data.spells import Votes, affiliations

_TYPES = ("yes", "no", "abstain")
# By cast code: 0 not a member, 1-3 yea, 4-6 nay, 7-8 present, 9 not voting.
_TYPE_CODES = np.array([0, 1, 1, 1, 2, 2, 2, 3, 3, 0])
_PARTIES = {100: "Democrat", 200: "Republican", 328: "Independent"}
_ROLL_CALL = ["congress", "chamber", "rollnumber"]
_ORD_LINE = re.compile(r"([ \d]{3})([ \d]{5}).{4}(.{8})([ \d]{3})..(.{11})(\d+)\s*")
_DESCRIPTIONS = ["date", "bill_number", "vote_question", "vote_result", "vote_desc"]


def _read_ord(file: Path, encoding: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows, casts = [], []
    with naming_faults(file):
        lines = read_lines(file, encoding)
    for number, line in enumerate(lines, 1):
        if match := _ORD_LINE.fullmatch(line):
            congress, icpsr, state, party, name, digits = match.groups()
            rows.append(
                (int(congress), int(icpsr), state.strip(), int(party), name.strip(), len(digits))
            )
            casts.append(np.frombuffer(digits.encode(), np.uint8) - ord("0"))
        elif line.strip(" \t\x1a"):
            raise ValueError(
                f"Line {number} of {file.name} is not in the .ord format: 36 characters about the "
                "member, then a digit for each roll call."
            )
    members = pd.DataFrame(rows, columns=["congress", "icpsr", "state", "party_code", "name", "n"])
    if (members.groupby("congress")["n"].nunique() > 1).any():
        raise ValueError(f"The lines of {file.name} differ in length: the file may be cut short.")
    votes = members.loc[members.index.repeat(members["n"]), ["congress", "icpsr"]].assign(
        chamber="",
        rollnumber=np.concatenate([np.arange(1, n + 1) for n in members["n"]]),
        cast_code=np.concatenate(casts),
    )
    # A switcher's second id differs from the first in its leading digit only.
    person = members["name"] + members["state"] + (members["icpsr"] % 10_000).astype(str)
    return votes.reset_index(drop=True), members.assign(person=person)


def _beside(votes: Path, table: str) -> Path | None:
    stem = re.sub(r"votes.*$", "", votes.name, flags=re.IGNORECASE)
    found = (
        f for f in votes.parent.iterdir() if f.name.lower().startswith(f"{stem}{table}.".lower())
    )
    return min(found, default=None)


def _read_members(path: File, encoding: str) -> pd.DataFrame:
    columns = ["congress", "icpsr", "state_abbrev", "party_code", "bioname", "bioguide_id"]
    members = read_table(path, columns, encoding=encoding)
    members = members.rename(columns={"state_abbrev": "state", "bioname": "name"})
    return members.assign(person=members["bioguide_id"].fillna(members["icpsr"].astype(str)))


def _roll_calls(path: File, event: list[str], votes: pd.DataFrame, encoding: str) -> pd.DataFrame:
    table = read_table(path, encoding=encoding)
    known = [name for name in _DESCRIPTIONS[1:] if matching_columns(table.columns, name)]
    names = [*_ROLL_CALL, "date", *known]
    table = table[find_columns(table, names)].set_axis(names, axis=1)
    table = table[table["congress"].isin(votes["congress"].unique())]
    if (chambers := votes["chamber"].unique()).all():
        table = table[table["chamber"].str.title().isin(chambers)]
    return table[[*event, "date", *known]]


def _seated(votes: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """Members' rows in the order of the roll calls, with each person's first id and party."""
    if (odd := ~votes["cast_code"].isin(range(10))).any():
        raise ValueError(f"cast_code must be from 0 to 9; see {name_rows(votes, odd.to_numpy())}.")
    members = members.drop_duplicates(["congress", "icpsr"]).drop(columns="n", errors="ignore")
    members["party"] = [
        _PARTIES.get(code, f"Party {code:.0f}") for code in members["party_code"].astype(float)
    ]
    rows = votes[votes["cast_code"] != 0].merge(members, how="left", on=["congress", "icpsr"])
    if len(unknown := rows["icpsr"][rows["person"].isna()].unique()):
        raise ValueError(
            f"The members' file has no row for the ids {listing(unknown, 5)}. Use the file of the "
            'same congress and chamber, or leave them out with where="icpsr not in [...]".'
        )
    rows = rows[rows["state"].str.upper() != "USA"].sort_values(_ROLL_CALL, kind="stable")
    return rows.assign(icpsr=rows.groupby("person")["icpsr"].transform("first"))


def read_voteview(
    votes: File,
    members: File | None = None,
    rollcalls: File | None = None,
    *,
    where: Where = None,
    encoding: str = "utf-8",
    dayfirst: bool | None = None,
) -> Votes:
    """Read ballots and party spells from Voteview's CSV files, or from an .ord file.

    Beside S107_votes.csv, the files S107_members.csv and S107_rollcalls.csv (for dates) are found
    unless named. Yea is "yes", nay is "no" and present is "abstain"; not voting is no link. The
    President is left out. A member who changes party gets a second id from Voteview; here both
    are one agent, under the first. `where` filters the votes, as in "congress >= 110".

    >>> data, spells = read_voteview("S107_votes.csv")  # doctest: +SKIP
    """
    file = existing(votes)
    if ".ord" in map(str.lower, file.suffixes):
        ballots, people = _read_ord(file, encoding)
    else:
        ballots = read_table(file, [*_ROLL_CALL, "icpsr", "cast_code"], encoding=encoding)
        ballots["chamber"] = ballots["chamber"].str.title()
        members, rollcalls = (
            members or _beside(file, "members"),
            rollcalls or _beside(file, "rollcalls"),
        )
        if members is None:
            raise ValueError(
                f"There is no members' file beside {file.name}; it tells who is the President and "
                "who changed party. Download it from voteview.com, and name it with members=."
            )
        people = _read_members(members, encoding)
    rows = _seated(filter_rows(ballots, where), people)
    event = [name for name in _ROLL_CALL[:2] if rows[name].nunique() > 1] + ["rollnumber"]
    rows["vote"] = _TYPE_CODES[rows["cast_code"].to_numpy(dtype=int)]
    data = Bipartite.from_table(
        rows,
        "icpsr",
        event,
        type="vote",
        absent=[0] * bool((rows["vote"] == 0).any()),
        agent_attributes=["name", "party", "state"],
    )
    cells = data.to_sparse()
    cells.data = np.array([0, *data.types])[cells.data]
    data = Bipartite(
        cells,
        data.agents,
        data.events,
        "typed",
        _TYPES,
        agent_attributes=data.agent_attributes,
        event_attributes=data.event_attributes,
    )
    if rollcalls is not None:
        described = _roll_calls(rollcalls, event, rows, encoding)
        data = data.with_attributes(events=described, time="date", dayfirst=dayfirst)
    return Votes(data, affiliations(rows, "icpsr", event, "party"))
