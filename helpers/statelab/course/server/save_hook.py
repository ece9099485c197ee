"""Keep statelab's pictures visible in a saved notebook.

A widget's view points at a model that dies with the kernel, so a reopened notebook would show "model not found" in
place of the picture stored beside it. This module is also the Jupyter server extension that drops the view on save.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jupyter_server.serverapp import ServerApp

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def strip_widget_views(notebook: dict[str, Any]) -> None:
    """Remove, in place, the widget view from each output that statelab made. Other widgets are left alone."""
    for cell in notebook.get("cells", ()):
        for output in cell.get("outputs", ()):
            if "statelab" in output.get("metadata", {}):
                output.get("data", {}).pop(WIDGET_VIEW, None)


def _before_save(model: dict[str, Any], **_: object) -> None:
    if model.get("type") == "notebook" and isinstance(model.get("content"), dict):
        strip_widget_views(model["content"])


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: "ServerApp") -> None:
    server.contents_manager.register_pre_save_hook(_before_save)
