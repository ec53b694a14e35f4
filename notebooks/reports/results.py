"""Where a report keeps its tables and its summary, and which files there are its own."""

import json
import shutil
from pathlib import Path
from typing import Any

from bilink.io.writing import replacing

SUMMARY = "summary.json"
# Every page that bilink has ever written opens with this.
_PAGE_MARK = (
    b"""content="only light">\n<meta http-equiv="Content-Security-Policy" content="default"""
)


def results_folder(page: Path) -> Path:
    """The folder that goes with a page.

    >>> results_folder(Path("out.html")).name
    'out_files'
    """
    return page.with_name(f"{page.stem}_files")


def read_summary(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / SUMMARY).read_bytes()))


def write_summary(summary: dict[str, Any], folder: Path) -> None:
    with replacing(folder / SUMMARY) as scratch:
        scratch.write_text(json.dumps(summary, indent=2, allow_nan=False) + "\n", encoding="ascii")


def check_own_page(page: Path) -> None:
    """Refuse to replace a file that the user did not name, unless it is a page of ours."""
    if page.exists():
        with page.open("rb") as file:
            if _PAGE_MARK not in file.read(1000).replace(b"\r", b""):
                raise ValueError(
                    f"{page} was not written by bilink, and would be replaced. Move it, or choose "
                    "another output."
                )


def own_files(folder: Path) -> list[Path]:
    """What an earlier run left in the folder. Anything else there is the user's."""
    present = list(folder.iterdir()) if folder.exists() else []
    try:
        names = read_summary(folder)["files"] if present else []
    except (OSError, KeyError, TypeError, ValueError):
        raise ValueError(
            f"The folder {folder} holds files that are not a report's. Choose another output name."
        ) from None
    return [path for path in present if path.name in names]


def publish(results: Path, folder: Path, earlier_files: list[Path]) -> None:
    """Put a run's results in the place of the earlier run's, touching none of the user's."""
    targets = {folder / path.name: path for path in results.iterdir()}
    for target in targets:
        if target.exists() and not any(map(target.samefile, earlier_files)):
            raise ValueError(
                f"{target} was not written by a report, and would be replaced. Move it, or choose "
                "another output name."
            )
    for path in earlier_files:
        if path not in targets and not path.is_dir():
            path.unlink()
    for target, path in targets.items():
        if path.is_dir():
            shutil.copytree(path, target, dirs_exist_ok=True)
        else:
            with replacing(target) as scratch:
                shutil.copyfile(path, scratch)
