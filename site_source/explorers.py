"""A Sphinx extension that puts the viewer in place of each explorer's stored picture.

A notebook stores only the picture and its table, so the lesson is run to get the viewer's data. Every other output on
the page is the stored one.
"""

import os
import re
import shutil
import tempfile
from copy import deepcopy
from logging import getLogger
from pathlib import Path

import nbformat
from explorer_views import VIEW_TYPE
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from sphinx.application import Sphinx
from sphinx.util import logging

from statelab.viewer.page import module_source, style_sheet

HERE = Path(__file__).parent
_SHOWS_AN_EXPLORER = re.compile(r"^sl\.explore\(", re.MULTILINE)
_IMPORT = re.compile(r"^import .*;$", re.MULTILINE)  # It is there for the type checker.
_STYLE_SHEET = "viewer.css"
_logger = logging.getLogger(__name__)


def add_views(app: Sphinx, page: str, source: list[str]) -> None:
    """Put each explorer's data beside its stored output, in the text that Sphinx is about to read."""
    path = Path(app.env.doc2path(page))
    if path.suffix != ".ipynb":
        return
    notebook = nbformat.reads(source[0], as_version=4)
    explorers = [number for number, cell in enumerate(notebook.cells) if _is_explorer(cell)]
    if not explorers:
        return
    try:
        cells = _run(notebook.cells[: explorers[-1] + 1], path.parent)
    except CellExecutionError as error:
        _logger.warning("A cell raised, so the explorers have no data.\n%s", error, location=page)
        return
    for number in explorers:
        views, stored = _data_with(VIEW_TYPE, cells[number]), _data_with("text/html", notebook.cells[number])
        if not views or not stored:
            _logger.warning("Cell %d must end in its explorer, and have a stored output.", number + 1, location=page)
            continue
        # Inside JSON, "<" can only be part of a string, and written this way it cannot close the element.
        view = views[-1][VIEW_TYPE].replace("<", "\\u003c")
        script = f'<script type="application/json">{view}</script>'
        stored[-1]["text/html"] = f'<div class="explorer"><div>{stored[-1]["text/html"]}</div>{script}</div>'
    source[0] = nbformat.writes(notebook)


def add_module(app: Sphinx, page: str, template: str, context: dict, doctree: object) -> None:
    """Give a lesson one copy of the module. A page that is opened from disk may not load a module from another file."""
    if '<div class="explorer">' in context.get("body", ""):
        start = (HERE / "browser/explorers.js").read_text(encoding="utf-8")
        app.add_js_file(None, body=module_source() + _IMPORT.sub("", start), type="module")
        app.add_css_file(_STYLE_SHEET)


def write_style_sheet(app: Sphinx) -> None:
    static = Path(app.outdir, "_static")
    static.mkdir(parents=True, exist_ok=True)
    (static / _STYLE_SHEET).write_text(style_sheet(), encoding="utf-8")


def _is_explorer(cell: nbformat.NotebookNode) -> bool:
    return cell.cell_type == "code" and bool(_SHOWS_AN_EXPLORER.search(cell.source))


def _data_with(kind: str, cell: nbformat.NotebookNode) -> list[dict]:
    return [output.data for output in cell.outputs if kind in output.get("data", {})]


def _run(cells: list[nbformat.NotebookNode], folder: Path) -> list[nbformat.NotebookNode]:
    """Run the cells in a copy of their folder, with the offline model. Return copies that have the new outputs."""
    loading = f"import sys; sys.path.append({str(HERE)!r}); get_ipython().run_line_magic('load_ext', 'explorer_views')"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(loading), *deepcopy(cells)])
    # With no folders to search, the only kernel is this Python's own.
    kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    with tempfile.TemporaryDirectory() as scratch:
        env = {name: value for name, value in os.environ.items() if name != "STATELAB_MODEL"}
        env["STATELAB_PROGRESS"] = str(Path(scratch, "progress.json"))
        client = NotebookClient(notebook, km=kernel, store_widget_state=False, log=getLogger(__name__))
        client.log.setLevel("WARNING")
        client.execute(cwd=shutil.copytree(folder, Path(scratch, "lessons")), env=env, cleanup_kc=True)
    return notebook.cells[1:]


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_style_sheet)
    app.connect("source-read", add_views)
    app.connect("html-page-context", add_module)
