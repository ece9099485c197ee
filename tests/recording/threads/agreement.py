"""What a trace of a thread has to have in common with a trace that watched the same run."""

from tests.recording.plain import comparable

from statelab.model.values import ABSENT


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
            "subgraphs": [facts(child, unsaved) for child in task.subgraphs] if exact_resumes else None,
        }

    def step_facts(step):
        shows_input = step.is_input and run.origin != "subgraph"
        return {
            "turn": step.turn if exact_resumes else None,
            "status": step.status,
            "waiting": step.waiting if exact_resumes else None,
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


def questions(run):
    """Every question of the run, with None for one that was not saved."""
    asked = [each.value for step in run.steps for task in step.tasks for each in task.interrupts]
    return [None if each is ABSENT else each for each in asked]
