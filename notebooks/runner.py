"""Running one report: a page, and beside it the executed notebook, tables and summary."""

import hashlib
import json
import os
import platform
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from typing import Any

import nbformat

from bilink._checks import TooLargeError, address_space_fault
from bilink.io.writing import replacing
from bilink.notebooks.parameters import check
from bilink.notebooks.reports.catalogue import Template, find_template
from bilink.notebooks.reports.export import chart_library, to_html
from bilink.notebooks.reports.kernel import ReportError, execute
from bilink.notebooks.reports.results import SUMMARY, read_summary, results_folder, write_summary

_PACKAGES = ("bilink", "numpy", "scipy", "pandas", "numba", "networkx", "altair", "papermill")


@dataclass(frozen=True)
class Run:
    """A report whose parameters have been checked."""

    template: Template
    parameters: dict[str, Any]
    page: Path

    def perform(self, progress: bool = False) -> dict[str, Any]:
        """Write the report, or raise and leave an earlier one as it was."""
        if fault := address_space_fault():
            raise TooLargeError(fault)
        folder = results_folder(self.page)
        earlier_files = _earlier_files(folder)
        record = self._record()
        with replacing(self.page) as page, tempfile.TemporaryDirectory(dir=page.parent) as scratch:
            results = Path(scratch)
            Thread(target=chart_library).start()  # takes a second, which the kernel's start hides
            try:
                notebook = execute(
                    self.template.path,
                    self.parameters,
                    folder=results if self.template.shipped else self.template.path.parent,
                    results=results if self.template.saves_results else None,
                    progress=progress,
                )
            except ReportError as error:
                raise ReportError(f"{error}{self._default_at_fault(str(error))}") from None
            nbformat.write(notebook, results / self.template.path.name)
            found = read_summary(results) if (results / SUMMARY).exists() else {}
            names = sorted({path.name for path in results.iterdir()} | {SUMMARY})
            summary = record | found | {"files": names}
            write_summary(summary, results)
            page.write_text(to_html(notebook, summary), encoding="utf-8")

            folder.mkdir(exist_ok=True)
            for name in names:
                (results / name).replace(folder / name)
            for path in earlier_files:
                if path.name not in names:
                    path.unlink()
        return summary

    def _default_at_fault(self, message: str) -> str:
        """Name the parameter behind a missing column that the user never asked for."""
        for name, parameter in self.template.parameters.items():
            if name not in self.parameters and f"no column {parameter.default!r}" in message:
                return f" Set the parameter {name} to {parameter.help}."
        return ""

    def _record(self) -> dict[str, Any]:
        declared = self.template.parameters
        values = {name: p.default for name, p in declared.items()} | self.parameters
        files = {
            name: self.template.path.parent / Path(value).expanduser()  # a default may be relative
            for name, value in values.items()
            if value and declared[name].kind == "File"
        }
        inputs = [entry for name, path in files.items() for entry in _hashes(name, path)]
        # Reports are passed on, and the folders of this machine are nobody else's business.
        values |= {name: path.name for name, path in files.items()}
        versions = {name: version(name) for name in _PACKAGES}
        return {
            "report": self.template.name,
            "title": self.template.title,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "parameters": values,
            "given": list(self.parameters),
            "seed": values.get("seed"),
            "inputs": inputs,
            "versions": {"python": platform.python_version(), **versions},
        }


def plan(template: Template, parameters: dict[str, Any], output: str | os.PathLike[str]) -> Run:
    """A run that writes to `output`, if that can be a page."""
    page = Path(output).expanduser().resolve()
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise ValueError(
            f"The output must be a file whose name ends in .html; got {str(output)!r}."
        )
    return Run(template, parameters, page)


def run_report(
    name: str | os.PathLike[str],
    output: str | os.PathLike[str],
    parameters: Mapping[str, object] | None = None,
    *,
    progress: bool = False,
) -> dict[str, Any]:
    """Run a report, by its name or its notebook's path, and return what summary.json holds.

    The page goes to `output`, and everything else to a folder beside it: out_files for out.html.

    >>> run_report("projection", "out.html", {"alpha": 5})  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: The parameter alpha must be a number above 0, up to 1; got '5'.
    The parameters are: ...
    """
    template = find_template(name)
    checked = check(template.parameters, parameters or {}, Path.cwd())
    return plan(template, checked, output).perform(progress)


def _earlier_files(folder: Path) -> list[Path]:
    """What an earlier run left in the folder. Anything else there is the user's."""
    present = list(folder.iterdir()) if folder.exists() else []
    try:
        names = read_summary(folder)["files"] if present else []
    except (OSError, KeyError, json.JSONDecodeError):
        raise ValueError(
            f"The folder {folder} holds files that are not a report's. Choose another output name."
        ) from None
    return [path for path in present if path.name in names]


def _hashes(parameter: str, path: Path) -> list[dict[str, Any]]:
    if not path.exists():
        raise ValueError(f"The parameter {parameter} names {path}, which does not exist.")
    entries = []
    for member in sorted(path.iterdir()) if path.is_dir() else [path]:
        if member.is_file():
            with member.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            entries.append({"parameter": parameter, "file": member.name, "sha256": digest})
    return entries
