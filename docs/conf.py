"""Sphinx settings. The README is the front page, and each package's `__all__` is the reference."""

import inspect
import pkgutil
import re
import shutil
import tomllib
from importlib import import_module
from pathlib import Path

import bilink

DOCS = Path(__file__).parent

project, release = "bilink", bilink.__version__
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "build"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]

myst_heading_anchors = 4
default_role = "literal"
smartquotes_action = "D"  # dashes only: people copy quoted values
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "bysource"
autosummary_generate = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"bilink {release}"
html_show_copyright = False
html_copy_source = False
html_show_search_summary = False  # a page opened as a file cannot fetch the excerpts


def _exporters(package):
    """The package if it has an `__all__`, or else those of its modules that have one."""
    if hasattr(package, "__all__"):
        return [package]
    inside = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    modules = [import_module(found.name) for found in inside if not found.ispkg]
    return [module for module in modules if hasattr(module, "__all__")]


def public_names():
    """For each package, the shortest module to import each of its names from, and the name."""
    settings = tomllib.loads((DOCS.parent / "pyproject.toml").read_text("utf-8"))
    packages = sorted(settings["tool"]["setuptools"]["packages"], key="bilink".__eq__)
    names, seen = {}, set()
    for package in map(import_module, packages):  # bilink last, for the names that are its own
        for module in _exporters(package):
            for name in sorted(module.__all__, key=str.lower):
                thing = getattr(module, name)
                if not inspect.ismodule(thing) and id(thing) not in seen:
                    seen.add(id(thing))
                    home = bilink if getattr(bilink, name, None) is thing else module
                    names.setdefault(package, []).append((home, name))
    return names


def _entry(home, name):
    thing, path = getattr(home, name), f"{home.__name__}.{name}"
    if inspect.isclass(thing):
        # Users never call the constructor of a result, so its signature is left out.
        call = "" if "Parameters\n---" in inspect.getdoc(thing) else "()"
        foreign = {base.__name__ for base in thing.__mro__ if "bilink" not in base.__module__}
        options = f"   :members:\n   :inherited-members: {', '.join(sorted(foreign))}"
        return f".. autoclass:: {path}{call}\n{options}"
    if callable(thing):
        return f".. autofunction:: {path}"
    keys = ", ".join(f"`{key}`" for key in thing)
    return f".. data:: {name}\n   :module: {home.__name__}\n\n   Holds {keys}."


def _write_reference(app):
    folder = DOCS / "api"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for package, names in public_names().items():
        title = package.__name__
        called = [f"   ~{m.__name__}.{name}" for m, name in names if callable(getattr(m, name))]
        blocks = [f"{title}\n{'=' * len(title)}", package.__doc__]
        blocks += [".. autosummary::\n   :nosignatures:", "\n".join(called)]
        blocks += [_entry(*name) for name in names]
        (folder / f"{title}.rst").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def _toctree(entries, *options):
    return "\n".join(["\n```{toctree}", *options, "", *entries, "```\n"])


def _add_navigation(app, page, source):
    """The sidebar follows the README's table of pages, and ends with any that it lacks."""
    if page == "docs/api":
        source[0] += _toctree(["api/*"], ":glob:", ":titlesonly:")
    if page == root_doc:
        rows = re.findall(r"^\| (.*?) \|(.*)", source[0].split("\n## Manual\n")[1], re.M)
        topics = {topic: re.findall(r"\]\(([^)]*)\.md\)", links) for topic, links in rows}
        listed = {name for pages in topics.values() for name in pages}
        topics["More"] = sorted({f"docs/{path.stem}" for path in DOCS.glob("*.md")} - listed)
        for topic, pages in topics.items():
            source[0] += _toctree(pages, ":hidden:", f":caption: {topic}") if pages else ""


def _write_index(app, error):
    if error is None and app.builder.name == "html":
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("builder-inited", _write_reference)
    app.connect("source-read", _add_navigation)
    app.connect("build-finished", _write_index)
