"""The command `bilink project`: from a file to a validated network."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import bilink
from bilink import Bipartite, Network, Source, datasets
from bilink._checks import listing
from bilink._options import Refusal, Use, worded
from bilink.data.labels import label_key
from bilink.io.graphs import GRAPH_FORMATS
from bilink.io.source import READING_OPTIONS, SECTIONS
from bilink.io.writing import check_targets, table_format
from bilink.notebooks.cli.project_flags import flag, plain_flag, spell, values
from bilink.notebooks.cli.project_summary import findings
from bilink.projection.nulls import NULL_OPTIONS

DATA_SETS: dict[str, Callable[[], Bipartite]] = {
    "parliament": lambda: datasets.parliament().data,
    "market": datasets.market,
    "davis": datasets.davis,
    "seimas": lambda: datasets.seimas().data,
}
_READING = {title: list(map(flag, options)) for title, options in SECTIONS.items()}
_READING["What is a link"].insert(
    1, plain_flag("--no-absent", "Every value, even 0 or 'absent', is a type.", is_flag=True)
)
_SECTIONS = {
    "The test": [
        plain_flag(
            "--null", "The null hypothesis: peers-present for votes, or else peers.", "NAME"
        ),
        plain_flag(
            "--opposing", "Two opposed types, or any. Repeatable.", "A B", nargs=2, multiple=True
        ),
        plain_flag("--signed", "For untyped data, also test for too little overlap.", is_flag=True),
        plain_flag(
            "--alpha", "Significance level.", "X", type=float, default=0.01, show_default=True
        ),
        plain_flag(
            "--correction",
            "For many tests.",
            type=click.Choice(list(bilink.CORRECTIONS)),
            default="bonferroni",
            show_default=True,
        ),
        plain_flag(
            "--placebo",
            "Count the false links in 20 runs, or N, on data in which no tie lasts.",
            "[N]",
            type=int,
            is_flag=False,
            flag_value=20,
        ),
    ],
    "The nulls' own options": list(map(flag, NULL_OPTIONS.values())),
    "Output": [
        plain_flag(
            "-o --output", "Write .csv, .tsv, .parquet, .graphml or .gexf.", "OUT", multiple=True
        ),
        plain_flag("--nodes", "Write the table of agents.", "OUT"),
        plain_flag("--methods", "Print a methods paragraph.", is_flag=True),
        plain_flag("-q --quiet", "Print no summary or progress.", is_flag=True),
        plain_flag("-j --jobs", "Threads.  [default: one a core]", "N", type=click.IntRange(1)),
    ],
    **_READING,
    "Preparing the data, in this order": [
        plain_flag(
            "--split", "A network for each year, decade, month... or attribute value.", "BY"
        ),
        plain_flag("--rca", "Keep weights with a comparative advantage.", is_flag=True),
        plain_flag(
            "--rca-threshold", "The least advantage; implies --rca.  [default: 1]", "X", type=float
        ),
        plain_flag("--binary", "Keep every link, without its weight or type.", is_flag=True),
        plain_flag("--min-agents-per-event", "Leave out events with fewer agents.", "N", type=int),
        plain_flag("--min-events-per-agent", "Leave out agents with fewer events.", "N", type=int),
        plain_flag(
            "--shuffle",
            "Deal records out anew within blocks, as for --within, so that no tie lasts; or "
            "only the types, within events or agents.",
            "WITHIN",
        ),
    ],
}
_FLAGS = {str(parameter.name): parameter for group in _SECTIONS.values() for parameter in group}
_OPPOSE_ANY = ("any", "any")
_OWN_COLUMNS = ({"source", "target", "log10_p"}, {"agent", "degree", "community"})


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


def _source(files: tuple[str, ...], given: dict[str, Any]) -> Source:
    options = {"matrix": False} | values(READING_OPTIONS.values(), given)
    if given["no_absent"]:
        if "absent" in options:
            raise Refusal("Give ", Use("absent"), " or ", Use("absent", []), ", not both.")
        options["absent"] = []
    if len(files) == 1 and not Path(files[0]).expanduser().is_file():
        if files[0] in DATA_SETS:
            return Source(DATA_SETS[files[0]](), **options)
        if files[0].isalpha():
            raise ValueError(
                f"There is no file {files[0]}. The data sets are {listing(DATA_SETS)}."
            )
    source = Source(list(files), **options)
    # What the test is told to allow for need not also be named as an attribute.
    wanted = [[given["given"]], [given["within"], given["shuffle"]]]
    return source.wanting(*wanted[:: -1 if given["transpose"] and source.layout != "matrix" else 1])


def _prepared(data: Bipartite, given: dict[str, Any]) -> Bipartite:
    if given["rca"] or given["rca_threshold"] is not None:
        data = data.rca(1 if given["rca_threshold"] is None else given["rca_threshold"])
    elif given["binary"]:
        data = data.binary()
    data = data.select(
        min_agents_per_event=given["min_agents_per_event"] or 0,
        min_events_per_agent=given["min_events_per_agent"] or 0,
    )
    if (within := NULL_OPTIONS["within"].read(given["shuffle"])) is None:
        return data
    groups = None if within in ("events", "agents") else given["given"]
    return bilink.shuffle(data, within, given["seed"] or 0, given=groups)


def _projected(data: Bipartite, given: dict[str, Any]) -> tuple[Network, list[object]]:
    """The network, and its placebo if one was asked for."""
    options = values(NULL_OPTIONS.values(), given)
    blocks = {name: options[name] for name in ("within", "given", "seed") if name in options}
    own = bilink.NULLS[given["null"]].options if given["null"] in bilink.NULLS else options
    if given["shuffle"] or given["placebo"] is not None:  # these take them, whatever the null
        options = {
            name: value for name, value in options.items() if name in own or name not in blocks
        }
    running: dict[str, Any] = {"n_jobs": given["jobs"] or -1, "progress": not given["quiet"]}
    network = bilink.project(
        data,
        given["null"],
        opposing="any" if _OPPOSE_ANY in given["opposing"] else list(given["opposing"]) or None,
        signed=bool(given["signed"]),
        alpha=given["alpha"],
        correction=given["correction"],
        **running,
        **options,
    )
    runs = given["placebo"]
    return network, [] if runs is None else ["", network.placebo(runs, **blocks, **running)]


def _part_path(path: str, key: object) -> Path:
    """net.csv.gz becomes net-1990.csv.gz. Nobody named that file, so only our own is replaced."""
    target = Path(path).expanduser()
    ending = re.search(r"\.\w+(\.(gz|bz2|xz|zip))?$", target.name, re.IGNORECASE)
    stem = target.name[: ending.start()] if ending else target.name
    word = re.sub(r"[^\w.]+", "_", label_key(key))
    part = target.with_name(f"{stem}-{word}{target.name[len(stem) :]}")
    if part.exists() and not _is_saved_network(part):
        raise ValueError(
            f"{part} would be replaced, and bilink did not write it. Choose another name."
        )
    return part


def _is_saved_network(path: Path) -> bool:
    try:
        if path.suffix.lower() in GRAPH_FORMATS:
            with path.open("rb") as file:
                return b"Validated projection" in file.read(1 << 16)
        columns = set(Source(path, header=True).columns())
    except (OSError, ValueError):
        return False
    return any(own <= columns for own in _OWN_COLUMNS)


def _print(*lines: object) -> None:
    try:
        click.echo("\n".join(map(str, lines)))
    except BrokenPipeError:  # a reader such as head has left, but the files are still to be written
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(files: tuple[str, ...], given: dict[str, Any]) -> None:
    outputs = [(path, "edges") for path in given["output"]]
    outputs += [(given["nodes"], "nodes")] if given["nodes"] else []
    for path, _ in outputs:
        if Path(path).suffix.lower() not in GRAPH_FORMATS:
            table_format(path, also=GRAPH_FORMATS)
    renamed = {given["party"]: "party", given["name"]: "name", None: None}
    given |= {name: renamed.get(given[name], given[name]) for name in ("given", "split")}
    source, by = _source(files, given), given["split"]
    data = source.load()
    parts = data.split(by) if by else {None: data}
    targets = {key: [_part_path(p, key) if by else Path(p) for p, _ in outputs] for key in parts}
    check_targets([path for paths in targets.values() for path in paths], source.files)

    def say(*lines: object) -> None:
        if not given["quiet"]:
            _print(*lines)

    for key, part in parts.items():
        part = _prepared(part, given)
        say(*[click.style(f"\n{by} {key}", bold=True)] * bool(by), part)
        if by and part.shape[0] < 2:
            click.echo(f"Skipped {by} {key}: it has fewer than two agents.", err=True)
            continue
        network, placebo = _projected(part, given)
        if not given["quiet"]:
            say("", network, *findings(network, part))
        if asked_for := [*placebo, "", network.methods()] if given["methods"] else placebo:
            _print(*asked_for)
        for target, (_, table) in zip(targets[key], outputs, strict=True):
            network.save(target, table)
            say(f"Wrote {target}")
    if not outputs:
        say("\nTo keep the links, add -o links.csv (or .parquet, .graphml, .gexf).")


@click.command(
    cls=_Project,
    params=[
        click.Argument(["files"], nargs=-1, required=True, metavar="FILE..."),
        *_FLAGS.values(),
    ],
)
def project(files: tuple[str, ...], **given: Any) -> None:
    """Find the ties that are more than chance.

    FILE is a long table or a wide matrix (CSV, TSV, Excel, Parquet, Feather, Stata), a Voteview,
    Pajek, KONECT or Matrix Market file, or a data set: parliament or market (both simulated),
    davis, seimas. Several files are stacked, and their names make the column "file".

    \b
      bilink project parliament --null peers-present --opposing yes no --placebo
      bilink project votes.csv --agent member --event bill --type vote --time date \\
          --null peers-present --opposing yes no --given party -o links.csv
      bilink project exports.csv --kind weighted --rca --null bicm -o countries.graphml
    """
    try:
        _run(files, given)
    except (ValueError, TypeError) as error:
        raise click.ClickException(worded(error, lambda use: spell(use, _FLAGS))) from None
