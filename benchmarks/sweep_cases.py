"""The sweep's cases: each takes the inputs, and gives the call to time (None if there is none).

A case's name starts with the public name that it covers.
"""

import subprocess
import sys
from dataclasses import replace
from functools import partial as call

import altair as alt
import common
import networkx as nx
import pandas as pd
from sweep_inputs import MIXTURE, YES_NO

import bilink
from bilink import Bipartite, datasets, widgets
from bilink.widgets import MatrixView, NetworkView, charts

COLUMNS = {"agent": "member_id", "event": "rollcall", "type": "vote"}


def simulated(case):
    """A case that real data would not change."""
    return lambda x: None if x.real else case(x)


def fixed(case):
    """A case that has one size only."""
    return lambda x: None if x.real or x.scale > 1 else case(x)


def two_mode_graph(x):
    graph = nx.bipartite.from_biadjacency_matrix(x.links.matrix)
    return call(Bipartite.from_networkx, graph)


def read_saved(x, name, n_rows=None):
    path = x.saved(name, lambda: x.ballots[:n_rows])
    return call(bilink.read, path, "agent", "event", type="type")


def trading_states(x):
    options = {"bought": "bought", "sold": "sold", "security": "symbol" if x.real else None}
    return call(bilink.trading_states, x.volumes, "investor", "day", **options)


def lead_lag(x):
    if x.real:
        trades = bilink.read_table(common.DATA / "polymarket/trades.csv.gz")
        return call(bilink.lead_lag, trades, "Account", "Timestamp", security="Market")
    clock = pd.to_timedelta(x.volumes["bought"] * 7919 % 23_400, "s")
    return call(bilink.lead_lag, x.volumes.assign(day=x.volumes["day"] + clock), "investor", "day")


DATA = {
    "read": lambda x: call(bilink.read, x.votes_file, **COLUMNS),
    "read .parquet": lambda x: read_saved(x, "votes.parquet"),
    "read .xlsx": simulated(lambda x: read_saved(x, "votes.xlsx", 1000 * x.scale)),
    "read_table": lambda x: call(bilink.read_table, x.votes_file),
    "read_matrix weighted": lambda x: call(bilink.read_matrix, x.weights_file, "weighted"),
    "read_matrix typed": lambda x: call(bilink.read_matrix, x.wide_votes_file),
    "read_voteview": lambda x: call(bilink.read_voteview, x.voteview_file),
    "affiliations": lambda x: call(bilink.affiliations, x.ballots, "agent", "event", "party"),
    "trading_states": trading_states,
    "shuffle": lambda x: call(bilink.shuffle, x.votes),
    "datasets.davis": fixed(lambda x: datasets.davis),
    "datasets.karate": fixed(lambda x: datasets.karate),
    "datasets.seimas": lambda x: call(datasets.seimas, x.seimas_folder) if x.real else None,
    "datasets.parliament": simulated(
        lambda x: call(datasets.parliament, x.seed, n_events=1500 * x.scale)
    ),
    "datasets.market": simulated(
        lambda x: call(datasets.market, x.seed, n_investors=3100 * x.scale)
    ),
    "datasets.market_volumes": simulated(
        lambda x: call(datasets.market_volumes, x.seed, n_investors=3100 * x.scale)
    ),
    "Bipartite.from_table": lambda x: call(
        Bipartite.from_table, x.ballots, "agent", "event", type="type", time="time"
    ),
    "Bipartite.from_matrix": lambda x: call(Bipartite.from_matrix, x.votes.to_matrix()),
    "Bipartite.from_networkx": two_mode_graph,
    "Bipartite.T": lambda x: call(getattr, x.votes, "T"),
    "Bipartite.type_code": fixed(lambda x: call(x.votes.type_code, "Yes")),
    "Bipartite.with_matrix": lambda x: call(x.votes.with_matrix, x.votes.matrix),
    "Bipartite.with_attributes": lambda x: call(x.votes.with_attributes, None, x.votes.times),
    "Bipartite.with_spells": lambda x: call(x.votes.with_spells, x.parliament[1]),
    "Bipartite.spells": lambda x: x.votes.with_spells(x.parliament[1]).spells,
    "main_group": lambda x: call(bilink.main_group, x.votes.with_spells(x.parliament[1])),
    "Bipartite.take": lambda x: call(x.votes.take, events=slice(None, None, 2)),
    "Bipartite.select": lambda x: call(x.votes.select, None, None, 100, 1),
    "Bipartite.split": lambda x: call(x.votes.split, "month"),
    "Bipartite.binary": lambda x: x.votes.binary,
    "Bipartite.rca": lambda x: x.weights.rca,
    "Bipartite.rca_values": lambda x: x.weights.rca_values,
    "Bipartite.to_sparse": lambda x: x.votes.to_sparse,
    "Bipartite.to_frame": lambda x: x.votes.to_frame,
    "Bipartite.to_matrix": lambda x: x.votes.to_matrix,
}


def fitting(model, x):
    unit = {"unit": x.weights.matrix.sum() / 1e6} if model == "fixed-totals" else {}
    return call(bilink.fit, x.votes if model.startswith("typed") else x.weights, model, **unit)


def reconstruction(x):
    totals = (x.weights.matrix.sum(axis=axis) for axis in (1, 0))
    return call(bilink.reconstruct, *totals, n_links=x.weights.n_links)


MODELS = {f"fit {model}": call(fitting, model) for model in bilink.MODELS} | {
    "reconstruct": reconstruction,
    "suggested_unit": lambda x: call(bilink.suggested_unit, x.weights),
    "compare_models": lambda x: call(
        bilink.compare_models, *(bilink.fit(x.links, name) for name in ("bicm", "bipcm"))
    ),
    "Model.classes": lambda x: x.model.classes,
    "Model.link_probabilities": lambda x: x.model.link_probabilities,
    "Model.type_probabilities": lambda x: bilink.fit(x.session, "typed-bicm").type_probabilities,
    "Model.expected_weights": lambda x: x.weighted_model.expected_weights,
    "Model.variances": lambda x: x.weighted_model.variances,
    "Model.node_totals": lambda x: x.weighted_model.node_totals,
    "Model.cell_pvalues": lambda x: x.weighted_model.cell_pvalues,
    "Model.sample": lambda x: x.weighted_model.sample,
    "Model.samples": lambda x: call(bilink.fit(x.links, "fixed-degrees").samples, 10),
}


def projecting(null, x):
    if bilink.NULLS[null].kinds == ("binary",):
        return call(bilink.project, x.links if x.real else x.market.binary(), null, signed=True)
    if bilink.NULLS[null].kinds == ("typed",):
        data = x.votes.take(slice(40), slice(1000 * x.scale)) if null == "direct" else x.votes
        return call(bilink.project, data, null, opposing=YES_NO)
    return call(bilink.project, x.market, null, opposing=[("b", "s")])


def sampling(x):
    links = x.links.take(events=slice(300))
    return call(bilink.project, links, "fixed-degrees", draws=500, correction="none")


def saving(suffix, x):
    return call(x.net.save, x.folder / f"net.{suffix}")


PROJECTION = {f"project {null}": call(projecting, null) for null in bilink.NULLS} | {
    "project fixed-degrees, sampled": sampling,
    "project peers-present, given party": lambda x: call(
        bilink.project, x.votes, "peers-present", opposing=YES_NO, given="party"
    ),
    "project peers, untyped": lambda x: call(
        bilink.project, x.market.binary(), "peers", signed=True
    ),
    "project bicm, sparse": simulated(lambda x: call(bilink.project, x.sparse, "bicm")),
    "advised_null": lambda x: call(bilink.advised_null, x.votes),
    "project votes, bh": lambda x: call(
        bilink.project, x.votes, MIXTURE, opposing=YES_NO, correction="bh"
    ),
    "pair_tests": lambda x: call(bilink.pair_tests, x.market, MIXTURE, opposing=[("b", "s")]),
    "PairTests.to_frame": lambda x: x.tests.to_frame,
    "PairTests.validate": lambda x: call(x.tests.validate, correction="bh"),
    "PairTests.detail": lambda x: call(x.tests.detail, *x.tests.agents[:2]),
    "pair_detail": lambda x: call(bilink.pair_detail, x.votes, *x.votes.agents[:2], MIXTURE),
    "pair_from_table": lambda x: call(bilink.pair_from_table, x.detail.table),
    "overlap_pvalue": simulated(
        lambda x: call(bilink.overlap_pvalue, *(n * x.scale for n in (400, 1500, 900, 800)), 0.5)
    ),
    "adjust_pvalues": lambda x: call(bilink.adjust_pvalues, 10 ** x.tests.log10_p[0], "bh"),
    "Network.nodes": lambda x: call(getattr, replace(x.net), "nodes"),
    "Network.balance": lambda x: replace(x.net).balance,
    "Network.compare": lambda x: call(x.net.compare, x.tests.validate(1e-20)),
    "Network.stricter": lambda x: call(x.net.stricter, 1e-20),
    "Network.camps": lambda x: replace(x.net).camps,
    "Network.nodes, sparse": simulated(lambda x: call(getattr, replace(x.sparse_net), "nodes")),
    "Network.camps, sparse": simulated(lambda x: replace(x.sparse_net).camps),
    "Camps.place": lambda x: call(x.net.camps().place, x.chamber.agent_attributes["party"]),
    "Network.with_attributes": lambda x: call(x.net.with_attributes, x.net.camps().membership),
    "Network.placebo": lambda x: call(x.peers_net.placebo, 2),
    "balance_baseline": lambda x: call(bilink.balance_baseline, replace(x.net)),
    "enrichment": lambda x: call(bilink.enrichment, replace(x.net), "community", "party"),
    "group_links": lambda x: call(bilink.group_links, replace(x.net), "party"),
    "group_summary": lambda x: call(bilink.group_summary, replace(x.net), "party"),
    "link_changes": lambda x: call(bilink.link_changes, x.net, x.tests.validate(1e-20)),
    "Network.methods": lambda x: x.net.methods,
    "Network.to_networkx": lambda x: x.net.to_networkx,
    **{f"Network.save .{to}": call(saving, to) for to in ("csv", "parquet", "graphml", "gexf")},
}

STUDIES = {
    "nodf": lambda x: call(bilink.nodf, x.links),
    "motif_counts": lambda x: call(bilink.motif_counts, x.links),
    "motifs": lambda x: call(bilink.motifs, x.model),
    "nestedness": lambda x: call(bilink.nestedness, x.model, 50),
    "ensemble": lambda x: call(bilink.ensemble, x.model, lambda data: data.n_links, 50),
    "structure": lambda x: call(bilink.structure, x.model, draws=50),
    "structure_over_time": lambda x: call(bilink.structure_over_time, x.periods, draws=10),
    "score_reconstruction": lambda x: call(
        bilink.score_reconstruction, bilink.fit(x.weights, "ecapm"), x.weights
    ),
    "simulate": lambda x: call(bilink.simulate, x.graph, 1000, seed=x.seed),
    "record_cascades": lambda x: call(bilink.record_cascades, x.graph, seed=x.seed),
    "score_recovery": lambda x: call(bilink.score_recovery, x.cascade_tests, x.graph),
    "Recovery.pairs": lambda x: call(bilink.score_recovery(x.cascade_tests, x.graph).pairs, 0.01),
    "recovery_study": lambda x: call(bilink.recovery_study, x.graph, 100, seed=x.seed),
    "RecoveryStudy.compare": lambda x: x.recovery_study.compare,
    "recovery_sweep": lambda x: call(bilink.recovery_sweep, x.graph, "copying", n_runs=10),
    "single_link_study": simulated(
        lambda x: call(bilink.single_link_study, x.single_link.n_events)
    ),
    "rolling_windows": lambda x: call(bilink.rolling_windows, x.votes),
    "rolling_pair_tests": lambda x: call(bilink.rolling_pair_tests, x.votes, MIXTURE, step=120),
    "rolling_project": lambda x: call(bilink.rolling_project, x.votes, MIXTURE, step=120),
    "Rolling.to_frame": lambda x: x.rolling.to_frame,
    "RollingTests.validate": lambda x: x.rolling.validate,
    "RollingTests.pair": lambda x: call(x.rolling.pair, *x.votes.agents[:2]),
    "switching_study": lambda x: call(bilink.switching_study, *x.long_term),
    "SwitchingStudy.window_data": lambda x: call(x.switching.window_data, 0, 0),
    "SwitchingStudy.network": lambda x: call(x.switching.network, 0, 0),
    "SwitchingStudy.event_study": lambda x: x.switching.event_study,
    "polarization": lambda x: call(bilink.polarization, x.votes, YES_NO, "year"),
    "lead_lag": lead_lag,
    "watch_list": lambda x: call(bilink.watch_list, *x.parliament),
    "watch_backtest": lambda x: call(bilink.watch_backtest, *x.long_term),
}


def shown(make, *arguments, **options):
    """Make a chart or a widget, and all that a notebook is sent to show it."""

    def show():
        output = make(*arguments, **options)
        output._repr_mimebundle_()
        if hasattr(output, "close"):
            output.close()

    return show


def view(x):
    return NetworkView(x.net, color="party")


CHARTED = {
    "auc": lambda x: [x.recovery_study],
    "backtest": lambda x: [bilink.watch_backtest(*x.parliament, step=300 * x.scale)],
    "balance": lambda x: [x.net],
    "bars": lambda x: [x.points[: 20 * x.scale], "x", "y"],
    "comparison": lambda x: [x.net.compare(x.tests.validate(1e-20))],
    "components": lambda x: [x.net, "party"],
    "degrees": lambda x: [x.votes],
    "ensemble": lambda x: [bilink.nestedness(x.model, 50)],
    "event_study": lambda x: [x.switching.event_study()],
    "group_links": lambda x: [x.net, "party"],
    "lines": lambda x: [x.points, "x", "y"],
    "model_fit": lambda x: [x.model],
    "network": lambda x: [x.net],
    "null_comparison": lambda x: [{"first": x.tests, "second": x.tests}],
    "offline": lambda x: [alt.Chart(x.points).mark_point().encode(x="x", y="y")],
    "p_values": lambda x: [x.tests],
    "pair_distribution": lambda x: [x.detail],
    "pair_table": lambda x: [x.detail],
    "recovery_scores": lambda x: [x.recovery_study],
    "roc": lambda x: [x.recovery_study],
    "scatter": lambda x: [x.points, "x", "y"],
    "single_link": lambda x: [x.single_link],
    "single_link_grid": lambda x: [x.single_link],
    "single_link_validated": lambda x: [x.single_link],
    "sweep": lambda x: [bilink.recovery_sweep(x.graph, "copying", n_runs=3)],
    "switch_curves": lambda x: [x.switching],
    "type_shares": lambda x: [x.votes, "party"],
    "polarization": lambda x: [bilink.polarization(x.votes, YES_NO, "year")],
    "watch_list": lambda x: [bilink.watch_list(*x.parliament)],
    "z_scores": lambda x: [bilink.structure_over_time(x.periods, draws=5)],
}


def charting(name, x):
    if x.real and name.startswith(("bars", "lines", "offline", "scatter", "single_link")):
        return None
    return shown(getattr(charts, name), *CHARTED[name](x))


WIDGETS = {f"charts.{name}": call(charting, name) for name in CHARTED} | {
    "network_layout": lambda x: call(widgets.network_layout, x.net),
    "NetworkView": lambda x: shown(NetworkView, replace(x.net)),
    "NetworkView.show": lambda x: call(view(x).show, x.tests.validate(1e-20)),
    "NetworkView.relayout": lambda x: view(x).relayout,
    "NetworkView.highlight": lambda x: call(view(x).highlight, x.net.agents[::2]),
    "NetworkView.picture": lambda x: call(lambda view: view.picture().png, view(x)),
    "Picture.save .svg": lambda x: call(view(x).picture().save, x.folder / "net.svg"),
    "MatrixView": lambda x: shown(MatrixView, x.votes),
    "MatrixView.show": lambda x: call(MatrixView(x.links).show, x.weights, x.weighted_model),
    "MatrixView.picture": lambda x: call(
        lambda view: view.picture().png, MatrixView(x.weights, x.weighted_model)
    ),
    "ProjectionExplorer": lambda x: shown(
        widgets.ProjectionExplorer, x.chamber, "peers-present", opposing=YES_NO
    ),
    "PairInspector": lambda x: shown(widgets.PairInspector, x.votes, *x.votes.agents[:2]),
    "NullModelLab": lambda x: shown(widgets.NullModelLab, x.links, draws=50),
    "InfluenceLab": lambda x: shown(widgets.InfluenceLab, x.graph),
    "SwitchTimeline": lambda x: shown(widgets.SwitchTimeline, *x.parliament),
}


def command(*words):
    def run():
        line = [sys.executable, "-m", "bilink", *map(str, words)]
        if (done := subprocess.run(line, capture_output=True, text=True)).returncode:
            raise RuntimeError(done.stderr)

    return run


def report(x, name, **parameters):
    words = [word for item in parameters.items() for word in ("-p", *item)]
    return command("report", name, *words, "-o", x.folder / f"{name}.html")


def project_command(x):
    columns = [word for option, name in COLUMNS.items() for word in (f"--{option}", name)]
    test = "--null", "peers-present", "--opposing", "yes", "no"
    return command("project", x.votes_file, *columns, *test, "-o", x.folder / "links.csv")


def friends(x):
    return x.saved("graph.csv", lambda: pd.DataFrame(x.graph.edges, columns=["source", "target"]))


COMMANDS = {
    "bilink project": project_command,
    "bilink notebooks": fixed(lambda x: command("notebooks", x.folder / "notebooks")),
    "bilink report politics": lambda x: (
        report(x, "politics", file=x.seimas_folder)
        if x.real
        else report(x, "politics", file=x.votes_file, agent="member_id")
    ),
    "bilink report investors": lambda x: report(
        x, "investors", file=x.volumes_file, agent="broker", day="date"
    ),
    "bilink report reconstruction": simulated(
        lambda x: report(x, "reconstruction", file=friends(x))
    ),
    "bilink report null-models": lambda x: report(x, "null-models", file=x.weights_file),
    "bilink report projection": lambda x: report(
        x, "projection", file=x.weights_file, kind="weighted", links="rca", null="bicm"
    ),
}

GROUPS = {
    "data": DATA,
    "models": MODELS,
    "projection": PROJECTION,
    "studies": STUDIES,
    "widgets": WIDGETS,
    "commands": COMMANDS,
}
CASES = {name: case for cases in GROUPS.values() for name, case in cases.items()}
