"""Running many reports from a parameter file, with an index page."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

import bilink
from bilink._tasks import run_tasks
from bilink.io.writing import check_targets, replacing
from bilink.notebooks.parameters import check
from bilink.notebooks.reports.catalogue import find_template
from bilink.notebooks.reports.export import render
from bilink.notebooks.reports.kernel import TRACEBACK
from bilink.notebooks.reports.results import check_own_page, own_files, results_folder
from bilink.notebooks.runner import Run

__all__ = ["Outcome", "run_batch"]

INDEX = "index.html"
_FOLDER = re.compile(r"""(?<![^\s'"(=])(?:[A-Z]:|~)?[/\\]+(?:[^\s'"/\\]+[/\\]+)+""")


@dataclass(frozen=True)
class Outcome:
    """How one run of a batch ended, as `run_batch` reports it.

    Attributes
    ----------
    page : Path
        The run's page, which is written only if the run succeeded.
    summary : dict or None
        What `run_report` would return, or None if the run failed.
    error : str or None
        Why it failed.

    Examples
    --------
    >>> outcomes = [Outcome(Path("1990.html"), {}), Outcome(Path("2000.html"), error="No votes.")]
    >>> [outcome.page.stem for outcome in outcomes if outcome.error]
    ['2000']
    """

    page: Path
    summary: dict[str, Any] | None = None
    error: str | None = None


def run_batch(
    file: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    report: str | None = None,
    parameters: Mapping[str, object] | None = None,
    *,
    n_jobs: int = -1,
    on_outcome: Callable[[Outcome], object] | None = None,
) -> list[Outcome]:
    """Run a report for each entry of a YAML or JSON list, or each row of a table.

    All entries are checked before any runs. After that, a failure stops only its own run.

    Parameters
    ----------
    file : str or path
        The entries. Each holds parameters, and may have a `name` and its own `report`.
    folder : str or path
        Where the pages and index.html go.
    report : str, optional
        The report for entries that name none.
    parameters : dict, optional
        Values for the parameters that an entry does not set.
    n_jobs : int
        Runs at once; -1 means one for each core.
    on_outcome : callable, optional
        Called with each run's `Outcome`.

    Returns
    -------
    list of Outcome
        In the order of the entries.

    Examples
    --------
    >>> _ = Path("clubs.csv").write_text("who,club\\nAnn,chess\\nBo,chess\\nBo,choir\\n")
    >>> _ = Path("runs.yaml").write_text("- {name: clubs, file: clubs.csv, null: hypergeometric}")
    >>> done = run_batch("runs.yaml", "reports", "projection", {"agent": "who", "event": "club"})
    >>> [(run.page.name, run.summary["headline"]["events"]) for run in done]
    [('clubs.html', 2)]
    """
    source, target = Path(file).expanduser().resolve(), Path(folder).expanduser()
    if target.suffix.lower() in (".html", ".htm"):
        raise ValueError(f"A batch writes several pages, so name a folder, not {str(folder)!r}.")
    runs: dict[str, Run] = {}
    for number, entry in enumerate(_entries(source), 1):
        try:
            own = entry.pop("report", None)
            if not own and not report:
                raise ValueError("Name the report, in the entry or on the command line.")
            template = find_template(own, source.parent) if own else find_template(str(report))
            name = str(entry.pop("name", None) or f"{template.name}-{number}")
            page = re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.', "_", name.removesuffix(".html")) + ".html"
            if page.casefold() in (*runs, INDEX):
                raise ValueError(f"The name {name!r} is taken: give each run its own.")
            values = check(template.parameters, parameters or {}, Path.cwd())
            values |= check(template.parameters, entry, source.parent)
        except ValueError as error:
            raise ValueError(f"Run {number} of {source.name}: {error}") from None
        runs[page.casefold()] = Run(template, values, target.resolve() / page, name)

    pages = [run.page for run in runs.values()]
    for path in *pages, target / INDEX:
        check_own_page(path)
    renewed = [path for page in pages for path in own_files(results_folder(page))]
    check_targets(pages + renewed, [source, *(path for r in runs.values() for path in r.inputs)])

    outcomes = []
    for outcome in run_tasks(_attempt, [*runs.values()], label="", n_jobs=n_jobs, progress=False):
        outcomes.append(outcome)
        if on_outcome:
            on_outcome(outcome)
    with replacing(target / INDEX) as index:
        index.write_text(_index(source.name, [*runs.values()], outcomes), encoding="utf-8")
    return outcomes


def _entries(path: Path) -> list[dict[str, Any]]:
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        rows = bilink.read_table(path).convert_dtypes().iterrows()
        return [{str(key): value for key, value in row.dropna().items()} for _, row in rows]
    try:
        # Everything stays text, as on the command line: to YAML, yes and no would be booleans.
        entries = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"Cannot read {path.name}: {error}") from None
    if not (entries and isinstance(entries, list) and all(isinstance(e, dict) for e in entries)):
        raise ValueError(
            f"{path.name} must hold a list of runs, each with its parameters, such as\n"
            "- name: strict\n  alpha: 0.001\n- name: lenient\n  alpha: 0.05"
        )
    return entries


def _attempt(run: Run) -> Outcome:
    try:
        return Outcome(run.page, run.perform())
    except Exception as error:  # whatever went wrong, the other runs go on
        return Outcome(run.page, error=str(error) or repr(error))


def _index(title: str, runs: list[Run], outcomes: list[Outcome]) -> str:
    failed: list[dict[str, Any]] = []
    tables: dict[str, dict[str, Any]] = {}
    for run, outcome in zip(runs, outcomes, strict=True):
        given = {name: run.public_parameters[name] for name in run.parameters}
        row = vars(outcome) | {"parameters": given, "report": run.template.name}
        if outcome.summary is None:
            failed.append(row | {"error": _without_paths(outcome.error or "", run)})
            continue
        table = tables.setdefault(run.template.title, {"rows": [], "figures": {}, "shared": given})
        table["rows"].append(row)
        table["figures"] |= dict.fromkeys(outcome.summary.get("headline", {}))
        table["shared"] = {key: v for key, v in table["shared"].items() if given.get(key, ...) == v}
    return render("index.html.j2", title=title, tables=tables, n_runs=len(runs), failed=failed)


def _without_paths(error: str, run: Run) -> str:
    """An error as others may read it: with no traceback, and files named without their folders."""
    error = error.partition(TRACEBACK)[0]
    paths = [run.page, results_folder(run.page), run.template.path, *chain(*run.files.values())]
    for folder in sorted({str(path.parent) for path in paths}, key=len, reverse=True):
        if Path(folder).name:  # these may have spaces, which the pattern below stops at
            error = error.replace(folder + os.sep, "").replace(folder, Path(folder).name)
    return _FOLDER.sub("", error)
