"""Executing a notebook with papermill, in this interpreter, with no kernel to register."""

import json
import logging
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
import papermill
import zmq
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import upgrade
from papermill.translators import translate_parameters

from bilink._options import Refusal, Use
from bilink.notebooks.parameters import RESULTS_FOLDER
from bilink.notebooks.reports import kernel_startup
from bilink.notebooks.reports.export import plain_text, prepare

TRACEBACK = "\n\nTraceback:\n"
_REFUSALS = ("ValueError", "TooLargeError", "FileNotFoundError", "PermissionError")

# Parameters are checked before a run, and papermill knows only those that the cell lists.
logging.getLogger("papermill").addFilter(lambda record: "unknown parameter" not in str(record.msg))


class ReportError(Refusal):
    """A report that started and could not finish."""


class _ThisInterpreter(AsyncKernelManager):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.cache_ports = True  # kernels that start together must not pick the same ports
        if self.has_trait("transport_encryption") and zmq.has("curve"):
            self.set_trait("transport_encryption", "auto")

    @property
    def kernel_spec(self) -> KernelSpec:
        # Older ipykernels load a debugger on import, here and in the kernel, and it warns.
        os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")
        from ipykernel.kernelspec import get_kernel_dict

        quiet = "--log-level=CRITICAL"  # or the kernel logs its own shutdown as an error
        command = [sys.executable, kernel_startup.__file__, "-f", "{connection_file}", quiet]
        return KernelSpec(**get_kernel_dict() | {"argv": command})


def execute(
    path: Path,
    parameters: dict[str, Any],
    *,
    folder: Path,
    results: Path | None,
    progress: bool,
    shipped: bool = False,
) -> NotebookNode:
    """Run the notebook in `folder`; it saves its tables in `results`, if it has any."""
    notebook = upgrade(nbformat.read(path, as_version=4))
    prepare_once = cache(lambda: prepare(notebook) if shipped else None)
    try:
        executed: NotebookNode = papermill.execute_notebook(
            notebook,
            None,
            parameters | ({RESULTS_FOLDER: str(results)} if results else {}),
            kernel_name="python3",
            language="python",
            progress_bar=progress and {"desc": path.stem, "leave": False},
            kernel_manager_class=_ThisInterpreter,
            resources={"metadata": {"path": str(folder)}},
            extra_arguments=[kernel_startup.SHIPPED] * shipped,
            start_timeout=300,
            # Called once a cell is sent. This takes seconds, which the first imports hide.
            on_cell_complete=lambda **_: prepare_once(),
            shutdown_kernel="immediate" if shipped else "graceful",
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == kernel_startup.RefusalInParts.__name__:
            parts = json.loads(error.evalue)
            raise ReportError(*(p if isinstance(p, str) else Use(**p) for p in parts)) from None
        if error.ename in _REFUSALS:
            raise ReportError(error.evalue) from None
        trace = plain_text("\n".join(error.traceback))
        raise ReportError(f"{error.ename}: {error.evalue}{TRACEBACK}{trace}") from None
    except DeadKernelError:
        raise ReportError(
            "The notebook's process ended early, most likely for want of memory."
        ) from None

    # The results folder was temporary, so a rerun of the saved notebook must not write there.
    executed.metadata.papermill.update(parameters=parameters, input_path=path.name)
    for cell in executed.cells:
        if "injected-parameters" in cell.metadata.tags:
            cell.source = translate_parameters("python3", "python", parameters)
    return executed
