"""A run and its subgraphs' runs, laid out for the rules to read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from statelab.diagnosis.findings import Finding, Level
from statelab.diagnosis.node_code import Code, code_of
from statelab.diagnosis.quoting import code
from statelab.model.declarations import Field
from statelab.model.records import Merge, Step, Task, Trace
from statelab.model.values import ABSENT, START


class Write(NamedTuple):
    """A merge, with the step and the task that it belongs to."""

    step: Step
    task: Task
    merge: Merge

    @property
    def had(self) -> Any:
        """The field's value as the writer found it. `merge.left` may hold a sibling's write too."""
        return self.step.before.get(self.merge.field, ABSENT)

    def finding(self, kind: str, level: Level, message: str, fix: str, lesson: str) -> Finding:
        """A finding about this write."""
        return Finding(kind, level, self.merge.field, self.merge.writer, self.step.index, message, fix, lesson)


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    """One graph's run: the whole of a trace, or one call of a subgraph."""

    run: Trace
    tasks: list[tuple[Step, Task]]
    writes: dict[str, list[Write]]  # By field, for every field. Writes that were refused or paused are left out.
    caller: "tuple[Scope, Step, Task] | None"

    def fields(self, *rules: str) -> Iterator[tuple[Field, list[Write]]]:
        """Each field that merges by one of these rules, or by any if none is given, with its writes."""
        return ((each, self.writes[name]) for name, each in self.run.fields.items() if not rules or each.rule in rules)

    def code(self, node: str) -> Code | None:
        """A node's code, where it can be read."""
        declared = self.run.blueprint.nodes.get(node)
        return code_of(declared.function) if declared else None

    def may_read(self, node: str, field: str) -> bool:
        """False only where a node's code shows that it does not look at a field."""
        found = self.code(node)
        return node != START and (found is None or found.may_read(field))

    def last_write(self, field: str, before: int) -> Write | None:
        """The latest write to a field before a step."""
        return next((write for write in reversed(self.writes.get(field, ())) if write.step.index < before), None)

    def placed(self, finding: Finding) -> Finding:
        """A finding of this scope, as seen from the outermost run."""
        if self.caller is None:
            return replace(finding, node=None) if finding.node == START else finding
        path, scope = [], self
        while scope.caller:
            scope, step, task = scope.caller
            path.append(task.node)
        message = finding.message
        if not message.startswith(("LangGraph", "Pydantic")):
            message = message[0].lower() + message[1:]
        message = f"In the subgraph {code(' > '.join(reversed(path)))}, {message}"
        return replace(finding, node=task.node, step=step.index, message=message)


def scopes_of(run: Trace, caller: tuple[Scope, Step, Task] | None = None) -> Iterator[Scope]:
    """The run, then every subgraph's run within it."""
    tasks = [(step, task) for step in run.steps for task in step.tasks]
    writes: dict[str, list[Write]] = {name: [] for name in run.fields}
    for step in run.steps:
        if step.status != "paused":
            for write in writes_of(step):
                if write.merge.how != "refused":
                    writes[write.merge.field].append(write)
    scope = Scope(run, tasks, writes, caller)
    yield scope
    for step, task in tasks:
        for child in task.subgraphs:
            if child.steps:
                yield from scopes_of(child, (scope, step, task))


def writes_of(step: Step) -> list[Write]:
    """A step's merges, each with its task. Sends share a node's name, so they are paired by order."""
    if len(step.tasks) == 1:
        return [Write(step, step.tasks[0], merge) for merge in step.merges]
    writers: dict[tuple[str, str], list[Task]] = {}
    for task in reversed(step.tasks):
        for name, _ in task.writes:
            writers.setdefault((name, task.node), []).append(task)
    return [
        Write(step, (writers.get((merge.field, merge.writer)) or [Task(merge.writer)]).pop(), merge)
        for merge in step.merges
    ]


def routed_on(task: Task, field: str) -> bool:
    """Whether the code of one of a task's routers names a field."""
    return any((found := code_of(route.function)) and field in found.reads for route in task.routes)


@dataclass(frozen=True, slots=True)
class Failure:
    """Where a run's error arose, in the innermost graph. `task` is None if no node raised it."""

    scope: Scope
    error: BaseException
    step: Step | None
    task: Task | None

    @property
    def refused(self) -> list[Write]:
        """The writes that LangGraph or a reducer would not take."""
        return [write for write in writes_of(self.step) if write.merge.how == "refused"] if self.step else []

    @property
    def text(self) -> str:
        """What the error says."""
        try:
            return str(self.error)[:2000]
        except Exception:
            return ""

    @property
    def in_router(self) -> bool:
        """Whether a router raised."""
        return bool(self.task and self.task.routes and self.task.routes[-1].chose is ABSENT)

    @property
    def in_writing(self) -> bool:
        """Whether the node had returned, and no router raised: its update, or the state made from it, was refused."""
        return bool(self.task and self.task.returned is not ABSENT and not self.in_router)

    @property
    def read(self) -> Any:
        """What the node or router that raised was handed."""
        if self.task is None or self.in_writing:
            return ABSENT
        return self.task.routes[-1].read if self.in_router else self.task.read

    @property
    def code(self) -> Code | None:
        """The code of the node or router that raised."""
        if self.task is None:
            return None
        return code_of(self.task.routes[-1].function) if self.in_router else self.scope.code(self.task.node)

    @property
    def missing(self) -> str | None:
        """The key or attribute that was asked for and was not in the state."""
        key = getattr(self.error, "name", None) if isinstance(self.error, AttributeError) else None
        if isinstance(self.error, KeyError) and self.error.args:
            key = self.error.args[0]
        if not isinstance(key, str) or not isinstance(self.read, dict) or key in self.read:
            return None
        # The key may have been looked up in some other dict.
        return key if self.code is None or self.code.may_read(key) else None

    @property
    def culprit(self) -> str:
        """What raised, as a sentence names it."""
        if self.task is None or self.in_writing:
            return "the run"
        if self.in_router:
            return "the first router" if self.task.node == START else f"the router after {code(self.task.node)}"
        return code(self.task.node)

    def finding(self, kind: str, field: str | None, message: str, fix: str, lesson: str) -> Finding:
        """A finding about this failure."""
        node, step = self.task.node if self.task else None, self.step.index if self.step else None
        return Finding(kind, "error", field, node, step, message, fix, lesson)


def failure_of(scopes: list[Scope]) -> Failure | None:
    """The failure that ended the run, which is the first of the scopes."""
    error = scopes[0].run.error
    if error is None:
        return None
    scope = next(each for each in reversed(scopes) if each.run.error is error)
    step = scope.run.steps[-1] if scope.run.steps else None
    task = next((each for each in step.tasks if each.error is error), None) if step else None
    return Failure(scope, error, step, task)
