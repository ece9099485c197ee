"""The properties of a reducer: how each is tried on one case, and what it means in a graph when it does not hold."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from statelab.diagnosis.laws.report import Example
from statelab.diagnosis.laws.shown_values import fits, same, shown, type_name


class Raised(Exception):
    """A check could not go on, as a rule because the reducer raised. The message names the error."""


@dataclass(frozen=True)
class Case:
    """A value of the field and two updates."""

    left: Any
    first: Any
    second: Any


@dataclass(frozen=True)
class Reducer:
    """A function with the types that it merges. `start` holds the starting value, or is empty if there is none."""

    fn: Callable[[Any, Any], Any]
    field: Any
    update: Any
    start: tuple[Any, ...]

    def call(self, left: Any, right: Any) -> Any:
        """Call the function on these very objects."""
        try:
            return self.fn(left, right)
        except Exception as error:
            raise Raised(f"{type(error).__name__}: {error}") from error

    def merge(self, left: Any, *updates: Any) -> Any:
        """Merge copies, so that a reducer that changes its arguments spoils no other check."""
        left = deepcopy(left)
        for position, update in enumerate(updates):
            # A result of the wrong type has its own check, and says nothing about order or grouping.
            if position and not fits(left, self.field):
                raise Raised("wrong type")
            left = self.call(left, deepcopy(update))
        return left


@dataclass(frozen=True)
class Law:
    """One property. `check` returns a counterexample or None, and `exemption` says why it does not apply."""

    name: str
    label: str
    required: bool
    check: Callable[[Reducer, Case], Example | None]
    broken: Callable[[Reducer, Example], str]
    exemption: Callable[[Reducer], str] = lambda reducer: ""


def _merging(left: Any, *updates: Any) -> str:
    return f"from {shown(left)}, merging {' then '.join(map(shown, updates))}"


def _gives(result: Any, left: Any, *updates: Any) -> str:
    return f"{_merging(left, *updates)} gives {shown(result)}"


def _changes_argument(reducer: Reducer, case: Case) -> Example | None:
    left, right = deepcopy(case.left), deepcopy(case.first)
    reducer.call(left, right)
    sides = (("left", case.left, left), ("right", case.first, right))
    changes = [f"{side} is changed to {shown(after)}" for side, before, after in sides if not same(before, after)]
    if not changes:
        return None
    return Example(case.left, (case.first,), (left, right), (_merging(case.left, case.first), *changes))


def _why_changes_matter(reducer: Reducer, example: Example) -> str:
    if same(example.left, example.results[0]):
        return "The node or caller that sent the update still holds it, and sees the change. Return a new value."
    return (
        "For a router, LangGraph calls the reducer a second time on the same left, so the change is made twice. "
        "Return a new value."
    )


def _error(reducer: Reducer, left: Any, right: Any) -> Example | None:
    try:
        reducer.merge(left, right)
    except Raised as error:
        return Example(left, (right,), (error.__cause__,), (_merging(left, right), f"raises {error}"))
    return None


def _fails_at_start(reducer: Reducer, case: Case) -> Example | None:
    if reducer.start:
        return _error(reducer, reducer.start[0], case.first)
    if fits(case.first, reducer.field):
        return None
    return Example(None, (case.first,), (case.first,), (f"a first update of {shown(case.first)} is stored as it is",))


def _why_start_matters(reducer: Reducer, example: Example) -> str:
    if reducer.start:
        return f"The first update, even the graph's input, is merged into {shown(reducer.start[0])}, and the run stops."
    return f"The first update skips the reducer, so the field holds something that is not {type_name(reducer.field)}."


def _wrong_type(reducer: Reducer, case: Case) -> Example | None:
    result = reducer.merge(case.left, case.first)
    if fits(result, reducer.field):
        return None
    return Example(case.left, (case.first,), (result,), (_gives(result, case.left, case.first),))


def _why_type_matters(reducer: Reducer, example: Example) -> str:
    meaning = "LangGraph stores the result without checking it, and it becomes the next left."
    if example.results[0] is None:
        meaning += " Is a return missing? Methods such as extend and update return None."
    return meaning


def _start_shows(reducer: Reducer, case: Case) -> Example | None:
    start, update = reducer.start[0], case.first
    result = reducer.merge(start, update)
    separator = isinstance(result, str) and isinstance(update, str) and result.endswith(update)
    blend = type(result) in (int, float) and type(update) in (int, float) and result != update
    if same(result, update) or not (same(result, start) or separator or blend):
        return None
    return Example(start, (update,), (result,), (_gives(result, start, update),))


def _order_matters(reducer: Reducer, case: Case) -> Example | None:
    left, first, second = case.left, case.first, case.second
    one, other = reducer.merge(left, first, second), reducer.merge(left, second, first)
    if same(one, other):
        return None
    lines = _gives(one, left, first, second), _gives(other, left, second, first)
    return Example(left, (first, second), (one, other), lines)


def _grouping_matters(reducer: Reducer, case: Case) -> Example | None:
    left, first, second = case.left, case.first, case.second
    singly, both = reducer.merge(left, first, second), reducer.merge(first, second)
    together = reducer.merge(left, both)
    if same(singly, together):
        return None
    lines = (
        _gives(singly, left, first, second),
        f"merged first, the two make {shown(both)}",
        _gives(together, left, both),
    )
    return Example(left, (first, second), (singly, together), lines)


def _repeats_matter(reducer: Reducer, case: Case) -> Example | None:
    left, update = case.left, case.first
    once, twice = reducer.merge(left, update), reducer.merge(left, update, update)
    if same(once, twice):
        return None
    lines = _gives(once, left, update), _gives(twice, left, update, update)
    return Example(left, (update, update), (once, twice), lines)


def _why_repeats_matter(reducer: Reducer, example: Example) -> str:
    if _other_updates(reducer):
        return "An update that is sent again counts again, as when an input is resent to a saved thread."
    return (
        "An update that is sent twice counts twice. This happens when a node returns the whole state, "
        "or when a subgraph (a graph used as a node) returns this field."
    )


def _other_updates(reducer: Reducer) -> str:
    return "" if reducer.update == reducer.field else "An update has another type than the field."


LAWS = (
    Law("leaves_arguments_alone", "Does not mutate its arguments", True, _changes_argument, _why_changes_matter),
    Law("accepts_start", "Accepts the starting value", True, _fails_at_start, _why_start_matters),
    Law(
        "never_raises",
        "Never raises",
        True,
        lambda reducer, case: _error(reducer, case.left, case.first),
        lambda *_: "An error in a reducer stops the run. Handle this value, or narrow the type if it cannot occur.",
    ),
    Law("returns_field_type", "Returns the field's type", True, _wrong_type, _why_type_matters),
    Law(
        "keeps_first_update",
        "Keeps the first update",
        False,
        _start_shows,
        lambda reducer, _: (
            "The starting value counts as if a node had written it. To start with no value, declare the field as "
            f"{type_name(reducer.field)} | None and handle None in the reducer."
        ),
        lambda reducer: _other_updates(reducer) if reducer.start else "The first update skips the reducer.",
    ),
    Law(
        "ignores_order",
        "Ignores order",
        False,
        _order_matters,
        lambda *_: "LangGraph promises no order for parallel updates, so renaming a node can change the result.",
    ),
    Law(
        "ignores_grouping",
        "Ignores grouping",
        False,
        _grouping_matters,
        lambda *_: (
            "A subgraph (a graph used as a node) merges its own updates first, and returns one value. "
            "So moving nodes into a subgraph can change the result."
        ),
        _other_updates,
    ),
    Law("ignores_repeats", "Ignores repeats", False, _repeats_matter, _why_repeats_matter),
)
