"""A cell's words as lines of a given width and, where room is short, as fewer lines."""

from dataclasses import replace
from typing import NamedTuple

from statelab.drawing.cells import Cell, Note
from statelab.drawing.items import KEPT, REMOVED, TOTAL, Item
from statelab.drawing.scenes import wrap
from statelab.phrasing import cut, width_of

_VALUE_LINES = 3
_FEW_ITEMS = 5  # In a cell with no more than these, a changed item may take two lines.
_MORE = "…"  # Before the count, where some changed items are left out.
_ITEM_COLOURS = {REMOVED: "lost", KEPT: "muted", TOTAL: "muted", _MORE: "muted"}  # What is new is in ink.
_ORDINARY = ("first", "merged")  # In cells of these tones, a changed item says what the note would say.


class ValueLine(NamedTuple):
    text: str
    colour: str = "ink"
    bold: bool = True


class CellLines(NamedTuple):
    notes: tuple[Note, ...] = ()
    value: tuple[ValueLine, ...] = ()

    @property
    def total(self) -> int:
        return len(self.notes) + len(self.value)


def changes_only(cell: Cell) -> Cell:
    """The cell without the items that stayed as they were. Its count still includes them."""
    changed = tuple(item for item in cell.items if item.mark != KEPT)
    if not changed or changed[-1].mark != TOTAL:
        return cell
    has_more = len(cell.items) > 1 and cell.items[-2].is_fold and len(changed) > 1
    return replace(cell, items=(*changed[:-1], cell.items[-2], changed[-1]) if has_more else changed)


def lines_of(cell: Cell, width: int, most: int | None = None) -> CellLines:
    """What to write in a cell that is `width` characters wide and has at most `most` lines."""
    if cell.value is not None and (not cell.items or width_of(cell.value) <= width):
        if most is None:
            most = len(cell.notes) + _VALUE_LINES
        notes = _fewer_notes(cell.notes, most - 1)
        lines = wrap(cell.value, width, min(most - len(notes), _VALUE_LINES))
        return CellLines(notes, tuple(map(ValueLine, lines)))
    for each_item in (2, 1) if len(cell.items) <= _FEW_ITEMS else (1,):
        whole = CellLines(cell.notes, _item_lines(cell.items, width, each_item))
        if most is None or whole.total <= most:
            return whole
    return _fewer_items(cell, width, most or 1)


def _fewer_notes(notes: tuple[Note, ...], most: int) -> tuple[Note, ...]:
    if len(notes) <= most:
        return notes
    if most == 0:
        return ()
    last = notes[most - 1]
    return (*notes[: most - 1], Note(last.text, "and more"))


def _fewer_items(cell: Cell, width: int, most: int) -> CellLines:
    """The changed items come first, then the count, and then the notes. A note that warns comes before the count."""
    changed = [item for item in cell.items if item.mark not in (KEPT, TOTAL)]
    totals = [item for item in cell.items if item.mark == TOTAL]
    notes = () if cell.tone in _ORDINARY else _fewer_notes(cell.notes, min(most - 1, 1))
    room = most - len(notes)
    is_whole = len(changed) <= room and not any(item.is_fold for item in cell.items[1:])
    if is_whole and (changed or totals):
        items = [*changed, *totals][:room]
    elif totals:
        items = [*changed[: room - 1], totals[0] if room == 1 else Item(_MORE, f"{TOTAL} {totals[0].text}")]
    else:
        return CellLines(notes, (ValueLine(cut(cell.value or "", width)),))
    return CellLines(_fewer_notes(cell.notes, most - len(items)), _item_lines(tuple(items), width, 1))


def _item_lines(items: tuple[Item, ...], width: int, each_item: int) -> tuple[ValueLine, ...]:
    lines = []
    for item in items:
        colour, is_new = _ITEM_COLOURS.get(item.mark, "ink"), item.mark not in _ITEM_COLOURS
        first, *rest = wrap(item.text, width - 2, each_item if is_new else 1)
        lines += [ValueLine(text, colour, is_new) for text in (f"{item.mark} {first}", *(f"  {line}" for line in rest))]
    return tuple(lines)
