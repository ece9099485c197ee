"""Ask what a graph will do before showing what it does."""

from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from html import escape
from typing import Any

import ipywidgets as w

from statelab.course import progress_file
from statelab.course.authoring import Prediction, Words, raises, words_for
from statelab.course.catalogue import find_prediction
from statelab.drawing import markup
from statelab.drawing.timelines import timeline
from statelab.recording.records import Trace
from statelab.recording.tracing import trace
from statelab.widgets.showing import Live, button

EDITED = "This is what the code does as it stands now, which is not what the lesson's own code does."


def predict(id: str, subject: Any, *inputs: Any, **options: Any) -> "Question":
    """Ask a lesson's question about `subject`: a graph to trace, or a function to call, with these arguments."""
    prediction = find_prediction(id)
    if not callable(subject):
        run = trace(subject, *inputs, **options)
        return Question(prediction, _answer(prediction, run, run.error), run)
    try:
        result = subject(*inputs, **options)
    except Exception as error:
        return Question(prediction, raises(type(error).__name__), None)
    shown = result if isinstance(result, Trace) else None
    return Question(prediction, _answer(prediction, result, shown.error if shown else None), shown)


def _answer(prediction: Prediction, result: Any, error: BaseException | None) -> Any:
    if error and not prediction.asks_after_error:
        return raises(type(error).__name__)
    try:
        return prediction.ask(result)
    except (LookupError, AttributeError, TypeError):
        return Words("None of these: what the question asks about is not in this run")


@dataclass(frozen=True)
class _Choice:
    words: str
    is_value: bool
    why: str

    @property
    def html(self) -> str:
        return markup.code(self.words) if self.is_value else escape(self.words)


class Question(Live):
    """The options, in an order that gives nothing away. The run is revealed by answering."""

    def __init__(self, prediction: Prediction, answer: Any, run: Trace | None) -> None:
        self._prediction = prediction
        self._picture = timeline(run, **_fitting(prediction.picture, run)) if run else None
        is_usual = words_for(answer) == words_for(prediction.usual.answer)
        # The explanations are about the lesson's code, and may be false of code that the learner has changed.
        options = [(each.answer, each.why * is_usual) for each in (prediction.usual, *prediction.misconceptions)]
        options += [] if is_usual else [(answer, EDITED)]
        choices = {words_for(each): _Choice(words_for(each), not isinstance(each, Words), why) for each, why in options}
        self._right = choices[words_for(answer)]
        self._choices = sorted(
            choices.values(), key=lambda each: sha256(f"{prediction.id}{each.words}".encode()).digest()
        )

    @property
    def id(self) -> str:
        return self._prediction.id

    @property
    def answer(self) -> str:
        """The words of the right option."""
        return self._right.words

    def __repr__(self) -> str:
        options = "".join(f"\n  - {choice.words}" for choice in self._choices)
        picture = f"\n{self._picture}" if self._picture else ""
        return f"Predict: {self._prediction.question}{options}\nAnswer: {self._right.words}{picture}"

    def _html(self) -> str:
        options = "".join(f"<li>{choice.html}</li>" for choice in self._choices)
        others = "".join(self._explained(each, "Not") for each in self._choices if each is not self._right and each.why)
        answer = self._explained(self._right, "It is") + self._drawn() + others
        return markup.card(f'{self._asked()}<ul style="margin:4px 0">{options}</ul>{markup.folded("Answer", answer)}')

    def _widget(self) -> w.Widget:
        verdict = w.HTML()
        buttons: dict[_Choice, w.Button] = {}

        def choose(chosen: _Choice) -> None:
            for choice, each in buttons.items():
                mark, style = ("✓ ", "sl-right") if choice is self._right else ("✕ ", "sl-wrong")
                if choice in (chosen, self._right):
                    each.description = mark + choice.words
                    each.add_class(style)
            saved = progress_file.record_prediction(self._prediction.id, chosen.words, chosen is self._right)
            wrong = "" if chosen is self._right else self._explained(chosen, "✕ Not")
            notice = markup.paragraph(escape(saved.notice), markup.BAD) if saved.notice else ""
            right = self._explained(self._right, "It is" if wrong else "✓ Yes:")
            verdict.value = f'<div role="status">{wrong}{right}</div>{self._drawn()}{notice}'

        for choice in self._choices:
            buttons[choice] = button(
                choice.words, partial(choose, choice), "sl-option", *["sl-value"] * choice.is_value
            )
        return w.VBox([w.HTML(self._asked()), *buttons.values(), verdict], _dom_classes=["sl-question"])

    def _asked(self) -> str:
        return markup.paragraph(f"<b>Predict.</b> {markup.prose(self._prediction.question)}")

    def _explained(self, choice: _Choice, lead: str) -> str:
        if not choice.is_value:
            lead = {"It is": "The answer:", "Not": "Not this:", "✕ Not": "✕ Not this:"}.get(lead, lead)
        return markup.paragraph(f"<b>{lead}</b> {choice.html}. {markup.prose(choice.why)}")

    def _drawn(self) -> str:
        return self._picture._repr_html_() if self._picture else ""


def _fitting(options: dict[str, Any], run: Trace) -> dict[str, Any]:
    """The picture's options, less any that a learner's edit to the graph has made impossible."""
    fits = {
        "fields": all(name in run.fields for name in options.get("fields", ())),
        "steps": all(index < len(run.steps) for index in options.get("steps", ())),
    }
    return {name: value for name, value in options.items() if fits.get(name, True)}
