"""The words of the `politics` report."""

import math
from typing import Any

import numpy as np
import pandas as pd

from bilink import Bipartite, EventStudy, Network, SwitchingStudy, WatchBacktest
from bilink.notebooks.article import Finding, Table
from bilink.notebooks.cases import common
from bilink.notebooks.parameters import Files, Text
from bilink.notebooks.reports.inputs import data_name
from bilink.notebooks.reports.wording import count, join, percent, period, some, spoken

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


def describe(chamber: str, votes: Bipartite, data: Bipartite, min_voters: int) -> str:
    (n_members, n_calls), usual = data.shape, np.median(np.diff(data.matrix.indptr))
    said = [
        f"The data hold {count(data.n_links, 'ballot')} that {count(n_members, 'member')} cast in "
        f"{count(n_calls, 'roll call')}{period(data.times)}: {common.type_shares(data)}. The "
        f"median member voted in {percent(usual, n_calls)} of the roll calls.",
    ]
    if dropped := votes.shape[1] - n_calls:
        few = count(min_voters, "ballot")
        said += [f"We left out {count(dropped, 'roll call')} with fewer than {few}."]
    return " ".join([*said, _CREDITS.get(chamber, "")]).strip()


def describe_parties(net: Network, parties: "pd.Series[Any]", no_party: list[str]) -> str:
    said = f"Members labelled {join(no_party)} have no party."
    if not no_party:
        said = "Every label is taken for a party, since none was named as \u201cunaffiliated\u201d."
    if lacking := int(parties.isna().sum()):
        said += f" The counts by party leave out {count(lacking, 'member')} with none."
    pairs = math.comb(len(net.agents), 2)
    if untested := pairs - net.n_tests // (1 + net.signed):
        said += f" Of all pairs of members, {percent(untested, pairs)} never voted in the same "
        said += "block. They can have no link, which lowers the shares below."
    return said


def on_parties(pooled: pd.DataFrame) -> Finding:
    """From the pooled `group_links` of the parties."""
    (n_in, plus_in, minus_in), (n_out, plus_out, minus_out) = pooled.to_numpy().tolist()
    if not (n_in and n_out):
        lack = "no two members are of different parties" if n_in else "no two members share a party"
        return Finding("parties", f"Links cannot be set against party lines: {lack}.")
    signs = {"Positive": (plus_in, plus_out), "Negative": (minus_in, minus_out)}
    shares = [
        f"{sign} links join {percent(inside, n_in) if inside else 'none'} of the pairs within a "
        f"party, and {percent(outside, n_out) if outside else 'none'} of those across parties."
        for sign, (inside, outside) in signs.items()
        if inside or outside
    ]
    if not shares:
        return Finding("parties", "No link joins two members whose parties are known.")
    sizes = f"That is out of {count(n_in, 'pair')} within parties and {n_out:,} across them."
    return Finding("parties", shares[0], " ".join([*shares[1:], sizes]))


def on_party_camps(places: pd.DataFrame) -> Finding | None:
    """From `Camps.place`. Every party is in a camp, split, or counted as too few to place."""
    if places.empty:
        return None
    split, few = (places.index[places["verdict"] == verdict] for verdict in ("split", "too few"))
    camps: dict[int, list[str]] = {}
    for party, row in places.dropna(subset="camp").sort_values("camp", kind="stable").iterrows():
        inside = row[f"in_camp_{row['camp']}"]
        part = f" ({inside:,} of its {row['members']:,})" * (2 * inside < row["members"])
        camps.setdefault(row["camp"], []).append(f"{party}{part}")
    said = [f"camp {camp} holds {join(parties, most=8)}" for camp, parties in camps.items()]
    if len(split):
        said += [f"{join(split, most=4)} {'is' if len(split) == 1 else 'are'} split"]
    if len(few):
        verb = "has" if len(few) == 1 else "have"
        which = f"{len(few):,} of the {len(places):,} parties" if len(places) > 1 else str(few[0])
        said += [f"{which} {verb} too few such members to place"]
    return Finding(
        "party camps",
        f"Going by the members who are in opposed camps, {'; '.join(said)}.",
        "A party is placed if one camp holds at least three of these members, and two thirds of "
        "them. If most of the party is in no opposed camp, the lead must also pass a sign test.",
    )


def places_table(places: pd.DataFrame) -> Table:
    verdict = places["verdict"].mask(places["camp"].notna(), "camp " + places["camp"].astype(str))
    shown = places.drop(columns=["sided", "camp"]).assign(verdict=verdict)
    caption = "Every party, the largest first, and its members in each of the opposed camps."
    return Table(shown.rename(index=str).reset_index(names="party"), caption, most=8)


def on_beyond(beyond: Network, pooled: pd.DataFrame) -> Finding:
    if beyond.edges.empty:
        detail = f"We made {count(beyond.n_tests, 'test')}; a weak tie may have been missed."
        return Finding("beyond", "Once party is allowed for, no link is found.", detail)
    inside, across = pooled[["positive", "negative"]].sum(axis=1)
    detail = (
        f"By main party, that is {some(inside)} within a party and {some(across)} across parties"
    )
    if rest := len(beyond.edges) - inside - across:
        detail += f", and {rest:,} with a member of no party"
    conclusion = f"Once party is allowed for, the test finds {beyond.count_in_words}."
    return Finding("beyond", conclusion, f"{detail}.")


def on_polarisation(table: pd.DataFrame, per: str | int | None) -> Finding:
    known = table.dropna(subset="index")
    if known.empty:
        conclusion = "Too few blocks of roll calls hold a divided vote to measure polarisation."
        return Finding("polarisation", conclusion)
    names = [f"period {label}" if isinstance(per, int) else str(label) for label in known.index]
    figures = [
        f"{i:.2f} ({low:.2f} to {high:.2f})" for i, low, high in known.iloc[:, :3].to_numpy()
    ]
    detail = "In brackets are 95% intervals."
    if isinstance(per, int):
        detail += f" Periods are runs of {count(per, 'roll call')}."
    elif per and per[0].isdigit():
        detail += f" Periods last {per}, and are named by their start."
    if skipped := len(table) - len(known):
        detail += f" There were too few divided votes to measure it in {count(skipped, 'period')}."
    if len(known) == 1:
        when = f" in {names[0]}" * (len(table) > 1)
        return Finding("polarisation", f"The polarisation index is {figures[0]}{when}.", detail)
    first, last, index = known.iloc[0], known.iloc[-1], known["index"].to_numpy()
    change = "higher than" if last["index"] > first["index"] else "lower than"
    if last["lower"] <= first["upper"] and first["lower"] <= last["upper"]:
        change = "not clearly different from"
        detail += " The first and the last interval overlap."
    if len(known) > 2 and np.ptp(index) >= 0.01:
        high, low = index.argmax(), index.argmin()
        detail += f" The highest estimate is {figures[high]} in {names[high]}, and the lowest "
        detail += f"{figures[low]} in {names[low]}."
    conclusion = f"Polarisation in {names[-1]}, {figures[-1]}, is {change} that in {names[0]}, "
    return Finding("polarisation", f"{conclusion}{figures[0]}.", detail)


def polarisation_table(table: pd.DataFrame) -> Table:
    names = {"n_events": "roll calls", "n_blocks": "divided blocks", "n_agents": "members"}
    shown = table.drop(columns="contested").rename(columns=names).rename(index=str)
    return Table(shown.reset_index(names="period"), "Polarisation by period.", most=4)


def on_switches(study: SwitchingStudy | None, too_short: bool) -> Finding:
    if too_short:
        return Finding(
            "switches",
            "No switch can be followed, as the span is longer than the data.",
            "If it is left unset, the report chooses one that fits.",
        )
    if study is None:
        return Finding(
            "switches",
            "These data do not say who changed party.",
            "That takes a column with the party at each vote, or a table of spells.",
        )
    n_kept, rejected = len(study.switches), study.rejected
    if not n_kept + len(rejected):
        return Finding("switches", "These data show no change of party.")
    detail = study.span_note or f"The span is {study.span:,} {study.unit}."
    if len(rejected):
        reasons = rejected["reason"].str.split(", ").str[0].value_counts()
        listed = "; ".join(f"{n:,} because {study.REASONS[str(r)]}" for r, n in reasons.items())
        detail += f" Counting each under its first reason, we set aside {listed}."
    changes = f"The data show {count(n_kept + len(rejected), 'change')} of party"
    if not n_kept:
        return Finding("switches", f"{changes}, but no switch that can be followed.", detail)
    who = count(study.switches["agent"].nunique(), "member")
    followed = count(n_kept, "switch", "switches")
    return Finding("switches", f"{changes}; we can follow {followed}, made by {who}.", detail)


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


def methods(beyond: Network | None, study: SwitchingStudy | None) -> str:
    said = []
    if beyond is not None:
        said += ["For ties beyond party, peers were the members of the same party at the time."]
    if study is not None and len(study.switches):
        said += [
            f"We followed {count(len(study.switches), 'switch', 'switches')} of party for "
            f"{study.span:,} {study.unit} on either side, against matched members of the old party "
            "who stayed."
        ]
    return " ".join(said)
