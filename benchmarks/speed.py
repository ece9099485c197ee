"""Measure each speed target beside its baseline: python benchmarks/speed.py. Ends with status 1 if one is missed."""

import sys

import agent
import growth
import in_jupyterlab
import pictures
import threads
import tracing
from timing import Measured, report


def main():
    measured = tracing.measure() + agent.measure() + growth.measure() + threads.measure() + pictures.measure()
    in_browser, checks = in_jupyterlab.measure()
    return report(measured + [Measured(*timing) for timing in in_browser], checks)


if __name__ == "__main__":
    sys.exit(main())
