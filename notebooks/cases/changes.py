"""The links gained and lost since an earlier report."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from bilink import Network
from bilink._checks import listing
from bilink.io.writing import defuse_formulas
from bilink.notebooks.article import Finding, Report
from bilink.notebooks.cases.common import agent_names
from bilink.notebooks.parameters import File
from bilink.notebooks.reports.results import SUMMARY, read_summary, results_folder
from bilink.notebooks.reports.wording import count, join, percent, some

_KEY = ["low", "high", "sign"]


def _folder(earlier: str) -> Path:
    path = Path(earlier).expanduser()
    folder = (
        path if path.is_dir() else path.parent if path.name == SUMMARY else results_folder(path)
    )
    if not all((folder / name).is_file() for name in ("edges.csv", "nodes.csv", SUMMARY)):
        raise ValueError(
            f"There is no saved network in {folder}. Set earlier to the page of a report that has "
            "one, and keep the page's folder beside it."
        )
    return folder


def _read(source: Path | io.StringIO, *columns: str) -> pd.DataFrame:
    return pd.read_csv(source, usecols=list(columns), dtype=str, keep_default_na=False)


def _keyed(edges: pd.DataFrame, labels: "pd.Index[str]") -> pd.DataFrame:
    low, high = np.sort(
        [labels.get_indexer(pd.Index(edges[end])) for end in ("source", "target")], 0
    )
    sign, log10_p = edges["sign"].astype(int), edges["log10_p"].astype(float)
    return pd.DataFrame({"low": low, "high": high, "sign": sign, "log10_p": log10_p})


def link_changes(net: Network, earlier: str) -> pd.DataFrame:
    """Every link of either run: source, target, sign, change, in_both_runs and log10_p.

    `change` is "gained", "lost" or "kept"; a link that changes sign is both lost and gained.
    `in_both_runs` says whether both of its agents were, and `log10_p` is the latest known.
    """
    folder = _folder(earlier)
    then = pd.Index(_read(folder / "nodes.csv", "agent")["agent"])
    # Labels are matched as the tables spell them.
    spelt = defuse_formulas(pd.DataFrame({"agent": net.agents})).to_csv(index=False)
    now = pd.Index(_read(io.StringIO(spelt), "agent")["agent"])
    if not now.isin(then).any():
        raise ValueError(
            f"The earlier run is about other agents ({listing(then, 3)}) than this one "
            f"({listing(now, 3)})."
        )
    gone = then.difference(now, sort=False)
    labels = np.array([*net.agents, *gone], dtype=object)
    in_both = np.append(now.isin(then), np.zeros(len(gone), bool))
    old = _read(folder / "edges.csv", "source", "target", "sign", "log10_p")
    links = _keyed(net.edges, net.agents).merge(
        _keyed(old, now.append(gone)), "outer", _KEY, suffixes=("", "_then"), indicator=True
    )
    names = {"left_only": "gained", "right_only": "lost", "both": "kept"}
    return pd.DataFrame(
        {
            "source": labels[links["low"]],
            "target": labels[links["high"]],
            "sign": links["sign"],
            "change": links["_merge"].astype(str).map(names),
            "in_both_runs": in_both[links["low"]] & in_both[links["high"]],
            "log10_p": links["log10_p"].fillna(links["log10_p_then"]),
        }
    ).sort_values(["change", "log10_p"], kind="stable", ignore_index=True)


def on_changes(changes: pd.DataFrame, net: Network, earlier: str) -> Finding:
    gained, lost, kept = (int((changes["change"] == c).sum()) for c in ("gained", "lost", "kept"))
    summary = read_summary(_folder(earlier))
    detail = f"The earlier run found {count(lost + kept, 'link')}"
    detail += f", of which {percent(kept, lost + kept)} remain." if lost + kept else "."
    if turnover := int((~changes["in_both_runs"]).sum()):
        detail += f" Of the changes, {turnover:,} involve someone who is in only one of the runs."
    if flipped := int(changes.duplicated(["source", "target"]).sum()):
        detail += f" The sign changed for {count(flipped, 'pair')}, which count as lost and gained."
    before = summary.get("network", {})
    settings = {"null": net.null, "alpha": net.alpha, "correction": net.correction}
    if other := [f"{k} {before[k]}" for k in settings if before.get(k, settings[k]) != settings[k]]:
        detail += f" The earlier run used {join(other)}, which alone will change links."
    n_events = summary.get("data", {}).get("shape", [0, 0])[1]
    detail += (
        f" A change may only mean more or less evidence: that run had {count(n_events, 'event')}."
    )
    conclusion = f"Since the earlier run, the network has gained {count(gained, 'link')}"
    return Finding("changes", f"{conclusion}, lost {some(lost)} and kept {some(kept)}.", detail)


def report_changes(report: Report, net: Network, earlier: File) -> None:
    """Show what has changed, if there is an earlier run."""
    if earlier is None:
        return
    changes = link_changes(net, earlier)
    report.find(on_changes(changes, net, earlier))
    changed = changes[changes["change"] != "kept"]
    report.keep(changes=changed)
    report.headline(**{f"links_{c}": (changed["change"] == c).sum() for c in ("gained", "lost")})
    top = changed[changed["in_both_runs"]].groupby("change").head(5)
    shown = {
        "change": top["change"].to_numpy(),
        "between": agent_names(net.nodes, top["source"]),
        "and": agent_names(net.nodes, top["target"]),
        "sign": np.where(top["sign"] > 0, "positive", "negative"),
        "log\u2081\u2080 p": top["log10_p"].to_numpy(),
    }
    caption = "The strongest links gained and lost among those who are in both runs."
    report.table(pd.DataFrame(shown), caption)
