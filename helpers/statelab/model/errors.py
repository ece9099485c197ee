"""The errors that statelab itself raises."""

from langgraph.errors import GraphRecursionError


class StepLimitError(GraphRecursionError):
    """The graph was still running after `max_steps` steps."""


class UnsupportedError(RuntimeError):
    """The installed LangGraph works in a way that statelab cannot record truthfully."""


class TraceFileError(ValueError):
    """A file cannot be loaded as a trace, or a trace cannot be saved as a file."""
