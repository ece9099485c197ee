"""The invisible widget in every live output, which does what only the browser can."""

from importlib.resources import files
from typing import Any

import anywidget
import ipywidgets as w


class Companion(anywidget.AnyWidget):
    """Unasked, it keeps plain keys from the notebook, and scrolls to an output that is new or has grown."""

    _esm = files("statelab.widgets").joinpath("browser/companion.js").read_text(encoding="utf-8")

    def send(self, content: Any, buffers: Any = None) -> None:
        """Send by way of the layout, which is an ordinary widget.

        If a busy browser takes over two seconds to load the module, anywidget drops every later message to this one.
        """
        self.layout.send(content, buffers)

    def download(self, name: str, text: str) -> None:
        """Have the browser save the text as a file of this name."""
        self.send({"do": "download", "name": name, "text": text})

    def bring_into_view(self) -> None:
        """Scroll to this output."""
        self.send({"do": "show"})

    def bring_next_into_view(self) -> None:
        """Scroll to the cell's next output."""
        self.send({"do": "show next"})


def copy_button(words: str, source: w.HTML) -> w.Button:
    """A button that copies the `<pre>` in `source` to the clipboard. An output can have one such source."""
    source.add_class("sl-copied")
    return w.Button(description=words, _dom_classes=["sl-copier"])


def named(control: w.DOMWidget, name: str) -> w.DOMWidget:
    """The control, with this as its tooltip and as its name for a screen reader."""
    control.tooltip = name
    return control.add_class("sl-named")
