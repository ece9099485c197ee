"""The steps of an overview from left to right, and what is marked above them: turns, pauses, failures and findings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statelab.drawing.scenes import Bars, Scene, Text, text_width
from statelab.drawing.timelines import Mark
from statelab.model.records import Trace
from statelab.phrasing import times

Rectangle = tuple[float, float, float, float]

LANE = 12  # The height of a line of labels.
NARROWEST_BAR = 2  # Pixels. Steps that would be narrower than a bar share one.
_SIZE = 10
_TICK_ROOM = 45
_TURN_ROOM = 10  # Turns that are closer than this get short lines. Long ones would hide the bars.
_LISTED = 3  # Findings in one label. More are counted.
_LISTED_IN_TEXT = 12
_SIGNS = {"failure": "✕", "finding": "▼", "pause": "‖"}
_WORDS = {"failure": "failed", "pause": "paused"}
_COLOURS = ("muted", "replaced", "lost")  # From the mildest.


@dataclass(frozen=True)
class Axis:
    left: float
    step_width: float
    steps: int

    def x(self, step: float) -> float:
        return self.left + step * self.step_width

    def groups(self) -> list[range]:
        """The steps of each bar."""
        size = math.ceil(NARROWEST_BAR / self.step_width)
        return [range(start, min(start + size, self.steps)) for start in range(0, self.steps, size)]

    def bar(self, steps: range, bottom: float, height: float, *, apart: bool = False) -> Rectangle:
        """With `apart`, it leaves a gap before the next bar, where steps are wide enough to spare one."""
        gap = 1 if apart and self.step_width >= 2 * NARROWEST_BAR else 0
        return self.x(steps.start), bottom - height, max(len(steps) * self.step_width - gap, NARROWEST_BAR), height


class Event(NamedTuple):
    step: int
    kind: str
    colour: str
    number: int = 0  # Of a finding.


def events_of(run: Trace, marks: Sequence[Mark]) -> list[Event]:
    """The failures, pauses and findings that belong to a step, from left to right."""
    events = [
        Event(mark.step, "finding", "muted" if mark.level == "note" else "lost", number)
        for number, mark in enumerate(marks, 1)
        if mark.step is not None and 0 <= mark.step < len(run.steps)
    ]
    for step in run.steps:
        if step.status == "failed":
            events.append(Event(step.index, "failure", "lost"))
        elif step.waiting or step.status == "paused":
            events.append(Event(step.index, "pause", "replaced"))
    return sorted(events)


def events_in_words(run: Trace, events: Sequence[Event]) -> Iterator[str]:
    """A line for each kind of mark."""
    lists = {
        "Turns start at steps": [str(index) for index in _turns(run)],
        "Paused at step": [str(each.step) for each in events if each.kind == "pause"],
        "Failed at step": [str(each.step) for each in events if each.kind == "failure"],
        "Findings": [f"{each.number} at step {each.step}" for each in events if each.kind == "finding"],
    }
    for title, items in lists.items():
        if items:
            rest = f", and {len(items) - _LISTED_IN_TEXT:,} more" if len(items) > _LISTED_IN_TEXT else ""
            yield f"{title}: {', '.join(items[:_LISTED_IN_TEXT])}{rest}."


def place_scale(scene: Scene, axis: Axis, run: Trace, rows_top: float) -> None:
    """A line where each turn starts and, as far as there is room, the numbers of turns and of steps."""
    turns = _turns(run)
    is_crowded = len(turns) * _TURN_ROOM > axis.steps * axis.step_width
    top, bottom = (rows_top - 3, rows_top + 1) if is_crowded else (2, scene.height)
    scene.add(Bars(tuple((axis.x(index) - 1, top, 1, bottom - top) for index in turns), "muted"))
    labels = [(axis.x(index) + 2, f"turn {run.steps[index].turn + 1}") for index in turns]
    if not turns:
        labels = [(axis.x(index), str(index) if index else "step 0") for index in range(0, axis.steps, _tick(axis))]
    free_from = 0.0
    for x, text in labels:
        if x >= free_from:
            scene.add(Text(x, LANE - 1, text, "muted", _SIZE, mono=False))
            free_from = x + _width(text) + 4


def place_events(scene: Scene, axis: Axis, events: Sequence[Event], rows_top: float) -> None:
    """A tick for each event. Those that are too close for a label each share one, so that none is left out."""
    crowds: list[list[Event]] = []
    for event in events:
        if crowds and _start(axis, event) < _start(axis, crowds[-1][0]) + _width(_label(crowds[-1])) + 2:
            crowds[-1].append(event)
        else:
            crowds.append([event])
    for crowd in crowds:
        colour = max((each.colour for each in crowd), key=_COLOURS.index)
        scene.add(Text(_start(axis, crowd[0]), rows_top - 4, _label(crowd), colour, _SIZE, mono=False, bold=True))
    for colour in _COLOURS:
        steps = sorted({each.step for each in events if each.colour == colour})
        scene.add(Bars(tuple(axis.bar(range(step, step + 1), rows_top, 2, apart=True) for step in steps), colour))


def _turns(run: Trace) -> list[int]:
    """The steps at which turns start. A run of one turn has none to mark."""
    starts = [step.index for step in run.steps if step.is_input]
    return starts if len(starts) > 1 else []


def _tick(axis: Axis) -> int:
    """A round number of steps that leaves room between the labels."""
    sizes: Iterator[int] = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
    return next(size for size in sizes if size * axis.step_width >= _TICK_ROOM)


def _start(axis: Axis, event: Event) -> float:
    return axis.x(event.step + 0.5) - 4


def _width(text: str) -> float:
    return text_width(text, _SIZE)


def _label(crowd: Sequence[Event]) -> str:
    if len(crowd) == 1 and crowd[0].kind in _WORDS:
        return f"{_SIGNS[crowd[0].kind]} {_WORDS[crowd[0].kind]}"
    parts = []
    for kind, sign in _SIGNS.items():
        numbers = [each.number for each in crowd if each.kind == kind]
        if kind == "finding" and 0 < len(numbers) <= _LISTED:
            parts.append(sign + ",".join(map(str, numbers)))
        elif numbers:
            parts.append(times(sign, len(numbers)))
    return " ".join(parts)
