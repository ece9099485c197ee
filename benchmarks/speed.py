"""Measure each speed target beside its baseline: python benchmarks/speed.py. Ends with status 1 if one is missed."""

import sys

import agent
import growth
import in_jupyterlab
import pictures
import threads
import tracing
import viewer
from timing import Measured, report


def main():
    measured = tracing.measure() + agent.measure() + growth.measure() + threads.measure() + pictures.measure()
    in_browser, checks = in_jupyterlab.measure()
    on_page, page_checks = viewer.measure()
    return report(measured + on_page + [Measured(*timing) for timing in in_browser], [*page_checks, *checks])


if __name__ == "__main__":
    sys.exit(main())
