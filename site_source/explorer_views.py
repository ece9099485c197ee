"""An IPython extension for the kernel that runs a lesson during a build. It hands over each explorer's run."""

from IPython.display import publish_display_data

from statelab.viewer.data import view_json
from statelab.widgets.explorer import Explorer

VIEW_TYPE = "text/x-statelab-view"


def publish_view(cell) -> None:
    """If the cell ends in an explorer, add an output with the viewer's data for it."""
    explorer = cell.result
    if isinstance(explorer, Explorer):
        explorer._state.start()  # An explorer with live=False has not run yet, and a site has no Replay.
        publish_display_data({VIEW_TYPE: view_json(explorer._state.view())})


def load_ipython_extension(shell) -> None:
    shell.events.register("post_run_cell", publish_view)
