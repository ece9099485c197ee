"""The overview: every step and every written field of a run in one picture, with the size of each value."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Any

from statelab.drawing.layout import place_sentence
from statelab.drawing.pictures import Picture, text_table
from statelab.drawing.remarks import caveats, ending
from statelab.drawing.scenes import MARGIN, PAGE_WIDTH, Bars, Box, Line, Scene, Text, text_width
from statelab.drawing.timelines import Mark, require_trace
from statelab.model.records import Step, Trace
from statelab.model.values import ABSENT
from statelab.phrasing import count, cut, cut_name, show_node

_LABEL_SIZE, _LABEL_COLUMNS = 11, 24
_PEAK_WIDTH = 74  # Room on the right for each row's largest size.
_WIDEST_STEP, _NARROWEST_BAR = 30, 2  # Pixels. Steps that would be narrower than a bar share one.
_TOP, _NODE_ROW = 18, 12
_FIELD_ROWS = 330  # Pixels that the fields share, as far as the limits below allow.
_COMPACT_FIELD_ROWS = 110
_LOWEST_ROW, _HIGHEST_ROW = 12, 30
_NODE_ROWS = 4
_LOWEST_WRITE = 2  # Pixels, so that a write of an empty value is still seen.
# Where several writes share a bar, the one that comes last here gives the colour.
_TONES = {
    "first": "no change",
    "merged": "merged",
    "replaced": "replaced",
    "edited": "edited",
    "mutated": "mutated",
    "lost": "refused",
}


@dataclass(frozen=True)
class _Row:
    name: str
    sizes: list[float]  # After each step.
    tones: dict[int, str]  # By step, for the steps that wrote to it.
    unit: str


@dataclass(frozen=True)
class _Axis:
    left: float
    step_width: float
    steps: int

    def x(self, step: int) -> float:
        return self.left + step * self.step_width

    def groups(self) -> list[range]:
        """The steps of each bar."""
        size = math.ceil(_NARROWEST_BAR / self.step_width)
        return [range(start, min(start + size, self.steps)) for start in range(0, self.steps, size)]

    def bar(self, steps: range, bottom: float, height: float, gap: float = 0) -> tuple[float, float, float, float]:
        return self.x(steps.start), bottom - height, len(steps) * self.step_width - gap, height


def overview(run: Trace, *, findings: Iterable[Mark] = (), compact: bool = False) -> Picture:
    """Draw the whole of a run: a column for each step, and a row for each field that was written.

    A bar's height is the size of the value, so a doubling or a wipe is easy to see. Turns, pauses and `findings` are
    marked above their steps. `compact=True` gives lower rows, and leaves out the sentences under them.
    """
    require_trace(run)
    rows, node_rows, marks = _field_rows(run), _node_rows(run), list(findings)
    labels = [_label(name) for name in (*node_rows, *(row.name for row in rows))]
    left = MARGIN + max((text_width(label, _LABEL_SIZE) for label in labels), default=0) + 8
    steps = max(len(run.steps), 1)
    axis = _Axis(left, min((PAGE_WIDTH - left - _PEAK_WIDTH) / steps, _WIDEST_STEP), len(run.steps))
    scene = Scene(width=axis.x(steps) + _PEAK_WIDTH, height=_TOP)
    for name, ran in node_rows.items():
        _place_nodes(scene, axis, name, ran)
    scene.height += 3
    room = _COMPACT_FIELD_ROWS if compact else _FIELD_ROWS
    height = max(_LOWEST_ROW, min(_HIGHEST_ROW, room // max(len(rows), 1)))
    for row in rows:
        _place_field(scene, axis, row, height)
    scene.spots += [(index, Box(axis.x(index), 0, axis.step_width, scene.height + 1)) for index in range(axis.steps)]
    _place_events(scene, axis, run, marks, [row.name for row in rows], height)
    _place_key(scene, axis, rows, len(run.fields) - len(rows))
    remarks = [] if compact else [*ending(run), *caveats(run)]
    for colour, sentence in remarks:
        place_sentence(scene, sentence, colour)
    summary = f"Overview of {count(len(run.steps), 'step')} and {count(len(rows), 'written field')}."
    return Picture(scene, "\n".join([summary, _table(rows), *(each.sentence for each in remarks)]), summary)


def size_of(value: Any) -> tuple[float, str]:
    """How large a value is, and what is counted. A number is its own size. Anything else that is there counts as 1."""
    if value is ABSENT or value is None:
        return 0, ""
    if isinstance(value, int | float):
        return (abs(value) if abs(value) < 1e300 else 1), ""
    if isinstance(value, str | bytes):
        return len(value), "chars"
    if type(value) in (list, tuple, dict, set, frozenset) and isinstance(value, Sized):
        return len(value), "items"
    return 1, ""


def _field_rows(run: Trace) -> list[_Row]:
    tones: dict[str, dict[int, str]] = defaultdict(dict)
    for step in run.steps:
        for name, tone in _tones_in(step).items():
            tones[name][step.index] = tone
    rows = []
    for name in filter(tones.__contains__, run.fields):
        measured = [size_of(step.state.get(name, ABSENT)) for step in run.steps]
        rows.append(_Row(name, [size for size, _ in measured], tones[name], max(measured)[1]))
    return rows


def _tones_in(step: Step) -> dict[str, str]:
    tones = {}
    for merge in step.merges:
        if merge.how in ("refused", "ignored"):
            tones[merge.field] = "lost"
        elif step.state.get(merge.field, ABSENT) is step.before.get(merge.field, ABSENT):
            tones.setdefault(merge.field, "first")
        else:
            tones.setdefault(merge.field, "merged" if merge.how in ("reduce", "batch") else "replaced")
    tones |= {each.field: "mutated" for task in step.tasks for each in task.mutations if each.leaked}
    return tones | dict.fromkeys(step.edits, "edited")


def _node_rows(run: Trace) -> dict[str, set[int]]:
    """The steps in which each node ran. Of too many nodes, those that write least share a row."""
    ran: dict[str, set[int]] = defaultdict(set)
    weight = Counter[str]()
    for step in run.steps:
        for task in step.tasks if not step.is_input else ():
            ran[task.node].add(step.index)
            weight[task.node] += len(task.writes) + len(task.calls) + len(task.subgraphs)
    if len(ran) <= _NODE_ROWS:
        return dict(ran)
    busiest = sorted(ran, key=lambda name: -weight[name])[: _NODE_ROWS - 1]
    others = [name for name in ran if name not in busiest]
    rows = {name: steps for name, steps in ran.items() if name in busiest}
    return rows | {f"{len(others)} other nodes": set().union(*(ran[name] for name in others))}


def _label(name: str) -> str:
    return cut_name(show_node(name), _LABEL_COLUMNS)


def _gap(axis: _Axis) -> float:
    """The space between two bars, where they are wide enough to spare it."""
    return 1 if axis.step_width >= 2 * _NARROWEST_BAR else 0


def _place_nodes(scene: Scene, axis: _Axis, name: str, ran: set[int]) -> None:
    scene.height += _NODE_ROW
    bottom = scene.height - 2
    bars = [axis.bar(group, bottom, _NODE_ROW - 4, _gap(axis)) for group in axis.groups() if not ran.isdisjoint(group)]
    scene.add(Text(MARGIN, bottom, _label(name), "muted", _LABEL_SIZE), Bars(tuple(bars), "muted"))


def _place_field(scene: Scene, axis: _Axis, row: _Row, height: int) -> None:
    top, bottom, peak = scene.height, scene.height + height - 1, max(row.sizes)
    scale = (height - 3) / peak if peak else 0
    held, written = [], defaultdict(list)
    for group in axis.groups():
        size = max(row.sizes[index] for index in group) * scale
        if size:
            held.append(axis.bar(group, bottom, size))
        if tones := [row.tones[index] for index in group if index in row.tones]:
            tone = max(tones, key=list(_TONES).index)
            written[tone].append(axis.bar(group, bottom, max(size, _LOWEST_WRITE), _gap(axis)))
    baseline = top + height / 2 + 4
    scene.add(
        Text(MARGIN, baseline, _label(row.name), size=_LABEL_SIZE, bold=True),
        Bars(_joined(held), "held"),
        *(Bars(tuple(bars), "rule" if tone == "first" else tone) for tone, bars in written.items()),
        Text(axis.x(axis.steps) + 5, baseline, cut(_sized(peak, row.unit), 12), "muted", 10, mono=False),
    )
    scene.spots.append((row.name, Box(0, top, scene.width, height)))
    scene.height += height


def _joined(bars: list[tuple[float, float, float, float]]) -> tuple[tuple[float, float, float, float], ...]:
    """Neighbours of one height become one bar, which keeps the picture of a long run small."""
    joined: list[tuple[float, float, float, float]] = []
    for x, y, width, height in bars:
        if joined and joined[-1][1] == y and math.isclose(joined[-1][0] + joined[-1][2], x):
            x, width = joined[-1][0], joined.pop()[2] + width
        joined.append((x, y, width, height))
    return tuple(joined)


def _place_events(
    scene: Scene, axis: _Axis, run: Trace, marks: Sequence[Mark], names: list[str], row_height: int
) -> None:
    """Turns, pauses, failures and findings. A label is left out where it would cover another."""
    taken: list[tuple[float, float]] = []

    def label(x: float, text: str, colour: str) -> None:
        end = x + text_width(text, 10, mono=False) + 3
        if all(end <= start or stop <= x for start, stop in taken):
            taken.append((x, end))
            scene.add(Text(x, _TOP - 6, text, colour, 10, mono=False, bold=colour != "muted"))

    for number, mark in enumerate(marks, 1):
        if mark.step is not None:
            colour, middle = "muted" if mark.level == "note" else "lost", axis.x(mark.step) + axis.step_width / 2
            label(middle - 4, f"▼{number}", colour)
            if mark.field in names:
                top = scene.height - (len(names) - names.index(mark.field)) * row_height
                width = axis.step_width + 4
                scene.add(Box(middle - width / 2, top, width, row_height, None, colour, radius=3, weight=1.6))
    for step in run.steps:
        if step.status == "failed" or step.waiting:
            label(axis.x(step.index), *(("✕", "lost") if step.status == "failed" else ("‖", "replaced")))
    starts = [step for step in run.steps if step.is_input]
    for step in starts if len(starts) > 1 else ():
        x = axis.x(step.index)
        scene.add(Line(((x, _TOP - 4), (x, scene.height)), weight=0.8))
        label(x + 2, f"turn {step.turn + 1}", "muted")
    for index in range(0, axis.steps, _tick_every(axis)) if len(starts) == 1 else ():
        label(axis.x(index), str(index), "muted")


def _tick_every(axis: _Axis) -> int:
    """A round number of steps that leaves room between the labels."""
    sizes = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
    return next(size for size in sizes if size * axis.step_width >= _WIDEST_STEP)


def _place_key(scene: Scene, axis: _Axis, rows: list[_Row], unwritten: int) -> None:
    used = {tone for row in rows for tone in row.tones.values()}
    x, y = float(MARGIN), scene.height + 5
    entries = [("rule" if tone == "first" else tone, words) for tone, words in _TONES.items() if tone in used]
    for colour, words in [*entries, ("held", "not written")]:
        scene.add(Bars(((x, y, 9, 9),), colour), Text(x + 13, y + 8, words, "muted", 10, mono=False))
        x += 22 + text_width(words, 10, mono=False)
    sentence = "Height is the size of the value."
    if unwritten:
        sentence += f" {count(unwritten, 'field')} never written."
    scene.add(Text(x, y + 8, sentence, "muted", 10, mono=False))
    scene.width = max(scene.width, x + text_width(sentence, 10, mono=False) + MARGIN)
    scene.height = y + 14


def _sized(size: float, unit: str) -> str:
    number = f"{size:,.0f}" if size == int(size) and size < 1e9 else f"{size:.3g}"
    return f"{number} {unit.removesuffix('s') if size == 1 else unit}".strip()


def _table(rows: list[_Row]) -> str:
    lines: list[tuple[str, ...]] = [("field", "steps that wrote it", "largest size", "at the end", "largest change")]
    for row in rows:
        jumps = [abs(after - before) for before, after in zip(row.sizes, row.sizes[1:], strict=False)]
        jump = ""
        if any(jumps):
            step = jumps.index(max(jumps)) + 1
            jump = f"{_sized(row.sizes[step - 1], '')} → {_sized(row.sizes[step], '')} in step {step}"
        sizes = (_sized(size, row.unit) for size in (max(row.sizes), row.sizes[-1]))
        lines.append((_label(row.name), f"{len(row.tones):,}", *sizes, jump))
    return text_table(lines)
