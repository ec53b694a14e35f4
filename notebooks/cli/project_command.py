"""The command `bilink project`: from a file to a validated network."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

import click
import pandas as pd

import bilink
from bilink import Bipartite, Network
from bilink.data.attributes import known_names
from bilink.data.labels import label_key
from bilink.io.graphs import GRAPH_FORMATS
from bilink.io.writing import table_format
from bilink.notebooks.cli import project_input
from bilink.notebooks.cli.project_input import option, read_input

_NULL_OPTIONS = [
    option("--preferences", "Whose type preferences to keep: agent or population.", "WHOSE"),
    option("--presence", "Whether taking part is random or given.", "HOW"),
    option(
        "--strata", "Test within N batches of events of like degree, or each degree.", "N|degree"
    ),
    option("--combine", "How per-type tests are joined: min, mean or max.", "HOW"),
    option("--draws", "Samples for fixed-degrees.", "N", type=int),
    option("--seed", "Seed for fixed-degrees and --shuffle.", "N", type=int),
]
_SECTIONS = {
    "The test": [
        option("--null", "The null hypothesis; see below. There is no default.", "NAME"),
        option(
            "--opposing", "Two opposed types, or any; repeatable.", "A B", nargs=2, multiple=True
        ),
        option("--signed", "For untyped data, also test for too little overlap.", is_flag=True),
        option("--alpha", "Significance level.", type=float, default=0.01, show_default=True),
        option(
            "--correction",
            "For many tests.",
            type=click.Choice(list(bilink.CORRECTIONS)),
            default="bonferroni",
            show_default=True,
        ),
        *_NULL_OPTIONS,
    ],
    "Output": [
        option(
            "-o --output", "Write .csv, .tsv, .parquet, .graphml or .gexf.", "OUT", multiple=True
        ),
        option("--nodes", "Write the table of agents.", "OUT"),
        option("--methods", "Print a methods paragraph.", is_flag=True),
        option("-q --quiet", "Print no summary or progress.", is_flag=True),
        option("-j --jobs", "Threads.  [default: one a core]", "N", type=click.IntRange(1)),
    ],
    **project_input.SECTIONS,
    "Preparing the data, in this order": [
        option(
            "--transpose", "Swap the layers: link the events, or a matrix's columns.", is_flag=True
        ),
        option("--split", "A network for each year, decade, month... or attribute value.", "BY"),
        option("--rca", "Keep weights with a comparative advantage.", is_flag=True),
        option("--rca-threshold", "The least advantage; implies --rca.  [default: 1]", type=float),
        option("--binary", "Keep every link, without its weight or type.", is_flag=True),
        option("--min-agents-per-event", "Leave out events with fewer agents.", "N", type=int),
        option("--min-events-per-agent", "Leave out agents with fewer events.", "N", type=int),
        option(
            "--shuffle",
            "Shuffle types, so no tie is real.",
            type=click.Choice(["events", "agents"]),
        ),
    ],
}
_FLAGS = {parameter.name: parameter.opts[-1] for group in _SECTIONS.values() for parameter in group}
_SPELLINGS = {
    "absent=[]": "--no-absent",
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--monthfirst",
    "signed=True": "--signed",
    "opposing=[(a, b)]": "--opposing A B",
    "data.rca()": "--rca",
    "data.binary()": "--binary",
    "bilink.read_matrix": "--matrix",
    " in bilink.read": " instead",
    "call .binary()": "add --binary",
}
_KEYWORD = re.compile(
    rf"""(?<![\w'"])({"|".join(map(str, _FLAGS))})=("[^"]*"|'[^']*'|\[[^]]*]|\d+)?"""
)
_VALUE = re.compile(r""""([^"]*)"|'([^']*)'|([\w.-]+)""")
_MOST_LINKS_FOR_BALANCE = 200_000
_MOST_LINKS_FOR_COMMUNITIES = 50_000
_OPPOSE_ANY = ("any", "any")


def _in_shell_words(message: str) -> str:
    """Turn the Python keywords that a refusal recommends into this command's options."""

    def flags(match: re.Match[str]) -> str:
        words = ["".join(spellings) for spellings in _VALUE.findall(match[2] or "")]
        quoted = [word if re.fullmatch(r"[\w.,-]+", word) else f'"{word}"' for word in words]
        return " ".join(f"{_FLAGS[match[1]]} {word}" for word in quoted) or _FLAGS[match[1]]

    for python, shell in _SPELLINGS.items():
        message = message.replace(python, shell)
    return _KEYWORD.sub(flags, message)


class _Project(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let `--opposing`, which takes two values, also take `any`, or `yes,no` as reports do."""
        padded: list[str] = []
        for before, word, after in zip(["", *args], args, [*args[1:], "--"], strict=False):
            if before == "--opposing" and word == "any" and after != "any":
                padded += _OPPOSE_ANY
            elif before == "--opposing" and word.count(",") == 1 and re.match(r"-\D", after):
                padded += word.split(",")
            else:
                padded.append(word)
        return super().parse_args(ctx, padded)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([row for o in options if (row := o.get_help_record(ctx))])
        with formatter.section("Nulls, and what each assumes"):
            formatter.write_dl([(name, null.assumes) for name, null in bilink.NULLS.items()])


def _prepared(data: Bipartite, given: dict[str, Any]) -> Bipartite:
    if given["rca"] or given["rca_threshold"] is not None:
        data = data.rca(1 if given["rca_threshold"] is None else given["rca_threshold"])
    elif given["binary"]:
        data = data.binary()
    data = data.select(
        min_agents_per_event=given["min_agents_per_event"] or 0,
        min_events_per_agent=given["min_events_per_agent"] or 0,
    )
    return bilink.shuffle(data, given["shuffle"], given["seed"] or 0) if given["shuffle"] else data


def _projected(data: Bipartite, given: dict[str, Any]) -> Network:
    options = {
        str(o.name): given[str(o.name)] for o in _NULL_OPTIONS if given[str(o.name)] is not None
    }
    if options.get("strata", "").isdecimal():
        options["strata"] = int(options["strata"])
    if given["shuffle"]:
        options.pop("seed", None)
    return bilink.project(
        data,
        given["null"],
        opposing="any" if _OPPOSE_ANY in given["opposing"] else list(given["opposing"]) or None,
        signed=bool(given["signed"]),
        alpha=given["alpha"],
        correction=given["correction"],
        n_jobs=given["jobs"] or -1,
        progress=not given["quiet"],
        **options,
    )


def _findings(network: Network, attributes: pd.DataFrame) -> list[str]:
    """How the links fall: whom they reach, within which groups, and the strongest of them."""
    edges = network.edges
    if edges.empty:
        return []
    n_linked = pd.concat([edges["source"], edges["target"]]).nunique()
    lines = [f"{n_linked:,} of {len(network.agents):,} agents have a link."]
    signs = {"positive": edges[edges["sign"] > 0], "negative": edges[edges["sign"] < 0]}
    signs = {word: part for word, part in signs.items() if len(part)}
    for name in [name for name in attributes if 1 < attributes[name].nunique() <= 15][:2]:
        group = attributes[name]
        shares = [
            f"{(part['source'].map(group) == part['target'].map(group)).mean():.0%} of {word} links"
            for word, part in signs.items()
        ]
        lines.append(f"Within one {name}: {', '.join(shares)}.")
    if "negative" in signs and len(edges) <= _MOST_LINKS_FOR_BALANCE:
        balance = network.balance()
        lines.append(
            f"{balance.triangles:,} triangles, of which {balance.unstable:,} are unstable."
        )
    strongest = pd.concat(part.nsmallest(3, "log10_p") for part in signs.values())
    shown = strongest[["source", "target", "sign", "observed", "expected", "log10_p"]].round(1)
    names = known_names(attributes)
    for end in "source", "target":
        shown[end] = [names.get(label, label) for label in shown[end]]
    if len(edges) <= _MOST_LINKS_FOR_COMMUNITIES:
        lines += _communities(network, names)
    return [*lines, "", "Strongest links:", shown.to_string(index=False)]


def _communities(network: Network, names: dict[Any, Any]) -> list[str]:
    nodes = network.nodes.sort_values("positive_degree", ascending=False, kind="stable")
    groups = nodes[nodes["positive_degree"] > 0].groupby("community")
    rows = [
        f"{len(group):>6,}  {'; '.join(str(names.get(label, label)) for label in group.index[:4])}"
        for _, group in islice(groups, 5)
    ]
    title = f"Largest of {len(groups):,} communities, with their size and best linked members:"
    return ["", title, *rows] if len(groups) > 1 else []


def _part_path(path: str, key: object) -> Path:
    """net.csv.gz becomes net-1990.csv.gz."""
    target = Path(path)
    ending = re.search(r"\.\w+(\.(gz|bz2|xz|zip))?$", target.name, re.IGNORECASE)
    stem = target.name[: ending.start()] if ending else target.name
    word = re.sub(r"[^\w.]+", "_", label_key(key))
    return target.with_name(f"{stem}-{word}{target.name[len(stem) :]}")


def _check_targets(targets: list[Path], inputs: list[str]) -> None:
    written = [target.expanduser().resolve() for target in targets]
    if len({str(path).casefold() for path in written}) < len(written):
        raise ValueError("Two outputs would have the same name. Give each a name of its own.")
    for source in (Path(name).expanduser() for name in inputs):
        if source.is_file() and any(path.exists() and path.samefile(source) for path in written):
            raise ValueError(f"Writing {source} would overwrite the input. Choose another name.")


def _run(file: str, given: dict[str, Any]) -> None:
    outputs = [(path, "edges") for path in given["output"]]
    outputs += [(given["nodes"], "nodes")] if given["nodes"] else []
    for path, _ in outputs:
        if Path(path).suffix.lower() not in GRAPH_FORMATS:
            table_format(path, also=GRAPH_FORMATS)
    reading = {
        str(o.name): given[str(o.name)] for group in project_input.SECTIONS.values() for o in group
    }
    data = read_input(file, reading, bool(given["transpose"]))
    by = given["split"]
    parts = data.split(by) if by else {None: data}
    targets = {key: [_part_path(p, key) if by else Path(p) for p, _ in outputs] for key in parts}
    inputs = [file, *given["agent_attributes"], *given["event_attributes"]]
    inputs += filter(None, [given["members"], given["rollcalls"]])
    _check_targets([path for paths in targets.values() for path in paths], inputs)

    def say(*lines: object) -> None:
        if not given["quiet"]:
            click.echo("\n".join(map(str, lines)))

    for key, part in parts.items():
        part = _prepared(part, given)
        say(*[click.style(f"\n{by} {key}", bold=True)] * bool(by), part)
        if by and part.shape[0] < 2:
            click.echo(f"Skipped {by} {key}: it has fewer than two agents.", err=True)
            continue
        network = _projected(part, given)
        say("", network, *_findings(network, part.agent_attributes))
        if given["methods"]:
            click.echo(f"\n{network.methods()}")
        for target, (_, table) in zip(targets[key], outputs, strict=True):
            network.save(target, table)
            say(f"Wrote {target}")
    if not outputs:
        say("\nTo keep the links, add -o links.csv (or .parquet, .graphml, .gexf).")


@click.command(
    cls=_Project,
    params=[click.Argument(["file"]), *(o for group in _SECTIONS.values() for o in group)],
)
def project(file: str, **given: Any) -> None:
    """Find the ties that are more than chance.

    FILE is a long table or a wide matrix (CSV, TSV, Excel, Parquet), a Voteview file, or a data
    set: parliament or market (both simulated), davis, seimas.

    \b
      bilink project parliament --null typed-bicm-present --opposing yes no
      bilink project votes.csv --agent member --event bill --type vote \\
          --null typed-bicm-present --opposing yes no -o links.csv
      bilink project exports.csv --kind weighted --rca --null bicm -o countries.graphml
    """
    try:
        _run(file, given)
    except (ValueError, TypeError) as error:
        raise click.ClickException(_in_shell_words(str(error))) from None
