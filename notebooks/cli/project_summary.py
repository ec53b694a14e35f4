"""What `bilink project` prints about a network."""

from typing import Any

import pandas as pd

import bilink
from bilink import Network
from bilink.data.attributes import known_names

_MOST_LINKS_FOR_BALANCE = 200_000
_MOST_LINKS_FOR_GROUPING = 50_000


def findings(network: Network, data: bilink.Bipartite) -> list[str]:
    """How the links fall: whom they reach, within which groups, and the strongest of them."""
    edges, names = network.edges, known_names(attributes := data.agent_attributes)
    if edges.empty:
        return []
    n_linked = pd.concat([edges["source"], edges["target"]]).nunique()
    lines = [f"{n_linked:,} of {len(network.agents):,} agents have a link."]
    groupings = [name for name in attributes if 1 < attributes[name].nunique() <= 15]
    for name in list(dict.fromkeys(["party"] * ("party" in attributes) + groupings))[:2]:
        groups = bilink.main_group(data, name) if name in data.histories else attributes[name]
        links = bilink.group_links(network, groups, pooled=True)[["positive", "negative"]]
        shares = (links.iloc[0] / links.sum()).dropna()
        if parts := [f"{share:.0%} of {sign} links" for sign, share in shares.items()]:
            lines.append(f"Within one {name}: {', '.join(parts)}.")
    signed = bool((edges["sign"] < 0).any())
    if signed and len(edges) <= _MOST_LINKS_FOR_BALANCE:
        balance = network.balance()
        lines.append(
            f"{balance.triangles:,} triangles, of which {balance.unstable:,} are unstable."
        )
    if len(edges) <= _MOST_LINKS_FOR_GROUPING:
        lines += _largest_groups(network, names, signed)
    strongest = (
        edges.sort_values(["sign", "log10_p"], ascending=[False, True]).groupby("sign").head(3)
    )
    shown = strongest[["source", "target", "sign", "shared", "effect", "log10_p"]]
    shown = shown.round({"effect": 2, "log10_p": 1})
    for end in "source", "target":
        shown[end] = [names.get(label, label) for label in shown[end]]
    return [*lines, "", "Strongest links:", shown.to_string(index=False)]


def _largest_groups(network: Network, names: dict[Any, Any], signed: bool) -> list[str]:
    """Camps where there are negative links to tell them apart, and otherwise communities."""
    nodes = network.nodes
    membership, noun = nodes["community"].where(nodes["positive_degree"] > 0), "communities"
    if signed:
        camps = network.camps()
        membership, noun = (
            camps.membership,
            f"camps ({camps.frustration:.1%} of links go against them)",
        )
    best_linked = nodes["positive_degree"].sort_values(ascending=False, kind="stable")
    groups = [group.index for _, group in best_linked.groupby(membership)]
    rows = [
        f"{len(group):>6,}  {'; '.join(str(names.get(label, label)) for label in group[:4])}"
        for group in groups[:5]
    ]
    title = f"Largest of {len(groups):,} {noun}, with their size and best linked members:"
    return ["", title, *rows] if len(groups) > 1 else []
