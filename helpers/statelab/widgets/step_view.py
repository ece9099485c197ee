"""The explorer's picture, scrubber and step panels.

Every step on the page is sent at once, and CSS shows the one that the slider's handle names. So scrubbing needs no
kernel, until a long run has to turn a page.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets as w

from statelab.drawing.graphs import draw_blueprint
from statelab.drawing.grids import MAX_STEPS
from statelab.drawing.panels import panel
from statelab.drawing.pictures import with_spots
from statelab.drawing.timelines import Mark, timeline
from statelab.model.declarations import Blueprint
from statelab.model.values import END, START
from statelab.widgets.experiments import Experiment
from statelab.widgets.live_output import reveal

_PAGE = 8  # Steps at a time, of a run too long to show whole.


class Stage:
    """The caller places `picture`, `scrubber` and `details`, all inside one element of class `statelab-explorer`."""

    def __init__(self, blueprint: Blueprint, drawing: Mapping[str, Any]) -> None:
        self._graph, self._drawing = draw_blueprint(blueprint), drawing
        self.picture = w.HTML(_dom_classes=["sl-timeline"])
        self.details = w.HTML(_dom_classes=["sl-details"])
        self.slider = w.IntSlider(0, 0, 1, description="step", _dom_classes=["sl-slider"])
        self._play = w.Play(0, 0, 1, interval=1100, show_repeat=False)
        self.scrubber = w.HBox([self._play, self.slider], _dom_classes=["sl-scrubber"])
        self.scrubber.links = [w.jslink((self._play, "value"), (self.slider, "value"))]
        self._showing: tuple[Experiment, Sequence[Mark]] | None = None
        self._page = range(0)
        self.slider.observe(self._scrubbed, "value")

    def show(self, experiment: Experiment, marks: Sequence[Mark], step: int | None = None) -> None:
        """Draw the experiment. The scrubber stays where it is unless `step` is given."""
        self._showing = None
        last = max(len(experiment.shown.steps) - 1, 0)
        self.slider.max = self._play.max = max(last, 1)
        self.slider.value = self._play.value = min(self.slider.value if step is None else step, last)
        reveal(self.scrubber, last > 0)
        self._showing = experiment, marks
        self._draw(experiment, marks)

    def _scrubbed(self, change: Any) -> None:
        if self._showing and change.new not in self._page:
            self._draw(*self._showing)

    def _draw(self, experiment: Experiment, marks: Sequence[Mark]) -> None:
        run = experiment.shown
        is_long = len(run.steps) > MAX_STEPS
        first = min(self.slider.value // _PAGE * _PAGE, len(run.steps) - _PAGE)
        page = self._page = range(first, first + _PAGE) if is_long else range(len(run.steps))
        # Left to itself, a long original would fold the steps of a short fork away.
        is_short_fork = not is_long and len(experiment.run.steps) > len(run.steps)
        ending = [len(experiment.run.steps) - 1] if is_short_fork else []
        is_folded = is_long or len(experiment.run.steps) > MAX_STEPS
        drawn = timeline(
            experiment.run,
            experiment.fork,
            steps=[*page, *ending] if is_folded else None,
            subgraphs=not is_long,
            findings=marks,
            **self._drawing,
        )
        self.picture.value = with_spots(drawn, lambda index: f"sl-step sl-at-{index}")
        ran = {index: {START} if run.steps[index].is_input else set(run.steps[index].nodes) for index in page}
        if page and page[-1] == len(run.steps) - 1 and not run.error and not run.steps[-1].waiting:
            ran[page[-1]].add(END)
        graph = with_spots(self._graph, lambda node: " ".join(f"sl-at-{i}" for i in page if node in ran[i]))
        panels = "".join(f'<div class="sl-panel sl-at-{index}">{panel(run, run.steps[index])}</div>' for index in page)
        rules = ",".join(f'.statelab-explorer:has(.sl-slider [aria-valuenow="{i}.0"]) .sl-at-{i}' for i in page)
        self.details.value = f"<style>{rules}{{display:block}}</style>{graph}{panels}"
