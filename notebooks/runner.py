"""Running one report: a page, and beside it the executed notebook, tables and summary."""

import glob
import hashlib
import os
import platform
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat

from bilink._checks import TooLargeError, address_space_fault
from bilink.data.labels import as_list
from bilink.io.writing import check_targets, replacing
from bilink.notebooks.parameters import check
from bilink.notebooks.reports.catalogue import Template, find_template
from bilink.notebooks.reports.export import to_html
from bilink.notebooks.reports.kernel import ReportError, execute
from bilink.notebooks.reports.results import (
    SUMMARY,
    own_files,
    publish,
    read_summary,
    results_folder,
    write_summary,
)

__all__ = ["run_report"]

_PACKAGES = ("bilink", "numpy", "scipy", "pandas", "numba", "networkx", "altair", "papermill")


@dataclass(frozen=True)
class Run:
    """A report whose parameters have been checked. The runs of a batch have a `name`."""

    template: Template
    parameters: dict[str, Any]
    page: Path
    name: str = ""

    @property
    def files(self) -> dict[str, list[Path]]:
        """The paths that each file parameter names. A default may be relative to the notebook."""
        return {
            name: [self.template.path.parent / Path(path).expanduser() for path in as_list(value)]
            for name, value in self._values.items()
            if value and self.template.parameters[name].names_files
        }

    @property
    def inputs(self) -> list[Path]:
        """What the run must not replace. An `earlier` report may be the one that it renews."""
        named = [path for name, paths in self.files.items() if name != "earlier" for path in paths]
        return [self.template.path, *(member for path in named for member in _members(path))]

    @property
    def public_parameters(self) -> dict[str, Any]:
        """Every parameter. Reports are passed on, so files are named without their folders."""
        names = {name: ", ".join(path.name for path in paths) for name, paths in self.files.items()}
        return self._values | names

    @property
    def _values(self) -> dict[str, Any]:
        return {name: p.default for name, p in self.template.parameters.items()} | self.parameters

    def perform(self, progress: bool = False) -> dict[str, Any]:
        """Write the report, or raise and leave an earlier one as it was."""
        if fault := address_space_fault():
            raise TooLargeError(fault)
        folder, record = results_folder(self.page), self._record()
        earlier_files = own_files(folder)
        check_targets([self.page, *earlier_files], self.inputs)
        with tempfile.TemporaryDirectory() as scratch:
            results = Path(scratch)
            try:
                notebook = execute(
                    self.template.path,
                    self.parameters,
                    folder=results if self.template.shipped else self.template.path.parent,
                    results=results if self.template.saves_results else None,
                    progress=progress,
                    shipped=self.template.shipped,
                )
            except ReportError as error:
                message = error.worded(self.template.spell)
                raise ReportError(message + self._default_at_fault(message)) from None
            nbformat.write(notebook, results / self.template.path.name)
            found = read_summary(results) if (results / SUMMARY).exists() else {}
            names = sorted({path.name for path in results.iterdir()} | {SUMMARY})
            summary = record | found | {"files": names}
            write_summary(summary, results)
            with replacing(self.page) as page:
                page.write_text(to_html(notebook, summary), encoding="utf-8")
                publish(results, folder, earlier_files)
        return summary

    def _default_at_fault(self, message: str) -> str:
        """Name the parameter behind a missing column that the user never asked for."""
        for name, parameter in self.template.parameters.items():
            if name not in self.parameters and f"no column {parameter.default!r}" in message:
                return f" Set -p {name} to {parameter.help}."
        return ""

    def _record(self) -> dict[str, Any]:
        named = [(name, path) for name, paths in self.files.items() for path in paths]
        versions = {name: version(name) for name in _PACKAGES}
        return {
            "report": self.template.name,
            "title": self.template.title,
            **({"run": self.name} if self.name else {}),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "parameters": self.public_parameters,
            "given": list(self.parameters),
            "seed": self._values.get("seed"),
            "inputs": [entry for name, path in named for entry in _hashes(name, path)],
            "versions": {"python": platform.python_version(), **versions},
        }


def run_report(
    name: str | os.PathLike[str],
    output: str | os.PathLike[str],
    parameters: Mapping[str, object] | None = None,
    *,
    progress: bool = False,
) -> dict[str, Any]:
    """Run a report, by its name or its notebook's path, and return what summary.json holds.

    Parameters
    ----------
    name : str or path
        One of the shipped reports, or any notebook.
    output : str or path
        The page. Everything else goes to a folder beside it: out_files for out.html.
    parameters : dict, optional
        The notebook's parameters, which are checked before anything runs.
    progress : bool
        Show a bar over the notebook's cells.

    Returns
    -------
    dict
        The `headline` figures, `findings`, `methods`, `parameters` and more.

    Examples
    --------
    >>> _ = Path("clubs.csv").write_text("who,club\\nAnn,chess\\nBo,chess\\nBo,choir\\n")
    >>> given = {"file": "clubs.csv", "agent": "who", "event": "club", "null": "hypergeometric"}
    >>> run_report("projection", "out.html", given)["headline"]["agents"]
    2
    """
    template = find_template(name)
    checked = check(template.parameters, parameters or {}, Path.cwd())
    page = Path(output).expanduser().resolve()
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise ValueError(
            f"The output must be a file whose name ends in .html; got {str(output)!r}."
        )
    return Run(template, checked, page).perform(progress)


def _members(path: Path) -> list[Path]:
    """The files that a path stands for: itself, those in a folder, or those that match it."""
    if path.exists():
        found = list(path.iterdir()) if path.is_dir() else [path]
    else:
        found = [Path(name) for name in glob.glob(str(path))]  # noqa: PTH207
    return sorted(member for member in found if member.is_file())


def _hashes(parameter: str, path: Path) -> list[dict[str, Any]]:
    if not (members := _members(path)) and not path.exists():
        raise ValueError(f"The parameter {parameter} names {path}, which does not exist.")
    entries = []
    for member in members:
        with member.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        entries.append({"parameter": parameter, "file": member.name, "sha256": digest})
    return entries
