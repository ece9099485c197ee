"""A run as rows and columns: which steps and fields a timeline shows, and the words for each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from langgraph.types import Command, Send

from statelab.drawing.cells import Cell, brief, cell_of
from statelab.drawing.items import MessageIds
from statelab.drawing.pictures import text_table
from statelab.drawing.remarks import Remark, caveats, ending, has_reused_reply
from statelab.model.declarations import Field
from statelab.model.records import Step, Task, Trace
from statelab.model.values import ABSENT
from statelab.phrasing import clean, count, cut, cut_name, show, show_node, times

MAX_STEPS = 16
MAX_FIELDS = 12
_ENDS = 4  # Steps shown at each end of a folded run.
_PILLS = 4
_FOCUSES = 2  # Each adds three steps to the ends, and together they must stay within MAX_STEPS.
_STRAYS = 4  # Rows for keys that are not in the schema.
_NAME_WIDTH = 22


class Pill(NamedTuple):
    """A node in a column's heading."""

    text: str
    style: Literal["ran", "input", "failed", "paused", "skipped"]


@dataclass(frozen=True, slots=True)
class Row:
    name: str
    label: str
    rule: str
    field: Field | None  # None for a key that is not in the schema.


@dataclass(frozen=True, slots=True)
class Column:
    """A step or, where `step` is None, a run of hidden ones."""

    step: Step | None
    heading: str  # `3 · parallel`, or `5 steps hidden`.
    pills: tuple[Pill, ...] = ()
    route: str = ""
    cells: tuple[Cell | None, ...] = ()
    holds: tuple[str, ...] = ()  # Each row's value afterwards, in a few words. Empty where there is none.

    @property
    def caption(self) -> str:
        return f"step {self.heading}" if self.step else self.heading


@dataclass(frozen=True, slots=True)
class Grid:
    rows: tuple[Row, ...]
    columns: tuple[Column, ...]
    remarks: tuple[Remark, ...]


def steps_to_show(total: int, wanted: Iterable[int] | None, focus: Iterable[int] = ()) -> list[int]:
    """All of a short run; of a long one, its two ends and the steps around each `focus`."""
    if wanted is not None:
        if not isinstance(wanted, Iterable):
            raise TypeError("Give steps as a range or a list of numbers, such as steps=range(10, 20).")
        chosen = list(wanted)
        shown = sorted({index % total for index in chosen if -total <= index < total})
        if not shown:
            raise IndexError(f"None of those steps is in this run, which has steps 0 to {total - 1}.")
        return shown
    if total <= MAX_STEPS:
        return list(range(total))
    near = {index + offset for index in list(focus)[:_FOCUSES] for offset in (-1, 0, 1)}
    return sorted({*range(_ENDS), *range(total - _ENDS, total), *(index for index in near if 0 <= index < total)})


def fields_to_show(runs: Sequence[Trace], indices: list[int], first: Iterable[Any] = ()) -> list[str]:
    """Every field or, of too many, those in `first` and those that the nodes of these steps write most."""
    names = list(dict.fromkeys(name for run in runs for name in run.fields))
    if len(names) <= MAX_FIELDS:
        return names
    steps = [run.steps[index] for run in runs for index in indices if index < len(run.steps)]
    busy = Counter(merge.field for step in steps if not step.is_input for merge in step.merges)
    wanted = {*first, *(name for step in steps for name in step.edits)}
    ranked = sorted(names, key=lambda name: (name in wanted, busy[name]), reverse=True)
    chosen = set(ranked[: MAX_FIELDS - 2])  # The sentence that names the others takes room too.
    return [name for name in names if name in chosen]


def grid_of(run: Trace, indices: list[int], names: Sequence[str], show_ids: bool, parent: Trace | None = None) -> Grid:
    """The words for these steps and fields. No value that is left out is read. A subgraph's trace has a `parent`."""
    steps = [run.steps[index] for index in indices if index < len(run.steps)]
    rows = [_row(run.fields[name]) for name in names if name in run.fields]
    strays = dict.fromkeys(
        key for step in steps for task in step.tasks for key in task.dropped if key not in run.fields
    )
    rows += [Row(key, _label(key), "not in the schema", None) for key in list(strays)[:_STRAYS]]
    ids, columns, expected = MessageIds(show_ids), [], 0
    for step in steps:
        if step.index > expected:
            columns.append(_gap(run, expected, step.index, rows))
        cells = tuple(cell_of(run, step, row.name, ids) for row in rows)
        holds = _holds(step, rows)
        columns.append(Column(step, heading_of(step), _pills(step), _route(step), cells, holds))
        expected = step.index + 1
    if expected < len(run.steps):
        columns.append(_gap(run, expected, len(run.steps), rows))
    hidden = [name for name in run.fields if name not in names] + list(strays)[_STRAYS:]
    return Grid(tuple(rows), tuple(columns), tuple(_remarks(run, hidden, parent)))


def heading_of(step: Step) -> str:
    """The step's number and what is special about it: `3 · parallel`."""
    if step.status != "done":
        return f"{step.index} · {'to parent' if step.status == 'left' else step.status}"
    if step.is_input and step.turn:
        return f"{step.index} · turn {step.turn + 1}"
    return f"{step.index} · parallel" if len(step.tasks) > 1 and step.source == "run" else str(step.index)


def nodes_in_words(step: Step) -> str:
    """What ran in a step, as its column's heading says it: `tools ×2`."""
    return ", ".join(pill.text for pill in _pills(step))


def input_word(step: Step) -> str:
    """What to call an input step."""
    return "resume" if step.input is None or getattr(step.input, "resume", None) is not None else "input"


def targets_of(task: Task) -> list[str]:
    """Where the task's routers and Commands sent the run."""
    returned = task.returned if isinstance(task.returned, list | tuple) else [task.returned]
    choices = [each.goto for each in returned if isinstance(each, Command)] + [route.chose for route in task.routes]
    flat = [each for choice in choices for each in (choice if isinstance(choice, list | tuple) else [choice])]
    names = [each.node if isinstance(each, Send) else each for each in flat if each is not ABSENT]
    return [show_node(name) if isinstance(name, str) else show(name, 20) for name in names]


def as_table(grid: Grid) -> str:
    """The grid as text: a line for each cell."""
    lines: list[tuple[str, ...]] = [("step", "node", "field", "write", "value")]
    for column in grid.columns:
        nodes = " ".join([*(text for text, _ in column.pills), column.route]).strip()
        cells = [_in_words(row, cell) for row, cell in zip(grid.rows, column.cells, strict=True) if cell]
        first, *others = cells or [("", "", "")]
        lines += [(column.heading, nodes, *first), *(("", "", *each) for each in others)]
    rules = ", ".join(f"{row.label}: {row.rule}" for row in grid.rows)
    return "\n".join([text_table(lines), f"({rules})", *(sentence for _, sentence in grid.remarks)])


def _in_words(row: Row, cell: Cell) -> tuple[str, str, str]:
    write = "; ".join(f"{note.text} {note.writer}".strip() for note in cell.notes)
    value = cell.value or "; ".join(f"{item.mark} {item.text}".strip() for item in cell.items)
    return row.label, write, value


def _label(key: Any) -> str:
    return cut_name(clean(key), _NAME_WIDTH) if isinstance(key, str) else show(key, _NAME_WIDTH)


def _row(field: Field) -> Row:
    rule = cut(clean(field.label), 24)
    if field.swapped:
        rule += ", swapped"
    elif field.private:
        rule += ", private"
    return Row(field.name, _label(field.name), rule, field)


def _holds(step: Step, rows: list[Row]) -> tuple[str, ...]:
    return tuple(brief(step.state[row.name], 40) if row.name in step.state else "" for row in rows)


def _gap(run: Trace, start: int, stop: int, rows: list[Row]) -> Column:
    holds = _holds(run.steps[stop - 1], rows)
    return Column(None, f"{count(stop - start, 'step')} hidden", cells=(None,) * len(rows), holds=holds)


def _pills(step: Step) -> tuple[Pill, ...]:
    if step.source == "unsaved":
        return (Pill("steps not saved", "skipped"),)
    if step.source == "update_state":
        update = Pill("update_state", "input")
        if step.as_node is None:
            return (update,)
        return update, Pill(f"as {cut_name(show_node(step.as_node), _NAME_WIDTH)}", "skipped")
    if step.is_input:
        return (Pill(input_word(step), "input"),)
    groups = Counter(_pill(step, task) for task in step.tasks)
    pills = [Pill(times(pill.text, number), pill.style) for pill, number in groups.items()]
    if len(pills) <= _PILLS:
        return tuple(pills)
    return (*pills[: _PILLS - 1], Pill(f"{len(pills) - _PILLS + 1} more", "skipped"))


def _pill(step: Step, task: Task) -> Pill:
    name = cut_name(show_node(task.node), _NAME_WIDTH)
    if task.subgraphs:
        name += " ▸"
    if task.attempts > 1:
        name += f" ({task.attempts} tries)"
    if has_reused_reply(task):
        name += " (reused reply)"
    if step.status == "stopped" and task.attempts and task.returned is ABSENT and not task.interrupts:
        return Pill(f"■ {name}", "paused")
    if task.error:
        return Pill(f"✕ {name}", "failed")
    if task.interrupts:
        return Pill(f"‖ {name}", "paused")
    if task.attempts:
        return Pill(name, "ran")
    if task.cached:
        return Pill(f"{name} (cached)", "skipped")
    return Pill(f"{name} (done before)" if task.carried_over else f"{name} (not run)", "skipped")


def _route(step: Step) -> str:
    targets = Counter(name for task in step.tasks for name in targets_of(task))
    text = ", ".join(times(name, number) for name, number in targets.items())
    return cut(f"→ {text}", 40) if text else ""


def _remarks(run: Trace, hidden: list[Any], parent: Trace | None) -> Iterable[Remark]:
    yield from ending(run)
    if hidden:
        yield Remark("muted", f"{count(len(hidden), 'field')} not shown: {cut(', '.join(map(_label, hidden)), 90)}")
    yield from caveats(run, parent)
