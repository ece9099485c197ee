"""What a checkpointer cannot save, brings back changed or saves too often."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from statelab.diagnosis.evidence import Failure, Scope
from statelab.diagnosis.findings import Finding, Level
from statelab.diagnosis.message_lists import role
from statelab.diagnosis.quoting import code, quote, quote_error, who
from statelab.diagnosis.shapes import ends_of, parts_of, rough_size
from statelab.model.updates import entries

_LESSON = "09_checkpoints"
_LARGE, _SAMPLED_STEPS = 20_000, 12


def unserialisable(failure: Failure) -> Iterator[Finding]:
    """The checkpointer could not save a value. Its error names a type but no field."""
    match = re.search(r"not msgpack serializable: ([\w.]+)|Integer exceeds 64-bit", failure.text)
    if match is None:
        return
    wanted = (match[1] or "int").rpartition(".")[2]
    fix = "Store plain data, a dataclass or a Pydantic model. Pass a handle, such as a client or a lock, as context."
    if not match[1] or "numpy" in match[1]:
        fix = "Store it as a plain `float`, a `str`, or an `int` that fits in 64 bits."
    for step, task in failure.scope.tasks:
        places: list[tuple[str | None, str, Any]] = [(name, code(name), value) for name, value in task.writes]
        places += [(None, "an interrupt", each.value) for each in task.interrupts]
        places += [(None, "a `Send`", route.chose) for route in task.routes]
        for name, where, value in places:
            if name and failure.scope.run.fields[name].rule == "untracked":
                continue
            for part in parts_of(value):
                if type(part).__name__ == wanted and (match[1] or part.bit_length() > 63):
                    message = (
                        f"{who(task.node, opening=True)} put {quote(part)} in {where}, "
                        f"and the checkpointer cannot save that {code(wanted)}."
                    )
                    yield Finding("unserialisable_state", "error", name, task.node, step.index, message, fix, _LESSON)
                    return
    # An input is saved before it is merged, so one that cannot be saved leaves no step.
    what = "a value" if failure.step else "a value in the input"
    message = f"The checkpointer could not save {what}, and raised {quote_error(failure.error)}."
    yield failure.finding("unserialisable_state", None, message, fix, _LESSON)


def changed_type(scope: Scope) -> Iterator[Finding]:
    """A value came back from a checkpoint as another type."""
    seen = set()
    for saved, step in pairwise(scope.run.steps):
        if not step.is_input or saved.status != "done" and saved.status != "paused":
            continue
        for name, value in step.before.items():
            kept = saved.state if saved.status == "done" else saved.before
            if (
                name in seen
                or name not in kept
                or name in saved.edits
                or not (change := _difference(kept[name], value))
            ):
                continue
            seen.add(name)
            old, new = change
            later = next((write for write in scope.writes[name] if write.step.index > step.index), None)
            is_rebuilt = later is not None and _difference(kept[name], later.merge.result) is None
            is_read = any(scope.may_read(node, name) for each in scope.run.steps[step.index :] for node in each.nodes)
            is_mild = isinstance(old, tuple) or type(old).__name__ == "OrderedDict" or is_rebuilt or not is_read
            became = "without its `maxlen`" if type(old) is type(new) else f"as a plain {code(type(new).__name__)}"
            message = (
                f"{code(name)} was saved with {quote(old)}, of type {code(type(old).__name__)}, "
                f"and that came back from the checkpoint {became}."
            )
            fix = "Store lists and dicts, and rebuild the richer type in the node that needs it."
            if "<locals>" in type(old).__qualname__:
                fix = (
                    f"Define {code(type(old).__name__)} at the top level of a module, "
                    "where the checkpointer can find it."
                )
            level: Level = "note" if is_mild else "warning"
            yield Finding("type_lost_in_checkpoint", level, name, None, step.index, message, fix, _LESSON)


def _difference(old: Any, new: Any, depth: int = 4) -> tuple[Any, Any] | None:
    """The first part of a value whose type has changed, before and after."""
    if old is new or role(old):
        return None
    if type(old) is not type(new):
        if type(new) is str and isinstance(old, str) and _is_only_text(old):
            return None
        return (old, new) if type(new) in (list, dict, str, int) else None
    if isinstance(old, deque) and old.maxlen != new.maxlen:
        return old, new
    if not depth:
        return None
    if isinstance(old, list) and len(old) == len(new):
        pairs = list(zip(ends_of(old, 4), ends_of(new, 4), strict=True))
    else:
        before, after = entries(old) or {}, entries(new) or {}
        pairs = [(before[key], after[key]) for key in ends_of(before) if key in after]
    return next((found for a, b in pairs if (found := _difference(a, b, depth - 1))), None)


def _is_only_text(value: str) -> bool:
    """Whether a kind of string offers nothing that `str` does not, as is so of a message's `.text`."""
    return all(name.startswith("_") or hasattr(str, name) for name in dir(value))


def growth(scope: Scope) -> Iterator[Finding]:
    """A large field is saved over and over."""
    run = scope.run
    if run.checkpointer is None or len(run.steps) < 5:
        return
    # Other savers keep one copy of a field for each time that it is written.
    saves_every_step = run.checkpointer.saves_every_field
    for field, writes in scope.fields("replace", "reducer"):
        steps = list({write.step.index: write.step for write in writes}.values())
        if saves_every_step and steps:
            steps = list(run.steps[steps[0].index :])
        if len(steps) < 5:
            continue
        sample = steps[:: max(len(steps) // _SAMPLED_STEPS, 1)]
        sizes = [rough_size(step.state.get(field.name)) for step in sample]
        largest, total = max(sizes), sum(sizes) * len(steps) / len(sample)
        is_blob = sorted(sizes)[len(sizes) // 2] > 0.8 * largest
        if largest < _LARGE or total < (500_000 if is_blob else 2_000_000) or total < 4 * largest:
            continue
        saver = f"{code(run.checkpointer.name)} saves all of it at every {'step' if saves_every_step else 'write'}"
        message = (
            f"{code(field.name)} {'holds' if is_blob else 'grows to'} about {_bytes(largest)}, and {saver}. "
            f"Over {len(steps):,} steps that is about {_bytes(total)}."
        )
        fix = "Keep the content in a file or a store, and only its path or key in the state."
        if not is_blob and field.rule == "reducer":
            fix = "Trim or summarise the field, or use a `DeltaChannel`, which saves only what each step adds."
        level: Level = "warning" if is_blob and total >= 1_000_000 and len(writes) < len(steps) / 2 else "note"
        write = (
            next((each for each in writes if rough_size(each.merge.right) > largest / 2), writes[-1])
            if is_blob
            else writes[-1]
        )
        yield write.finding("checkpoint_growth", level, message, fix, "11_state_design")


def _bytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{round(size / 1e3, -1):,.0f} kB"
