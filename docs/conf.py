"""Sphinx's settings for `make book`: the README, the stored notebooks and this manual."""

import shutil
from pathlib import Path
from typing import Any

project = html_title = "d2lloader"
extensions = ["myst_nb"]
root_doc = "README"
include_patterns = ["README.md", "CONTRIBUTING.md", "docs/*.md", "notebooks/**.ipynb"]
exclude_patterns = ["**/.ipynb_checkpoints"]
nb_execution_mode = "off"
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = html_copy_source = False

NAVIGATION = {
    "Lessons": "notebooks/*",
    "Gluon companions": "notebooks/gluon/*",
    "Manual": "docs/*\nCONTRIBUTING",
}


def add_navigation(app: Any, name: str, source: list[str]) -> None:
    if name == root_doc:
        for caption, pages in NAVIGATION.items():
            source[0] += (
                f"\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {caption}\n\n{pages}\n```\n"
            )


def add_index(app: Any, error: Exception | None) -> None:
    if error is None:
        shutil.copyfile(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.connect("source-read", add_navigation)
    app.connect("build-finished", add_index)
