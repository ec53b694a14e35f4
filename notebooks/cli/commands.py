"""The commands `bilink report` and `bilink notebooks`. Notebook libraries load only on a run."""

import atexit
import gc
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bilink.notebooks.parameters import OPTIONS_BY_TAG, Parameter, spelt
from bilink.notebooks.reports.catalogue import REPORTS, case_studies, find_template, hand_out
from bilink.notebooks.reports.kernel_startup import skip_iri_grammar

if TYPE_CHECKING:
    from bilink.notebooks.batch import Outcome


class _Report(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.BadParameter:
            raise
        except click.UsageError as error:
            example = "-p file votes.csv -p opposing yes,no"
            hint = f"Give each parameter as -p KEY VALUE, as in: {example}"
            raise click.UsageError(f"{error.format_message()}\n{hint}", ctx) from None


@click.command(cls=_Report)
@click.argument("name", required=False)
@click.option(
    "-p",
    "--parameter",
    "pairs",
    type=(str, str),
    multiple=True,
    metavar="KEY VALUE",
    help="Set a parameter. Put commas between the items of a list.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The page to write, or the folder for a batch.  [default: NAME.html, or reports]",
)
@click.option(
    "-f",
    "--batch",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A YAML, JSON or CSV file with the parameters of several runs.",
)
@click.option("-j", "--jobs", type=click.IntRange(1), help="Runs at once.  [default: one a core]")
@click.option("--list", "only_list", is_flag=True, help="List the parameters and run nothing.")
def report(
    name: str | None,
    pairs: tuple[tuple[str, str], ...],
    output: Path | None,
    batch: Path | None,
    jobs: int | None,
    only_list: bool,
) -> None:
    """Run a notebook and write it as one self-contained HTML page.

    NAME is a report, or the path of a notebook. With no NAME, list the reports and their
    parameters. The executed notebook, the tables and summary.json go in a folder beside the page.
    """
    if only_list or not (name or batch or pairs or output):
        click.echo("\n\n".join(_describe([name] if name else REPORTS)))
        return
    parameters: dict[str, object] = {}
    for key, _ in pairs:
        values = [value for other, value in pairs if other == key]
        parameters[key] = values if len(values) > 1 else values[0]

    skip_iri_grammar()
    atexit.register(gc.freeze)  # or the last collection walks every object that was imported
    if batch:
        from bilink.notebooks.batch import INDEX, run_batch

        folder = output or Path("reports")
        outcomes = run_batch(batch, folder, name, parameters, n_jobs=jobs or -1, on_outcome=_tell)
        click.echo(f"Wrote {folder / INDEX}")
        if n_failed := sum(outcome.summary is None for outcome in outcomes):
            raise click.ClickException(f"{n_failed} of {len(outcomes)} runs failed.")
    elif name:
        from bilink.notebooks.reports.results import check_own_page, results_folder
        from bilink.notebooks.runner import run_report

        page = output or Path(f"{Path(name).stem}.html")
        if not output:
            check_own_page(page)
        summary = run_report(name, page, parameters, progress=sys.stderr.isatty())
        if summary.get("simulated"):
            click.echo("From simulated data:")
        for finding in summary.get("findings", []):
            click.echo(_wrap(finding, "- "))
        click.echo(f"Wrote {page}, with the notebook and tables in {results_folder(page)}")
    else:
        raise click.UsageError(f"Name a report: {', '.join(REPORTS)}.")


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--student", "students", multiple=True, metavar="NAME", help="Make a set for NAME.")
@click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Make a set for each name in a .txt list, or in a CSV or Excel table.",
)
@click.option("--column", "columns", multiple=True, help="Where the roster table has the names.")
@click.option(
    "--seed",
    type=click.IntRange(0),
    help="The exercises' seed, which is otherwise drawn at random. With names, it varies theirs.",
)
@click.option("--solutions", is_flag=True, help="Write solutions instead of student copies.")
def notebooks(
    folder: Path,
    students: tuple[str, ...],
    roster: Path | None,
    columns: tuple[str, ...],
    seed: int | None,
    solutions: bool,
) -> None:
    """Copy the case studies and the classroom exercises into DIR, overwriting nothing.

    Each student's exercises have a seed, and so data, of their own.
    """
    from bilink.notebooks.classroom.copies import course_files, read_roster

    if columns and not roster:
        raise click.UsageError("--column needs a --roster.")
    names = [*students, *(read_roster(roster, columns) if roster else ())]
    if seed is None and (names or solutions):
        seed = 0  # so that a name's copy and its solutions agree
    files = case_studies() | course_files(names, seed, solutions=solutions)
    for path, written in hand_out(files, folder).items():
        click.echo(f"Wrote {path}" if written else f"Kept {path}, which was there already")


def _describe(names: Sequence[str]) -> Iterator[str]:
    """Each report's own parameters, and then, once, the options that they share."""
    templates = list(map(find_template, names))
    for template in templates:
        own = [parameter for parameter in template.parameters.values() if not parameter.option]
        yield _listed(f"{click.style(template.name, bold=True)}: {template.title}", own)
    for tag, options in OPTIONS_BY_TAG.items():
        shared = {
            (template.name, name): parameter
            for template in templates
            for name, parameter in template.parameters.items()
            if parameter.option and parameter.option is options.get(name)
        }
        if takers := ", ".join(dict.fromkeys(report for report, _ in shared)):
            title = click.style(tag.replace("-", " ").capitalize(), bold=True)
            yield _listed(f"{title}, for {takers}", {p.name: p for p in shared.values()}.values())


def _listed(title: str, parameters: Iterable[Parameter]) -> str:
    lines = [title]
    for parameter in parameters:
        words = parameter.help
        if parameter.choices and "one of:" not in words:
            words = f"{words.removesuffix('.')}; one of: {', '.join(parameter.choices)}"
        if parameter.default is not None:
            words += f" [{spelt(parameter.default)}]"
        lines.append(_wrap(words.strip(), f"  {parameter.name:<16} "))
    return "\n".join(lines)


def _wrap(text: str, start: str) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    lines = textwrap.wrap(text, max(width - len(start), 30), break_on_hyphens=False)
    return start + f"\n{' ' * len(start)}".join(lines)


def _tell(outcome: "Outcome") -> None:
    if outcome.summary is None:
        click.echo(f"Failed {outcome.page.stem}: {outcome.error}", err=True)
    else:
        click.echo(f"Wrote {outcome.page.name}")
