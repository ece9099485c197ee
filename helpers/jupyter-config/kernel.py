"""Run by IPython as it starts, so that a lesson can explain an error even before its first cell has run."""

__import__("statelab.course.grading.cell_errors", fromlist=["watch"]).watch()
