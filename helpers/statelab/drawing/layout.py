"""Place a grid's words on a scene: columns as wide as they need, in bands that fit the page."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from statelab.drawing.cells import Cell, Note
from statelab.drawing.grids import Column, Grid
from statelab.drawing.items import KEPT, REMOVED, TOTAL
from statelab.drawing.scenes import MARGIN, PAGE_WIDTH, PROSE_WIDTH, Box, Line, Scene, Text, text_width, wrap
from statelab.phrasing import cut, width_of

_CHAR = text_width("x")
_VALUE_SIZE, _NOTE_SIZE = 12, 11
_PAD, _GAP, _LINE = 8, 12, 15
_NARROWEST, _COMFORTABLE, _WIDEST = 7, 17, 46  # Columns of text in a cell.
_MESSAGE = 24  # Any narrower, and a message is its role and little else.
_ONE_LINE = 34  # A collection longer than this is listed item by item.
_ROOMY = 24  # Once a second band is needed anyway, cells need not be squeezed.
_WIDEST_NOTE, _WIDEST_PILLS = 36, 30  # A column grows this far for them. Beyond it, notes are cut and pills wrap.
_FEW_ITEMS = 5  # In a cell with no more than these, a changed item may take two lines.
_SENTENCE_LINES = 4
_PILL_COLOURS = {  # Fill, outline and text.
    "ran": ("pill", None, "pill-ink"),
    "input": (None, "pill", "ink"),
    "failed": ("lost", None, "pill-ink"),
    "paused": ("replaced", None, "pill-ink"),
    "skipped": (None, "rule", "muted"),
}
_ITEM_COLOURS = {REMOVED: "lost", KEPT: "muted", TOTAL: "muted"}  # What is new is in ink.
_LEGEND = {
    "first": "first value",
    "merged": "⊕ merged by the reducer",
    "replaced": "↻ replaced",
    "mutated": "⚠ changed in place",
    "edited": "✎ edited for the fork",
    "lost": "✕ lost or refused",
    "unseen": "changed in steps that were not saved",
}

Badges = Mapping[tuple[int, Any], tuple[str, str]]
"""(step, field or None) -> (text, colour): a ring around that cell, or the step's heading, with a small label."""


@dataclass(frozen=True)
class GridWidths:
    """Widths shared by the grids of one picture, so that their steps line up."""

    label_width: float
    columns: tuple[int, ...]  # In characters.
    bands: tuple[range, ...]


def widths_for(grids: Sequence[Grid], indent: float = 0) -> GridWidths:
    """One band if the cells can stay comfortable in it, else several."""
    rows = [row for grid in grids for row in grid.rows]
    labels = max((max(text_width(row.label), text_width(row.rule, 11, False)) for row in rows), default=0) + 18
    room = PAGE_WIDTH - 2 * MARGIN - labels - indent
    total = max(len(grid.columns) for grid in grids)
    needs = [[_needs(grid.columns[n]) for grid in grids if n < len(grid.columns)] for n in range(total)]
    least = [max(fewest for fewest, _ in column) for column in needs]
    wanted = [max(liked for _, liked in column) for column in needs]

    def limited(limit: int, part: range) -> list[int]:
        return [max(least[n], min(wanted[n], limit)) for n in part]

    def fits(limit: int, part: range) -> bool:
        return sum(_pixels(width) + _GAP for width in limited(limit, part)) - _GAP <= room

    bands, start = [], 0
    comfortable = _COMFORTABLE if fits(_COMFORTABLE, range(total)) else _ROOMY
    for stop in range(1, total + 1):
        if stop == total or not fits(comfortable, range(start, stop + 1)):
            bands.append(range(start, stop))
            start = stop
    even = math.ceil(total / max(len(bands), 1))
    evened = [range(first, min(first + even, total)) for first in range(0, total, even or 1)]
    bands = evened if all(fits(comfortable, band) for band in evened) else bands
    widths = []
    for band in bands:
        widths += limited(next((n for n in range(_WIDEST, comfortable, -1) if fits(n, band)), comfortable), band)
    return GridWidths(labels, tuple(widths), tuple(bands))


def place_grid(
    scene: Scene, grid: Grid, widths: GridWidths, badges: Badges, left: float = MARGIN, spots: bool = True
) -> None:
    """Add the grid at the foot of the scene."""
    for band in widths.bands:
        if band.start >= len(grid.columns):
            break
        if band.start:
            scene.add(Line(((left, scene.height), (scene.width - MARGIN, scene.height)), weight=0.6))
            scene.height += 8
        _place_band(scene, grid, widths, range(band.start, min(band.stop, len(grid.columns))), badges, left, spots)
    for colour, sentence in grid.remarks:
        place_sentence(scene, sentence, colour, left)


def place_sentence(scene: Scene, sentence: str, colour: str, left: float = MARGIN, bold: bool = False) -> None:
    """Add a wrapped sentence at the foot of the scene."""
    room = max(scene.width, PROSE_WIDTH) - left - MARGIN
    measured = 13.5 if bold else 12.5  # Bold text is about as wide as plain text that is one size larger.
    for line in wrap(sentence, int(room / text_width("x", measured, False)), _SENTENCE_LINES):
        scene.add(Text(left, scene.height + 13, line, colour, 12.5, mono=False, bold=bold))
        scene.width = max(scene.width, left + text_width(line, measured, False) + MARGIN)
        scene.height += 18
    scene.height += 3


def place_legend(scene: Scene, grids: Iterable[Grid]) -> None:
    """Explain the kinds of cell that the picture has."""
    columns = [column for grid in grids for column in grid.columns]
    cells = [cell for column in columns for cell in column.cells if cell]
    tones = {cell.tone for cell in cells}
    legend = _LEGEND
    if any(column.step and column.step.edits and column.step.source == "update_state" for column in columns):
        legend = _LEGEND | {"edited": "✎ edited from outside the graph"}
    entries = [(tone, words) for tone, words in legend.items() if tone in tones]
    if any(cell.unsaved for cell in cells):
        entries.append(("unsaved", "not saved yet"))
    entries.append(("line", "unchanged"))
    x, y = MARGIN, scene.height + 4
    for tone, words in entries:
        width = 21 + text_width(words, 11, False)
        if x + width > max(scene.width, PROSE_WIDTH):
            x, y = MARGIN, y + 19
        if tone == "line":
            scene.add(Line(((x, y + 6), (x + 16, y + 6)), weight=2))
        elif tone == "unsaved":
            scene.add(Box(x, y, 16, 12, None, "muted", True, 3))
        else:
            scene.add(Box(x, y, 16, 12, f"{tone}-fill", tone, tone == "lost", 3))
        scene.add(Text(x + 21, y + 10, words, "muted", 11, mono=False))
        scene.width = max(scene.width, x + width + MARGIN)
        x += round(width) + 12
    scene.height = y + 12 + MARGIN


def _pixels(characters: int) -> int:
    return round(characters * _CHAR) + 2 * _PAD


def _note_width(note: Note) -> int:
    return width_of(note.text) + (width_of(note.writer) + 2 if note.writer else 0)


def _needs(column: Column) -> tuple[int, int]:
    """The fewest characters that the column can do with, and as many as it would like."""
    caption = round((text_width(column.caption, 11, False) - 2 * _PAD) / _CHAR) + 1
    least = max(_NARROWEST, caption, *(width_of(text) for text, _ in column.pills))
    pills_in_a_row = sum(width_of(text) + 3 for text, _ in column.pills) - 3
    wanted = [least, width_of(column.route) - 3, min(pills_in_a_row, _WIDEST_PILLS)]
    for cell in filter(None, column.cells):
        wanted += [min(math.ceil(_note_width(note) * _NOTE_SIZE / _VALUE_SIZE), _WIDEST_NOTE) for note in cell.notes]
        if cell.value is not None and (not cell.items or width_of(cell.value) <= _ONE_LINE):
            wanted.append(width_of(cell.value))
        else:
            wanted += [width_of(item.text) + 2 for item in cell.items]
        if cell.value is None:
            least = max(least, min(max(wanted), _MESSAGE))
    return least, max(wanted)


def _value_lines(cell: Cell, width: int) -> list[tuple[str, str, bool]]:
    """(text, colour, bold) for what a cell holds."""
    if cell.value is not None and (not cell.items or width_of(cell.value) <= width):
        return [(line, "ink", True) for line in wrap(cell.value, width, 3)]
    lines = []
    for item in cell.items:
        colour, is_new = _ITEM_COLOURS.get(item.mark, "ink"), item.mark not in _ITEM_COLOURS
        first, *rest = wrap(item.text, width - 2, 2 if is_new and len(cell.items) <= _FEW_ITEMS else 1)
        lines += [(text, colour, is_new) for text in (f"{item.mark} {first}", *(f"  {line}" for line in rest))]
    return lines


def _place_band(
    scene: Scene, grid: Grid, widths: GridWidths, band: range, badges: Badges, left: float, spots: bool
) -> None:
    top, xs = scene.height, [round(left + widths.label_width)]
    for n in band:
        xs.append(xs[-1] + _pixels(widths.columns[n]) + _GAP)
    columns = [(grid.columns[n], xs[n - band.start], widths.columns[n]) for n in band]
    y = head_end = max(_place_heading(scene, column, x, top, _pixels(width)) for column, x, width in columns) + 8
    rings: list[tuple[Column, str | None, Box]]
    rings = [(column, None, Box(x, top + 18, _pixels(width), head_end - top - 26)) for column, x, width in columns]
    for r, row in enumerate(grid.rows):
        cells = [column.cells[r] for column, _, _ in columns]
        lines = [_value_lines(cell, width) if cell else [] for cell, (_, _, width) in zip(cells, columns, strict=True)]
        tallest = max(len(each) + len(cell.notes) if cell else 0 for cell, each in zip(cells, lines, strict=True))
        height = max(tallest * _LINE + 12, 32)
        middle = y + min(height // 2, 21)
        scene.add(
            Text(left, middle - 2, row.label, "ink" if row.field else "lost", bold=True),
            Text(left, middle + 12, row.rule, "muted", 11, mono=False),
        )
        held = grid.columns[band.start - 1].holds[r] if band.start else ""
        in_view = False
        for (column, x, width), cell, value in zip(columns, cells, lines, strict=True):
            box = Box(x, y, _pixels(width), height)
            if held:
                end = x if cell else x + box.width
                scene.add(Line(((x - _GAP, middle), (end, middle)), weight=2, dashed=column.step is None))
            if cell:
                _place_cell(scene, cell, value, box, width, middle)
            elif held and column.step and (column.step.is_input or not in_view):
                # The box that gave this value is in another band or turn, or folded away.
                scene.add(Text(x, middle - 6, cut(f"still {held}", width + 3), "muted", _NOTE_SIZE))
            held, in_view = column.holds[r], column.step is not None
            rings.append((column, row.name, box))
        if spots and row.field:
            scene.spots.append((row.name, Box(left - 4, y - 3, xs[-1] - left - 3, height + 6)))
        y += height + 8
    for column, name, box in rings:
        if column.step and (badge := badges.get((column.step.index, name))):
            _place_badge(scene, box, *badge)
    for column, x, width in columns:
        if column.step and spots:
            scene.spots.append((column.step.index, Box(x - 5, top - 2, _pixels(width) + 10, y - top - 1)))
    scene.width, scene.height = max(scene.width, xs[-1] - _GAP + MARGIN), y + 2


def _place_heading(scene: Scene, column: Column, left: float, top: float, width: float) -> float:
    """The step's number, a pill for each node, and where it routed. Returns how far down they reach."""
    scene.add(Text(left, top + 12, column.caption, "muted", 11, mono=False))
    x, y = left, top + 18
    for text, style in column.pills:
        pill = min(round(text_width(text)) + 2 * _PAD, width)
        if x > left and x + pill > left + width:
            x, y = left, y + 26
        fill, stroke, ink = _PILL_COLOURS[style]
        scene.add(Box(x, y, pill, 22, fill, stroke), Text(x + pill / 2, y + 15, text, ink, anchor="middle"))
        x += pill + 4
    if column.route:
        scene.add(Text(left, y + 36, cut(column.route, int(width / text_width("x", 11))), "muted", 11))
    return y + (39 if column.route else 22)


def _place_cell(
    scene: Scene, cell: Cell, value: list[tuple[str, str, bool]], box: Box, width: int, middle: float
) -> None:
    x, y = box.x + _PAD, box.y + 17
    if cell.tone == "quiet":
        scene.add(Text(x, middle + 4, cell.value or "", "muted", 11.5, mono=False))
        return
    scene.add(box._replace(fill=f"{cell.tone}-fill", stroke=cell.tone, dashed=cell.tone == "lost" or cell.unsaved))
    room = width * _VALUE_SIZE // _NOTE_SIZE
    for note in cell.notes:
        writer = cut(note.writer, max(room // 2, room - width_of(note.text) - 1))
        scene.add(Text(x, y, cut(note.text, room - (width_of(writer) + 1 if writer else 0)), cell.tone, _NOTE_SIZE))
        if writer:
            scene.add(Text(box.x + box.width - _PAD, y, writer, "muted", _NOTE_SIZE, anchor="end"))
        y += _LINE
    for text, colour, bold in value:
        scene.add(Text(x, y + 1, text, colour, bold=bold))
        y += _LINE


def _place_badge(scene: Scene, box: Box, text: str, colour: str) -> None:
    width = max(round(text_width(text, 10)) + 8, 15)
    right = box.x + box.width + 5
    scene.add(
        Box(box.x - 2.5, box.y - 2.5, box.width + 5, box.height + 5, None, colour, radius=8, weight=2.2),
        Box(right - width, box.y - 9, width, 15, colour, radius=7),
        Text(right - width / 2, box.y + 2, text, "pill-ink", 10, bold=True, anchor="middle"),
    )
