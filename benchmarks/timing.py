"""Processor time and peak memory of a piece of work, and the report that sets each figure beside its target."""

import gc
import time
import tracemalloc
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

Work = Callable[[], Any]

# Windows counts processor time in ticks of 16 ms, so short work is repeated until it has taken this long.
_SHORTEST_SAMPLE = 0.05


class Measured(NamedTuple):
    """A figure beside its baseline. The target holds if their ratio is at most `target`."""

    what: str
    ours: float
    baseline: float
    target: float
    unit: Literal["seconds", "bytes"] = "seconds"


def least_seconds(*works: Work, repeats: int) -> list[float]:
    """The least processor time of each piece of work. They take turns, so a busy machine disturbs them alike."""
    rounds = [[_seconds(work) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def peak_bytes(work: Work) -> int:
    """The most memory that Python had given out to the work at one time."""
    gc.collect()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def report(measured: Iterable[Measured], checks: Iterable[tuple[str, str, bool]] = ()) -> int:
    """Print each figure, and each check as (what, result, whether it holds). Return 1 if any target is missed."""
    rows = [(each.what, _result(each), each.ours <= each.target * each.baseline) for each in measured] + list(checks)
    for what, result, holds in rows:
        print(f"{'ok' if holds else 'MISSED':8}{what:48}{result}")
    return 0 if all(holds for _, _, holds in rows) else 1


def _result(measured: Measured) -> str:
    if measured.unit == "bytes":
        amounts = f"{measured.ours / 1e6:.1f} MB / {measured.baseline / 1e6:.1f} MB"
    else:
        amounts = f"{measured.ours * 1000:.1f} ms / {measured.baseline * 1000:.1f} ms"
    return f"{amounts} = {_ratio(measured.ours / measured.baseline)}, target {_ratio(measured.target)}"


def _ratio(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio > 0.5 else f"{1 / ratio:.1f}x faster"


def _seconds(work: Work) -> float:
    gc.collect()
    start, runs = time.process_time(), 0
    while (spent := time.process_time() - start) < _SHORTEST_SAMPLE:
        work()
        runs += 1
    return spent / runs
