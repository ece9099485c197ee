"""Turn the progress files that a class hands in into counts, and the counts into a table."""

import os
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from statelab.course.catalogue import current_wording
from statelab.course.folder import MANIFEST
from statelab.course.progress.progress_file import FILE_NAME, Answer, Progress, ProgressError, Work, parse, read_content
from statelab.phrasing import clean, cut, width_of

WORST = 10  # Exercises and predictions shown, unless all are asked for.

_LESSON_ID = re.compile(r"[0-9]{2}-")


@dataclass(frozen=True)
class LessonCount:
    """One lesson. The first three counts are of learners, the last two of answers."""

    lesson: str
    started: int
    furthest: int  # They have started no later lesson.
    stuck: int  # They have tried one of its exercises and not solved it.
    answered: int
    wrong: int


@dataclass(frozen=True)
class ExerciseCount:
    """One exercise. `mistakes` pairs each with the number of learners who made it, commonest first."""

    id: str
    tried: int
    stuck: int
    median_attempts: float
    mistakes: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class PredictionCount:
    """One prediction. `wrong_answers` pairs each with the number of learners who chose it, commonest first."""

    id: str
    answered: int
    wrong: int
    wrong_answers: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Report:
    """A class's counts: lessons in order, exercises and predictions worst first."""

    learners: int
    lessons: tuple[LessonCount, ...]
    exercises: tuple[ExerciseCount, ...]
    predictions: tuple[PredictionCount, ...]


def read_class(paths: Iterable[Path]) -> tuple[list[Progress], dict[Path, str]]:
    """The progress in each file, or in each folder's files, and why any path could not be counted."""
    learners, left_out, seen = [], {}, set()
    for given in paths:
        files = list(_files_in(given)) if os.path.isdir(given) else [given]
        if not files:
            left_out[given] = "It holds no progress files."
        for path in files:
            if (real := os.path.realpath(path)) in seen:
                continue
            seen.add(real)
            try:
                # Opening a pipe would wait for ever.
                if path.exists() and not (path.is_file() or path.is_dir()):
                    raise ProgressError("It is not an ordinary file.")
                learners.append(parse(read_content(path)))
            except ProgressError as error:
                left_out[path] = str(error)
            except OSError as error:
                left_out[path] = f"{error.strerror}."
    return learners, left_out


def count(learners: Sequence[Progress]) -> Report:
    """Add up a class."""
    works, answers = defaultdict(list), defaultdict(list)
    for learner in learners:
        for id, work in learner.exercises.items():
            works[id].append(work)
        for id, answer in learner.predictions.items():
            answers[id].append(answer)
    exercises = (_count_exercise(id, each) for id, each in works.items())
    predictions = (_count_prediction(id, each) for id, each in answers.items())
    return Report(
        len(learners),
        _count_lessons(learners),
        tuple(sorted(exercises, key=lambda each: (-each.stuck, -each.median_attempts, each.id))),
        tuple(sorted(predictions, key=lambda each: (-each.wrong, each.answered, each.id))),
    )


def table(report: Report, *, everything: bool = False) -> str:
    """The report as text for a terminal."""
    limit = None if everything else WORST
    lessons = [
        (each.lesson, each.started, each.furthest, each.stuck, f"{each.wrong} of {each.answered}")
        for each in report.lessons
    ]
    exercises = [
        (
            plain(each.id, 28),
            f"{each.stuck} of {each.tried}",
            f"{each.median_attempts:g}",
            _common(each.mistakes, limit),
        )
        for each in report.exercises
    ]
    predictions = [
        (plain(each.id, 28), f"{each.wrong} of {each.answered}", _common(each.wrong_answers, limit))
        for each in report.predictions
    ]
    sections = (
        f"{headline(report)}. Stuck means that an exercise was tried and is not solved.",
        _columns(("Lesson", "Started", "Furthest", "Stuck", "Wrong predictions"), "<>>>>", lessons, None),
        _columns(("Exercise", "Stuck", "Median attempts", "Commonest mistake"), "<>><", exercises, limit),
        _columns(("Prediction", "Wrong", "Commonest wrong answer"), "<><", predictions, limit),
    )
    return "\n\n".join(filter(None, sections))


def headline(report: Report) -> str:
    """How many learners the report counts."""
    return f"Progress of {report.learners} learner{'' if report.learners == 1 else 's'}"


def plain(text: str, width: int) -> str:
    """`text` on one line of at most `width` columns, with anything that could steer a terminal spelt out."""
    return cut(clean(" ".join(text.split())), width)


def _files_in(folder: Path) -> Iterator[Path]:
    """Every .json file under `folder`, but of a course folder only its progress, and nothing hidden."""
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield folder  # Reading it fails in the same way, and names the cause.
        return
    if folder / MANIFEST in entries:
        entries = [path for path in entries if path.name == FILE_NAME]
    for path in entries:
        if path.name.startswith("."):
            continue
        if os.path.isdir(path):
            if not path.is_symlink():
                yield from _files_in(path)
        elif path.suffix.lower() == ".json":
            yield path


def _count_lessons(learners: Sequence[Progress]) -> tuple[LessonCount, ...]:
    started, furthest, stuck, answered, wrong = (Counter[str]() for _ in range(5))
    for learner in learners:
        own = set(_lessons([*learner.predictions, *learner.exercises]))
        started.update(own)
        furthest.update(sorted(own)[-1:])
        stuck.update(set(_lessons(id for id, work in learner.exercises.items() if not work.solved)))
        answered.update(_lessons(learner.predictions))
        wrong.update(_lessons(id for id, answer in learner.predictions.items() if not answer.right))
    return tuple(
        LessonCount(each, started[each], furthest[each], stuck[each], answered[each], wrong[each])
        for each in sorted(started)
    )


def _lessons(ids: Iterable[str]) -> list[str]:
    return [id[:2] for id in ids if _LESSON_ID.match(id)]


def _count_exercise(id: str, works: Sequence[Work]) -> ExerciseCount:
    stuck = sum(not work.solved for work in works)
    attempts = statistics.median(work.attempts for work in works)
    return ExerciseCount(id, len(works), stuck, attempts, _ranked(each for work in works for each in work.mistakes))


def _count_prediction(id: str, answers: Sequence[Answer]) -> PredictionCount:
    wrong = [current_wording(id, answer.first) for answer in answers if not answer.right]
    return PredictionCount(id, len(answers), len(wrong), _ranked(wrong))


def _ranked(texts: Iterable[str]) -> tuple[tuple[str, int], ...]:
    return tuple(sorted(Counter(texts).items(), key=lambda pair: (-pair[1], pair[0])))


def _common(ranked: Sequence[tuple[str, int]], limit: int | None) -> str:
    """The commonest text with its count or, with no limit, a line for each."""
    return "\n".join(f"{plain(text, 50)} ({number})" for text, number in (ranked[:1] if limit else ranked))


def _padded(cell: str, align: str, width: int) -> str:
    spaces = " " * (width - width_of(cell))
    return cell + spaces if align == "<" else spaces + cell


def _columns(heads: Sequence[str], aligns: str, rows: Sequence[Sequence[object]], limit: int | None) -> str:
    """Rows under their headings. Further lines of a row's last cell go below it."""
    if not rows:
        return ""
    grid = [list(heads)]
    for *cells, last in rows[:limit]:
        first, *further = str(last).split("\n")
        grid += [[*map(str, cells), first], *([*[""] * len(cells), line] for line in further)]
    widths = [max(map(width_of, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    lines = [
        "  ".join(_padded(cell, align, width) for cell, align, width in zip(row, aligns, widths, strict=True)).rstrip()
        for row in grid
    ]
    if limit and len(rows) > limit:
        lines.append(f"and {len(rows) - limit} more: --all lists them")
    return "\n".join(lines)
