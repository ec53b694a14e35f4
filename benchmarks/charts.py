"""Charts and composed widgets, from the call to what is sent to the browser."""

import itertools

from common import DATA, best_time, print_row

import bilink
from bilink import widgets
from bilink.widgets import charts

MIXTURE = "hypergeometric-binomial"


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def change_time(widget, name, values):
    """From setting a control to its result being on show."""
    turns = itertools.cycle(values)

    def change():
        setattr(widget, name, next(turns))
        assert not widget.error, widget.error

    return best_time(change)


def print_explorer(name, data, null, opposing):
    def start():
        return widgets.ProjectionExplorer(data, null, opposing=opposing)

    opening, explorer = best_time(start, 1), start()
    pairs = itertools.cycle(explorer.network.edges[["source", "target"]].head(2).to_numpy())

    def inspect():
        explorer.view.selected_edge = tuple(next(pairs))
        return explorer.pair

    print_row(
        f"{name}, {explorer.network.n_tests:,} tests",
        opening,
        change_time(explorer, "alpha", [0.001, 0.01]),
        best_time(inspect),
        best_time(lambda: explorer.picture().png, 1),
    )
    return explorer.network


if __name__ == "__main__":
    votes, market = bilink.datasets.parliament(seed=1), bilink.datasets.market(seed=1)
    seimas = bilink.datasets.seimas(DATA / "seimas" / "original").data.take(events=slice(9825))
    print_header("ProjectionExplorer", "open (s)", "new alpha (s)", "click (s)", "picture (s)")
    net = print_explorer("simulated parliament", votes.data, None, [("yes", "no")])
    print_explorer("Seimas term", seimas.select(min_events_per_agent=1), None, [("yes", "no")])
    print_explorer("simulated market", market, MIXTURE, [("b", "s")])

    print_header("widget, on its default data", "open (s)", "setting", "change (s)")
    for widget, name, values in [
        (widgets.PairInspector, "null", ["hypergeometric", MIXTURE]),
        (widgets.NullModelLab, "model", ["birg", "bicm"]),
        (widgets.InfluenceLab, "seed", [1, 2]),
        (widgets.InfluenceLab, "step", [1, 2]),
        (widgets.SwitchTimeline, "offset", [30, 60]),
    ]:
        print_row(widget.__name__, best_time(widget, 1), name, change_time(widget(), name, values))

    print_header("chart, of simulated data", "made and displayed (s)")
    study = bilink.switching_study(*votes, progress=False)
    tests = bilink.pair_tests(market, MIXTURE)
    for name, make in {
        "balance": lambda: charts.balance(net),
        "switch_curves": lambda: charts.switch_curves(study),
        f"p_values, {tests.n_tests:,} tests": lambda: charts.p_values(tests),
        f"network, {len(net.edges):,} links": lambda: charts.network(net, color="party"),
    }.items():
        print_row(name, best_time(lambda make=make: make()._repr_mimebundle_(), 1))
