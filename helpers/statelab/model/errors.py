"""The two errors that statelab itself can give a run."""

from langgraph.errors import GraphRecursionError


class StepLimitError(GraphRecursionError):
    """The graph was still running after `max_steps` steps."""


class UnsupportedError(RuntimeError):
    """The installed LangGraph works in a way that statelab cannot record truthfully."""
