"""The data and findings of the `investors` report."""

from typing import Any

import numpy as np
import pandas as pd

import bilink
from bilink import Bipartite, Network
from bilink.notebooks.article import Finding
from bilink.notebooks.cases import common
from bilink.notebooks.cases.projection import MOST_AGENTS_TO_COMPARE, MOST_CELLS_TO_COMPARE
from bilink.notebooks.parameters import Date, File, Names, Text, as_names
from bilink.notebooks.reports.wording import count, percent


def load(
    file: File = None,
    *,
    agent: Names = "investor",
    day: str = "day",
    bought: str = "bought",
    sold: str = "sold",
    side: Text = None,
    quantity: Text = None,
    security: Text = None,
    attributes: File = None,
    category: Text = None,
    where: Text = None,
    start: Date = None,
    end: Date = None,
    theta: float = 0.1,
    saved: common.Saved = common.PLAIN,
    seed: int = 0,
) -> tuple[str, Bipartite]:
    """The name and the trading states of the market that the report's parameters describe.

    >>> load(end="2020-01")[1].types
    ('b', 's', 'bs')
    """
    common.refuse_without_file(
        file, side=side, quantity=quantity, security=security, attributes=attributes
    )
    described: Any
    if file is None:
        name, described = "Simulated market", ["category", "group"]
        trades = bilink.datasets.market_volumes(seed, min_days=7)
    else:
        name, trades = (
            common.source_name(file, where),
            bilink.read_table(file, text=as_names(agent), **saved.options()),
        )
        usual = [column for column in trades if str(column).casefold() == "category"]
        described = [category] if category else usual or None
    single = side is not None or quantity is not None
    data = bilink.trading_states(
        trades,
        as_names(agent),
        day,
        bought=None if single else bought,
        sold=None if single else sold,
        side=side,
        quantity=quantity,
        security=security,
        theta=theta,
        where=where,
        dayfirst=saved.dayfirst,
        agent_attributes=saved.attributes(attributes, as_names(agent)) if attributes else described,
    )
    return name, common.between(data, start, end)


def days_active(data: Bipartite) -> "pd.Series[int]":
    """On how many days each investor traded, in any security."""
    links = data.matrix.tocoo()
    day, days = pd.factorize(data.events if data.times is None else data.times)
    traded = np.unique(links.row.astype(np.int64) * len(days) + day[links.col])
    return pd.Series(np.bincount(traded // len(days), minlength=data.shape[0]), data.agents)


def active(everyone: Bipartite, min_days: int) -> Bipartite:
    data = everyone.take(np.flatnonzero(days_active(everyone) >= min_days))
    return common.check_enough(data, ("investors", "days"), "Lower min_days.")


def describe(everyone: Bipartite, data: Bipartite, min_days: int, theta: float) -> str:
    n_days = len(set(data.events if data.times is None else data.times))
    text = f"The data cover {count(everyone.shape[0], 'investor')} on {count(n_days, 'day')}"
    text += common.period(data)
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
        f"The median investor among them traded on {days_active(data).median():,.0f} days, and "
        f"with \u03b8 = {theta:g} their states are {common.type_shares(data)}."
    )
    return text + " These trades are simulated, with planted groups." * data.simulated


def on_timing(net: Network, given: Network) -> Finding | None:
    """How many of the mixture's links stand when the days on which people traded are given."""
    if net.edges.empty:
        return None
    kept = percent(len(net.compare(given).shared), len(net.edges))
    return Finding(
        "timing",
        f"The direction of trades alone is enough for {kept} of the links.",
        f"With the shared days given, the test finds {common.links_in_words(given)} in all.",
    )


def on_market(data: Bipartite, net: Network, seed: int) -> Finding | None:
    """What is left of the links once the market as a whole is allowed for."""
    if net.edges.empty:
        return None
    settings: dict[str, Any] = {**net.options, "alpha": net.alpha, "correction": net.correction}
    shuffled = bilink.project(bilink.shuffle(data, "events", seed), net.null, **settings)
    conclusion = (
        f"With each day's states shuffled, the mixture finds {count(len(shuffled.edges), 'link')}, "
        f"against {len(net.edges):,} in the data"
    )
    detail = (
        "Links that survive shuffling come from trading on the same days, or from days on which "
        "the whole market leans one way. They do not show that two investors choose alike."
    )
    if len(data.agents) <= MOST_AGENTS_TO_COMPARE and np.prod(data.shape) <= MOST_CELLS_TO_COMPARE:
        strict = bilink.project(data, "typed-bicm-present", **settings)
        conclusion += (
            "; the typed BiCM, which allows for who traded and for each day's lean, finds "
            + common.links_in_words(strict)
        )
    return Finding("market", f"{conclusion}.", detail)


def on_planted(net: Network) -> Finding | None:
    """Score the positive links against the groups that the simulation planted."""
    edges = net.edges.query("sign > 0")
    if not net.simulated or edges.empty:
        return None
    group = net.nodes["group"].astype(str)
    first, second = (group.loc[edges[end]].to_numpy() for end in ("source", "target"))
    right = int(((first == second) & (first != "none")).sum())
    sizes = group[group != "none"].value_counts().to_numpy()
    return Finding(
        "planted",
        f"Of the positive links, {percent(right, len(edges))} join two members of one planted "
        "group.",
        f"They recover {percent(right, int(sizes @ (sizes - 1)) / 2)} of the pairs within the "
        f"{count(len(sizes), 'group')} that the simulation planted.",
    )


def methods(data: Bipartite, theta: float, min_days: int) -> str:
    return (
        "For each investor and day we computed the net-scaled volume, (bought - sold) / (bought + "
        f"sold), and called the state buying above {theta:g}, selling below {-theta:g} and both "
        f"otherwise. We kept the {count(data.shape[0], 'investor')} who traded on at least "
        f"{count(min_days, 'day')}."
    )
