"""The explorer: edit a graph's input, swap its reducers, scrub through its steps and fork it."""

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import ipywidgets as w

from statelab.diagnosis.diagnosing import diagnose
from statelab.drawing import markup
from statelab.drawing.graphs import draw_blueprint
from statelab.drawing.pictures import Picture
from statelab.drawing.timelines import timeline
from statelab.model.copying import freeze
from statelab.model.declarations import require_fields
from statelab.model.records import Trace
from statelab.model.updates import entries
from statelab.recording.blueprints import Reducers
from statelab.recording.tracing import DEFAULT_MAX_STEPS
from statelab.widgets.experiments import Experiment, TraceArguments, as_code, prepare, start
from statelab.widgets.forms import Controls
from statelab.widgets.live_output import Live, button, reveal
from statelab.widgets.pacing import measured
from statelab.widgets.workbench import Workbench

Swap = Sequence[str] | Mapping[str, Sequence[Any]]


def explore(
    graph: Any,
    *inputs: Any,
    config: Mapping[str, Any] | None = None,
    context: Any = None,
    reducers: Reducers | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
    fields: Sequence[str] | None = None,
    swap: Swap | None = None,
    live: bool | None = None,
    findings: bool = True,
    rows: Sequence[str] | None = None,
    ids: bool = False,
    folded: bool = False,
) -> "Explorer":
    """Trace the graph, and show controls that run it again. Every replay runs your nodes, side effects and all.

    The first arguments are those of `trace`. `fields` narrows the editors to these fields. `swap` narrows the choice of
    reducer to these fields or, as `{"best": [highest, lowest]}`, says which functions to offer too. With `live=False`
    nothing runs until you press Replay or read `.run`. By default the graph runs once, and then again at each edit,
    unless it is slow or calls a real model: then edits wait for Replay. With `live=True` they never wait.
    `findings=False` keeps what `diagnose` finds behind a button. `rows` narrows the timeline to these fields, and `ids`
    shows message ids. `folded=True` keeps the whole explorer behind a button, so that it does not give away the answer
    to a question above it.
    """
    plan = TraceArguments(graph, freeze(inputs), config, context, {} if reducers is None else reducers, max_steps)
    rows = [rows] if isinstance(rows, str) else rows
    drawing = {name: value for name, value in (("fields", rows), ("ids", ids)) if value}
    return Explorer(plan, fields, swap, live, findings, drawing, folded, sys._getframe(1).f_globals)


class Explorer(Live):
    """It shows itself when it ends a cell."""

    def __init__(
        self,
        plan: TraceArguments,
        fields: Sequence[str] | None,
        swap: Swap | None,
        live: bool | None,
        findings: bool,
        drawing: Mapping[str, Any],
        folded: bool,
        namespace: dict[str, Any],
    ) -> None:
        self._live, self._findings, self._folded = live, findings, folded
        self._drawing = drawing  # Options for `timeline`.
        self._namespace = namespace
        with measured() as meter:
            self._first = self._current = prepare(plan) if live is False else start(plan)
        require_fields(drawing.get("fields", ()), self._first.run.fields)
        self._controls = _controls(self._first.run, plan, fields, swap)
        # None replays on each edit. Otherwise it is the reason for waiting, if there is one to give.
        self._waits = meter.reason or None
        if live is not None:
            self._waits = None if live else ""

    @property
    def run(self) -> Trace:
        """The run on screen: the fork, if there is one. If the graph has not run yet, reading this runs it."""
        if not self._current.has_run:
            self._move_to(start(self._current.plan))
        return self._current.shown

    @property
    def code(self) -> str:
        """Python that repeats what is on screen."""
        return as_code(self._current, self._namespace, self._drawing)

    def _move_to(self, experiment: Experiment) -> None:
        """Make this the current experiment. The first one that has run is also the one that Reset returns to."""
        self._current = experiment
        if not self._first.has_run:
            self._first = experiment

    def __repr__(self) -> str:
        if not self._first.has_run:
            return "This graph has not run yet. Press Replay, or read `.run`, to run it."
        picture, findings = self._still
        return f"{picture}\n\n{findings!r}" if findings else repr(picture)

    def _widget(self) -> w.Widget:
        if not self._folded:
            return Workbench(self).widget
        box = w.VBox()

        def toggle() -> None:
            # The button stays, so that the keyboard's focus has somewhere to be.
            is_opening = not box.children or box.layout.display == "none"
            box.children = box.children or [Workbench(self).widget]
            reveal(box, is_opening)
            opener.description = "Close the explorer" if is_opening else "Open the explorer"

        opener = button("Open the explorer", toggle, "sl-primary")
        return w.VBox([opener, box])

    def _html(self) -> str:
        if self._first.has_run:
            picture, findings = self._still
            html = picture._repr_html_() + (findings._repr_html_() if findings else "")
            hint = "Run this cell to change the input and look at each step."
        else:
            html = draw_blueprint(self._first.run.blueprint)._repr_html_()
            hint = "This graph has not run yet. Run this cell, then press Replay."
        html += markup.paragraph(hint, markup.MUTED)
        return markup.folded("Show this run", html) if self._folded else html

    @cached_property
    def _still(self) -> tuple[Picture, Any]:
        findings = diagnose(self._first.run) if self._findings else ()
        return timeline(self._first.run, findings=findings, **self._drawing), findings


def _controls(run: Trace, plan: TraceArguments, fields: Sequence[str] | None, swap: Swap | None) -> Controls:
    fields, swap = ([each] if isinstance(each, str) else each for each in (fields, swap))  # type: ignore[assignment]
    given = {name for each in (*plan.inputs, plan.context) for name in entries(each) or ()}
    require_fields([name for name in fields or () if name not in given], run.fields)
    if swap is None:
        swap = [name for name in run.fields if fields is None or name in fields]
    require_fields(swap, run.fields)
    if not isinstance(swap, Mapping):
        return Controls(fields, dict.fromkeys(swap))
    for name, offered in swap.items():
        if not isinstance(offered, list | tuple) or not all(each is None or callable(each) for each in offered):
            raise TypeError(f"swap[{name!r}] must be a list of reducer functions.")
    return Controls(fields, swap)
