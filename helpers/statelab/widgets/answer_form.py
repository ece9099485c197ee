"""The strip in which the explorer shows what a paused run asks, and takes the answer."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as w

from statelab.model.records import Trace
from statelab.phrasing import show, show_node
from statelab.widgets.experiments import askers
from statelab.widgets.live_output import alert, button, on_enter, reveal
from statelab.widgets.parsing import TypingError, parse, require_small

_LONGEST_QUESTION = 2000  # Characters. The viewer shows the whole of a longer one.


class AnswerForm:
    """Its controls last from one question to the next, so that they keep the keyboard's focus and what was typed."""

    def __init__(self, answered: Callable[[int | None, Any], None]) -> None:
        self._answered = answered
        self._run: Trace | None = None
        self._has_failed = False
        self._asked = w.HTML(_dom_classes=["sl-asked"])
        self._problem = w.HTML(_dom_classes=["sl-problem"])
        self._which = w.Dropdown(description="question to answer")
        self._which.observe(lambda _: self._show_question(), "value")
        self._box = w.Text(description="your answer", placeholder="text, or a value such as True or {'ok': 1}")
        self._resume = button("Resume", self._send, "sl-primary")
        self._go_on = button("Go on", lambda: answered(None, None), "sl-primary")
        self._ask_again = button("Ask again", lambda: answered(None, None))
        row = w.HBox([self._which, self._box, self._resume, self._go_on, self._ask_again], _dom_classes=["sl-editor"])
        row.links = on_enter(self._box, self._send)
        self.widget = w.VBox([self._asked, row, self._problem], _dom_classes=["sl-form", "sl-answer"])

    def show(self, run: Trace | None, has_failed: bool = False) -> None:
        """Show what a run asks, or nothing. `has_failed` says that the last answer to it made the run fail."""
        self._run, self._has_failed = run, has_failed
        reveal(self.widget, run is not None)
        if run is None:
            return
        options = tuple((f"{number + 1}: {show_node(node)}", number) for number, node in enumerate(askers(run)))
        if options != self._which.options:
            self._which.options = options
            self._which.index = 0 if options else None
        reveal(self._which, len(options) > 1)
        reveal(self._box, bool(options))
        reveal(self._resume, bool(options))
        reveal(self._go_on, not options)
        reveal(self._ask_again, _is_old(run))
        self._show_question()

    def clear(self) -> None:
        self._box.value = self._problem.value = ""

    def focus(self) -> None:
        (self._box if self._run and self._run.interrupts else self._go_on).focus()

    def _show_question(self) -> None:
        run = self._run
        if run is None:
            return
        if run.interrupts:
            position = self._which.value or 0
            question = show(run.interrupts[position].value, _LONGEST_QUESTION)
            words = f"<code>{escape(show_node(askers(run)[position]))}</code> asks <code>{escape(question)}</code>"
        else:
            words = f"Next is <code>{escape(', '.join(map(show_node, run.steps[-1].waiting)))}</code>."
        if self._has_failed:
            words = f'<span class="sl-bad">The run failed after this pause. You can try again.</span> {words}'
        else:
            words = f'<span class="sl-heading">Paused.</span> {words}'
        if _is_old(run):
            words += (
                '<div class="sl-bad">This question is old: it was asked before your fork changed the state. Resume '
                "uses the new values. Press Ask again to see the question for them.</div>"
            )
        if not run.checkpointer and run.live:
            words += ' <span class="sl-quiet">With no checkpointer, the explorer lends one and runs it again.</span>'
        self._asked.value = words

    def _send(self) -> None:
        try:
            value = _answer(require_small(self._box.value))
        except TypingError as error:
            self._problem.value = alert(error)
        else:
            self._problem.value = ""
            self._answered(self._which.value, value)


def _is_old(run: Trace) -> bool:
    """Whether a fork changed the state after the question was asked."""
    return bool(run.interrupts and run.steps[-1].edits)


def _answer(text: str) -> Any:
    """Plain words are taken as text. What begins like a value has to be one."""
    words = text.strip()
    must_parse = not words or words[0] in "[{(\"'"
    try:
        value = parse(text)
    except TypingError:
        if must_parse:
            raise
        return words
    return words if type(value) is tuple and not must_parse else value  # 1,200 is no pair of numbers.
