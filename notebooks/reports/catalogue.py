"""The notebooks that ship with bilink, and handing out copies of them."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bilink._checks import listing
from bilink._options import Use
from bilink.notebooks.parameters import OPTIONS_BY_TAG, RESULTS_FOLDER, Parameter, declared, spelt

REPORTS = ("politics", "investors", "reconstruction", "null-models", "projection")
_AS_PARAMETER = {"rca": Use("links", "rca"), "binary": Use("links", "all"), "by": Use("per")}
_CASES = Path(__file__).parents[1] / "cases"


@dataclass(frozen=True)
class Template:
    """A notebook that can be run as a report."""

    path: Path
    title: str
    parameters: dict[str, Parameter]
    saves_results: bool

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def shipped(self) -> bool:
        return self.path.parent == _CASES

    def spell(self, use: Use) -> str:
        """An option that a refusal names, as this report's parameter."""
        own = _AS_PARAMETER.get(use.name, use)
        if use.name not in self.parameters and own.name in self.parameters:
            use = use._replace(name=own.name) if own.value is ... else own
        if use.name not in self.parameters:
            return str(use)
        if use.value is ...:
            return f"-p {use.name}"
        value = spelt(use.value)
        return f"-p {use.name} " + (value if re.fullmatch(r"[\w.,:=+-]+", value) else f'"{value}"')


def find_template(name: str | os.PathLike[str], folder: Path = Path()) -> Template:
    """A shipped notebook by its name, or any notebook by its path from `folder`.

    >>> find_template("politics").parameters["alpha"].default
    0.01
    """
    path = _CASES / f"{name}.ipynb" if name in REPORTS else (folder / name).resolve()
    if path.suffix != ".ipynb" or not path.is_file():
        raise ValueError(
            f"There is no report {str(name)!r}. Name one of {listing(REPORTS)}, or a .ipynb file."
        )
    try:
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        parameters = declared("".join(tagged[0]["source"]) if tagged else "")
    except (json.JSONDecodeError, KeyError, SyntaxError) as error:
        raise ValueError(f"Cannot read the notebook {path.name}: {error}") from None
    for tag in tagged[0]["metadata"]["tags"] if tagged else []:
        for option in OPTIONS_BY_TAG.get(tag, {}).values():
            parameters.setdefault(option.name, Parameter.of(option))
    texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
    titles = [text.splitlines()[0][2:] for text in texts if text.startswith("# ")]
    saves_results = parameters.pop(RESULTS_FOLDER, None) is not None
    return Template(path, titles[0] if titles else path.stem, parameters, saves_results)


def case_studies() -> dict[str, bytes]:
    """The contents of each report's notebook, by file name."""
    return {f"{name}.ipynb": (_CASES / f"{name}.ipynb").read_bytes() for name in REPORTS}


def hand_out(files: Mapping[str, bytes], folder: str | os.PathLike[str]) -> dict[Path, bool]:
    """Write the files that `folder` does not have yet, and say which were written."""
    written = {}
    for name, content in files.items():
        path = Path(folder, name).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(content)
            written[path] = True
        except FileExistsError:
            written[path] = False
    return written
