"""`lead_lag`: false leaders, power and the prediction markets; with `speed`, a million trades."""

import sys

import numpy as np
from common import DATA, baseline_seconds, best_time, planted, print_header, print_row

import bilink


def links(trades, **options):
    return bilink.lead_lag(trades, "agent", "time", progress=False, **options).edges


def known_truths(runs=100, copied=(0.1, 0.2, 0.4)):
    print_header("trap", "any link at 0.01", "at 0.05", *(f"found at {c:.0%}" for c in copied))
    for trap in planted.TRAPS:
        found = [links(planted.trades(trap, seed=seed), alpha=0.05) for seed in range(runs)]
        strict = [links(planted.trades(trap, seed=seed)) for seed in range(runs)]
        false = (f"{sum(len(edges) > 0 for edges in some)} of {runs}" for some in (strict, found))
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
        found = []
        run = lambda t=trades, found=found: found.append(links(t, security="stock", side="side"))  # noqa: E731
        seconds = best_time(run, 1, warm=False)
        name = f"{n_agents:,} agents, {n_days} days, {n_securities} securities"
        print_row(name, seconds, baseline, seconds / baseline, len(found[0]))


if __name__ == "__main__":
    if sys.argv[1:] == ["speed"]:
        speed()
    else:
        prediction_markets()
        known_truths()
