"""A reducer that is missing, or that starts from the wrong value."""

import typing
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from statelab.diagnosis.evidence import Scope, Write, routed_on
from statelab.diagnosis.findings import Finding, Level
from statelab.diagnosis.message_lists import as_messages, gist, role
from statelab.diagnosis.quoting import code, quote, reducer_of, who
from statelab.diagnosis.shapes import COLLECTIONS, ends_of, fits, has_content, is_empty, is_number, try_reducer
from statelab.model.copying import same
from statelab.model.declarations import Field
from statelab.model.values import ABSENT, START

# (the last speaker, the next one), where the next message carries a conversation on.
_TURNS = {("human", "ai"), ("ai", "tool"), ("tool", "ai"), ("ai", "ai"), ("ai", "human"), ("system", "ai")}


def add_a_reducer(field: Field, reducer: str) -> str:
    """How to give a field a reducer. It may have one already, which this run swapped out."""
    if field.swapped and typing.get_origin(field.annotation) is typing.Annotated:
        return "This run swapped the field's rule to replace. Put its reducer back."
    return f"Give the field a reducer: {code(f'Annotated[..., {reducer}]')}."


def lost_conversation(scope: Scope) -> Iterator[Finding]:
    """The next message of a conversation replaced all those before it."""
    for field, writes in scope.fields("replace"):
        kept_by_hand, losses = False, []
        for write in writes:
            if type(write.merge.left) is not list:
                continue
            old, new = as_messages(write.merge.left), as_messages(write.merge.right)
            if not (old and new):
                continue
            if any(same(gist(a), gist(b)) for a in (old[0], old[-1]) for b in ends_of(new, 3)):
                kept_by_hand = kept_by_hand or (len(new) > len(old) and write.task.node != START)
            elif (role(old[-1]), role(new[0])) in _TURNS and not _is_kept_elsewhere(old[-1], write):
                losses.append(write)
        # Nodes that extend the list themselves know that it is replaced. An input cannot extend it.
        for write in [each for each in losses if not kept_by_hand or each.task.node == START][:1]:
            old = write.merge.left
            is_sure = role(old[-1]) != role(as_messages(write.merge.right)[0]) and (len(old) <= 2 or len(losses) > 1)
            level: Level = "warning" if is_sure and not field.swapped else "note"
            message = f"{_replaced(write)} The field has no reducer, so the conversation so far is gone."
            yield write.finding("missing_reducer", level, message, add_a_reducer(field, "add_messages"), "04_messages")


def _is_kept_elsewhere(message: Any, write: Write) -> bool:
    others = (as_messages(value) for name, value in write.step.state.items() if name != write.merge.field)
    return any(same(gist(message), gist(each)) for history in others for each in history[-20:])


def lost_entries(scope: Scope) -> Iterator[Finding]:
    """Entries were replaced by quite different ones before anything had read them."""
    for field, writes in scope.fields("replace"):
        for earlier, write in pairwise(writes):
            left, right = write.merge.left, write.merge.right
            if write.task.node == START or earlier.step.turn != write.step.turn or not _are_new_entries(left, right):
                continue
            # One entry at a time, or a batch in each round, is the mark of a log. Else it may be a new version.
            if isinstance(right, list) and len(right) > 1 and earlier.task.node != write.task.node:
                continue
            between = [
                task for step in scope.run.steps[earlier.step.index + 1 : write.step.index + 1] for task in step.tasks
            ]
            if any(scope.may_read(task.node, field.name) for task in between):
                continue
            if any(routed_on(task, field.name) for task in (earlier.task, *between)):
                continue
            message = f"{_replaced(write)} The field has no reducer, and no node had read the old entries."
            fix = add_a_reducer(field, "operator.add" if isinstance(left, list) else "operator.or_")
            yield write.finding(
                "missing_reducer",
                "note",
                message,
                f"If they should add up, {fix[0].lower()}{fix[1:]}" if not field.swapped else fix,
                "02_reducers",
            )
            break


def _are_new_entries(left: Any, right: Any) -> bool:
    if type(left) is not type(right) or type(left) not in (list, dict, set) or not left or not right:
        return False
    if isinstance(left, list):
        return not any(same(new, old) for new in ends_of(right, 1) for old in ends_of(left, 4))
    return not any(key in left for key in right)


def _replaced(write: Write) -> str:
    merge = write.merge
    wrote = f"{who(merge.writer, opening=True)} wrote {quote(merge.right)} to {code(merge.field)}"
    return f"{wrote}, and that replaced {quote(merge.left)}."


def seed_wins(scope: Scope) -> Iterator[Finding]:
    """The empty value that a reducer field starts from beat every real one, as 0 does in a minimum."""
    for field, writes in scope.fields("reducer"):
        if not writes or not is_empty(field.start):
            continue
        first = writes[0].merge
        is_alike = type(first.right) is type(field.start) or (is_number(first.right) and is_number(field.start))
        if first.how != "reduce" or not (is_alike and has_content(first.right) and is_empty(first.left)):
            continue
        if field.merges_messages or not all(is_empty(write.merge.result) for write in writes):
            continue
        if _start_is_to_blame(field, first.right):
            message = (
                f"{code(field.name)} starts at {quote(field.start)}, and {reducer_of(field)} took that for a real "
                f"value. Merging {quote(first.right)} from {who(first.writer)} left it at {quote(first.result)}."
            )
            optional = code(f"{type(field.start).__name__} | None")
            fix = (
                f"Declare its type as {optional}. "
                "It then starts with no value, and its first update is stored as it is."
            )
            yield writes[0].finding("reducer_seed", "warning", message, fix, "03_custom_reducers")


def _start_is_to_blame(field: Field, value: Any) -> bool:
    """Whether the reducer would have kept the value but for the start. A floor or a filter means to refuse it."""
    if not has_content(try_reducer(field, value, value)):
        return False
    if not isinstance(value, COLLECTIONS):
        return True
    from_nothing = try_reducer(field, None, value)
    return from_nothing is None or same(from_nothing, value) or is_empty(try_reducer(field, value, field.start))


def first_write_unreduced(scope: Scope) -> Iterator[Finding]:
    """A field with no starting value stored its first update as it was, and that needed the reducer."""
    for field, writes in scope.fields("reducer"):
        if not writes or (first := writes[0].merge).how != "first" or first.right is None:
            continue
        later = writes[1].merge.result if len(writes) > 1 else ABSENT
        is_spread = isinstance(first.right, str) and isinstance(later, list | set) and not field.merges_messages
        was_split = is_spread and not any(same(item, first.right) for item in later)
        if was_split or not (fits(first.right, field.type) or is_number(later)):
            message = (
                f"{code(field.name)} starts with no value, so its first update, {quote(first.right)} from "
                f"{who(first.writer)}, was stored without passing through {reducer_of(field)}."
            )
            if later is not ABSENT:
                message += f" The next merge made {quote(later)}."
            fix = "Give the field a type with an empty value, such as `list` in place of `list | None` or `Any`."
            yield writes[0].finding("reducer_seed", "warning", message, fix, "03_custom_reducers")
