"""What a timeline costs beside a pyplot grid, and what a big run's costs beside a short one's."""

import io

import matplotlib.pyplot as plt
import pyplot_grid
from timing import Measured, least_seconds, report
from tracing import chat, fan_out, wide

import statelab as sl
from statelab.drawing import rendering


def _timeline(run):
    def work():
        rendering._outline.cache_clear()
        sl.timeline(run).to_svg()

    sl.timeline(run).to_svg()
    return work


def measure():
    plt.switch_backend("agg")
    short = sl.trace(pyplot_grid.GRAPH, {"budget": 200})

    def png():
        figure = pyplot_grid.draw(short)
        figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")  # As a notebook does.
        plt.close(figure)

    rows = [
        Measured("timeline to SVG, against pyplot to PNG", *least_seconds(_timeline(short), png, repeats=9), 1 / 10)
    ]
    for what, (graph, make_input) in {
        "1,000 steps": chat(1000),
        "40 fields": wide(40),
        "200 Sends": fan_out(200),
    }.items():
        big = sl.trace(graph, make_input(), max_steps=2000)
        times = least_seconds(_timeline(big), _timeline(short), repeats=9)
        rows.append(Measured(f"timeline of {what}, against 6 steps", *times, 3))
    return rows


if __name__ == "__main__":
    raise SystemExit(report(measure()))
