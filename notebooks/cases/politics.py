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

WIDEST_INTERVAL = 0.5  # of a period's polarisation; a wider one says next to nothing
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


def describe_parties(parties: "pd.Series[Any]", no_party: list[str]) -> str:
    said = f"Members labelled {join(no_party)} have no party."
    if not no_party:
        said = "Every label is taken for a party, since none was named as \u201cunaffiliated\u201d."
    if lacking := int(parties.isna().sum()):
        said += f" The counts by party leave out {count(lacking, 'member')} with none."
    return said


def on_parties(pooled: pd.DataFrame, net: Network) -> Finding:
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
    said, pairs = [*shares, sizes], math.comb(len(net.agents), 2)
    if untested := pairs - net.n_tests // (1 + net.signed):
        caveat = f" But {percent(untested, pairs)} of all pairs never voted in the same block, and "
        said[0 if 10 * untested > pairs else -1] += f"{caveat}can have no link."
    return Finding("parties", said[0], " ".join(said[1:]))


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
    sharp = known[known["upper"] - known["lower"] <= WIDEST_INTERVAL]
    detail = "In brackets are 95% intervals."
    if isinstance(per, int):
        detail += f" Periods are runs of {count(per, 'roll call')}."
    elif per and per[0].isdigit():
        detail += f" Periods last {per}, and are named by their start."
    if skipped := len(table) - len(known):
        detail += f" There were too few divided votes to measure it in {count(skipped, 'period')}."
    if 1 < len(sharp) < len(known):
        detail += f" We compare only the {len(sharp):,} periods whose interval is at most "
        detail += f"{WIDEST_INTERVAL:g} wide."
        known = sharp
    names = [f"period {label}" if isinstance(per, int) else str(label) for label in known.index]
    index, lower, upper = known[["index", "lower", "upper"]].to_numpy().T
    figures = list(map("{:.2f} ({:.2f} to {:.2f})".format, index, lower, upper))
    if len(known) == 1:
        when = f" in {names[0]}" * (len(table) > 1)
        return Finding("polarisation", f"The polarisation index is {figures[0]}{when}.", detail)
    change = "higher than" if lower[-1] > upper[0] else "lower than"
    if lower[-1] <= upper[0] and lower[0] <= upper[-1]:
        change = "not clearly different from"
        detail += " These two intervals overlap."
    conclusion = f"Polarisation in {names[-1]}, {figures[-1]}, is {change} that in {names[0]}, "
    conclusion += f"{figures[0]}."
    high, low = int(index.argmax()), int(index.argmin())
    if {high, low} != {0, len(known) - 1} and np.ptp(index) >= 0.01:
        extremes = f" The highest estimate is {figures[high]} in {names[high]}, and the lowest "
        extremes += f"{figures[low]} in {names[low]}."
        if lower[high] > upper[low]:
            return Finding("polarisation", conclusion + extremes, detail)
        detail += extremes
    return Finding("polarisation", conclusion, detail)


def polarisation_table(table: pd.DataFrame) -> Table:
    names = {"n_events": "roll calls", "n_blocks": "divided blocks", "n_agents": "members"}
    shown = table.drop(columns="contested").rename(columns=names).rename(index=str)
    return Table(shown.reset_index(names="period"), "Polarisation by period.", most=4)


def on_switches(study: SwitchingStudy | None, too_short: bool, no_party: list[str]) -> Finding:
    if too_short:
        return Finding(
            "switches",
            "No switch can be followed, as the span is longer than the data.",
            "If it is left unset, the report chooses one that fits.",
        )
    if study is None:
        return Finding(
            "switches",
            "These data show no change of party.",
            "To show any, they need a column with the party at each vote, or a table of spells.",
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
    if n_loose := int(study.switches[["old", "new"]].isin(no_party).any(axis=1).sum()):
        detail += f" A move to or from {join(no_party)} counts as a switch here, as with "
        detail += f"{n_loose:,} of these; to set such moves aside, name the label as "
        detail += "\u201cunaffiliated\u201d."
    followed = count(n_kept, "switch", "switches")
    followed += f", made by {count(study.switches['agent'].nunique(), 'member')}" * (n_kept > 1)
    return Finding("switches", f"{changes}; we can follow {followed}.", detail)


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


def on_event_study(moves: EventStudy, study: SwitchingStudy) -> Finding:
    answer, stop, detail = moves.summary.partition(". ")
    if stop and (n := len(study.switches) - moves.trend["n_switches"][moves.measure]):
        detail += f" This leaves out {count(n, 'switch', 'switches')} with too few votes, or too "
        detail += "few members who stayed in either party, to compare."
    last = moves.effects[moves.effects["measure"] == moves.measure].iloc[-1]
    if pd.notna(last["lower"]):
        change, low, high = (f"{100 * last[name]:+z.1f}" for name in ("estimate", "lower", "upper"))
        detail += f" By the last window after the switch, it had changed by {change} points since "
        detail += f"the first window ({low} to {high})."
    return Finding("event study", answer + stop.strip(), detail)


def on_backtest(backtest: WatchBacktest) -> Finding:
    answer, stop, detail = backtest.summary.partition(". ")
    if backtest.has_skill:
        answer += f", with an AUC of {backtest.auc['auc']['risk']:.2f} where guessing gives 0.5"
    return Finding("backtest", answer + stop.strip(), detail)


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
    table = table if backtest.is_telling else table.iloc[:0]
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
    shown["party size"] = (1 / watch["small_group"]).round().astype(int)
    shown["changed before"] = np.where(watch["changed_before"], "yes", "no")
    caption = f"The watch list {when}, of those who voted lately. Risk is the odds of leaving over "
    caption += "those of a typical member; a high one does not show a plan to leave."
    return Table(shown, caption, most=5, shares=("dissent", "absence"))


def methods(beyond: Network | None, study: SwitchingStudy | None) -> str:
    said = []
    if beyond is not None:
        said += ["For ties beyond party, peers were the members of the same party at the time."]
    if study is not None and len(study.switches):
        said += [
            f"We followed {count(len(study.switches), 'switch', 'switches')} of party for "
            f"{study.span:,} {study.unit} on either side, against matched members of the old party "
            "who stayed, where there were enough of them."
        ]
    return " ".join(said)
