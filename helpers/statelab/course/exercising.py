"""Check an exercise in a notebook, and show how the work compares."""

import linecache
import sys
from html import escape
from typing import Any

from langgraph.errors import GraphRecursionError

from statelab.course import progress_file
from statelab.course.authoring import NOTHING_YET, Exercise, Trial, Words, words_for
from statelab.course.catalogue import find_exercise
from statelab.course.marking import Verdict, mark
from statelab.course.shipped import is_edited
from statelab.drawing import markup
from statelab.drawing.timelines import timeline
from statelab.phrasing import count
from statelab.recording.records import ABSENT


def exercise(id: str, work: Any = ABSENT) -> "Feedback":
    """Check `work`, by default what the exercise asked you to define, and note the attempt in your progress."""
    task = find_exercise(id)
    edited = False
    if work is ABSENT:
        caller = sys._getframe(1)
        edited = is_edited(id, "".join(linecache.getlines(caller.f_code.co_filename)))
        work = caller.f_locals.get(task.subject, caller.f_globals.get(task.subject, ABSENT))
    if work is ABSENT:
        error = NameError(f"nothing is called {task.subject} yet. Keep the name that the starter used.")
        return Feedback(task, Verdict(0, Trial(f"your `{task.subject}`", ABSENT, ABSENT, error=error), None), None)
    verdict = mark(task, work, edited=edited)
    if verdict.mistake is task.untouched:
        return Feedback(task, verdict, None)
    saved = progress_file.record_attempt(id, verdict.solved, verdict.mistake.id if verdict.mistake else None)
    return Feedback(task, verdict, saved.notice)


class Feedback:
    """Yours beside what was expected, with hints and the solution folded away."""

    def __init__(self, task: Exercise, verdict: Verdict, notice: str | None) -> None:
        self._task, self._verdict, self._notice = task, verdict, notice

    @property
    def solved(self) -> bool:
        return self._verdict.solved

    def __repr__(self) -> str:
        lines = [" ".join(self._headline()[:2]), *(f"  {label}: {words}" for label, words in self._comparison())]
        return "\n".join([*lines, *filter(None, [self._notice])])

    def _repr_html_(self) -> str:
        task, trial = self._task, self._verdict.failed
        lead, sentence, colour = self._headline()
        html = markup.paragraph(f"<b>{lead}</b> {markup.prose(sentence)}")
        html += markup.labelled((label, markup.prose(words)) for label, words in self._comparison())
        if trial and trial.run and trial.run.steps:
            picture = (
                timeline(trial.target, trial.run, labels=("Expected", "Yours")) if trial.target else timeline(trial.run)
            )
            is_untouched = self._verdict.mistake is task.untouched
            html += (
                markup.folded("Timeline of this run", picture._repr_html_()) if is_untouched else picture._repr_html_()
            )
        solution = markup.listing(task.pasteable) + markup.paragraph(markup.prose(task.reason))
        if trial:
            html += "".join(markup.folded(f"Hint {n}", markup.prose(hint)) for n, hint in enumerate(task.hints, 1))
        html += markup.folded("Solution" if trial else "Compare with our solution", solution)
        return markup.card(html + (markup.paragraph(escape(self._notice), markup.BAD) if self._notice else ""), colour)

    def _headline(self) -> tuple[str, str, str]:
        verdict = self._verdict
        if verdict.failed is None:
            return "✓ Solved.", f"Your `{self._task.subject}` passed all {count(verdict.passed, 'check')}.", markup.GOOD
        if verdict.mistake is self._task.untouched:
            return "○ To do.", self._task.untouched.explain(verdict.failed), markup.MUTED
        so_far = f"It passed {count(verdict.passed, 'check')}, but not this one."
        so_far = so_far if verdict.passed else "The first check did not pass."
        return "✕ Not yet.", verdict.mistake.explain(verdict.failed) if verdict.mistake else so_far, markup.BAD

    def _comparison(self) -> list[tuple[str, str]]:
        trial = self._verdict.failed
        if trial is None or trial.given == NOTHING_YET or trial.passed:
            return []

        def stated(value: Any) -> str:
            words = value if isinstance(value, Words) else f"`{words_for(value).replace('`', 'ˋ')}`"
            subject = f"`{trial.subject}` " if trial.subject else ""
            if value is ABSENT:
                return f"{subject}has no value"
            return f"{subject}is {words}" if subject else words

        expected = [] if trial.expected is ABSENT and trial.error else [("expected", stated(trial.expected))]
        if isinstance(trial.error, GraphRecursionError):
            # The error's own text advises a higher limit, which the learner cannot give to the check.
            yours = "did not finish, and was stopped"
        else:
            yours = f"raised {words_for(None, trial.error)}" if trial.error else stated(trial.got)
        return [("tried", trial.given), *expected, ("yours", yours)]
