"""The words of the `investors` report."""

import numpy as np
import pandas as pd

from bilink import Bipartite, Network
from bilink._words import number
from bilink.notebooks.article import Finding, Table
from bilink.notebooks.cases import common
from bilink.notebooks.reports.choices import days_active
from bilink.notebooks.reports.wording import count, percent, period


def describe(
    everyone: Bipartite, data: Bipartite, min_days: int, theta: float, length: str | None
) -> str:
    n_days = len(set(data.events if data.times is None else data.times))
    usual = round(days_active(data).median())
    text = f"The data cover {count(everyone.shape[0], 'investor')} on {count(n_days, 'day')}"
    text += period(data.times)
    if n_days != data.shape[1]:
        text += f". Each security's day counts as a day of its own, {data.shape[1]:,} in all"
    if data.shape[0] == everyone.shape[0]:
        text += f". All of them traded on at least {count(min_days, 'day')}. "
    else:
        text += (
            f". We keep the {data.shape[0]:,} who traded on at least {count(min_days, 'day')}; "
            f"they account for {percent(data.n_links, everyone.n_links)} of all trading states. "
        )
    text += (
        f"The median investor among them traded on {count(usual, 'day')}, and "
        f"with \u03b8 = {theta:g} their states are {common.type_shares(data)}."
    )
    if length not in (None, "day"):
        text += f" Throughout, a \u201cday\u201d stands for the period chosen: {length}."
    return text + " These trades are simulated." * data.simulated


def on_planted(planted: pd.DataFrame, net: Network) -> Finding | None:
    """Score the positive links by the `group_summary` of the groups that the simulation planted."""
    right, found = planted["positive"].sum(), common.link_counts(net)["positive_links"]
    if not found:
        return None
    return Finding(
        "planted",
        f"Of the positive links, {percent(right, found)} join two members of one planted group.",
        f"They recover {percent(right, planted['pairs'].sum())} of the pairs of active investors "
        f"within the {count(len(planted), 'group')} that the simulation planted.",
    )


def on_leaders(leaders: Network, window: str) -> Finding:
    edges = leaders.edges
    tested = f"We made {count(leaders.n_tests, 'test')}, of ordered pairs with enough orders."
    if edges.empty:
        return Finding(
            "leaders", f"No investor is shown to follow another within {window}.", tested
        )
    top = edges.sort_values("log10_p", kind="stable").iloc[0]
    leader, follower = common.agent_names(leaders.nodes, [top["source"], top["target"]])
    followers, ahead = edges["target"].nunique(), edges["source"].unique()
    who = "One investor often trades" if followers == 1 else f"{followers:,} investors often trade"
    whom = leader if len(ahead) == 1 else f"one of {len(ahead):,} leaders"
    sides = {1: ", on the same side", -1: ", on the opposite side"}
    both = int(edges["ambivalent"].sum())
    one_sided = leaders.signed and edges["sign"].nunique() == 1 and not both
    side = sides[top["sign"]] if one_sided else ""
    if both:
        tested += f" The tests of both sides were passed by {count(both, 'pair')}, as happens when "
        tested += "a leader buys and sells at once. The side then says little."
    return Finding(
        "leaders",
        f"{who} within {window} after {whom}{side}.",
        f"In the clearest case, {top['observed']:,} of the {top['shared']:,} orders of {follower} "
        f"came just after one of {leader}, where chance would give {number(top['expected'])}. "
        + tested,
    )


def leaders_table(leaders: Network) -> Table:
    edges, nodes = leaders.edges.sort_values("log10_p", kind="stable"), leaders.nodes
    columns = {
        "leader": common.agent_names(nodes, edges["source"]),
        "follower": common.agent_names(nodes, edges["target"]),
        "side": np.select([edges["ambivalent"], edges["sign"] > 0], ["both", "same"], "opposite"),
        "orders": edges["shared"],
        "just after": edges["observed"],
        "expected": edges["expected"],
        "lag in s": edges["lag"],
        common.LOG_P: edges["log10_p"],
    }
    caption = "The follower's orders, and how many of them came just after the leader's."
    caption += " They are counted on the side with the smaller p-value." * leaders.signed
    return Table(pd.DataFrame(columns).drop(columns=[] if leaders.signed else "side"), caption)


def methods(data: Bipartite, theta: float, min_days: int) -> str:
    return (
        "For each investor and day we computed the net-scaled volume, (bought - sold) / (bought + "
        f"sold), and called the state buying above {theta:g}, selling below {-theta:g} and both "
        f"otherwise. We kept the {count(data.shape[0], 'investor')} who traded on at least "
        f"{count(min_days, 'day')}."
    )
