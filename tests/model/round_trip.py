"""Ways to save and load a trace in a test."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph

import statelab as sl


class Box(TypedDict):
    item: Any


def reloaded(run, folder, **options):
    run.save(folder / "run.json", **options)
    return sl.load(folder / "run.json")


def in_a_row(state, *nodes, **options):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.add_edge(START, next(iter(builder.nodes))).compile(**options)


def writing(*values):
    """The trace of a graph whose nodes write these values to `item`, one after the other."""
    nodes = [(f"write_{number}", lambda _, value=value: {"item": value}) for number, value in enumerate(values)]
    return sl.trace(in_a_row(Box, *nodes), {})


def pictures(run):
    """The text and the SVG of each view of a run."""
    views = [sl.timeline(run), sl.draw_boundaries(run)]
    return [[repr(view), view.to_svg()] for view in views]
