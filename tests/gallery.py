"""One example of every chart, from simulated data, for tests in Python and in the browser."""

from functools import cache

import pandas as pd

import bilink
from bilink.widgets import charts

MIXTURE = "hypergeometric-binomial"
OPPOSING = [("yes", "no")]


@cache
def gallery():
    data, spells = bilink.datasets.parliament()
    tests = bilink.pair_tests(data, MIXTURE, opposing=OPPOSING)
    reference = bilink.pair_tests(data, "hypergeometric", opposing=OPPOSING)
    net = tests.validate()
    detail = bilink.pair_detail(data, *data.agents[:2], MIXTURE, opposing=OPPOSING)
    single_link = bilink.single_link_study(14)
    karate = bilink.datasets.karate()
    study = bilink.recovery_study(karate, 20)
    model = bilink.fit(bilink.simulate(karate), "bipcm")
    years = {2000 + year: bilink.simulate(karate, seed=year).binary() for year in range(6)}
    small = bilink.datasets.parliament(n_members=40, n_switchers=8)
    switching = bilink.switching_study(*small)
    frame = pd.DataFrame({"year": [2001, 2002, 2003] * 2, "null": [*"aaabbb"]})
    frame["links"] = [3, 14, 15, 92, 65, 35]
    return {
        "single_link": charts.single_link(single_link),
        "single_link_grid": charts.single_link_grid(single_link, "share_below_mean"),
        "single_link_validated": charts.single_link_validated(single_link),
        "network": charts.network(net, color="party"),
        "switch_curves": charts.switch_curves(switching),
        "event_study": charts.event_study(switching.event_study()),
        "backtest": charts.backtest(bilink.watch_backtest(data, spells, step=150)),
        "null_comparison": charts.null_comparison({"mixture": tests, "per-type": reference}),
        "group_links": charts.group_links(net, "party"),
        "components": charts.components(net, "party", of="community"),
        "balance": charts.balance(net),
        "comparison": charts.comparison(net.compare(reference.validate())),
        "degrees": charts.degrees(data),
        "type_shares": charts.type_shares(data, "party"),
        "p_values": charts.p_values(tests),
        "pair_table": charts.pair_table(detail),
        "pair_distribution": charts.pair_distribution(detail),
        "roc": charts.roc(study),
        "recovery_scores": charts.recovery_scores(study),
        "auc": charts.auc(study),
        "sweep": charts.sweep(bilink.recovery_sweep(karate, "copying", n_runs=10)),
        "model_fit": charts.model_fit(model),
        "ensemble": charts.ensemble(bilink.nestedness(bilink.fit(model.data, "fixed-degrees"), 50)),
        "z_scores": charts.z_scores(bilink.structure_over_time(years, draws=30)),
        "watch_list": charts.watch_list(bilink.watch_list(data, spells, at=700)),
        "polarization": charts.polarization(bilink.polarization(data, opposing=OPPOSING, by=500)),
        "bars": charts.bars(frame, "year", "links", color="null", title="Bars", simulated=True),
        "lines": charts.lines(frame, "year", "links", color="null", rule=50, simulated=True),
        "scatter": charts.scatter(frame, "year", "links", color="null", simulated=True),
    }
