"""Explain an error in a lesson's cell: a name that an earlier cell defines, or an exercise that raised too early.

Every kernel of the environment imports this as it starts, so the rest of statelab is imported only when a cell fails.
"""

import json
import os
import symtable
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display

from statelab.course.folder import is_lesson
from statelab.course.shipped import EXERCISE_CALL


def watch() -> None:
    """From now on, look at each cell that fails in this kernel."""
    shell: Any = get_ipython()
    if _after_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _after_cell)


def _after_cell(result: Any) -> None:
    error = result and (result.error_before_exec or result.error_in_exec)
    if error and (advice := advice_on(error, result.info.raw_cell, result.info.cell_id)):
        display(advice)


def advice_on(error: BaseException, source: str, cell_id: str | None) -> object | None:
    """A card to show under the traceback, if there is something to add to it."""
    if isinstance(error, NameError) and error.name in _defined_above(cell_id):
        from statelab.course.grading.feedback import RunAbove

        return RunAbove(error.name)
    if (call := EXERCISE_CALL.search(source)) and not isinstance(error, KeyboardInterrupt):
        from statelab.course.grading.exercising import stopped_by

        return stopped_by(error, call[1], source)
    return None


def _defined_above(cell_id: str | None) -> set[str]:
    """The names that the cells above this one define, if the kernel's notebook is a lesson."""
    # Jupyter's server tells each kernel which notebook it serves, and starts it in that notebook's folder.
    name = Path(os.environ.get("JPY_SESSION_NAME", "")).name
    if not is_lesson(name):
        return set()
    try:
        cells = json.loads(Path(name).read_bytes())["cells"]
    except (OSError, ValueError, KeyError):
        return set()
    names: set[str] = set()
    for cell in cells:
        if cell.get("id") == cell_id:
            break
        if cell["cell_type"] == "code":
            names |= _defined_in("".join(cell["source"]))
    return names


def _defined_in(source: str) -> set[str]:
    try:
        table = symtable.symtable(source, "cell", "exec")
    except SyntaxError:
        return set()
    return {each.get_name() for each in table.get_symbols() if each.is_assigned() or each.is_imported()}
