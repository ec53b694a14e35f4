"""The tables and findings of the `politics` report."""

from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite, Network, SwitchingStudy, WatchBacktest
from bilink.notebooks.article import Finding
from bilink.notebooks.cases import common
from bilink.notebooks.cases.votes import Parliament
from bilink.notebooks.parameters import Date
from bilink.notebooks.reports.wording import count, join, p_value, percent, some

PRESENT = "typed-bicm-present"
NULLS = {"mixture": common.MIXTURE, "typed BiCM": PRESENT}
REAL, AMONG_PRESENT, WITHIN_MEMBER = (
    "As cast",
    "Shuffled within roll calls",
    "Shuffled within members",
)
_CREDITS = {
    "Seimas": "The votes are published by the Office of the Seimas (www.lrs.lt, CC BY 4.0) and "
    "were compiled in github.com/bliausmas/seimas.",
    "Voteview,": "The votes are from Voteview (Lewis, Poole, Rosenthal, Boche, Rudkin and Sonnet; "
    "voteview.com).",
    "Simulated": "These votes are simulated: the parties and members are invented.",
}


def well_attended(house: Parliament, min_voters: int) -> Bipartite:
    data = house.data.select(min_agents_per_event=min_voters, min_events_per_agent=1)
    return common.check_enough(data, ("members", "roll calls"), "Lower min_voters.")


def describe(house: Parliament, data: Bipartite, min_voters: int) -> str:
    n_members, n_calls = data.shape
    text = (
        f"The data hold {count(data.n_links, 'ballot')} that {count(n_members, 'member')} cast in "
        f"{count(n_calls, 'roll call')}{common.period(data)}: {common.type_shares(data)}. "
    )
    if dropped := house.data.shape[1] - n_calls:
        text += f"We left out {count(dropped, 'roll call')} with fewer than {min_voters} ballots. "
    tallies = np.array([(data.matrix == k + 1).sum(axis=0) for k in range(len(data.types))])
    lopsided = int((tallies.max(axis=0) >= 0.9 * tallies.sum(axis=0).clip(min=1)).sum())
    text += (
        f"The median member voted in {percent(np.median(np.diff(data.matrix.indptr)), n_calls)} of "
        f"the roll calls, and {percent(lopsided, n_calls)} of the roll calls were lopsided, with "
        "at least nine ballots in ten alike. "
    )
    return text + _CREDITS.get(house.name.split()[0], "")


def party_links(net: Network) -> pd.DataFrame:
    """Pairs and links within parties and between them, among members whose party is known."""
    party, edges = net.nodes["party"].dropna(), net.edges
    sizes = party.value_counts().to_numpy()
    first, second = (party.reindex(edges[end]).to_numpy() for end in ("source", "target"))
    known = pd.notna(first) & pd.notna(second)
    same, sign = first[known] == second[known], edges["sign"].to_numpy()[known]
    within = int(sizes @ (sizes - 1)) // 2
    columns = {
        "members": ["of one party", "of two parties"],
        "pairs": [within, len(party) * (len(party) - 1) // 2 - within],
        "positive": [np.sum(side & (sign > 0)) for side in (same, ~same)],
        "negative": [np.sum(side & (sign < 0)) for side in (same, ~same)],
    }
    return pd.DataFrame(columns)


def on_parties(net: Network, strict: Network) -> Finding:
    (_, n_in, plus_in, minus_in), (_, n_out, plus_out, minus_out) = party_links(net).to_numpy()
    if not (n_in and n_out and plus_in + plus_out):
        return Finding("parties", "There are too few parties or positive links to compare parties.")
    inside, outside = plus_in / n_in, plus_out / n_out
    detail = f"That is {count(plus_in, 'link')} within parties and {some(plus_out)} between them. "
    if minus := minus_in + minus_out:
        verb = "lie" if minus_in > 1 else "lies"
        detail += f"Of {count(minus, 'negative link')}, {some(minus_in)} {verb} within a party. "
    strict_in, strict_out = party_links(strict)["positive"]
    detail += (
        f"The typed BiCM gives a positive link to {percent(strict_in, n_in)} of the pairs within "
        f"parties and {percent(strict_out, n_out)} of the others."
    )
    return Finding(
        "parties",
        f"Members of one party are {'more' if inside > outside else 'no more'} often allies than "
        f"members of two: the mixture gives a positive link to {percent(inside)} of such pairs, "
        f"against {percent(outside)}.",
        detail,
    )


def on_blocs(strict: Network) -> Finding | None:
    """Which parties vote together: each is placed in the community of most of its members."""
    nodes = strict.nodes.query("positive_degree > 0").dropna(subset="party")
    if nodes.empty:
        return None
    members = nodes.groupby(["party", "community"], observed=True).size()
    homes = members.sort_values(ascending=False, kind="stable").groupby("party", observed=True)
    home = homes.head(1).reset_index(name="n")
    blocs = [join(bloc["party"]) for _, bloc in home.groupby("community")]
    strays = len(nodes) - int(home["n"].sum())
    return Finding(
        "blocs",
        f"The typed BiCM sorts the parties into {count(len(blocs), 'bloc')}: {'; '.join(blocs)}.",
        "A bloc is a community of the positive links, and a party belongs to the one that holds "
        f"most of its members. Of {count(len(nodes), 'member')} with an ally, {some(strays)} "
        f"{'sit' if strays > 1 else 'sits'} outside their party's bloc.",
    )


def on_second_null(net: Network, strict: Network) -> Finding:
    compared = net.compare(strict)
    kept, positive = int((compared.shared["sign"] > 0).sum()), common.signs(net)[0]
    added = compared.only_second["sign"]
    conclusion = (
        "Once attendance and each roll call's tally are allowed for, there are "
        f"{common.links_in_words(strict)}"
    )
    if positive:
        conclusion += f"; {percent(kept, positive)} of the mixture's positive links remain"
    new = (
        count(int((added > 0).sum()), "positive link"),
        count(int((added < 0).sum()), "negative one"),
    )
    detail = f"The typed BiCM adds {join(new)} to the mixture's." if len(added) else ""
    return Finding("second null", f"{conclusion}.", detail)


def shuffle_check(data: Bipartite, *nets: Network, opposing: Any, seed: int) -> pd.DataFrame:
    """The links that each network's null finds in the ballots, and in two shuffles of them."""
    labels = {null: label for label, null in NULLS.items()}
    rows = [(REAL, labels[net.null], *common.signs(net)) for net in nets]
    for ballots, within in (AMONG_PRESENT, "events"), (WITHIN_MEMBER, "agents"):
        shuffled = bilink.shuffle(data, within=within, seed=seed)
        for net in nets:
            found = bilink.project(
                shuffled, net.null, opposing=opposing, alpha=net.alpha, correction=net.correction
            )
            rows.append((ballots, labels[net.null], *common.signs(found)))
    table = pd.DataFrame(rows, columns=["ballots", "null", "positive", "negative"])
    return table.assign(links=table["positive"] + table["negative"])


def on_shuffles(table: pd.DataFrame) -> Finding:
    links = table.set_index(["null", "ballots"])["links"].to_dict()

    def made(ballots: str) -> str:
        mixture, strict = (links[null, ballots] for null in NULLS)
        if not mixture and not strict:
            return "no link under either null"
        return f"{count(mixture, 'link')} under the mixture and {some(strict)} under the typed BiCM"

    detail = f"Attendance alone makes {made(WITHIN_MEMBER)}."
    worst, strict = (max(links[null, AMONG_PRESENT], links[null, WITHIN_MEMBER]) for null in NULLS)
    if worst > max(0.02 * links["mixture", REAL], 10 * strict, 1):
        detail += (
            f" Since the mixture finds {worst:,} links where none is real, prefer the typed BiCM "
            "to judge who agrees with whom in these data."
        )
    conclusion = f"Attendance and lopsided votes alone make {made(AMONG_PRESENT)}."
    return Finding("shuffles", conclusion, detail)


def why_no_switching(house: Parliament, span: int) -> str:
    """Why the switching study cannot be run, or nothing if it can."""
    if house.spells is None:
        return (
            "These data do not say who changed party when. Give a table of spells, or a column "
            "with the party at each vote, to run this study and the watch list."
        )
    if house.data.shape[1] < 2 * span:
        return (
            f"Following a switch takes {span:,} roll calls on either side of it, and there are "
            f"{house.data.shape[1]:,} in all. Lower the parameter span to run this study."
        )
    return ""


def on_switching(study: SwitchingStudy) -> Finding:
    n_kept, rejected = len(study.switches), study.rejected
    if not n_kept and rejected.empty:
        return Finding("switching", "Nobody changed party in this period.")
    reasons = rejected["reason"].map(lambda text: text.split(", ")[0]).value_counts()
    changes = count(n_kept + len(rejected), "change")
    detail = f"Of {changes} of party, {some(n_kept)} passed the filters."
    if len(rejected):
        listed = join((f"\u201c{reason}\u201d ({n:,})" for reason, n in reasons.items()), most=8)
        detail += f" The first reasons for setting one aside were {listed}."
    if not n_kept:
        return Finding("switching", "No change of party can be followed as a switch.", detail)

    curves = study.curves.pivot(index="offset", columns="curve", values="log10_p")
    old, new = curves["switcher-old"], curves["switcher-new"]
    moves = [
        f"from {curve.iloc[0]:z.1f} to {curve.iloc[-1]:z.1f} with the {side} party"
        for side, curve in (("old", old), ("new", new))
        if curve.notna().all()
    ]
    if moves:
        detail += f" Over the windows, the median log\u2081\u2080 p goes {join(moves)}."
    who = "The one switcher" if n_kept == 1 else f"The median of the {n_kept:,} switchers"
    if len(moves) < 2:
        lack = "one of the parties has no other lasting member to compare with"
        return Finding("switching", f"{who} can be followed only in part: {lack}.", detail)
    reaches = "reaches" if (new <= np.log10(study.alpha)).any() else "never reaches"
    detail += f" The latter {reaches} p = {study.alpha:g}."
    conclusion = f"{who} is {_turning_point(new < old)}"
    if (last := study.band.iloc[-1])["equal"]:
        conclusion += (
            f", but even in the last window the difference is not significant at {study.alpha:g} "
            f"({p_value(last['p_value'])})"
        )
    return Finding("switching", f"{conclusion}.", detail)


def _turning_point(closer: "pd.Series[bool]") -> str:
    if not closer.iloc[-1]:
        return "no closer to the new party than to the old at the end"
    if closer.all():
        return "closer to the new party than to the old in every window"
    turn = int(closer.index[closer.index > closer.index[~closer].max()][0])
    when = f"{abs(turn):,} roll calls {'before' if turn < 0 else 'after'}" if turn else "at"
    return f"closer to the new party than to the old from the window that ends {when} the switch"


def readable_changes(changes: pd.DataFrame) -> pd.DataFrame:
    """The table of a study's `switches` or `rejected`, as a page shows it."""
    shown = {"member": changes.get("name", changes["agent"]).astype(str)}
    shown |= {"from": changes["old"].astype(str), "to": changes["new"].astype(str)}
    if "time" in changes:
        shown["date"] = changes["time"].astype(str).str[:10]
    shown |= {"roll calls before": changes["n_before"], "roll calls after": changes["n_after"]}
    return pd.DataFrame(
        shown | ({"set aside for": changes["reason"]} if "reason" in changes else {})
    )


def watch_moment(house: Parliament, date: Date) -> Any:
    """The last roll call up to `date`. The simulated members drift only in mid-term."""
    events = common.between(house.data, None, date).events
    return events[len(events) // 2 if house.data.simulated and date is None else -1]


def on_watch(watch: pd.DataFrame, backtest: WatchBacktest) -> Finding:
    if watch["drift"].isna().all():
        return Finding("watch", "No party is large and united enough for anyone to drift from it.")
    first, departures = watch.iloc[0], backtest.departures
    when = f"At roll call {first['event']}"
    when += f" ({common.spoken(first['time'])})" if pd.notna(first.get("time")) else ""
    flagged = count(int(watch["flagged"].sum()), "member")
    conclusion = f"{when}, the watch list flags {flagged} as drifting from their party"
    if departures.empty:
        return Finding("watch", f"{conclusion}.", "These data have no departure to test it on.")
    if not np.isnan(backtest.precision):
        conclusion += (
            f"; on past lists, {percent(backtest.precision)} of those flagged left within "
            f"{backtest.horizon:,} roll calls"
        )
    return Finding(
        "watch",
        f"{conclusion}.",
        f"Of all the members on a list, {percent(backtest.base_rate)} left that soon. Of "
        f"{count(len(departures), 'leaver')}, {some(int((departures['n_flags'] > 0).sum()))} had "
        "been flagged beforehand.",
    )


def strict_methods(strict: Network, seed: int) -> str:
    return (
        f"We repeated these tests using {bilink.NULLS[PRESENT].method}, which gave "
        f"{common.links_in_words(strict)}. As a check, we applied both nulls to ballots shuffled "
        f"within roll calls and within members (seed {seed})."
    )


def switching_methods(study: SwitchingStudy | None) -> str:
    if study is None or study.switches.empty:
        return ""
    return (
        f"For {count(len(study.switches), 'switch', 'switches')} of party with {study.span:,} roll "
        f"calls on either side, we tested agreement under the {study.null} null in trailing "
        f"windows of {study.window:,} roll calls, {study.step:,} apart, and pooled the medians of "
        "log p."
    )
