"""The method of lesson 12, and what the lesson says about its tools."""

import operator
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from tests.course.rules.trying import rule

import statelab as sl


def postage_graph(setting, reducer):
    return setting.line(
        {"weights": setting.hint(list, reducer), "postage": setting.hint(int)},
        lambda state: {"weights": [3]},
        lambda state: {"weights": [1]},
        lambda state: {"postage": 2 * sum(state["weights"])},
    )


@rule("go back to the first wrong value")
def test_the_first_wrong_value_comes_before_the_wrong_result(setting):
    wrong, right = (sl.trace(postage_graph(setting, reducer), {}) for reducer in (None, operator.add))
    assert (wrong.output["postage"], right.output["postage"]) == (2, 8)
    pairs = zip(wrong.steps[1:], right.steps[1:], strict=True)
    assert [step.index for step, meant in pairs if step.state != meant.state] == [2, 3]


@rule("Ask four questions about that step")
def test_a_step_answers_the_four_questions(setting):
    step = sl.trace(postage_graph(setting, None), {}).steps[2]
    assert step.nodes == ("n2",)
    assert (step.tasks[0].read, step.tasks[0].returned) == ({"weights": [3]}, {"weights": [1]})
    assert [(merge.left, merge.right, merge.how) for merge in step.merges] == [([3], [1], "replace")]


@rule("Test your guess with a fork")
def test_a_fork_tells_a_value_that_is_lost_from_one_that_is_kept(setting):
    run = sl.trace(postage_graph(setting, None), {})
    assert run.fork(1, {"weights": [30]}).output["postage"] == 2
    assert run.fork(2, {"weights": [3, 1]}).output["postage"] == 8


@rule("A fork runs the later nodes again")
def test_a_fork_repeats_the_effects_of_the_later_nodes_only(setting):
    sent = []
    graph = setting.line(
        {"n": setting.hint(int)}, lambda state: sent.append("early"), lambda state: sent.append("late")
    )
    sl.trace(graph, {"n": 1}).fork(1, {"n": 2})
    assert sent == ["early", "late", "late"]


@rule("`update_state` passes your value through the reducer", "`fork` sets the value directly")
def test_a_fork_skips_the_reducer_and_update_state_does_not(setting):
    hints = {"log": setting.hint(list, operator.add)}
    graph = setting.line(hints, lambda state: {"log": ["a"]}, checkpointer=InMemorySaver())
    assert sl.trace(graph, {}).fork(1, {"log": ["b"]}).output == {"log": ["b"]}
    graph.invoke({}, setting.config)
    graph.update_state(setting.config, {"log": ["b"]})
    assert graph.get_state(setting.config).values == {"log": ["a", "b"]}


@rule("A reducer that removes repeated items")
def test_removing_repeats_hides_an_update_that_has_the_old_items(setting):
    hints = {"log": setting.hint(list, lambda left, right: list(dict.fromkeys(left + right)))}
    run = sl.trace(setting.line(hints, lambda state: {"log": [*state["log"], "b"]}), {"log": ["a"]})
    assert run.output == {"log": ["a", "b"]}
    assert run.steps[1].tasks[0].returned == {"log": ["a", "b"]}


@rule("or that only stops an error")
def test_a_reducer_that_stops_a_conflict_lets_an_old_value_win(setting):
    builder = StateGraph(TypedDict("State", {"text": setting.hint(str, lambda left, right: right)}))
    builder.add_node("edit", lambda state: {"text": "new"}).add_edge(START, "edit")
    setting.connect(builder.add_node("measure", lambda state: state), START, "measure")
    assert setting.compile(builder).invoke({"text": "old"}, setting.config) == {"text": "old"}


@rule("A run with no findings can still be wrong")
def test_a_wrong_formula_has_no_finding(setting):
    hints = {"kilos": setting.hint(int), "postage": setting.hint(int)}
    run = sl.trace(setting.line(hints, lambda state: {"postage": 2 + state["kilos"]}), {"kilos": 4})
    assert run.output["postage"] != 2 * 4
    assert not sl.diagnose(run)


@rule("looks for a reducer only in the last item of `Annotated`")
def test_a_note_after_a_reducer_hides_it(setting):
    kind = setting.hint(list)
    for hint, result in ((Annotated[kind, operator.add, "note"], [2]), (Annotated[kind, "note", operator.add], [1, 2])):
        graph = setting.line({"log": hint}, lambda state: {"log": [2]})
        assert graph.invoke({"log": [1]}, setting.config) == {"log": result}
