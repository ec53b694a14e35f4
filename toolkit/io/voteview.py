"""Roll calls of the United States Congress, as voteview.com publishes them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bilink._checks import listing
from bilink._options import Option, Refusal, Use
from bilink.data.affiliations import affiliations
from bilink.data.bipartite import Bipartite
from bilink.data.filters import Where, conditions, filter_rows
from bilink.data.labels import factorize, matching_columns, name_rows, word_key
from bilink.data.settings import Settings
from bilink.io.delimited import read_lines
from bilink.io.files import existing, naming_faults

VOTEVIEW_OPTIONS = (
    Option("voteview", None, "Read the file as Voteview's, whatever its name.", "flag"),
    Option("members", None, "The members' file, if it is not beside the votes.", "file"),
    Option("rollcalls", None, "The roll calls' file, if it is not beside the votes.", "file"),
)
NAME = re.compile(r"(?i).*\.ord(\.\w+)?|(HS|H|S)(\d+|all)_votes(\.\w+)+")
_CAST_CODES = {"yes": [1, 2, 3], "no": [4, 5, 6], "abstain": [7, 8]}
_NOT_VOTING = 9
_MOST_STRAY_BALLOTS = 5
_PARTIES = {100: "Democrat", 200: "Republican", 328: "Independent"}
_ROLL_CALL = ["congress", "chamber", "rollnumber"]
_ORD_LINE = re.compile(
    r"([ \d]{3})([ \d]{5})(..)..(.{7})\D?([ \d]{3,4})(?<=^.{23})..(.{11})(\d+)\s*"
)
_CHAMBERS = {name.lower(): name for name in ("House", "Senate", "President")}
_NUMBERS = {
    "congress": 999,
    "rollnumber": 99_999,
    "icpsr": 999_999,
    "party_code": 99_999,
    "cast_code": 9,
}
_MEMBERS = ["congress", "chamber", "icpsr", "state_abbrev", "party_code", "bioname", "bioguide_id"]
_DESCRIPTIONS = ["bill_number", "vote_question", "vote_result", "vote_desc"]


def _read_ord(file: Path, encoding: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows, casts = [], []
    with naming_faults(file):
        lines = read_lines(file, encoding)
    for number, line in enumerate(lines, 1):
        if match := _ORD_LINE.fullmatch(line):
            congress, icpsr, state_code, state, party, name, digits = match.groups()
            presides = state_code == "99" or state.strip() == "USA"
            rows.append(
                (
                    int(congress),
                    int(icpsr),
                    state.strip(),
                    int(party),
                    name.strip(),
                    presides,
                    len(digits),
                )
            )
            casts.append(np.frombuffer(digits.encode(), np.uint8) - ord("0"))
        elif line.strip(" \t\x1a"):
            raise ValueError(
                f"Line {number} of {file.name} is not in the .ord format: 36 characters about the "
                "member, then a digit for each roll call."
            )
    members = pd.DataFrame(
        rows, columns=["congress", "icpsr", "state", "party_code", "name", "presides", "n"]
    )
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


def _is_ord(file: Path) -> bool:
    return ".ord" in map(str.lower, file.suffixes)


def neighbours(votes: list[Path], how: Settings) -> list[list[Path]]:
    """The members' files and the roll calls': those named, or else those beside the votes."""

    def beside(file: Path, table: str) -> list[Path]:
        start = re.sub(r"votes.*$", "", file.name.lower()) + f"{table}."
        return sorted(f for f in file.parent.iterdir() if f.name.lower().startswith(start))[:1]

    tables = {"members": how.members, "rollcalls": how.rollcalls}
    return [
        existing(named) if named else [f for file in votes for f in beside(file, table)]
        for table, named in tables.items()
    ]


def split_filter(where: Where) -> tuple[Any, Any]:
    """The conditions on the ballots' own columns, and those on attributes."""
    own = [
        c
        for c in conditions(where)
        if matching_columns([*_ROLL_CALL, "icpsr", "cast_code"], c.column)
    ]
    return where if callable(where) else own, [c for c in conditions(where) if c not in own]


def _checked(files: list[Path], table: pd.DataFrame) -> pd.DataFrame:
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
            raise ValueError(f"In {files[0].name}, {name} must be {expected}; see {rows}.")
        table = table.assign(**{name: values.to_numpy(object if name == "chamber" else np.int64)})
    return table


def _seated(votes: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """Members' rows in the order of the roll calls, with each person's first id and party."""
    members = members.drop_duplicates(["congress", "icpsr"])
    members = members[["congress", "icpsr", "person", "presides", "name", "state"]].assign(
        party=[_PARTIES.get(code, f"Party {code}") for code in members["party_code"]]
    )
    rows = votes[votes["cast_code"] != 0].merge(members, how="left", on=["congress", "icpsr"])
    if len(unknown := rows["icpsr"][rows["person"].isna()].unique().tolist()):
        raise Refusal(
            f"The members' file has no row for the ids {listing(unknown, 5)}. Use the file of the "
            "same congress and chamber, or leave them out with ",
            Use("where", f"icpsr not in {unknown[:20]}"), ".",
        )  # fmt: skip
    rows = rows[~rows["presides"].astype(bool)].sort_values(
        _ROLL_CALL, kind="stable", ignore_index=True
    )
    switchers = members["person"][members.duplicated(["congress", "person"])]
    for _, own in rows[rows["person"].isin(switchers)].groupby(["congress", "chamber", "person"]):
        # Some files list both ids at every roll call, the one out of use as not voting.
        idle = own.duplicated("rollnumber", keep=False) & (own["cast_code"] == _NOT_VOTING)
        spare = idle & (
            own["rollnumber"].isin(own["rollnumber"][~idle]) | own.duplicated("rollnumber")
        )
        party = _without_strays(
            own["party"].mask(idle).groupby(own["rollnumber"]).last().ffill().bfill()
        )
        rows.loc[own.index, "party"] = own["rollnumber"].map(party)
        rows = rows.drop(own.index[spare])
    return rows.assign(icpsr=rows.groupby("person")["icpsr"].transform("first"))


def _without_strays(party: "pd.Series[Any]") -> "pd.Series[Any]":
    """A few ballots under a switcher's other id, away from that id's main run, are no switch."""
    while True:
        run = (party != party.shift()).cumsum()
        size = run.map(run.value_counts())
        main = size.groupby(party).transform("idxmax").map(run)
        stray = size[(run != main) & (size <= _MOST_STRAY_BALLOTS) & party.notna()]
        if stray.empty:
            return party
        party = party.mask(run == run[stray.index].iloc[stray.argmin()]).ffill().bfill()


def _party_spells(rows: pd.DataFrame, event: list[str]) -> pd.DataFrame:
    """A spell runs on from one congress to the next, but not across one that was missed."""
    terms = affiliations(rows, "icpsr", event, "party", term="congress")
    who = terms[["agent", "group"]]
    starts = (who != who.shift()).any(axis=1) | (terms["term"].diff() > 1)
    ends = {"agent": "first", "group": "first", "first": "first", "last": "last"}
    return terms.groupby(starts.cumsum()).agg(ends).rename(columns={"first": "first_event"})


def read_ballots(
    files: list[Path], how: Settings, source: Callable[[list[Path]], Any]
) -> Bipartite:
    """The ballots, with each member's party of the day; `source` reads tables in their format."""
    members, rollcalls = neighbours(files, how)
    if _is_ord(files[0]):
        parts = [_read_ord(file, how.encoding) for file in files]
        ballots, people = (pd.concat([part[at] for part in parts]) for at in (0, 1))
    else:
        ballots = _checked(files, source(files).table([*_ROLL_CALL, "icpsr", "cast_code"]))
        if not members:
            raise Refusal(
                f"There is no members' file beside {files[0].name}; it tells who is the President "
                "and who changed party. Download it from voteview.com, and name it with ",
                Use("members"), ".",
            )  # fmt: skip
        people = _checked(members, source(members).table(_MEMBERS))
        people = people.rename(columns={"state_abbrev": "state", "bioname": "name"}).assign(
            person=people["bioguide_id"].fillna(people["icpsr"].astype(str)),
            presides=people["chamber"] == "President",
        )
    rows = _seated(filter_rows(ballots, split_filter(how.where)[0]), people)
    event = [name for name in _ROLL_CALL[:2] if rows[name].nunique() > 1] + ["rollnumber"]
    distinct = rows.drop_duplicates([*event, "icpsr", "cast_code"])
    if len(clash := distinct[distinct.duplicated([*event, "icpsr"])]):
        who, when = clash[["icpsr", "rollnumber"]].iloc[0]
        raise ValueError(f"Member {who} has different votes in roll call {when}: keep one.")
    data = Bipartite.from_table(
        rows,
        "icpsr",
        event,
        type="cast_code",
        codes=_CAST_CODES | {"not voting": [_NOT_VOTING]},
        absent=["not voting"],
        agent_attributes=["name", "party", "state"],
    )
    data = data.with_spells(_party_spells(rows, event))
    if not rollcalls:
        return data
    known = [name for name in _DESCRIPTIONS if matching_columns(source(rollcalls).columns(), name)]
    table = _checked(rollcalls, source(rollcalls).table([*_ROLL_CALL, "date", *known]))
    table = table[table["congress"].isin(rows["congress"].unique())]
    if not _is_ord(files[0]):
        table = table[table["chamber"].isin(rows["chamber"].unique())]
    if table.empty:
        raise ValueError(f"{rollcalls[0].name} is of another congress or chamber than the votes.")
    return data.with_attributes(events=table[[*event, "date", *known]], time="date")
