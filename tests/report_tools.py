"""Running and reading reports in tests."""

import json
from html.parser import HTMLParser

import nbformat
from click.testing import CliRunner

from bilink.notebooks.cli import main
from bilink.notebooks.reports.catalogue import find_template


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


def run_cells(name, **parameters):
    """Run a shipped notebook's code in this process, which is quick, and give its variables."""
    namespace = {}
    for cell in nbformat.read(find_template(name).path, as_version=4).cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
        if "parameters" in cell.metadata.get("tags", []):
            assert set(parameters) <= set(namespace)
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
