"""Which steps and fields a timeline shows, when a run has too many."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from statelab.drawing.changes import Changes
from statelab.drawing.remarks import Remark
from statelab.model.records import Trace
from statelab.phrasing import count, show_node

MAX_STEPS = 16
MAX_FIELDS = 12
_FEW_FIELDS = 5  # So few are all shown, even where the steps in view do not change them.
_FOLDED_STEPS = 8  # What is left of a run that is too long, besides the steps that were asked for.
_FOCUSES = 2  # Each adds three steps, and together they must stay within MAX_STEPS.
# Steps that are shown because they write to a field that was asked for. An endless loop must still be drawn quickly.
_MOST_WRITES = 250


def chosen_steps(total: int, wanted: Iterable[int]) -> list[int]:
    """The steps that the user asked for, in order. A negative number counts from the end."""
    if not isinstance(wanted, Iterable):
        raise TypeError("Give steps as a range or a list of numbers, such as steps=range(10, 20).")
    shown = sorted({index % total for index in wanted if -total <= index < total})
    if not shown:
        raise IndexError(f"None of those steps is in this run, which has steps 0 to {total - 1}.")
    return shown


def steps_to_show(runs: Sequence[Trace], focus: Sequence[int] = (), asked: Sequence[str] = ()) -> list[int]:
    """All of a short run. Of a long one: its ends, the steps around each `focus`, the writes to the fields in
    `asked`, and then the steps that tell most."""
    total = max(len(run.steps) for run in runs)
    if total <= MAX_STEPS:
        return list(range(total))
    changes = [Changes(run) for run in runs]

    def best(indices: Iterable[int], number: int) -> list[int]:
        def rank(index: int) -> tuple[float, int]:
            return -max(each.of_step(index) for each in changes), min(index, total - 1 - index)

        return sorted(indices, key=rank)[: max(number, 0)]

    shown = {0, *(len(run.steps) - 1 for run in runs if run.steps)}
    writes = sorted((_steps_that_write(runs, name) for name in asked), key=len)
    room = _MOST_WRITES
    for indices in writes:
        if len(indices - shown) <= room:
            room -= len(indices - shown)
            shown |= indices
    candidates = set().union(*writes) if asked else set(range(total))
    shown.update(best(candidates - shown, _FOLDED_STEPS - len(shown)))
    for indices in writes:
        if not indices <= shown:  # There are too many to show, so the field gets those that tell most.
            shown.update(best(indices, _FOLDED_STEPS // 2))
    near = {index + offset for index in focus[:_FOCUSES] for offset in (-1, 0, 1)}
    return sorted(shown | {index for index in near if 0 <= index < total})


def hidden_writes(run: Trace, indices: Sequence[int], asked: Sequence[str]) -> list[Remark]:
    """A sentence for each field that was asked for, and has more writes than a picture can hold."""
    remarks = []
    for name in asked:
        if hidden := _steps_that_write([run], name).difference(indices):
            how = f"Choose steps with steps=, or list them all with run.history({name!r})."
            sentence = f"{show_node(name)} is also written in {count(len(hidden), 'hidden step')}. {how}"
            remarks.append(Remark("muted", sentence))
    return remarks


def fields_to_show(runs: Sequence[Trace], indices: Sequence[int], first: Iterable[Any] = ()) -> list[str]:
    """Every field of a small run. Else those in `first`, and those that change and tell most in these steps."""
    names = list(dict.fromkeys(name for run in runs for name in run.fields))
    is_folded = len(indices) < max(len(run.steps) for run in runs)
    if len(names) <= (_FEW_FIELDS if is_folded else MAX_FIELDS):
        return names
    worth = sum((Changes(run).of_fields(indices) for run in runs), Counter[str]())
    wanted = set(first)
    ranked = sorted(names, key=lambda name: (name in wanted, worth[name]), reverse=True)
    if is_folded:
        ranked = [name for name in ranked if name in wanted or worth[name]] or ranked
    chosen = set(ranked[: MAX_FIELDS - 2])  # The sentence that names the others takes room too.
    return [name for name in names if name in chosen]


def _steps_that_write(runs: Sequence[Trace], name: str) -> set[int]:
    return {
        step.index
        for run in runs
        for step in run.steps
        if name in step.edits
        or any(merge.field == name for merge in step.merges)
        or any(each.field == name for task in step.tasks for each in task.mutations)
    }
