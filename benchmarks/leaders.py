"""`lead_lag`: false leaders, power and the prediction markets; with `speed`, a million trades."""

import sys
import time

import numpy as np
from common import DATA, baseline_seconds, planted, print_header, print_row

import bilink


def links(trades, **options):
    return bilink.lead_lag(trades, "agent", "time", progress=False, **options).edges


def known_truths(runs=100, copied=(0.1, 0.2, 0.4)):
    print_header("trap", "any link at 0.01", "at 0.05", *(f"found at {c:.0%}" for c in copied))
    for trap in planted.TRAPS:
        markets = (planted.trades(trap, seed=seed) for seed in range(runs))
        any_link = [[len(links(m, alpha=alpha)) > 0 for alpha in (0.01, 0.05)] for m in markets]
        false = (f"{n} of {runs}" for n in np.sum(any_link, axis=0))
        power = []
        for share in copied:
            found = (links(planted.trades(trap, copied=share, seed=seed)) for seed in range(20))
            power.append(np.mean([len(e.query("source == 0 and target == 1")) for e in found]))
        print_row(trap, *false, *(f"{rate:.0%}" for rate in power))


def prediction_markets():
    trades = bilink.read_table(DATA / "polymarket/trades.csv.gz")
    for options in {}, {"side": "Type", "outcome": "Outcome"}:
        net = bilink.lead_lag(trades, "Account", "Timestamp", security="Market", **options)
        print(f"\n{options}\n{net}\n{net.edges.to_string()}\n{net.placebo(100, progress=False)}")


def speed():
    baseline, rng = baseline_seconds(repeats=1), np.random.default_rng(0)
    links(planted.trades(copied=1))
    print_header("a million trades", "seconds", "SciPy baseline", "ratio", "links")
    for n_agents, n_days, n_securities in (5000, 250, 20), (5000, 250, 1), (50_000, 20, 100):
        trades = planted.trades(n_agents=n_agents, n_days=n_days, n_trades=1_000_000)
        trades["stock"] = rng.integers(n_securities, size=len(trades))
        trades["side"] = rng.choice(["buy", "sell"], len(trades))
        start = time.perf_counter()
        n_links = len(links(trades, security="stock", side="side"))
        seconds = time.perf_counter() - start
        name = f"{n_agents:,} agents, {n_days} days, {n_securities} securities"
        print_row(name, seconds, baseline, seconds / baseline, n_links)


if __name__ == "__main__":
    if sys.argv[1:] == ["speed"]:
        speed()
    else:
        prediction_markets()
        known_truths()
