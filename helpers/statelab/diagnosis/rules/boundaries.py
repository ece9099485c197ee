"""Nodes that are handed less than the whole state: by a type hint, by a Send, or by a subgraph's input schema."""

import inspect
from collections.abc import Iterator

from statelab.diagnosis.evidence import Failure, Scope
from statelab.diagnosis.findings import Finding, Level
from statelab.diagnosis.node_code import code_of
from statelab.diagnosis.quoting import capital, code, quote, quote_error, type_name, who
from statelab.diagnosis.shapes import has_content
from statelab.model.copying import same
from statelab.model.updates import entries
from statelab.model.values import START

_LESSON = "07_boundaries"


def narrowed_state(scope: Scope) -> Iterator[Finding]:
    """A node's or router's code reads a field that its type hint keeps from it."""
    seen = set()
    for step, task in scope.tasks:
        readers = [(route.function, route.read, None) for route in task.routes]
        if task.node != START and not task.sent:
            node = scope.run.blueprint.nodes.get(task.node)
            readers += [(node.function, task.read, node.schema)] if node else []
        for function, read, schema in readers:
            if not isinstance(read, dict) or step.before.keys() <= read.keys() or (found := code_of(function)) is None:
                continue
            for name in step.before:
                if name in found.reads and name not in read and name not in seen and _is_lasting(scope, name):
                    seen.add(name)
                    reader = code(task.node) if schema else f"The router after {who(task.node)}"
                    hint = f"its schema, {code(type_name(schema))}," if schema else "its schema"
                    message = (
                        f"{reader} reads {code(name)}, which holds {quote(step.before[name])}, "
                        f"but {hint} leaves that field out. It received only {quote(read)}."
                    )
                    yield Finding(
                        "narrowed_state", "warning", name, task.node, step.index, message, _widen(name), _LESSON
                    )


def _is_lasting(scope: Scope, name: str) -> bool:
    return scope.run.fields[name].rule not in ("ephemeral", "topic")


def _widen(name: str) -> str:
    return f"The type hint on the first parameter decides what the function receives. Use one that has {code(name)}."


def hidden_field(failure: Failure) -> Iterator[Finding]:
    """A field that had a value was not handed to the node or router that asked for it."""
    key, scope, step = failure.missing, failure.scope, failure.step
    if key is None or step is None or failure.task is None:
        return
    raised = f"{capital(failure.culprit)} raised {quote_error(failure.error)}"
    written = dict(failure.task.writes) if failure.in_router else {}
    if (key in step.before or key in written) and _is_lasting(scope, key):
        message = (
            f"{raised}, although the field holds {quote(written.get(key, step.before.get(key)))}. "
            f"It received only {quote(failure.read)}."
        )
        yield failure.finding("narrowed_state", key, message, _widen(key), _LESSON)
    elif scope.caller and key in (outer := scope.caller[1].before):
        field = scope.run.fields.get(key)
        message = (
            f"{raised}. The parent has {code(key)}, holding {quote(outer[key])}, but it did not reach the subgraph."
        )
        fix = f"Declare {code(key)} in the subgraph's state, and in its `input_schema` if it has one."
        if field and field.in_input:
            fix = f"Pass {code(key)} in what the subgraph is invoked with."
        yield failure.finding("narrowed_state", key, message, fix, "10_subgraphs")


def thin_payload(scope: Scope) -> Iterator[Finding]:
    """A node started by a Send reads a field of the state, which its payload lacks."""
    seen = set()
    for step, task in scope.tasks:
        if not task.sent or not isinstance(task.read, dict) or (found := scope.code(task.node)) is None:
            continue
        for name in step.before:
            if name in found.reads and name not in task.read and name not in seen:
                seen.add(name)
                message = (
                    f"{code(task.node)} reads {code(name)}, which holds {quote(step.before[name])} in the state. "
                    f"But a `Send` started it, so it received only the payload {quote(task.read)}."
                )
                fix = f"Put {code(name)} in the payload of the `Send`."
                # A node that edges start as well may read the field only then.
                has_two_uses = any(other.node == task.node and not other.sent for _, other in scope.tasks)
                level: Level = "note" if has_two_uses or not has_content(step.before[name]) else "warning"
                yield Finding("send_payload", level, name, task.node, step.index, message, fix, "05_parallel_steps")


def wrong_payload(failure: Failure) -> Iterator[Finding]:
    """A node started by a Send raised, because its payload is not what it expects."""
    task = failure.task
    if task is None or not task.sent or failure.in_router or failure.in_writing:
        return
    error, schema = failure.error, failure.scope.run.blueprint.nodes[task.node].schema
    raised = f"{code(task.node)} raised {quote_error(error)}. A `Send` passes its payload"
    field = None
    if (
        isinstance(error, AttributeError)
        and type(error.obj) is dict
        and same(error.obj, dict(entries(task.read) or {}))
    ):
        message = f"{raised} as it is, so {quote(task.read)} stayed a dict."
        model = type_name(schema) if inspect.isclass(schema) and not hasattr(schema, "__total__") else None
        fix = (
            f"Send an instance: {code(f'Send({task.node!r}, {model}(...))')}."
            if model
            else "Read the payload with square brackets."
        )
    elif key := failure.missing:
        message, fix = (
            f"{raised}, here {quote(task.read)}, in place of the state.",
            f"Put {code(key)} in the payload of the `Send`.",
        )
        field = key if key in failure.scope.run.fields else None
    elif (
        isinstance(error, TypeError | AttributeError)
        and not isinstance(task.read, dict)
        and type(task.read).__name__[:3] in failure.text
    ):
        if failure.code is not None and all(hasattr(type(task.read), each) for each in failure.code.reads):
            return
        message, fix = (
            f"{raised}, here {quote(task.read)}, in place of the state.",
            "Send a dict with the keys that the node reads.",
        )
    else:
        return
    yield failure.finding("send_payload", field, message, fix, "05_parallel_steps")
