"""Find the lessons, and their predictions and exercises by id."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from statelab.course import lessons
from statelab.course.grading.authoring import Exercise, Lesson, Prediction

_Item = TypeVar("_Item", Prediction, Exercise)


def all_lessons(number: str = "") -> list[Lesson]:
    """The lessons in order, or the one with these two digits."""
    names = sorted(module.name for module in pkgutil.iter_modules(lessons.__path__))
    return [import_module(f"{lessons.__name__}.{name}").LESSON for name in names if name.startswith(f"l{number}")]


def find_prediction(id: str) -> Prediction:
    return _find(id, "prediction", lambda lesson: lesson.predictions)


def find_exercise(id: str) -> Exercise:
    return _find(id, "exercise", lambda lesson: lesson.exercises)


def current_wording(id: str, stored: str) -> str:
    """Today's words for the option of a prediction that a progress file stores, perhaps in older words."""
    try:
        prediction = find_prediction(id)
    except ValueError:
        return stored  # The file is from a newer course.
    options = (prediction.usual, *prediction.misconceptions)
    return next((each.words for each in options if stored in each.formerly), stored)


def _find(id: Any, noun: str, items_of: Callable[[Lesson], tuple[_Item, ...]]) -> _Item:
    items = {item.id: item for lesson in all_lessons(str(id)[:2]) for item in items_of(lesson)}
    if not isinstance(id, str) or id not in items:
        known = f"That lesson has: {', '.join(items)}." if items else "An id begins with its lesson's two digits."
        raise ValueError(f"There is no {noun} {id!r}. {known}")
    return items[id]
