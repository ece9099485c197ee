"""Show a live widget where there is a kernel, and a picture or text everywhere else."""

from abc import ABC, abstractmethod
from functools import cache, cached_property
from html import escape
from importlib.resources import files
from typing import Any

import ipywidgets as w
from IPython import get_ipython

from statelab.widgets.companion import Companion

_STYLE_SHEETS = ("style.css", "editors.css", "chat.css")
_SHOWN: dict[str, tuple[str, list[w.Widget]]] = {}  # By notebook cell: which run of it, and the widgets of that run.


class Live(ABC):
    """One output in three forms: the widget, HTML for a notebook that is only being read, and text for nbval."""

    @abstractmethod
    def _widget(self) -> w.Widget: ...

    @abstractmethod
    def _html(self) -> str: ...

    @cached_property
    def _companion(self) -> Companion:
        """That of the latest showing. Read it while `_widget` runs, and keep it for the callbacks."""
        return Companion()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        still = {"text/html": self._html(), "text/plain": repr(self)}
        style = w.HTML(f"<style>{_style()}</style>", layout={"display": "none"})
        self._companion = Companion()
        widget = w.VBox([style, self._companion, self._widget()], _dom_classes=["statelab"])
        _replace_earlier(widget)
        # The metadata tells the server to drop the widget on saving, so that the still forms show on reopening.
        return widget._repr_mimebundle_() | still, {"statelab": {}}


def button(words: str, action: Any, *classes: str) -> w.Button:
    """A button as wide as its words, which calls `action()`."""
    made = w.Button(description=words, _dom_classes=classes)
    made.on_click(lambda _: action())
    return made


def on_enter(box: w.Text, action: Any) -> list[w.Widget]:
    """Call `action()` when Enter is pressed in the box. Keep what this returns in its holder's `links`, to be closed.

    The browser reports Enter before the text that was typed. So Enter sends a number there and back, and by the time
    that it returns, the text has arrived. Sending the text in one piece keeps it ahead of a button's click too.
    """
    box.continuous_update = False
    presses, echo = w.IntText(), w.IntText()

    def pressed(_: w.Text, content: dict[str, Any], buffers: Any) -> None:
        if content.get("event") == "submit":
            presses.value += 1

    box.on_msg(pressed)
    echo.observe(lambda _: action(), "value")
    return [w.jsdlink((presses, "value"), (echo, "value")), presses, echo]


def alert(error: Exception) -> str:
    """HTML that says why a value was not taken."""
    return f'<span role="alert">✕ {escape(str(error))}</span>'


def reveal(widget: w.DOMWidget, visible: bool) -> None:
    """Show or hide a widget."""
    widget.layout.display = None if visible else "none"


def set_children(box: w.Box, children: list[w.Widget]) -> None:
    """Change what a box holds, and free what it no longer does."""
    gone = [child for child in box.children if child not in children]
    box.children = children
    for child in gone:
        close(child)


def close(widget: Any) -> None:
    """Close a widget and all that belongs to it. Until then the kernel holds on to every one."""
    for part in (*getattr(widget, "children", ()), *getattr(widget, "links", ())):
        close(part)
    for part in (getattr(widget, "layout", None), getattr(widget, "style", None), widget):
        if isinstance(part, w.Widget):
            part.close()


@cache
def _style() -> str:
    return "".join(files("statelab.widgets").joinpath(name).read_text(encoding="utf-8") for name in _STYLE_SHEETS)


def _replace_earlier(widget: w.Widget) -> None:
    """Running a cell again takes its old widgets off the screen, but leaves them alive in the kernel."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        run, widgets = _SHOWN.get(cell, ("", []))
        if run != request["header"]["msg_id"]:
            while widgets:
                close(widgets.pop())
        _SHOWN[cell] = request["header"]["msg_id"], [*widgets, widget]
