"""Running and reading reports in tests."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

import nbformat
from click.testing import CliRunner

from bilink.notebooks import article
from bilink.notebooks.cli import main
from bilink.notebooks.reports.catalogue import find_template
from bilink.notebooks.reports.tables import WHOLE_TABLE

WRITTEN_BY_RELEASE = Path(__file__).parent / "notebooks/cases/written_by_0.1.0"


def bilink_command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def summary_of(page):
    return json.loads((page.with_name(f"{page.stem}_files") / "summary.json").read_bytes())


def write_notebook(path, parameters, *cells):
    """A notebook whose cells are code, or Markdown if they start with #."""
    new = nbformat.v4
    first = new.new_code_cell(parameters, metadata={"tags": ["parameters"]})
    rest = [(new.new_markdown_cell if c.startswith("#") else new.new_code_cell)(c) for c in cells]
    nbformat.write(new.new_notebook(cells=[first, *rest]), path)
    return path


def run_cells(name, /, **parameters):
    """Run a shipped notebook's code in this process, which is quick, and give its variables."""
    namespace = {}
    for cell in nbformat.read(find_template(name).path, as_version=4).cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
        if "parameters" in cell.metadata.get("tags", []):
            assert set(parameters) <= {*find_template(name).parameters, "save_to"}
            namespace |= parameters
    return namespace


class Page(HTMLParser):
    """The tags of a page, and the text that a reader sees with the code folded away."""

    def __init__(self, path):
        super().__init__()
        self.tags, self._words, self._hidden = [], [], None
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag in ("script", "style") or ("class", "code") in attrs:
            self._hidden = tag

    def handle_endtag(self, tag):
        if tag == self._hidden:
            self._hidden = None

    def handle_data(self, data):
        if not self._hidden:
            self._words.append(data)


_SLIPS = (
    r"\b(?:nan|NaN|NA>|None|inf|Warning|Traceback)\b|"
    r"(?<![\d.,])(?<!camp )(?!\d as )(?:0 [a-z]+|1 [a-z]+(?<![si])s)\b"
)


def assert_reads_cleanly(text):
    """No missing value, no count of zero and no plural of one shows in a sentence."""
    slips = [text[max(m.start() - 40, 0) : m.end() + 20] for m in re.finditer(_SLIPS, text)]
    assert not slips, slips


def read_report(name, /, **parameters):
    """`run_cells`, with no figure drawn. It adds `text` (all sentences), `tables` and `figures`."""
    shown = []
    with mock.patch.object(article, "_show", lambda item, raw=False: shown.append(item)):
        variables = run_cells(name, **parameters)
    said = [item for item in shown if isinstance(item, dict)]
    text = "\n".join(item["text/plain"] for item in said if WHOLE_TABLE not in item)
    assert_reads_cleanly(text)
    report = variables["report"]
    return variables | {
        "text": text,
        "tables": [item["text/plain"] for item in said if WHOLE_TABLE in item],
        "figures": [item for item in shown if not isinstance(item, dict)],
        "summary": report.summary,
        "found": report._findings,
    }
