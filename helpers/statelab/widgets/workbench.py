"""The explorer's widgets, wired together."""

import threading
from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING, Any

import ipywidgets as w

from statelab.diagnosis.diagnosing import diagnose
from statelab.drawing.markup import listing
from statelab.phrasing import show_error
from statelab.viewer.data import View
from statelab.widgets.experiments import Answer, Experiment, Fork, TraceArguments, intend, make, restart, without_forks
from statelab.widgets.forms import Drafts, InputForm, answer_form, state_form
from statelab.widgets.live_output import button, reveal, set_children
from statelab.widgets.pacing import measured
from statelab.widgets.viewer_widget import ViewerWidget

if TYPE_CHECKING:
    from statelab.widgets.explorer import Explorer

_STALE = "Press Replay first: the run on screen is from before your last edit."
_NOT_RUN = "Nothing has run yet. Press Replay to run the graph."


class Workbench:
    """One showing of an explorer."""

    def __init__(self, explorer: "Explorer") -> None:
        self._explorer, self._experiment = explorer, explorer._first
        self._lock = threading.RLock()  # Callbacks may come on any thread.
        self._waits = explorer._waits
        self._pending: Callable[[], None] | None = None
        self._intended: Experiment | None = None  # With a fork that still waits for Replay.
        self._drafts: Drafts = {}
        self._shows_findings, self._shows_code = explorer._findings, False
        self._viewer = ViewerWidget()
        self._inputs, self._fork, self._answer = w.VBox(), w.VBox(), w.VBox()
        self._notice = w.HTML(_dom_classes=["sl-notice"])
        self._code = w.HTML(_dom_classes=["sl-code"])
        self._replay = button("Replay", self._run_pending, "sl-primary")
        self._unfork = button("Drop the fork", self._drop_fork)
        self._diagnose = button("Diagnose", self._toggle_findings)
        self._as_code = button("Show as code", self._toggle_code)
        reveal(self._diagnose, not explorer._findings)
        buttons = [button("Fork here", self._open_fork), self._unfork, self._diagnose, self._as_code]
        bar = w.HBox([*buttons, button("Reset", self._reset)], _dom_classes=["sl-actions"])
        status = w.HBox([self._replay, self._notice], _dom_classes=["sl-status"])
        self._results = [self._answer, bar, self._code, self._viewer]
        self.widget = w.VBox([self._inputs, self._fork, status, *self._results], _dom_classes=["statelab-explorer"])
        self._reset()

    def _reset(self) -> None:
        first = self._explorer._first
        self._pending = self._intended = None
        self._drafts.clear()
        set_children(self._inputs, [InputForm(first.plan, self._explorer._controls, self._plan_edited).widget])
        set_children(self._fork, [])
        self._show(first, step=1)

    def _plan_edited(self, plan: TraceArguments) -> None:
        def replay() -> None:
            old = self._intended or self._experiment
            new = self._restart(old, plan)
            if len(new.history) < len(old.history):
                self._say("The run takes another course now, so your later forks and answers no longer apply.")

        set_children(self._fork, [])
        self._request(replay)

    def _restart(self, old: Experiment, plan: TraceArguments) -> Experiment:
        new = restart(old, plan)
        self._show(new, step=None if old.has_run else 1)
        return new

    def _open_fork(self) -> None:
        if self._pending:
            return self._say(_STALE)
        base, index = self._experiment, self._viewer.step
        if isinstance(base.move, Fork) and base.before and base.shown.steps[base.move.step].status == "failed":
            base = base.before
        step = base.shown.steps[min(index, len(base.shown.steps) - 1)]
        if step.status == "failed":
            return self._say(f"Step {step.index} failed, so there is no state after it. Fork at an earlier step.")

        def edited(values: dict[str, Any]) -> None:
            move = Fork(step.index, values)
            if self._waits is not None:
                self._intended = intend(base, move) if values else base
            self._request(lambda: self._show(make(base, move) if values else base))

        set_children(self._fork, [state_form(base.shown, step, edited)])
        reveal(self._unfork, True)

    def _drop_fork(self) -> None:
        if self._fork.children:
            self._pending = None  # With the form open, whatever is pending came from it.
        self._intended = None
        set_children(self._fork, [])
        self._show(without_forks(self._experiment))

    def _answered(self, answer: Answer) -> None:
        if self._pending:
            return self._say(_STALE)

        def resume() -> None:
            new = make(self._experiment, answer)
            self._drafts.clear()
            set_children(self._fork, [])
            self._show(new, step=len(new.shown.steps) - 1)

        self._run(resume)

    def _request(self, work: Callable[[], None]) -> None:
        """Do it now, or when Replay is pressed."""
        if self._waits is None:
            self._run(work)
        else:
            self._pending = work
            self._say("Edited. Press Replay to run the graph again." if self._experiment.has_run else _NOT_RUN)

    def _run_pending(self) -> None:
        plan = self._experiment.plan
        work, self._pending = self._pending, None
        self._say("Running…")
        if self._run(work or (lambda: self._restart(self._experiment, plan))):
            self._intended = None
        else:
            self._pending = work  # The controls still show the edit.

    def _run(self, work: Callable[[], object]) -> bool:
        """Whether the work was done."""
        with self._lock:
            try:
                with measured() as meter:
                    work()
            except Exception as error:
                # An error that leaves a callback goes to a log that nobody has open.
                aside = " The picture is of the last good run." if self._experiment.has_run else ""
                self._say(f"✕ {show_error(error, 400)}{aside}")
                return False
            if meter.reason and self._explorer._live is None and self._waits is None:
                self._waits = meter.reason
                self._say("")
            return True

    def _show(self, experiment: Experiment, step: int | None = None) -> None:
        self._experiment = experiment
        self._explorer._move_to(experiment)
        for part in self._results:
            reveal(part, experiment.has_run)
        if not experiment.has_run:
            return self._say(_NOT_RUN)
        run = experiment.shown
        findings = diagnose(run) if self._shows_findings else None
        drawing = self._explorer._drawing
        original = experiment.run if experiment.fork else None
        view = View(run, original, findings, drawing.get("fields"), drawing.get("ids", False))
        self._viewer.show(view, **({} if step is None else {"step": step}))
        is_paused = bool(run.steps and run.steps[-1].waiting and not run.error)
        set_children(self._answer, [answer_form(run, self._answered, self._drafts)] if is_paused else [])
        reveal(self._unfork, bool(experiment.fork or self._fork.children))
        self._code.value = listing(self._explorer.code) if self._shows_code else ""
        self._say("Edited. Press Replay to run the graph again." if self._pending else "")

    def _toggle_findings(self) -> None:
        self._shows_findings = not self._shows_findings
        self._diagnose.description = "Hide findings" if self._shows_findings else "Diagnose"
        self._show(self._experiment)

    def _toggle_code(self) -> None:
        self._shows_code = not self._shows_code
        self._as_code.description = "Hide the code" if self._shows_code else "Show as code"
        self._code.value = listing(self._explorer.code) if self._shows_code else ""

    def _say(self, words: str) -> None:
        reveal(self._replay, self._waits is not None)
        words = words or (f"{self._waits}, so it runs again only when you press Replay." if self._waits else "")
        self._notice.value = f'<span role="status">{escape(words)}</span>' if words else ""
