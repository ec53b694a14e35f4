"""The words of the `politics` report."""

from typing import Any

import numpy as np
import pandas as pd

from bilink import Bipartite, Camps, EventStudy, Network, SwitchingStudy, WatchBacktest
from bilink.notebooks.article import Finding, Table
from bilink.notebooks.cases import common
from bilink.notebooks.parameters import Date, Files, Names, Text, as_names
from bilink.notebooks.reports.inputs import data_name
from bilink.notebooks.reports.wording import count, join, percent, period, some, spoken

FEWEST_TO_PLACE = 3  # linked members of a party, two thirds of whom must be in one camp
SITTINGS_PER_PERIOD = 15
_NO_PARTY = {"seimas": "MG", "voteview": "Independent"}
_CREDITS = {
    "seimas": "The votes are published by the Office of the Seimas (www.lrs.lt, CC BY 4.0) and "
    "were compiled in github.com/bliausmas/seimas.",
    "voteview": "The votes are from Voteview (Lewis, Poole, Rosenthal, Boche, Rudkin and Sonnet; "
    "voteview.com).",
    "simulated": "These votes are simulated: the parties and members are invented.",
}


def name(chamber: str, file: Files, where: Text) -> str:
    if chamber == "seimas":
        return data_name(None, "Seimas of Lithuania", where)
    return "Voteview, " * (chamber == "voteview") + data_name(file, "Simulated parliament", where)


def no_party(chamber: str, unaffiliated: Names, votes: Bipartite) -> list[str]:
    """The labels that mean no party: those given, or else the one that this source uses."""
    if unaffiliated is not None:
        return as_names(unaffiliated)
    return [
        party
        for party in votes.spells("party")["group"].unique()
        if party == _NO_PARTY.get(chamber)
    ]


def describe(chamber: str, votes: Bipartite, data: Bipartite, min_voters: int) -> str:
    n_members, n_calls = data.shape
    said = [
        f"The data hold {count(data.n_links, 'ballot')} that {count(n_members, 'member')} cast in "
        f"{count(n_calls, 'roll call')}{period(data.times)}: {common.type_shares(data)}. The "
        f"median member voted in {percent(np.median(np.diff(data.matrix.indptr)), n_calls)} of them.",
        *data.notes,
    ]
    if dropped := votes.shape[1] - n_calls:
        said += [f"We left out {count(dropped, 'roll call')} with fewer than {min_voters} ballots."]
    return " ".join([*said, _CREDITS.get(chamber, "")]).strip()


def on_parties(pooled: pd.DataFrame, no_party: list[str]) -> Finding:
    """From the pooled `group_links` of the parties."""
    (n_in, plus_in, minus_in), (n_out, plus_out, minus_out) = pooled.to_numpy().tolist()
    if not (n_in and n_out):
        lack = "no two members are of different parties" if n_in else "no two members share a party"
        return Finding("parties", f"Links cannot be set against party lines: {lack}.")
    shares = [
        f"{percent(inside, n_in)} of the pairs within a party and {percent(outside, n_out)} of the "
        f"others have a {sign} link"
        for sign, inside, outside in (
            ("positive", plus_in, plus_out),
            ("negative", minus_in, minus_out),
        )
        if inside or outside
    ]
    if not shares:
        return Finding("parties", "No link joins two members whose parties are known.")
    detail = f"{shares[1][0].upper()}{shares[1][1:]}. " if len(shares) > 1 else ""
    detail += f"There are {count(n_in, 'pair')} within parties and {n_out:,} across them."
    detail += f" Members labelled {join(no_party)} have no party, and are left out." * bool(
        no_party
    )
    return Finding("parties", f"Going by party, {shares[0]}.", detail)


def party_camps(parties: "pd.Series[Any]", camps: Camps) -> pd.DataFrame:
    """Every party with its members by camp, and its own camp if it clearly has one."""
    camp, rows = camps.membership, []
    for party, size in parties.value_counts().loc[lambda sizes: sizes > 0].items():
        counts = camp[(parties == party).to_numpy(bool, na_value=False)].value_counts()
        if counts.sum() < FEWEST_TO_PLACE:
            place = "too few linked"
        else:
            place = f"camp {counts.index[0]}" if 3 * counts.iloc[0] >= 2 * counts.sum() else "split"
        spread = ", ".join(f"{n} in camp {number}" for number, n in counts.items())
        rows.append((str(party), size, counts.sum(), place, spread))
    return pd.DataFrame(rows, columns=["party", "members", "linked", "place", "by_camp"])


def on_party_camps(table: pd.DataFrame) -> Finding | None:
    """Every party is accounted for: in a camp, split, or with too few linked members to tell."""
    if table.empty:
        return None
    places = table.groupby("place")["party"].agg(list).to_dict()
    split, few = places.pop("split", []), places.pop("too few linked", [])
    said = [f"{join(parties, most=8)} in {place}" for place, parties in places.items()]
    if split:
        said += [f"{join(split, most=4)} split between camps"]
    if few:
        said += [f"{count(len(few), 'party', 'parties')} with too few linked members to tell"]
    return Finding(
        "party camps",
        f"Of {count(len(table), 'party', 'parties')}, we find {'; '.join(said)}.",
        f"A party is in a camp if at least {FEWEST_TO_PLACE} of its members have a link, and two "
        "thirds of those are in that camp.",
    )


def on_beyond(beyond: Network, pooled: pd.DataFrame) -> Finding:
    if beyond.edges.empty:
        detail = "Such ties are weaker than party's, and take more sittings to show."
        return Finding("beyond", "Once party is allowed for, no link is found.", detail)
    inside, across = pooled[["positive", "negative"]].sum(axis=1)
    return Finding(
        "beyond",
        f"Once party is allowed for, the test finds {beyond.count_in_words}.",
        f"By the members' last parties, that is {some(inside)} within a party and {some(across)} "
        "across parties.",
    )


def suitable_period(data: Bipartite) -> str | int | None:
    """The shortest periods with enough sittings each; or four equal parts; or the whole."""
    if data.times is None or data.times.dtype.kind != "M":
        return -(-data.shape[1] // 4) if data.shape[1] >= 400 else None
    days = data.times.dropna().dt.normalize().drop_duplicates()
    for unit, code in ("quarter", "Q"), ("year", "Y"):
        sittings = days.dt.tz_localize(None).dt.to_period(code).value_counts()
        if sittings.median() >= SITTINGS_PER_PERIOD and (unit == "year" or len(sittings) <= 24):
            return unit
    years = -(-SITTINGS_PER_PERIOD // int(sittings.median()))
    return f"{years} years" if len(sittings) > years else None


def on_polarisation(table: pd.DataFrame) -> Finding:
    known = table.dropna(subset="index")
    if known.empty:
        return Finding(
            "polarisation", "Too few sittings had a divided vote to measure polarisation."
        )

    def figure(at: int) -> str:
        return "{index:.2f} ({lower:.2f} to {upper:.2f})".format(**known.iloc[at])

    skipped = len(table) - len(known)
    detail = "In brackets are 95% intervals."
    detail += f" There were too few divided sittings in {count(skipped, 'period')}." * bool(skipped)
    if len(known) == 1:
        when = f" in {known.index[0]}" * (len(table) > 1)
        return Finding("polarisation", f"The polarisation index is {figure(0)}{when}.", detail)
    first, last = known.iloc[0], known.iloc[-1]
    if last["lower"] > first["upper"] or last["upper"] < first["lower"]:
        change = "higher than" if last["index"] > first["index"] else "lower than"
    else:
        change = "not clearly different from"
    if len(known) > 2:
        index = known["index"]
        detail += f" The index was highest in {index.idxmax()}, at {index.max():.2f}, and lowest "
        detail += f"in {index.idxmin()}, at {index.min():.2f}."
    return Finding(
        "polarisation",
        f"Polarisation in {known.index[-1]}, {figure(-1)}, is {change} that in "
        f"{known.index[0]}, {figure(0)}.",
        detail,
    )


def polarisation_table(table: pd.DataFrame) -> Table:
    names = {"n_events": "roll calls", "n_blocks": "divided blocks", "n_agents": "members"}
    shown = table.drop(columns="contested").rename(columns=names).rename(index=str)
    return Table(shown.reset_index(names="period"), "Polarisation by period.", most=4)


def on_switches(study: SwitchingStudy | None) -> Finding:
    if study is None or not len(study.switches) + len(study.rejected):
        return Finding(
            "switches",
            "These data show no change of party.",
            "Changes can be seen only with a column that gives the party at each vote, or with a "
            "table of spells.",
        )
    n_kept, rejected = len(study.switches), study.rejected
    detail = f"A switch needs {study.span:,} {study.unit} on either side. {study.span_note}".strip()
    if len(rejected):
        reasons = rejected["reason"].str.split(", ").str[0].value_counts()
        listed = "; ".join(f"{n:,} because {study.REASONS[str(r)]}" for r, n in reasons.items())
        detail += f" Counting each under its first reason, we set aside {listed}."
    changes = f"Of {count(n_kept + len(rejected), 'change')} of party"
    if not n_kept:
        return Finding("switches", f"{changes}, none can be followed as a switch.", detail)
    who = count(study.switches["agent"].nunique(), "member")
    what = "a switch" if n_kept == 1 else "switches"
    return Finding("switches", f"{changes}, {n_kept:,} by {who} can be followed as {what}.", detail)


def readable_changes(changes: pd.DataFrame) -> pd.DataFrame:
    """The table of a study's `switches` or `rejected`, as a page shows it."""
    shown = {"member": changes.get("name", changes["agent"]).fillna(changes["agent"]).astype(str)}
    shown |= {"from": changes["old"].astype(str), "to": changes["new"].astype(str)}
    if "time" in changes:
        shown["date"] = changes["time"].astype(str).str[:10]
    shown |= {"roll calls before": changes["n_before"], "roll calls after": changes["n_after"]}
    if "reason" in changes:
        first = changes["reason"].map(lambda reasons: reasons.split(", ")[0])
        shown["set aside because"] = first.map(SwitchingStudy.REASONS)
    return pd.DataFrame(shown)


def _verdict(topic: str, summary: str) -> Finding:
    """The toolkit's summaries give their answer in the first sentence."""
    answer, stop, evidence = summary.partition(". ")
    return Finding(topic, answer + stop.strip(), evidence)


def on_event_study(moves: EventStudy) -> Finding:
    return _verdict("event study", moves.summary)


def on_backtest(backtest: WatchBacktest) -> Finding:
    return _verdict("backtest", backtest.summary)


def backtest_table(backtest: WatchBacktest) -> Table:
    names = {
        "risk": "The watch list's score, which weighs the five below",
        "drift": "Lacking the party's usual loyalty",
        "dissent": "Voting against the party's majority",
        "absence": "Missing votes",
        "small_group": "Sitting with a small party",
        "changed_before": "Having changed party before",
    }
    table = backtest.auc[["auc", "lower", "upper"]].dropna(subset="auc").rename(index=names)
    caption = f"How well each sign foretold a departure within {backtest.horizon:,} roll calls, "
    caption += "with 95% intervals."
    return Table(table.rename(columns={"auc": "AUC"}).reset_index(names="sign"), caption)


def watch_moment(votes: Bipartite, date: Date) -> Any:
    """The last of these roll calls. The simulated members drift only in mid-term."""
    events = (
        votes.events
        if votes.times is None
        else votes.times.sort_values(kind="stable").dropna().index
    )
    return events[len(events) // 2 if votes.simulated and date is None else -1]


def watch_table(watch: pd.DataFrame) -> Table:
    if watch.empty:
        return Table(watch, "")
    time = watch["time"].iloc[0] if "time" in watch else None
    when = f"at roll call {watch['event'].iloc[0]}" if pd.isna(time) else f"on {spoken(time)}"
    shown = watch[["group", "risk", "dissent", "absence"]].rename(columns={"group": "party"})
    shown.insert(0, "member", watch.get("name", watch["agent"]).fillna(watch["agent"]).astype(str))
    caption = f"The watch list {when}. Risk is the odds of leaving over those of a typical member; "
    caption += "a high one does not show a plan to leave."
    return Table(shown, caption, most=5, shares=("dissent", "absence"))


def methods(camps: Camps, beyond: Network | None, study: SwitchingStudy | None, seed: int) -> str:
    said = [f"Camps were found by simulated annealing, with seed {seed}."] * bool(camps.n_links)
    if beyond is not None:
        said += ["For ties beyond party, peers were the members of the same party at the time."]
    if study is not None and len(study.switches):
        said += [
            f"We followed {count(len(study.switches), 'switch', 'switches')} of party for "
            f"{study.span:,} {study.unit} on either side, against matched members of the old party "
            "who stayed."
        ]
    return " ".join(said)
