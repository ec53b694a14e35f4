"""The source files, by the names under which they are imported."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
FILES = {
    path: ".".join([package, *path.parent.relative_to(ROOT / folder).parts])
    for package, folder in SETUPTOOLS["package-dir"].items()
    for path in sorted((ROOT / folder).rglob("*"))
    if path.is_file()
    and not any(p.startswith((".", "__pyc")) for p in path.relative_to(ROOT).parts)
}
MODULES = [
    f"{package}.{path.stem}".removesuffix(".__init__")
    for path, package in FILES.items()
    if path.suffix == ".py"
]
