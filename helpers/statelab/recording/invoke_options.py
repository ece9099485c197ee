"""The keyword options of `invoke`, such as `interrupt_before`, which a trace passes on to every turn."""

import dataclasses
import difflib
import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from statelab.model.declarations import Field
from statelab.recording.blueprints import Graph

# With any of these, someone reads more of what the graph streams than its output and its interrupts.
_STREAMING = ("stream_mode", "print_mode", "debug", "subgraphs")
_OWN_OPTIONS = ("config", "context", "reducers", "max_steps")
_CONFIG_EXAMPLES = {
    "thread_id": "{'configurable': {'thread_id': 'one'}}",
    "recursion_limit": "{'recursion_limit': 50}",
}


def require_options(graph: Graph, options: Mapping[str, Any]) -> None:
    """Raise a TypeError for an option that the installed LangGraph lacks. `invoke` itself would ignore it."""
    if not options:
        return
    known = _known_options(graph)
    for name in options:
        if name in known:
            continue
        problem = f"{name!r} is not an option of trace, or of invoke on this LangGraph."
        if name in _CONFIG_EXAMPLES:
            raise TypeError(f"{problem} It goes in the config: config={_CONFIG_EXAMPLES[name]}.")
        if close := difflib.get_close_matches(name, known, n=1):
            raise TypeError(f"{problem} Did you mean {close[0]!r}?")
        raise TypeError(f"{problem} The options are: {', '.join(known)}.")


def _known_options(graph: Graph) -> list[str]:
    """`invoke` passes the keywords that it does not know on to `stream`."""
    parameters = {**inspect.signature(graph.invoke).parameters, **inspect.signature(graph.stream).parameters}
    keywords = [name for name, parameter in parameters.items() if parameter.kind is parameter.KEYWORD_ONLY]
    return list(dict.fromkeys([*_OWN_OPTIONS, *keywords]))


def is_streamed(graph: Graph, options: Mapping[str, Any]) -> bool:
    """Whether the updates that the graph streams are printed or returned."""
    return bool(graph.debug) or any(options.get(name) for name in _STREAMING)


def edited_output(
    output: Any, edits: Mapping[str, Any], fields: Mapping[str, Field], options: Mapping[str, Any]
) -> Any:
    """What `invoke` would have returned at a pause, if the fields had held these values."""
    if options.get("stream_mode", "values") != "values":
        return output  # It is the list of what was streamed before the edits.
    keys = options.get("output_keys")
    if keys is None:
        keys = [name for name, field in fields.items() if field.in_output]
    if options.get("version") == "v2" and output is not None:
        value = edits.get(keys, output.value) if isinstance(keys, str) else _with_edits(output.value, edits, keys)
        return dataclasses.replace(output, value=value)
    if isinstance(keys, str):
        return output  # At a pause, `invoke` returns the interrupts in place of a lone value.
    return _with_edits(output, edits, keys)


def _with_edits(output: Any, edits: Mapping[str, Any], keys: Any) -> Any:
    shown = {name: value for name, value in edits.items() if name in keys}
    if not shown:
        return output
    if isinstance(output, dict):
        return output | shown
    if isinstance(output, BaseModel):
        return output.model_copy(update=shown)
    if dataclasses.is_dataclass(output) and not isinstance(output, type):
        return dataclasses.replace(output, **shown)
    return shown
