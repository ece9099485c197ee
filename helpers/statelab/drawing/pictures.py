"""A finished picture: it shows itself in a notebook, prints as a table, and saves to a file."""

import base64
import math
import os
from functools import cached_property
from html import escape
from itertools import zip_longest
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from statelab.drawing import rendering
from statelab.drawing.scenes import Scene, wrap
from statelab.phrasing import width_of

TEXT_WIDTH = 120  # It is fixed, and not the terminal's own width, so that a stored output is the same everywhere.
_MOST_LINES = 40  # Of one cell or sentence. The texts that are given here are far shorter.


class Picture:
    """`str(picture)` is a table of the same data, which is what nbval compares and a terminal shows."""

    def __init__(self, scene: Scene, table: str, description: str) -> None:
        self.scene, self._table, self.description = scene, table, description

    @cached_property
    def figure(self) -> Figure:
        """The picture as a matplotlib figure."""
        return rendering.to_figure(self.scene)

    def to_svg(self) -> str:
        """The picture as SVG text."""
        return rendering.to_svg(self.scene)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .svg, .png or .pdf file. Only SVG shows scripts that matplotlib has no font for."""
        path = Path(path)
        if path.suffix.lower() not in (".svg", ".png", ".pdf"):
            raise ValueError(f"Cannot tell which format {path.name!r} is to have. End the name in .svg, .png or .pdf.")
        if path.suffix.lower() == ".svg":
            path.write_text(self.to_svg(), encoding="utf-8")
        else:
            self.figure.savefig(path)

    def __repr__(self) -> str:
        return self._table

    def _repr_html_(self) -> str:
        # An <img> is the one form that JupyterLab shows in trusted and untrusted notebooks alike.
        source = base64.b64encode(self.to_svg().encode()).decode()
        return (
            f'<img src="data:image/svg+xml;base64,{source}" alt="{escape(self.description)}" '
            f'width="{math.ceil(self.scene.width)}" height="{math.ceil(self.scene.height)}" '
            'style="max-width:100%;height:auto">'
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/html": self._repr_html_(), "text/plain": self._table}


def text_table(rows: list[tuple[str, ...]]) -> str:
    """Rows in aligned columns. The first is the heading. The widest columns wrap, so that the table fits a terminal."""
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    while sum(widths) + 2 * (len(widths) - 1) > TEXT_WIDTH and max(widths) > 1:
        widths[widths.index(max(widths))] -= 1
    lines = []
    for row in (rows[0], tuple("-" * width for width in widths), *rows[1:]):
        cells = [wrap(text, width, _MOST_LINES) for text, width in zip(row, widths, strict=True)]
        for parts in zip_longest(*cells, fillvalue=""):
            padded = (text + " " * (width - width_of(text)) for text, width in zip(parts, widths, strict=True))
            lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def text_lines(*sentences: str) -> str:
    """Sentences, each from a new line, that fit a terminal."""
    return "\n".join(line for sentence in sentences for line in wrap(sentence, TEXT_WIDTH, _MOST_LINES))
