"""The rules of lesson 14. tests/course/test_capstone.py tries the whole reviewer on real folders."""

import contextlib
import itertools
import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError, InvalidUpdateError
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Overwrite, Send, interrupt
from tests.course.rules.test_cheat_sheet_rules import log_field, try_resuming
from tests.course.rules.trying import rule
from tests.course.test_capstone import solved_notebook

import statelab as sl
from statelab.course.lessons.l14_capstone.predictions import AGAIN

EVAL, WHOLE = ("a.py", 9, "eval"), ("b.py", 2, "whole-state")


@pytest.fixture(scope="module")
def notebook():
    with solved_notebook() as namespace:
        pass
    return namespace


@rule("Reset the task fields in the first node, and keep the conversation", "saves them like all the other fields")
@pytest.mark.parametrize(("reset", "left"), [({"task": Overwrite([])}, ["new"]), ({"task": []}, ["old", "new", "new"])])
def test_a_task_field_lasts_until_a_node_resets_it(setting, reset, left):
    hints = {"task": setting.hint(list, operator.add), "said": setting.hint(list, operator.add)}
    graph = setting.line(hints, lambda state: reset, lambda state: {"task": ["new"]}, checkpointer=InMemorySaver())
    graph.invoke({"task": ["old"], "said": ["hello"]}, setting.config)
    assert graph.invoke({"said": ["again"]}, setting.config) == {"task": left, "said": ["hello", "again"]}


@rule("A field with an optional type has no starting value")
def test_the_first_reset_of_an_optional_field_stores_the_wrapper(setting):
    graph = setting.line({"task": setting.hint(list, operator.add)}, lambda state: {"task": Overwrite([])})
    assert graph.invoke({}, setting.config)["task"] == (Overwrite([]) if setting.name == "optional" else [])


@rule("Keep a file's path and hash in the state, and leave its contents out", "they never enter the state")
@pytest.mark.parametrize("keeps_contents", [False, True])
def test_a_checkpoint_holds_what_a_node_returns_and_not_its_local_variables(setting, notebook, keeps_contents):
    def read(state):
        data = b"swordfish"
        return {"file": data.decode() if keeps_contents else notebook["fingerprint"](data)}

    saver = InMemorySaver()
    setting.line({"file": setting.hint(str)}, read, lambda state: {}, checkpointer=saver).invoke({}, setting.config)
    assert ("swordfish" in repr(list(saver.list(None)))) == keeps_contents


@rule("the same result in any order and with repeats", "accept values that were loaded from a checkpoint")
@pytest.mark.parametrize("order", list(itertools.permutations([[EVAL], [WHOLE, EVAL], []])))
def test_the_findings_do_not_depend_on_order_repeats_or_a_checkpoint(setting, notebook, order):
    nodes = [lambda state, found=found: {"findings": found} for found in order]
    graph = setting.line({"findings": setting.hint(list, notebook["merge_findings"])}, *nodes)
    for _ in range(2):
        assert graph.invoke({"findings": []}, setting.config) == {"findings": [EVAL, WHOLE]}


@rule("a checkpointer saves a plain tuple as a list", "A test without a checkpointer cannot find this bug")
def test_a_reducer_that_needs_tuples_fails_only_after_a_load(setting, notebook):
    graph = setting.line({"findings": setting.hint(list, notebook["no_repeats"])}, lambda state: {"findings": [EVAL]})
    assert graph.invoke({"findings": [WHOLE]}, setting.config) == {"findings": [EVAL, WHOLE]}
    with pytest.raises(TypeError) if setting.name == "checkpointer" else contextlib.nullcontext():
        graph.invoke({"findings": [WHOLE]}, setting.config)


@rule("An exception stops the run", "Return an expected failure as an update")
def test_one_exception_ends_the_run_and_an_update_does_not(setting):
    def run(bad):
        builder = setting.side_by_side(log_field(setting), a=lambda state: {"log": ["good"]}, b=bad)
        return setting.compile(builder).invoke({"log": []}, setting.config)

    with pytest.raises(ZeroDivisionError):
        run(lambda state: 1 / 0)
    assert run(lambda state: {"log": ["skipped"]}) == {"log": ["good", "skipped"]}


@rule("a checkpointer keeps the updates of the parallel nodes that finished", "does not run the finished `Send`s again")
def test_resuming_a_failed_step_runs_only_what_did_not_finish(setting):
    try_resuming(setting)


@rule("A field with no reducer accepts only one write in a step")
def test_writes_to_different_keys_of_a_plain_dict_conflict(setting):
    nodes = {"a": lambda state: {"log": {"a": 1}}, "b": lambda state: {"log": {"b": 1}}}
    with pytest.raises(InvalidUpdateError):
        setting.compile(setting.side_by_side({"log": setting.hint(dict)}, **nodes)).invoke({"log": {}}, setting.config)


@rule("Count a loop's attempts in the state")
def test_a_count_ends_a_loop_with_a_result_and_the_recursion_limit_with_an_error(setting):
    def run(limit):
        def again(state):
            if state["attempts"] >= limit:
                return END
            return Send("attempt", state) if setting.name == "send" else "attempt"

        builder = StateGraph(TypedDict("State", {"attempts": setting.hint(int, operator.add)}))
        builder.add_node("attempt", lambda state: {"attempts": 1}).add_edge(START, "attempt")
        builder.add_conditional_edges("attempt", again)
        return setting.compile(builder).invoke({}, setting.config | {"recursion_limit": 8})

    assert run(3) == {"attempts": 3}
    with pytest.raises(GraphRecursionError):
        run(100)


@rule("that node runs again when you resume")
def test_resuming_repeats_the_node_that_paused_and_no_earlier_node(setting):
    calls = []

    def ask(state):
        calls.append("ask")
        return {"answer": interrupt("Publish?")}

    hints = {"answer": setting.hint(str)}
    graph = setting.line(hints, lambda state: calls.append("check"), ask, checkpointer=InMemorySaver())
    graph.invoke({"answer": ""}, setting.config)
    assert graph.invoke(Command(resume="yes"), setting.config) == {"answer": "yes"}
    assert calls == ["check", "ask", "ask"]


@rule("limit the dict that `invoke` accepts and returns", "`Command(update=...)` can write any field")
def test_schemas_limit_a_dict_but_not_a_command_or_a_checkpoint(setting):
    class Request(TypedDict):
        folder: setting.hint(str)

    class Result(TypedDict):
        report: setting.hint(str)

    class Review(Request, Result):
        said: Annotated[list, operator.add]

    builder = StateGraph(Review, input_schema=Request, output_schema=Result)
    builder.add_node("note", lambda state: {"said": ["private"]}).add_edge(START, "note")
    builder.add_node("publish", lambda state: {"report": " ".join(state["said"])})
    graph = setting.connect(builder, "note", "publish").compile(InMemorySaver())
    assert graph.invoke({"folder": "shop", "said": ["forced"]}, setting.config) == {"report": "private"}
    assert graph.get_state(setting.config).values["said"] == ["private"]
    forced = Command(update={"said": ["forced"]}, goto="publish")
    assert graph.invoke(forced, setting.config) == {"report": "private forced"}


def test_the_picture_of_the_second_review_shows_no_finding_removed_once_stage_1_is_solved(notebook, tmp_path):
    (tmp_path / "clean").mkdir()
    (tmp_path / "clean" / "b.py").write_text("x = 1\n")
    (tmp_path / "a.py").write_text("eval('1')\n")
    run = sl.trace(notebook["saved_checks"], {"folder": str(tmp_path)}, {"folder": str(tmp_path / "clean")})
    assert run.output["findings"] == [("a.py", 1, "eval")]
    shown = [run.steps[index] for index in AGAIN.picture["steps"]]
    assert [step.state["findings"] for step in shown] == [[["a.py", 1, "eval"]]] * len(shown)
    assert {step.turn for step in shown} == {run.steps[-1].turn}
