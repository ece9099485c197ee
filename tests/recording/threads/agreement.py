"""What a trace of a thread has to have in common with a trace that watched the same run."""

import uuid
import warnings

from langchain_core.messages import convert_to_messages
from tests.recording import plain

import statelab as sl


def facts(run, unsaved=(), exact_resumes=True):
    """Each step as plain data, without what checkpoints never hold and without the fields in `unsaved`.

    Without `exact_resumes`, the pauses and resumes before a step ended are left out. The last step always counts.
    """
    hidden = {*unsaved, *(name for name, each in run.fields.items() if each.rule == "untracked")}

    def kept(values):
        return {name: comparable(value) for name, value in values.items() if name not in hidden}

    def task_facts(task):
        return {
            "node": task.node,
            "payload": comparable(task.read) if task.sent else None,
            "writes": [(name, comparable(value)) for name, value in task.writes if name not in hidden],
            "asked": [comparable(each.value) for each in task.interrupts] if exact_resumes else None,
            "error": comparable(task.error),
            "carried_over": task.carried_over if exact_resumes else None,
            "subgraphs": [facts(child, unsaved) for child in task.subgraphs if exact_resumes and _did_work(child)],
        }

    def step_facts(step):
        shows_input = step.is_input and run.origin != "subgraph"
        return {
            "turn": step.turn if exact_resumes else None,
            "status": step.status,
            "waiting": step.waiting if exact_resumes else None,
            "joins": step.joins,
            "is_input": step.is_input,
            "input": comparable(step.input) if shows_input else None,
            "before": kept(step.before),
            "state": kept(step.state),
            "error": comparable(step.error),
            "tasks": [task_facts(task) for task in step.tasks],
            "merges": [
                comparable((m.field, m.writer, m.task, m.left, m.right, m.result, m.how, m.provisional))
                for m in step.merges
                if m.field not in hidden
            ],
        }

    def counts(step):
        is_resume = step.is_input and not isinstance(step.input, dict)
        return exact_resumes or (step.status == "done" and not is_resume)

    return [step_facts(step) for step in run.steps if counts(step)]


def _did_work(run):
    """A subgraph that is resumed with nothing left to do saves nothing."""
    return any(step.tasks for step in run.steps)


def _as_loaded(value):
    """A value as a checkpointer gives it back: a tuple is a list, a Counter a dict and a ("user", ...) a message."""
    if isinstance(value, list | tuple) and len(value) == 2 and value[0] in ("user", "ai"):
        return convert_to_messages([{"role": value[0], "content": value[1], "id": str(uuid.uuid4())}])[0]
    if isinstance(value, list | tuple):
        return [_as_loaded(item) for item in value]
    if isinstance(value, dict):
        return {key: _as_loaded(item) for key, item in value.items()}
    return value


def comparable(value):
    return plain.comparable(_as_loaded(value))


def every_step(run):
    """The steps of a run and of all its subgraphs."""
    for step in run.steps:
        yield step
        for task in step.tasks:
            for child in task.subgraphs:
                yield from every_step(child)


def mutated_fields(run):
    """The fields that were changed in place, of which a checkpoint may hold the value before or after."""
    steps = list(every_step(run))
    by_nodes = {change.field for step in steps for task in step.tasks for change in task.mutations}
    return by_nodes | {merge.field for step in steps for merge in step.merges if merge.mutated_left}


def assert_no_false_finding(read, watched):
    """A thread's findings are among the watched run's. Its error may be explained less well, from its text alone."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # `diagnose` warns when one of its checks raises.
        found = sl.diagnose(read)
    true = {(each.kind, each.field) for each in sl.diagnose(watched)}
    assert {(each.kind, each.field) for each in found if each.kind != "node_error"} <= true
    assert any(each.level == "error" for each in found) == bool(read.error)


def has_simple_resumes(run):
    """Whether a checkpoint can tell every pause: no task asks twice, and an update comes with the only resume."""
    asked = [(task.node, each.value) for step in every_step(run) for task in step.tasks for each in task.interrupts]
    if any(question.endswith("?1") for _, question in asked):
        return False
    for index, step in enumerate(run.steps):
        # The siblings of a failing task race with it, and a handler is run again after a pause.
        if step.status != "done" and len(step.tasks) > 1 and any(task.error for task in step.tasks):
            return False
        if getattr(step.input, "update", None) and any(each.status != "done" for each in run.steps[index + 1 :][:1]):
            return False
        # A task that wrote only to an untracked field saved nothing.
        if step.status == "paused" and any(list(dict(task.writes)) == ["scratch"] for task in step.tasks):
            return False
    return True
