"""Roll calls of the United States Congress, as voteview.com publishes them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from bilink._checks import listing
from bilink.data.bipartite import Bipartite
from bilink.data.filters import Where, filter_rows
from bilink.data.labels import factorize, find_columns, matching_columns, name_rows, word_key
from bilink.data.spells import Votes, affiliations
from bilink.data.tables import ordered_layers
from bilink.io.delimited import read_lines
from bilink.io.files import File, existing, naming_faults
from bilink.io.readers import read_table

_TYPES = ("yes", "no", "abstain")
# By cast code: 0 not a member, 1-3 yea, 4-6 nay, 7-8 present, 9 not voting.
_TYPE_CODES = np.array([0, 1, 1, 1, 2, 2, 2, 3, 3, 0])
_PARTIES = {100: "Democrat", 200: "Republican", 328: "Independent"}
ROLL_CALL = ["congress", "chamber", "rollnumber"]
_ORD_LINE = re.compile(r"([ \d]{3})([ \d]{5}).{4}(.{8})([ \d]{3})..(.{11})(\d+)\s*")
_CHAMBERS = {name.lower(): name for name in ("House", "Senate", "President")}
_NUMBERS = {
    "congress": 999,
    "rollnumber": 99_999,
    "icpsr": 999_999,
    "party_code": 99_999,
    "cast_code": 9,
}
_DESCRIPTIONS = ["bill_number", "vote_question", "vote_result", "vote_desc"]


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
    return votes.reset_index(drop=True), members.assign(
        person=person, presides=members["state"] == "USA"
    )


def _beside(votes: Path, table: str) -> Path | None:
    stem = re.sub(r"votes.*$", "", votes.name, flags=re.IGNORECASE)
    found = (
        f for f in votes.parent.iterdir() if f.name.lower().startswith(f"{stem}{table}.".lower())
    )
    return min(found, default=None)


def _checked(path: File, table: pd.DataFrame) -> pd.DataFrame:
    """The table with ids and codes as whole numbers, and chambers spelt in one way."""
    for name in table.columns.intersection(["chamber", *_NUMBERS]):
        if name == "chamber":
            codes, found = factorize(table[name])
            values = pd.Series([_CHAMBERS.get(word_key(c)) for c in found]).reindex(codes)
            bad, expected = values.isna(), "House, Senate or President"
        else:
            values = pd.to_numeric(table[name], errors="coerce")
            bad = ~values.between(0, _NUMBERS[name]) | (values != values.round())
            expected = f"a whole number from 0 to {_NUMBERS[name]:,}"
        if bad.any():
            rows = name_rows(table, bad.to_numpy())
            raise ValueError(f"In {Path(path).name}, {name} must be {expected}; see {rows}.")
        table = table.assign(**{name: values.to_numpy(object if name == "chamber" else np.int64)})
    return table


def _read_members(path: File, encoding: str) -> pd.DataFrame:
    columns = [
        "congress",
        "chamber",
        "icpsr",
        "state_abbrev",
        "party_code",
        "bioname",
        "bioguide_id",
    ]
    members = _checked(path, read_table(path, columns, encoding=encoding))
    return members.rename(columns={"state_abbrev": "state", "bioname": "name"}).assign(
        person=members["bioguide_id"].fillna(members["icpsr"].astype(str)),
        presides=members["chamber"] == "President",
    )


def _roll_calls(path: File, event: list[str], votes: pd.DataFrame, encoding: str) -> pd.DataFrame:
    table = read_table(path, text=[*ROLL_CALL, "date"], encoding=encoding)
    known = ["date", *(name for name in _DESCRIPTIONS if matching_columns(table.columns, name))]
    names = [*ROLL_CALL, *known]
    table = _checked(path, table[find_columns(table, names)].set_axis(names, axis=1))
    table = table[table["congress"].isin(votes["congress"].unique())]
    if (chambers := set(votes["chamber"].unique())) != {""}:
        table = table[table["chamber"].isin(chambers)]
    if table.empty:
        raise ValueError(f"{Path(path).name} is of another congress or chamber than the votes.")
    return table[[*event, *known]]


def _seated(votes: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """Members' rows in the order of the roll calls, with each person's first id and party."""
    members = members.drop_duplicates(["congress", "icpsr"])
    members = members[["congress", "icpsr", "person", "presides", "name", "state"]].assign(
        party=[_PARTIES.get(code, f"Party {code}") for code in members["party_code"]]
    )
    rows = votes[votes["cast_code"] != 0].merge(members, how="left", on=["congress", "icpsr"])
    if len(unknown := rows["icpsr"][rows["person"].isna()].unique()):
        raise ValueError(
            f"The members' file has no row for the ids {listing(unknown, 5)}. Use the file of the "
            'same congress and chamber, or leave them out with where="icpsr not in [...]".'
        )
    rows = rows[~rows["presides"].astype(bool)].sort_values(ROLL_CALL, kind="stable")
    return rows.assign(icpsr=rows.groupby("person")["icpsr"].transform("first"))


def _ballots(rows: pd.DataFrame, event: list[str]) -> Bipartite:
    agents, events, _ = ordered_layers(rows, "icpsr", event, None, None)
    agents.describe(rows, ["name", "party", "state"], "agent", events.codes)
    if rows.duplicated([*event, "icpsr"]).any():
        distinct = rows.drop_duplicates([*event, "icpsr", "cast_code"])
        if (clash := distinct.duplicated([*event, "icpsr"])).any():
            who, when = distinct["icpsr"][clash].iloc[0], distinct["rollnumber"][clash].iloc[0]
            raise ValueError(f"Member {who} has different votes in roll call {when}: keep one.")
        return _ballots(distinct, event)
    return Bipartite(
        sparse.coo_array((_TYPE_CODES[rows["cast_code"]], (agents.codes, events.codes))),
        agents.labels,
        events.labels,
        "typed",
        _TYPES,
        agent_attributes=agents.attributes,
        event_attributes=events.attributes,
    )


def _party_spells(rows: pd.DataFrame, event: list[str]) -> pd.DataFrame:
    """A spell runs on from one congress to the next, but not across one that was missed."""
    terms = affiliations(rows, "icpsr", event, "party", term="congress")
    who = terms[["agent", "group"]]
    starts = (who != who.shift()).any(axis=1) | (terms["term"].diff() > 1)
    ends = {"agent": "first", "group": "first", "first": "first", "last": "last"}
    return terms.groupby(starts.cumsum()).agg(ends).reset_index(drop=True)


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
        columns = [*ROLL_CALL, "icpsr", "cast_code"]
        ballots = _checked(file, read_table(file, columns, encoding=encoding))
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
    event = [name for name in ROLL_CALL[:2] if rows[name].nunique() > 1] + ["rollnumber"]
    data = _ballots(rows, event)
    if rollcalls is not None:
        described = _roll_calls(rollcalls, event, rows, encoding)
        data = data.with_attributes(events=described, time="date", dayfirst=dayfirst)
    return Votes(data, _party_spells(rows, event))
