"""Try the answers in answers/ as a learner would: in the exercise's cell. See answers/README.md."""

import re
import textwrap
from dataclasses import dataclass

from tests.course.walking import EXERCISE, run_cell

from statelab.course.grading.general_mistakes import GENERAL_MISTAKES

REQUIRED = {"right", "constant", "same-result", "in-place", "misspelt-key"}


@dataclass(frozen=True)
class NotPossible:
    """Stands for an answer that cannot be written for this exercise."""

    reason: str


def written_out(answer, solution):
    if isinstance(answer, str):
        return textwrap.dedent(answer)
    for old, new in [answer] if isinstance(answer, tuple) else answer:
        assert old in solution, old
        solution = solution.replace(old, new)
    return solution


def try_answers(exercise, starter, answers, namespace):
    """Try the starter and every answer. The solution stays in `namespace`, for an exercise that builds on this one."""
    own = [mistake.id for mistake in exercise.mistakes]
    assert len(set(own)) == len({mistake.message for mistake in exercise.mistakes}) == len(own) >= 1
    assert {mistake.refines for mistake in exercise.mistakes} <= {None, *(each.id for each in GENERAL_MISTAKES)}
    assert REQUIRED | set(own) <= answers.keys(), exercise.id
    before = dict(namespace)

    def submit(source):
        namespace.clear()
        namespace.update(before)
        _, feedback = run_cell(f'{EXERCISE.sub("", source)}\nsl.exercise("{exercise.id}")', namespace)
        assert ("Solved." in feedback._repr_html_()) == feedback.solved
        return feedback

    assert "To do" in repr(submit(starter)), exercise.id
    for name, answer in answers.items():
        if isinstance(answer, NotPossible):
            assert name in ("same-result", "in-place", "misspelt-key") and name not in own and answer.reason
            continue
        source = written_out(answer, exercise.pasteable)
        assert source != exercise.pasteable
        feedback = submit(source)
        assert is_as_expected(name.partition(":")[0], feedback, exercise, source), f"{exercise.id}, {name}: {feedback}"
    assert submit(exercise.pasteable).solved, exercise.id


def is_as_expected(kind, feedback, exercise, source):
    if kind == "right":
        return feedback.solved
    if "Not yet" not in repr(feedback):
        return False
    mistake = feedback._verdict.mistake
    if kind == "constant":
        return True
    if kind == "unnamed":
        return mistake is None
    if mistake and kind in (mistake.id, mistake.refines) and kind != "misspelt-key":
        return True
    if kind == "same-result":
        return mistake is not None and exercise.untouched.fits(feedback._verdict.failed)
    if kind == "misspelt-key":
        new_words = set(re.findall(r"\w+", source)) - set(re.findall(r"\w+", exercise.pasteable))
        return any(re.search(rf"[`'\"]{word}[`'\"]", repr(feedback)) for word in new_words)
    return False
