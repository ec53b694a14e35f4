"""The words for the links gained and lost since an earlier report."""

from typing import Any

import numpy as np
import pandas as pd

from bilink import Network
from bilink.notebooks.article import Finding, Table
from bilink.notebooks.cases.common import LOG_P, agent_names
from bilink.notebooks.reports.wording import count, join, percent, some


def change_counts(changes: pd.DataFrame) -> dict[str, int]:
    return {f"links_{kind}": int((changes["change"] == kind).sum()) for kind in ("gained", "lost")}


def on_changes(changes: pd.DataFrame, net: Network, summary: dict[str, Any]) -> Finding:
    """`summary` is the earlier run's."""
    gained, lost = change_counts(changes).values()
    kept = len(changes) - gained - lost
    detail = f"The earlier run found {count(lost + kept, 'link')}"
    detail += f", of which {percent(kept, lost + kept)} remain." if lost + kept else "."
    if turnover := int((~changes["in_both_runs"]).sum()):
        detail += f" Someone who is in only one of the runs is part of {count(turnover, 'change')}."
    if flipped := int(changes.duplicated(["source", "target"]).sum()):
        detail += f" The sign changed for {count(flipped, 'pair')}, counted as lost and gained."
    before = summary.get("network", {})
    settings = {"null": net.null, "alpha": net.alpha, "correction": net.correction}
    if other := [f"{k} {before[k]}" for k in settings if before.get(k, settings[k]) != settings[k]]:
        detail += f" The earlier run used {join(other)}, which alone can change links."
    if shape := summary.get("data", {}).get("shape"):
        detail += " A change may only mean more or less evidence: that run had "
        detail += f"{count(shape[1], 'event')}."
    conclusion = f"Since the earlier run, the network has gained {count(gained, 'link')}"
    conclusion += f", lost {some(lost)} and kept {some(kept)}"
    return Finding(
        "changes", conclusion + ", but the test was not the same" * bool(other) + ".", detail
    )


def changes_table(changes: pd.DataFrame, net: Network) -> Table:
    changed = changes[changes["change"] != "kept"]
    changed = changed.sort_values(["in_both_runs", "log10_p"], ascending=[False, True])
    columns = {
        "change": changed["change"],
        "between": agent_names(net.nodes, changed["source"]),
        "and": agent_names(net.nodes, changed["target"]),
        "sign": np.where(changed["sign"] > 0, "positive", "negative"),
        "both in both runs": np.where(changed["in_both_runs"], "yes", "no"),
        LOG_P: changed["log10_p"],
    }
    caption = "The links gained and lost; first the most significant among those in both runs."
    return Table(pd.DataFrame(columns), caption)
