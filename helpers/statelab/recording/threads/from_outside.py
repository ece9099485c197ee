"""What came into a thread from outside its nodes: calls of `update_state`, and inputs that resume."""

from dataclasses import replace
from typing import Any

from langgraph.types import Command, Send

from statelab.model.records import Task
from statelab.model.values import ABSENT
from statelab.recording import versions
from statelab.recording.threads.layouts import Layout
from statelab.recording.threads.merging import lead_to
from statelab.recording.threads.pending import Due, Pending, TaskRecord
from statelab.recording.threads.rounds import Answers
from statelab.recording.threads.saved_checkpoints import Saved
from statelab.recording.threads.states import States

UPDATE_STATE = "update_state"


def take_update(
    layout: Layout, states: States, saved: Saved, pending: Pending, following: Saved
) -> list[tuple[Task, str | None]]:
    """The writes of an `update_state`, each with the node that it stood in for if that is known.

    An update as a node that was due is saved under that task's id, so it is taken away from the task.
    """
    before, after = states.of(saved), states.of(following)
    loose = [Due("", UPDATE_STATE, (), left) for left in pending.others]
    due = [task for task in pending.tasks if task.left.has_output]
    # A task that was asking and has output is the likeliest, since an answer would have ended the step.
    singles = sorted([*loose, *due], key=lambda task: (bool(task.id), not task.left.questions))
    if saved.ran_on:
        singles, due = loose, []
    for group in [*([task] for task in singles), loose, due, due + loose]:
        tasks = [Task(UPDATE_STATE, writes=task.left.writes) for task in group]
        if tasks and lead_to(layout, tasks, before, after, saved.written_before(following)):
            for task in group:
                task.left = replace(task.left, writes=(), has_output=False)
            return [(made, task.node if task.id else None) for made, task in zip(tasks, group, strict=True)]
    return []


def resuming_input(answers: Answers, left: TaskRecord, *, is_nested: bool) -> Command[Any] | None:
    """The input that gives these answers and leaves these writes, or None if it did neither."""
    resume: Any = answers or None
    if len(answers) == 1 and (left.answers or is_nested or next(iter(answers.values())) is ABSENT):
        [resume] = answers.values()
    if left.answers and resume is None:
        [resume] = left.answers
    goto = [value if isinstance(value, Send) else name.removeprefix(versions.GO_TO) for name, value in left.signals]
    update: Any = dict(left.writes)
    if len(update) < len(left.writes):
        update = list(left.writes)
    if resume is None and not update and not goto:
        return None
    return Command(resume=resume, update=update or None, goto=goto or ())
