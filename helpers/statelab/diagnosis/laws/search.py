"""Seeded searches with Hypothesis, which no profile or saved example can change."""

from collections.abc import Callable
from random import Random
from typing import TypeVar

from hypothesis import Phase, Verbosity, find, settings
from hypothesis.errors import Flaky, NoSuchExample, Unsatisfiable
from hypothesis.strategies import SearchStrategy

T = TypeVar("T")

_TRIES = 80  # The values come from short lists, so this many find the usual faults, and a report stays quick.


def smallest(strategy: SearchStrategy[T], condition: Callable[[T], bool], tries: int = _TRIES) -> T | None:
    """The smallest value that meets a condition, or None if none is found or the condition wavers."""
    fixed = settings(
        max_examples=tries,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(Phase.generate, Phase.shrink),
        verbosity=Verbosity.quiet,
        backend="hypothesis",
    )
    try:
        return find(strategy, condition, settings=fixed, random=Random(0))
    except (NoSuchExample, Unsatisfiable, Flaky):
        return None


def sample(strategy: SearchStrategy[T], tries: int = _TRIES) -> list[T]:
    """The values that `smallest` goes through when none meets its condition. Drawing is the slow part of a search."""
    drawn: list[T] = []

    def keep(value: T) -> bool:
        drawn.append(value)
        return False

    smallest(strategy, keep, tries)
    return drawn
