"""Nodes that share a step: writes that collide or vanish."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from langgraph.errors import InvalidUpdateError

from statelab.diagnosis.evidence import Failure, Scope, Write
from statelab.diagnosis.findings import Finding
from statelab.diagnosis.message_lists import as_messages, id_of
from statelab.diagnosis.quoting import capital, code, listed, quote, reducer_of
from statelab.diagnosis.rules.reducers import add_a_reducer
from statelab.diagnosis.shapes import COLLECTIONS, has_content, is_number, try_reducer
from statelab.model.copying import same
from statelab.model.declarations import Field
from statelab.model.values import ABSENT

_LESSON = "05_parallel_steps"


def conflict(failure: Failure) -> Iterator[Finding]:
    """Two writes in one step to a field that takes one."""
    writes = failure.refused
    if (
        not writes
        or not isinstance(failure.error, InvalidUpdateError)
        or "can receive only one" not in failure.text.lower()
    ):
        return
    field, lesson = failure.scope.run.fields[writes[0].merge.field], _LESSON
    name, nodes = code(field.name), [write.task.node for write in writes]
    writers = listed(nodes) if len(set(nodes)) > 1 else f"{len(nodes)} updates from {code(nodes[0])}"
    unchanged = [write for write in writes if _hands_back(write)]
    values = [write.merge.right for write in writes if not _hands_back(write)]
    if "Overwrite" in failure.text:
        tasks = [task.node for task in writes[0].step.tasks if field.name in dict(task.writes)]
        message = (
            f"{name} was written by {listed(tasks)} in one step, with more than one `Overwrite`, "
            "and LangGraph cannot choose between them."
        )
        fix = "Let one node overwrite the field, in a step of its own."
    elif len(values) < 2:
        echoers = listed(write.task.node for write in unchanged) if values else "They"
        message = (
            f"{writers} each wrote {name} in one step, but "
            f"{'nobody changed it' if not values else 'only one changed it'}. "
            f"{echoers} only returned {quote(unchanged[0].merge.right)}, and that counts as a write."
        )
        fix = "Return only the fields that a node changes. A reducer would only hide this."
        if all(write.task.subgraphs for write in unchanged):
            fix = (
                "A subgraph returns all of its fields. "
                f"Give each an `output_schema` without {name}; a reducer would only hide this."
            )
            lesson = "10_subgraphs"
    elif all(same(value, values[0]) for value in values) and not field.swapped:
        message = (
            f"{writers} each gave {name} the value {quote(values[0])} in one step. "
            "A field without a reducer takes one write a step, even if they are equal."
        )
        fix = f"Write it from one node only. If each write should count, {_combine(field, values[0])}"
    else:
        message = (
            f"{writers} gave {name} the values {quote(values[0])} and {quote(values[1])} in one step. "
            "A field without a reducer takes one write a step."
        )
        fix = capital(_combine(field, values[0]))
    yield writes[0].finding("concurrent_write", "error", message, fix, lesson)


def _hands_back(write: Write) -> bool:
    """Whether a write is the value that was read. A new entry that happens to equal the old is not."""
    task, name = write.task, write.merge.field
    if not same(write.merge.right, task.read.get(name, write.had) if isinstance(task.read, dict) else write.had):
        return False
    return bool(task.subgraphs) or len(task.writes) > 1 or not is_number(write.had)


def _combine(field: Field, value: Any) -> str:
    if field.rule != "replace":
        return (
            f"give each node a field of its own, or pass `guard=False` to {code(field.label)} if any one value will do."
        )
    if not (field.swapped or isinstance(value, COLLECTIONS) or is_number(value)):
        return "give each node a field of its own, or collect the values in a list field with `operator.add`."
    reducer = (
        "add_messages" if as_messages(value) else "operator.or_" if isinstance(value, dict | set) else "operator.add"
    )
    advice = add_a_reducer(field, reducer)
    advice = advice[0].lower() + advice[1:]
    return (
        advice
        if field.swapped or not is_number(value)
        else f"{advice} If they should not add up, give each node a field of its own."
    )


def lost_write(scope: Scope) -> Iterator[Finding]:
    """Of two writes in one step, only one is left, and the order of merging chose which."""
    for field, writes in scope.fields("reducer", "delta"):
        shared = (write for write in writes if len(write.step.tasks) > 1)
        for _, group in groupby(shared, key=lambda write: write.step.index):
            together = list(group)
            if finding := _overwritten(together) or _dict_replaced(field, together) or _outvoted(field, together):
                yield finding
                break


def _overwritten(writes: list[Write]) -> Finding | None:
    winner = next((write for write in writes if write.merge.how == "overwrite"), None)
    for write in writes if winner else ():
        if winner and write.task is not winner.task and has_content(write.merge.right):
            message = (
                f"{code(write.task.node)} wrote {quote(write.merge.right)} to {code(write.merge.field)}, but "
                f"{code(winner.task.node)} sent an `Overwrite` in the same step. "
                "That discards every other update of the step."
            )
            fix = "Overwrite the field in a step of its own, before or after the others write."
            return write.finding("lost_parallel_write", "warning", message, fix, _LESSON)
    return None


def _outvoted(field: Field, writes: list[Write]) -> Finding | None:
    """Compare the writes place by place: each key of a dict, each id among messages, or else the whole value."""
    if len(writes) < 2 or field.rule != "reducer" or field.label == "operator.add":
        return None
    claims: dict[Any, list[tuple[Write, Any]]] = {}
    for write in writes:
        for place, value in _places(write.merge.right).items():
            claims.setdefault(place, []).append((write, value))
    contested = {place: each for place, each in claims.items() if len(each) > 1}
    had, final = (_places(writes[0].had), _places(writes[-1].merge.result)) if contested else ({}, {})
    for place, rivals in contested.items():
        kept = final.get(place, ABSENT)
        winner = next((write for write, value in rivals if same(value, kept)), None)
        losers = [
            (write, value)
            for write, value in rivals
            if has_content(value) and not same(value, kept) and not same(value, had.get(place, ABSENT))
        ]
        if winner is None or not losers or losers[0][0].task is winner.task:
            continue
        loser, lost = losers[0]
        a, b = loser.merge.right, winner.merge.right
        # A maximum also keeps one value, but the same one in either order.
        either = [_places(try_reducer(field, *pair)).get(place, ABSENT) for pair in ((a, b), (b, a))]
        if not (any(same(each, lost) for each in either) and any(same(each, kept) for each in either)):
            continue
        where = code(field.name) if place is ABSENT else f"{quote(place)} in {code(field.name)}"
        message = (
            f"In one step {code(loser.task.node)} gave {where} the value {quote(lost)}, and {code(winner.task.node)} "
            f"gave it {quote(kept)}. "
            f"{capital(reducer_of(field))} kept only {quote(kept)}, by nothing more than the order of merging."
        )
        fix = (
            "Use a reducer that combines the two, "
            f"or give each node a {'field' if place is ABSENT else 'key'} of its own."
        )
        if same(kept, had.get(place, ABSENT)):
            fix = f"Let {code(winner.task.node)} return only what it changes."
        # A status that any branch may set is a fair use for keeping the last.
        is_status = not (isinstance(lost, COLLECTIONS) or as_messages(lost) or same(kept, had.get(place, ABSENT)))
        return loser.finding("lost_parallel_write", "note" if is_status else "warning", message, fix, _LESSON)
    return None


def _dict_replaced(field: Field, writes: list[Write]) -> Finding | None:
    """Dicts with different keys, of which the reducer keeps only the last."""
    first, last = writes[0], writes[-1]
    a, b = first.merge.right, last.merge.right
    if first.task is last.task or not (isinstance(a, dict) and isinstance(b, dict) and a.keys() - b.keys()):
        return None
    if field.rule == "reducer" and same(last.merge.result, b) and same(try_reducer(field, b, a), a):
        message = (
            f"In one step {code(first.task.node)} wrote {quote(a)} to {code(field.name)}, and "
            f"{code(last.task.node)} wrote {quote(b)}. {capital(reducer_of(field))} kept only the later."
        )
        fix = "Use a reducer that combines the two, such as `operator.or_`."
        return first.finding("lost_parallel_write", "warning", message, fix, _LESSON)
    return None


def _places(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    if (messages := as_messages(value)) and all(map(id_of, messages)):
        return {each.id: each for each in messages}
    return {ABSENT: value}
