"""A timeline in parts, each of which fits a laptop's screen. The viewer shows the part that holds the current step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from statelab.drawing.comparing import first_difference
from statelab.drawing.grids import MAX_FIELDS, MAX_STEPS, Grid, grid_of
from statelab.drawing.layout import place_grid, place_legend, widths_for
from statelab.drawing.pictures import Picture
from statelab.drawing.scenes import MARGIN, Scene
from statelab.drawing.timelines import Mark, badges_for
from statelab.model.records import Trace

_MOST_STEPS = 8


class Window(NamedTuple):
    steps: range
    picture: Picture


def windows_of(
    run: Trace, *, fields: Sequence[str] | None, ids: bool, findings: Sequence[Mark], original: Trace | None
) -> list[Window]:
    """Windows that cover every step once. With `original`, the first difference from that run is marked."""
    difference = first_difference(original, run, ("", "")) if original else None
    ring = {(difference.step, difference.field): ("≠", "pill")} if difference else {}
    is_small = len(run.steps) <= MAX_STEPS and len(run.fields) <= MAX_FIELDS
    windows: list[Window] = []
    start = 0
    while start < len(run.steps):
        steps = range(start, min(start + _MOST_STEPS, len(run.steps)))
        for _ in range(2):
            written = {merge.field for index in steps for merge in run.steps[index].merges}
            names = fields or [name for name in run.fields if is_small or name in written]
            grid = _grid(run, steps, names, ids)
            widths = widths_for([grid])
            if len(widths.bands) == 1:
                break
            steps = range(start, start + len(widths.bands[0]))
        scene = Scene(height=MARGIN / 2)
        place_grid(scene, grid, widths, {**ring, **badges_for(list(findings), grid)})
        if is_small:
            place_legend(scene, [grid])
        windows.append(Window(steps, Picture(scene, "", f"Timeline of steps {steps[0]} to {steps[-1]}.")))
        start = steps.stop
    return windows


def _grid(run: Trace, steps: range, names: Sequence[str], ids: bool) -> Grid:
    grid = grid_of(run, list(steps), names, ids)
    return replace(grid, columns=tuple(each for each in grid.columns if each.step), remarks=())
