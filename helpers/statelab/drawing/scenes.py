"""The shapes that pictures are made of. Units are CSS pixels from the top left. Colours are named for their use."""

import textwrap
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from statelab.phrasing import cut, width_of

PAGE_WIDTH = 900  # What a notebook shows on a laptop, with the file browser open.
MARGIN = 10
PROSE_WIDTH = 620  # Sentences and legends may be this wide even under a narrower picture.
_MONO_RATIO, _PROSE_RATIO = 0.605, 0.57  # A character's width over the font's size, in the widest usual font.

# name: (light theme, dark theme). No two names share a light colour: the dark theme finds them by it.
COLOURS = {
    "paper": ("#ffffff", "#111111"),
    "ink": ("#1f2933", "#e8ecf0"),
    "muted": ("#5f6b7a", "#a0abb8"),
    "rule": ("#c5cdd6", "#4a5460"),
    "held": ("#e4e9ef", "#272e36"),
    "pill": ("#26323f", "#d5dce4"),
    "pill-ink": ("#fefefe", "#141a21"),
    "first": ("#667381", "#a3aebb"),
    "first-fill": ("#f1f3f5", "#22272d"),
    "merged": ("#0769a8", "#6cb8f0"),
    "merged-fill": ("#e3f1fb", "#10293b"),
    "replaced": ("#955a00", "#f0b355"),
    "replaced-fill": ("#fdf1dc", "#33260f"),
    "lost": ("#bb3511", "#ff9273"),
    "lost-fill": ("#fde8e1", "#3a1a12"),
    "mutated": ("#9c2a86", "#ee9bdd"),
    "mutated-fill": ("#fbe8f7", "#351630"),
    "edited": ("#0b7350", "#62d3a6"),
    "edited-fill": ("#e0f5ec", "#0f2e23"),
    "private": ("#616d7c", "#a2adba"),
    "private-fill": ("#fcfcfc", "#131313"),
    "unseen": ("#606c7b", "#a1acb9"),
    "unseen-fill": ("#fdfdfd", "#121212"),
}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None
    dashed: bool = False
    radius: float = 6
    weight: float = 1.2


class Text(NamedTuple):
    """One line. `y` is its baseline."""

    x: float
    y: float
    text: str
    colour: str = "ink"
    size: float = 12
    mono: bool = True
    bold: bool = False
    anchor: Literal["start", "middle", "end"] = "start"


class Line(NamedTuple):
    """Straight pieces through the points or, if `curved`, a start and then three points for each Bezier curve."""

    points: tuple[tuple[float, float], ...]
    colour: str = "rule"
    weight: float = 1.5
    dashed: bool = False
    curved: bool = False
    arrow: bool = False


class Bars(NamedTuple):
    """Many plain rectangles of one colour, each as (x, y, width, height)."""

    rectangles: tuple[tuple[float, float, float, float], ...]
    colour: str


@dataclass
class Scene:
    """Shapes in painting order. `spots` says where steps, fields or nodes are, so that the viewer can mark them."""

    width: float = 0
    height: float = 0
    shapes: list[Box | Text | Line | Bars] = field(default_factory=list)
    spots: list[tuple[int | str, Box]] = field(default_factory=list)

    def add(self, *shapes: Box | Text | Line | Bars) -> None:
        self.shapes += shapes


def text_width(text: str, size: float = 12, mono: bool = True) -> float:
    """The room that a line needs. The browser picks the font, so this errs on the wide side."""
    return width_of(text) * size * (_MONO_RATIO if mono else _PROSE_RATIO)


def wrap(text: str, width: int, lines: int) -> list[str]:
    """The text on at most `lines` lines of `width` columns."""
    if width_of(text) <= width:
        return [text]
    parts = textwrap.wrap(text, width, break_on_hyphens=False) if text.isascii() else _wrap_by_columns(text, width)
    return parts if len(parts) <= lines else [*parts[: lines - 1], cut(" ".join(parts[lines - 1 :]), width)]


def _wrap_by_columns(text: str, width: int) -> list[str]:
    """Break at a space in the second half of a line or, since many scripts use no spaces, where the line is full."""
    lines, line = [], ""
    for char in text:
        if width_of(line + char) > width:
            last_space = line.rfind(" ", width // 2)
            end = len(line) if last_space < 0 else last_space + 1
            lines.append(line[:end])
            line = line[end:]
        line += char
    return [*lines, line]
