"""What crossed each schema boundary in a run: in through the input, to and from each node, and out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from langgraph.types import Command

from statelab.drawing.layout import place_sentence
from statelab.drawing.pictures import Picture, text_table
from statelab.drawing.remarks import not_observed
from statelab.drawing.scenes import MARGIN, PAGE_WIDTH, PROSE_WIDTH, Box, Line, Scene, Text, text_width
from statelab.drawing.timelines import require_trace
from statelab.model.records import Step, Task, Trace, Unobserved
from statelab.model.values import ABSENT, START
from statelab.phrasing import clean, count, cut, show, show_error, times, width_of

_NODES, _ROWS = 5, 12  # With more than these, the rest are folded.
_WIDEST = 40  # Columns of text in a cell.
_PAD, _GAP, _WALL, _HEAD, _ROW, _CELL = 7, 8, 34, 52, 48, 40
_NARROWEST = 8
# Of all that a trace may have missed, these would have shown in this picture.
_NEEDED: frozenset[Unobserved] = frozenset({"read", "dropped", "steps", "untracked", "declarations"})


class _Fact(Enum):
    """What can be true of a field at a boundary. The value is its symbol."""

    VISIBLE = "○"
    HIDDEN = "⊘"
    WRITTEN = "●"
    DROPPED = "✕"
    KEPT_IN = "■"
    CROSSED = "→"


_LEGEND = {
    _Fact.VISIBLE: "the node could read it",
    _Fact.HIDDEN: "hidden from the node",
    _Fact.WRITTEN: "the node wrote it",
    _Fact.DROPPED: "thrown away",
    _Fact.KEPT_IN: "not in the output schema",
}


@dataclass(frozen=True)
class _Cell:
    """A note over a value. Without a tone it has no box."""

    note: str = ""
    value: str = ""
    tone: str | None = None
    facts: tuple[_Fact, ...] = ()

    @property
    def boxed(self) -> bool:
        return _Fact.KEPT_IN not in self.facts


_UNOBSERVED = _Cell("not observed")


def _stating(facts: list[_Fact], words: str, value: Any = ABSENT, tone: str | None = None) -> _Cell:
    """A cell whose note begins with the symbols of its facts."""
    note = " ".join([*(fact.value for fact in facts), words])
    return _Cell(note, "" if value is ABSENT else show(value, _WIDEST), tone, tuple(facts))


@dataclass(frozen=True)
class _Column:
    title: str
    caption: str
    cells: tuple[_Cell, ...]


def draw_boundaries(run: Trace) -> Picture:
    """Draw whether each field was let in, which nodes could read it, which wrote it, and whether it came out.

    Of several turns, the last is drawn, with any that resumed it. A node that ran more than once shows its last values.
    """
    steps = _last_turn(require_trace(run))
    tasks: dict[str, list[Task]] = {}
    for step in steps:
        for task in step.tasks:
            tasks.setdefault(task.node, []).append(task)
    dropped = [key for each in tasks.values() for task in each for key in task.dropped]
    every = list(dict.fromkeys([*run.fields, *dropped]))
    names = _rows(run, every, dropped)
    given = tasks.pop(START, [])
    ways_in, ways_out = [_way_in(run, given, name) for name in names], [_way_out(run, name) for name in names]
    columns = [
        _Column("input", clean(run.blueprint.input.name), tuple(ways_in)),
        *_node_columns(run, tasks, names),
        _Column("output", clean(run.blueprint.output.name), tuple(ways_out)),
    ]
    scene = _paint(run, names, columns)
    remarks = _remarks(run, steps, [name for name in every if name not in names])
    for colour, sentence in remarks:
        place_sentence(scene, sentence, colour)
    _place_legend(scene, columns)
    rows = [
        (_label(name), *(f"{column.cells[row].note} {column.cells[row].value}".strip() for column in columns))
        for row, name in enumerate(names)
    ]
    table = text_table([("field", *(column.title for column in columns)), *rows])
    lines = [table, *(sentence for _, sentence in remarks)]
    return Picture(scene, "\n".join(lines), _description(run, names, columns))


def _last_turn(run: Trace) -> tuple[Step, ...]:
    """The steps since the last input that did not merely resume the run."""
    fresh = [s.index for s in run.steps if s.is_input and s.input is not None and not isinstance(s.input, Command)]
    return run.steps[max(fresh, default=0) :]


def _rows(run: Trace, every: list[str], dropped: list[str]) -> list[str]:
    """The fields to show. If they do not all fit, those that met a boundary come first."""

    def interest(name: str) -> tuple[bool, bool, bool]:
        field = run.fields.get(name)
        is_hidden = any(name not in node.reads for node in run.blueprint.nodes.values())
        return name in dropped, bool(field and (field.in_input or field.in_output)), is_hidden

    kept = sorted(every, key=interest, reverse=True)[:_ROWS]
    return [name for name in every if name in kept]


def _way_in(run: Trace, given: list[Task], name: str) -> _Cell:
    if (lost := _last(name, [task.dropped for task in given])) is not ABSENT:
        return _stating([_Fact.DROPPED], "dropped", lost, "lost")
    if (value := _last(name, [dict(task.writes) for task in given])) is not ABSENT:
        return _stating([_Fact.CROSSED], "let in", value, "edited")
    if _is_unsaved(run, name) or (not given and "steps" in run.not_observed):
        return _UNOBSERVED
    return _Cell("not given" if name in run.fields and run.fields[name].in_input else "")


def _way_out(run: Trace, name: str) -> _Cell:
    if name not in run.fields:
        return _Cell()
    if _is_unsaved(run, name):
        return _UNOBSERVED
    if run.fields[name].in_output:
        if run.error or _was_stopped(run):
            return _Cell("no output")
        # Some options of `invoke` give the output another shape. The last state then says what the schema lets out.
        outputs = [run.output] if isinstance(run.output, Mapping) else [step.state for step in run.steps[-1:]]
        if (value := _last(name, outputs)) is not ABSENT:
            return _stating([_Fact.CROSSED], "came out", value, "edited")
    elif (value := _last(name, [step.state for step in run.steps[-1:]])) is not ABSENT:
        return _stating([_Fact.KEPT_IN], "kept in", value, "replaced")
    return _Cell("no value")


def _is_unsaved(run: Trace, name: str) -> bool:
    return "untracked" in run.not_observed and name in run.fields and run.fields[name].rule == "untracked"


def _was_stopped(run: Trace) -> bool:
    return bool(run.steps) and run.steps[-1].status == "stopped"


def _at_node(run: Trace, tasks: list[Task], name: str) -> _Cell:
    sight = _sight(run, tasks, name)
    if (lost := _last(name, [task.dropped for task in tasks])) is not ABSENT:
        return _stating([_Fact.DROPPED], "dropped", lost, "lost")
    if (value := _last(name, [dict(task.writes) for task in tasks])) is not ABSENT:
        return _stating([sight, _Fact.WRITTEN] if sight else [_Fact.WRITTEN], "wrote", value, "merged")
    if sight is None:
        return _Cell()
    if sight is _Fact.HIDDEN:
        return _stating([sight], "hidden", tone="mutated") if name in run.fields else _Cell()
    if all(task.read is ABSENT for task in tasks):
        return _stating([sight], "could read") if "read" in run.not_observed else _Cell("did not start")
    value = _last(name, [task.read for task in tasks])
    return _stating([sight], "no value") if value is ABSENT else _stating([sight], "received", value, "first")


def _sight(run: Trace, tasks: list[Task], name: str) -> _Fact | None:
    """Whether the node could read the field. None if that is not known, or if `update_state` is the writer."""
    answers = {_could_read(run, task, name) for task in tasks}
    if True in answers:
        return _Fact.VISIBLE
    return None if None in answers else _Fact.HIDDEN


def _could_read(run: Trace, task: Task, name: str) -> bool | None:
    """A Send's payload takes the place of whatever the node's schema would have handed it."""
    if task.sent:
        if task.read is ABSENT and "read" in run.not_observed:
            return None
        return isinstance(task.read, Mapping) and name in task.read
    node = run.blueprint.nodes.get(task.node)
    return None if node is None or "declarations" in run.not_observed else name in node.reads


def _received(run: Trace, tasks: list[Task]) -> str:
    """The name of what decides a node's input."""
    if all(task.sent for task in tasks):
        return "a Send"
    node = run.blueprint.nodes.get(tasks[0].node)
    return clean(node.input.name) if node else ""


def _last(name: str, mappings: list[Any]) -> Any:
    return next((each[name] for each in reversed(mappings) if isinstance(each, Mapping) and name in each), ABSENT)


def _node_columns(run: Trace, tasks: dict[str, list[Task]], names: list[str]) -> list[_Column]:
    """A column for each node that ran. If there are too many, one column counts those in the middle."""
    columns = [
        _Column(
            times(clean(node), len(own)),
            _received(run, own),
            tuple(_at_node(run, own, name) for name in names),
        )
        for node, own in tasks.items()
    ]
    if len(columns) <= _NODES:
        return columns
    folded = columns[_NODES - 2 : -1]
    counts = tuple(_counted([column.cells[row] for column in folded]) for row in range(len(names)))
    return [*columns[: _NODES - 2], _Column(f"{len(folded)} more", "counted", counts), columns[-1]]


def _counted(cells: list[_Cell]) -> _Cell:
    totals = Counter(fact for cell in cells for fact in cell.facts)

    def tally(*facts: _Fact) -> str:
        return " ".join(f"{fact.value}{totals[fact]}" for fact in facts if totals[fact])

    return _Cell(tally(_Fact.VISIBLE, _Fact.HIDDEN), tally(_Fact.WRITTEN, _Fact.DROPPED), facts=tuple(totals))


def _remarks(run: Trace, steps: tuple[Step, ...], left_out: list[str]) -> list[tuple[str, str]]:
    remarks = []
    if steps and steps[0].index:
        remarks.append(("muted", f"This is the last turn, from step {steps[0].index}."))
    if left_out:
        listed = cut(", ".join(map(_label, left_out)), 160)
        remarks.append(("muted", f"{count(len(left_out), 'more field')} not shown: {listed}"))
    if run.error:
        remarks.append(("lost", f"✕ Nothing came out. {show_error(run.error)}"))
    elif _was_stopped(run):
        remarks.append(("muted", "The program stopped the run before it finished."))
    elif steps and steps[-1].waiting:
        how = "has not finished" if "ending" in run.not_observed else "is paused"
        remarks.append(("muted", f"The run {how}, so the output is the state so far."))
    remarks += not_observed(run.not_observed & _NEEDED)
    return remarks


def _label(name: str) -> str:
    return cut(clean(str(name)), 18)


def _kind(run: Trace, name: str) -> str:
    if (field := run.fields.get(name)) is None:
        return "not a field"
    return "private" if field.private and not (field.in_input or field.in_output) else ""


def _pixels(characters: int) -> int:
    return round(text_width("x") * characters) + 2 * _PAD


def _need(column: _Column) -> int:
    in_cells = [text for cell in column.cells for text in (cell.note, cell.value)]
    return max(map(width_of, [column.title, column.caption, *in_cells]))


def _widths(columns: list[_Column], room: float) -> list[int]:
    """Each column's width in characters: what it needs, up to the highest limit at which all of them fit."""
    needs = [_need(column) for column in columns]
    limits = range(_WIDEST, _NARROWEST, -1)
    limit = next((each for each in limits if sum(_pixels(min(need, each)) for need in needs) <= room), _NARROWEST)
    return [min(need, limit) for need in needs]


def _paint(run: Trace, names: list[str], columns: list[_Column]) -> Scene:
    labels = [max(text_width(_label(name)), text_width(_kind(run, name), 11, False)) for name in names]
    x = MARGIN + round(max(labels, default=0)) + 14
    gaps = [_WALL if index in (0, len(columns) - 2) else _GAP for index in range(len(columns) - 1)]
    widths = _widths(columns, PAGE_WIDTH - MARGIN - x - sum(gaps))
    scene, tops = Scene(), [_HEAD + row * _ROW for row in range(len(names))]
    for name, top in zip(names, tops, strict=True):
        kind = _kind(run, name)
        scene.add(Text(MARGIN, top + (17 if kind else 24), _label(name), bold=True))
        if kind:
            scene.add(Text(MARGIN, top + 32, kind, "muted", 11, mono=False))
    edges = []
    for column, width, gap in zip(columns, widths, [*gaps, 0], strict=True):
        _paint_heading(scene, column, x, width, is_end=column is columns[0] or column is columns[-1])
        for cell, top in zip(column.cells, tops, strict=True):
            _paint_cell(scene, cell, x, top, width)
        edges.append(x + _pixels(width))
        x += _pixels(width) + gap
    fields = [run.fields.get(name) for name in names]
    _paint_wall(scene, edges[0], tops, [bool(each and each.in_input) for each in fields], columns[0])
    _paint_wall(scene, edges[-2], tops, [bool(each and each.in_output) for each in fields], columns[-1])
    scene.width, scene.height = x + MARGIN, _HEAD + len(names) * _ROW + 4
    return scene


def _paint_heading(scene: Scene, column: _Column, x: float, width: int, is_end: bool) -> None:
    title = cut(column.title, width)
    scene.add(
        Text(x, 18, cut(column.caption, width + 2), "muted", 11),
        Box(x, 24, _pixels(width_of(title)), 22, "paper" if is_end else "pill", "ink" if is_end else None, radius=5),
        Text(x + _PAD, 39, title, "ink" if is_end else "pill-ink"),
    )


def _paint_cell(scene: Scene, cell: _Cell, x: float, top: float, width: int) -> None:
    if cell.tone and cell.boxed:
        scene.add(Box(x, top, _pixels(width), _CELL, f"{cell.tone}-fill", cell.tone, dashed=_Fact.HIDDEN in cell.facts))
    if cell.note:
        scene.add(Text(x + _PAD, top + (16 if cell.value else 24), cut(cell.note, width + 1), cell.tone or "muted", 11))
    if cell.value:
        is_bold = cell.boxed and cell.tone != "first"
        scene.add(Text(x + _PAD, top + 32, cut(cell.value, width), "ink" if cell.boxed else "muted", bold=is_bold))


def _paint_wall(scene: Scene, left: float, tops: list[int], doors: list[bool], crossing: _Column) -> None:
    """A wall with a door for each field that the schema has, and an arrow for each value that came up to it."""
    middle = left + _WALL / 2
    for top, is_open, cell in zip(tops, doors, crossing.cells, strict=True):
        for start, height in ((-4, 11), (33, 11)) if is_open else ((-4, _ROW),):
            scene.add(Box(middle - 3, top + start, 6, height, "pill", radius=0))
        if cell.tone:
            end = left + _WALL - 3 if _Fact.CROSSED in cell.facts else middle - 4
            scene.add(Line(((left + 2, top + _CELL / 2), (end, top + _CELL / 2)), cell.tone, arrow=True))


def _place_legend(scene: Scene, columns: list[_Column]) -> None:
    facts = {fact for column in columns for cell in column.cells for fact in cell.facts}
    entries = [f"{fact.value} {words}" for fact, words in _LEGEND.items() if fact in facts]
    x: float = MARGIN
    for entry in ["A gap in a wall: that schema has the field", *entries]:
        width = text_width(entry, 11, False)
        if x + width > max(scene.width, PROSE_WIDTH) - MARGIN:
            x, scene.height = MARGIN, scene.height + 17
        scene.add(Text(x, scene.height + 13, entry, "muted", 11, mono=False))
        scene.width = max(scene.width, x + width + MARGIN)
        x += width + 14
    scene.height += 22


def _description(run: Trace, names: list[str], columns: list[_Column]) -> str:
    """For those who cannot see the picture."""

    def fields(column: _Column, fact: _Fact) -> str:
        found = [_label(name) for name, cell in zip(names, column.cells, strict=True) if fact in cell.facts]
        return ", ".join(found) or "nothing"

    def about(node: _Column) -> str:
        title, wrote = cut(node.title, _WIDEST), f"wrote {fields(node, _Fact.WRITTEN)}"
        if not any(_Fact.VISIBLE in cell.facts for cell in node.cells) and "read" in run.not_observed:
            return f"{title} {wrote}."
        return f"{title} could read {fields(node, _Fact.VISIBLE)}, and {wrote}."

    first, *nodes, last = columns
    dropped = "not observed" if "dropped" in run.not_observed else fields(first, _Fact.DROPPED)
    sentences = [
        "What crossed each boundary.",
        f"Let in: {fields(first, _Fact.CROSSED)}. Dropped: {dropped}.",
        *map(about, nodes),
        f"Came out: {fields(last, _Fact.CROSSED)}. Kept in: {fields(last, _Fact.KEPT_IN)}.",
    ]
    return " ".join(sentences)
