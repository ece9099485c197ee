"""The last exercise of lesson 09. The learner's function runs its own graph, so mistakes are read from its file."""

import gc
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver

from statelab.course.grading.authoring import Exercise, Mistake, Trial, Words, not_built
from statelab.model.values import ABSENT, START

_FILE = "checkout.db"
_FIELDS = ("item", "quantity", "price", "spent")
_NO_FILE = Words("no file")


@dataclass(frozen=True)
class _Saved:
    """What the file holds after an order."""

    threads: int = 0
    last_input: dict[str, Any] = field(default_factory=dict)
    last_state: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Order(Trial):
    """A trial of `take_order`, with what the function saved."""

    table: str = ""
    quantity: int = 1
    saved: _Saved = field(default_factory=_Saved)


def _read(path: Path) -> _Saved:
    if not path.is_file():
        return _Saved()
    try:
        with SqliteSaver.from_conn_string(str(path)) as saver:
            newest_first = list(saver.list(None))
    except sqlite3.Error:
        return _Saved()  # The learner keeps something else in the file, so no mistake can be read from it.
    states = [each.checkpoint["channel_values"] for each in newest_first]
    return _Saved(
        threads=len({each.config["configurable"]["thread_id"] for each in newest_first}),
        last_input=next((state[START] for state in states if START in state), {}),
        last_state=states[0] if states else {},
    )


def _check_take_order(take_order: Callable[..., Any]) -> Iterator[Trial]:
    def order(folder: Path, story: str, expected: int, table: str, item: str, *quantity: int) -> Trial:
        arguments = (table, item, *quantity)
        given = f"`take_order(path, {', '.join(map(repr, arguments))})`, {story}"
        got, error = ABSENT, None
        try:
            got = take_order(str(folder / _FILE), *arguments)
        except Exception as raised:
            error = raised
        ordered = quantity[0] if quantity else 1
        return _Order(given, expected, got, error=error, table=table, quantity=ordered, saved=_read(folder / _FILE))

    # Windows cannot delete a file that the learner's code has left open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        first, copy = Path(scratch, "first"), Path(scratch, "copy")
        first.mkdir()
        trials = [
            order(first, "with a new file", 6, "window", "soup"),
            order(first, "after that table ordered a soup", 14, "window", "cake", 2),
            order(first, "after the table `'window'` spent 14", 3, "door", "tea", 1),
            order(first, "after that table ordered a soup and two cakes", 17, "window", "tea"),
        ]
        gc.collect()
        shutil.copytree(first, copy)
        trials.append(order(copy, "with a copy of the file, after that table spent 3", 9, "door", "soup"))
        is_saved = (first / _FILE).is_file()
    yield from trials[:1]
    yield Trial("looking for a file at `path`", Words("a file"), Words("a file") if is_saved else _NO_FILE)
    yield from trials[1:]


def _in_file(fits: Callable[[_Order], Any]) -> Callable[[Trial], Any]:
    """Limit a test for a mistake to orders that saved some checkpoints."""
    return lambda trial: isinstance(trial, _Order) and trial.saved.threads and fits(trial)


def _unknown_keys(trial: Trial) -> list[str]:
    return [key for key in trial.saved.last_input if key not in _FIELDS] if isinstance(trial, _Order) else []


def _returned_the_price(order: _Order) -> bool:
    state = order.saved.last_state
    return bool(state["spent"] == order.expected and state["price"] == order.got)


def _used_an_old_quantity(order: _Order) -> bool:
    return "quantity" not in order.saved.last_input and order.saved.last_state["quantity"] != order.quantity


TAKE_ORDER = Exercise(
    "09-take-order",
    "Keep the bills after a restart",
    subject="take_order",
    check=_check_take_order,
    untouched=not_built("take_order"),
    mistakes=(
        Mistake(
            "closed",
            lambda trial: "closed database" in str(trial.error),
            "Your code uses the graph after the file was closed. A `with` block closes the file when the block ends, "
            "so use the graph inside the block.",
        ),
        Mistake(
            "whole-state",
            lambda trial: isinstance(trial.got, dict) and "spent" in trial.got,
            "Your function returns a dict. Return only the number in `spent`.",
        ),
        Mistake(
            "no-file",
            lambda trial: trial.got == _NO_FILE,
            "Nothing was saved at `path`. Compile `till` with a `SqliteSaver` that opens that file.",
        ),
        Mistake(
            "unknown-field",
            _unknown_keys,
            lambda trial: (
                f"Your input has the key `{_unknown_keys(trial)[0]}`. The state has no such field, "
                "so LangGraph dropped it. An order needs the keys `item` and `quantity`."
            ),
        ),
        Mistake(
            "one-order",
            _in_file(_returned_the_price),
            "The saved bill is correct, but your function returns the price of this one order. Return `spent`.",
        ),
        Mistake(
            "new-thread",
            _in_file(lambda order: order.quantity == 2 and order.saved.threads > 1),
            "Two orders from the same table were saved in different threads. Use one thread for each table.",
        ),
        Mistake(
            "no-quantity",
            _in_file(lambda order: order.quantity > 1 and "quantity" not in order.saved.last_input),
            "Your input has no `quantity`, so the guests paid for one cake instead of two.",
        ),
        Mistake(
            "one-thread",
            _in_file(lambda order: order.table == "door" and order.saved.threads == 1),
            "Both tables use the same thread, so they share one bill. Each table needs its own thread.",
        ),
        Mistake(
            "stale-quantity",
            _in_file(_used_an_old_quantity),
            "Your input has no `quantity`, so the graph used the quantity of the previous order. "
            "Put `quantity` in every input.",
        ),
    ),
    hints=(
        "Which cell in this lesson opens a file, compiles a graph and runs it? What should the thread's name be here?",
        "Which fields must be in every input, so that no field is stale?",
    ),
    solution="""
        def take_order(path, table, item, quantity=1):
            config = {"configurable": {"thread_id": table}}
            with SqliteSaver.from_conn_string(path) as saver:
                graph = till.compile(checkpointer=saver)
                return graph.invoke({"item": item, "quantity": quantity}, config)["spent"]
    """,
    reason="The function keeps nothing between calls. The file holds the bills, and each thread is one bill.",
    minutes=8,
)
