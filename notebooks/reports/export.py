"""An executed notebook as one HTML page that asks nothing of the network."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import jinja2
import mistune
import vl_convert
from markupsafe import Markup, escape
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from bilink._words import number
from bilink.notebooks.parameters import spelt
from bilink.notebooks.reports.tables import WHOLE_TABLE
from bilink.notebooks.reports.wording import count

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_WIDGET_STATE = "application/vnd.jupyter.widget-state+json"
_CODE_FORMAT = HtmlFormatter(cssclass="code")
_HEADING = re.compile(r"<h2>(.*?)</h2>")

_pages = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.filters |= {"count": count, "number": number, "spelt": spelt}
_bundling, _typesetting = Lock(), Lock()
_bundle = cache(vl_convert.javascript_bundle)


def chart_library() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script, built once."""
    with _bundling:
        return _bundle()


def prepare(notebook: NotebookNode) -> None:
    """Do the slow parts of a page that need no result, while the notebook runs."""
    chart_library()  # it holds the interpreter's lock, so a thread would not help
    cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    Thread(target=lambda: [_markdown(cell.source) for cell in cells]).start()


def render(template: str, **values: Any) -> str:
    return _pages.get_template(template).render(**values)


def plain_text(text: str) -> str:
    """Terminal output without its colour codes."""
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def to_html(notebook: NotebookNode, summary: Mapping[str, Any]) -> str:
    """The page for an executed notebook.

    Code is folded away. A section whose heading cell is tagged "optional" is left out when its
    code shows nothing, and one that is tagged "lead" comes first.
    """
    saved = notebook.metadata.get("widgets", {}).get(_WIDGET_STATE, {}).get("state", {})
    page = _Page(saved)
    blocks = [block for cells in _sections(notebook) for block in page.section(cells)]
    contents: list[Markup] = []

    def anchored(heading: re.Match[str]) -> str:
        contents.append(Markup(heading[1]))
        return f'<h2 id="section-{len(contents)}">{heading[1]}</h2>'

    opening = blocks.pop(0) if blocks and blocks[0].startswith("<h1>") else ""
    body = _HEADING.sub(anchored, "\n".join(blocks))
    has_charts = any("spec" in figure for figure in page.figures)
    library = re.sub(r"(?i)<(?=/script|!--)", r"\\x3C", chart_library()) if has_charts else ""
    return render(
        "report.html.j2",
        summary=summary,
        opening=Markup(opening),
        body=Markup(body),
        contents=contents,
        live={"figures": page.figures, "sources": list(page.sources)},
        chart_library=Markup(library),
    )


def _sections(notebook: NotebookNode) -> list[list[NotebookNode]]:
    sections: list[list[NotebookNode]] = []
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):  # it holds local paths
            continue
        if not sections or (cell.cell_type == "markdown" and cell.source.startswith("## ")):
            sections.append([])
        sections[-1].append(cell)
    later = sorted(sections[1:], key=lambda cells: "lead" not in cells[0].metadata.get("tags", []))
    return sections[:1] + later


def _formula(latex: str, *, inline: bool) -> str:
    """A drawing of the formula: MathML would depend on the fonts that the reader has."""
    from ziamath.zmath import Latex  # slow to import, and `prepare` has time for it

    try:
        with _typesetting:  # formulas share one open font file
            drawing = Latex(latex, size=18 if inline else 20, inline=inline)
            svg, depth = drawing.svg(), drawing.getyofst() - drawing.margin
    except Exception:  # it may be only text between two dollar signs, and ziamath raises anything
        return str(escape(f"${latex}$"))
    image = Markup('<img src="data:image/svg+xml;base64,{}" alt="{}" style="vertical-align:{}px">')
    shown = image.format(base64.b64encode(svg.encode()).decode(), latex, round(depth, 1))
    return str(shown) if inline else f'<div class="formula">{shown}</div>'


@lru_cache(256)
def _markdown(text: str) -> str:
    convert = mistune.create_markdown(escape=False, plugins=["table", "math"])
    renderer: Any = convert.renderer
    renderer.register("inline_math", lambda _, latex: _formula(latex, inline=True))
    renderer.register("block_math", lambda _, latex: _formula(latex, inline=False))
    return str(convert(text))


@dataclass
class _Page:
    """Turns cells into HTML, collecting what the page's script needs to bring figures to life."""

    widgets: Mapping[str, Any]
    figures: list[dict[str, Any]] = field(default_factory=list)
    sources: dict[str, int] = field(default_factory=dict)  # widgets of one kind share their code

    def section(self, cells: list[NotebookNode]) -> list[str]:
        blocks, needed = [], "optional" not in cells[0].metadata.get("tags", [])
        for cell in cells:
            if cell.cell_type == "markdown":
                blocks.append(_markdown(cell.source))
            elif cell.cell_type == "code":
                outputs = [self._output(output) for output in cell.outputs]
                needed |= any(outputs)
                blocks += [highlight(cell.source, PythonLexer(), _CODE_FORMAT), *outputs]
        return blocks if needed else []

    def _output(self, output: NotebookNode) -> str:
        data = output.get("data", {})
        picture = ""
        for kind in ("image/png", "image/jpeg"):
            if kind in data:
                shown = output.metadata.get(kind, {})
                picture = Markup('<img src="data:{};base64,{}" alt="{}"{}>').format(
                    kind,
                    data[kind].strip(),
                    shown.get("alt", "Figure"),
                    Markup(' width="{}"').format(shown["width"]) if "width" in shown else "",
                )
        if live := self._live(data):
            self.figures.append(live)
            kind = "chart" if "spec" in live else "view"
            return (
                f'<figure class="{kind}" data-figure="{len(self.figures) - 1}">{picture}</figure>'
            )
        if whole := data.get(WHOLE_TABLE):
            opening = Markup('<div class="output" data-columns="{}"').format(whole["columns"])
            return f"{opening}{' data-simulated' * whole['simulated']}>{data['text/html']}</div>"
        if "text/html" in data:
            return f'<div class="output">{data["text/html"]}</div>'
        if picture or "image/svg+xml" in data:
            return f"<figure>{picture or data['image/svg+xml']}</figure>"
        if marked_up := data.get("text/markdown") or data.get("text/latex"):
            return _markdown(marked_up)
        if _WIDGET_VIEW in data:  # a control or a progress bar, of no use without its kernel
            return ""
        text = plain_text(output.get("text") or data.get("text/plain", ""))
        return f"<pre>{escape(text)}</pre>" if text.strip() else ""

    def _live(self, data: Mapping[str, Any]) -> dict[str, Any] | None:
        for kind, content in data.items():
            if kind.startswith("application/vnd.vegalite."):
                # The version in the schema is for JupyterLab; ours is newer and would warn of it.
                return {"spec": {key: value for key, value in content.items() if key != "$schema"}}
        widget = self.widgets.get(data.get(_WIDGET_VIEW, {}).get("model_id"), {})
        state = dict(widget.get("state", {}))
        if "_esm" not in state:
            return None
        code = {
            part: self.sources.setdefault(state.pop(f"_{part}", ""), len(self.sources))
            for part in ("esm", "css")
        }
        return {"state": state, "buffers": widget.get("buffers", []), **code}
