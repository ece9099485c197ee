from itertools import combinations
from typing import Literal

import pytest
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command
from matplotlib.bezier import BezierSegment
from tests.catalogue import CASES
from tests.graphs import Trip, chain, counting, fanning

import statelab as sl
from statelab.drawing.scenes import PAGE_WIDTH, Line, Text, text_width


def idle(state):
    return {}


def test_it_tells_edges_routes_gotos_and_joins_apart():
    def jump(state) -> Command[Literal["left"]]:
        return Command(goto="left")

    builder = StateGraph(Trip).add_node(jump).add_node("left", idle).add_node("right", idle).add_node("meet", idle)
    builder.add_edge(START, "jump").add_conditional_edges("jump", idle, {"cheap": "right", "stop": END})
    edges = str(sl.draw_graph(builder.add_edge(["left", "right"], "meet").compile())).splitlines()
    assert set(edges) == {
        *("START --> jump", "jump -?> left", "jump -?> right cheap", "jump -?> END stop"),
        *("left ==> meet", "right ==> meet", "meet --> END"),
    }


def test_edges_come_in_the_order_of_the_nodes_whatever_the_hash_seed():
    builder = StateGraph(Trip)
    for name in ("zebra", "yak", "xerus", "wolf", "vole", "urial"):
        builder.add_node(name, idle).add_edge(START, name)
    assert str(sl.draw_graph(builder.compile())).splitlines()[:6] == [f"START --> {name}" for name in builder.nodes]


def test_a_loop_is_drawn_and_an_undeclared_route_is_called_a_guess():
    assert "tick -?> tick" in str(sl.draw_graph(counting(3)))
    assert "guessed" in sl.draw_graph(fanning(2)).to_svg()


def test_a_long_chain_turns_upright_to_fit():
    assert sl.draw_graph(chain(Trip, **{f"stage_{n}": {} for n in range(30)})).scene.width < PAGE_WIDTH


@pytest.mark.parametrize("name", CASES)
def test_every_node_is_inside_the_picture_and_clear_of_the_others(name):
    graph = CASES[name].fixed()
    scene = sl.draw_graph(graph).scene
    boxes = dict(scene.spots)
    assert graph.nodes.keys() <= boxes.keys()
    assert all(0 <= b.x <= scene.width - b.width and 0 <= b.y <= scene.height - b.height for b in boxes.values())
    for a, b in combinations(boxes.values(), 2):
        assert a.x + a.width < b.x or b.x + b.width < a.x or a.y + a.height < b.y or b.y + b.height < a.y


def test_a_builder_is_told_to_compile():
    with pytest.raises(TypeError, match="compile"):
        sl.draw_graph(StateGraph(Trip))


def supervised():
    builder = StateGraph(Trip).add_node("boss", idle).add_edge(START, "boss")
    for name in ("research", "write", "check"):
        builder.add_node(name, idle).add_edge(name, "boss")
    return builder.add_conditional_edges("boss", idle, {"a": "research", "b": "write", "c": "write", "d": "check"})


def retrieving():
    builder = StateGraph(Trip)
    find, web, grade, answer, check = names = [
        f"{name}_the_question_again" for name in ("find", "web", "grade", "answer", "check")
    ]
    builder.add_node("sort_the_question_first", idle).add_edge(START, "sort_the_question_first")
    for name in names:
        builder.add_node(name, idle)
    ways = {"documents": find, "web": web, "small talk": answer, "greeting": answer, "abuse": END}
    builder.add_conditional_edges("sort_the_question_first", idle, ways)
    builder.add_edge(find, grade).add_edge(grade, answer).add_edge(web, answer).add_edge(answer, check)
    return builder.add_conditional_edges(check, idle, {"good": END, "not supported": answer, "not useful": find})


@pytest.mark.parametrize("builder", [supervised, retrieving])
def test_no_edge_passes_behind_a_node(builder):
    scene = sl.draw_graph(builder().compile()).scene
    lines = [shape.points for shape in scene.shapes if isinstance(shape, Line)]
    curves = [BezierSegment(points[n : n + 4]) for points in lines for n in range(0, len(points) - 1, 3)]
    for x, y in (point for curve in curves for point in curve([n / 50 for n in range(51)])):
        assert not any(b.x + 1 < x < b.x + b.width - 1 and b.y + 1 < y < b.y + b.height - 1 for _, b in scene.spots)


@pytest.mark.parametrize("builder", [supervised, retrieving])
def test_labels_are_inside_the_picture_and_clear_of_each_other(builder):
    scene = sl.draw_graph(builder().compile()).scene
    texts = [shape for shape in scene.shapes if isinstance(shape, Text) and shape.anchor == "middle"]
    spans = [(t.x - text_width(t.text, t.size) / 2, t.x + text_width(t.text, t.size) / 2, t.y) for t in texts]
    assert all(left >= 0 and right <= scene.width for left, right, _ in spans)
    for a, b in combinations(spans, 2):
        assert a[1] < b[0] or b[1] < a[0] or abs(a[2] - b[2]) > 11


def swarm(size, missing=()):
    builder, names = StateGraph(Trip), [f"agent{number}" for number in range(size)]
    for name in names:
        targets = [target for target in (*names, END) if (name, target) not in missing]
        builder.add_node(name, idle).add_conditional_edges(name, idle, targets)
    return builder.add_edge(START, names[0]).compile()


def test_a_dense_graph_is_a_table_with_a_mark_for_each_edge():
    scene = sl.draw_graph(swarm(8, missing=[("agent2", "agent5")])).scene
    texts = [shape for shape in scene.shapes if isinstance(shape, Text)]
    rows = {text.y: text.text for text in texts if text.text.startswith("agent")}
    columns = {text.x: text.text for text in texts if text.anchor == "middle" and text.y < min(rows) - 30}
    marked = {(rows[text.y], columns[text.x]) for text in texts if text.text == "○"}
    every = {(f"agent{number}", target) for number in range(8) for target in (*"12345678", "END")}
    assert every - marked == {("agent2", "6")}
    assert not any(isinstance(shape, Line) for shape in scene.shapes)


def test_thirty_agents_fit_the_page_and_print_every_edge():
    picture = sl.draw_graph(swarm(30))
    assert picture.scene.width <= PAGE_WIDTH
    assert len(str(picture).splitlines()) == 30 * 31 + 1


def test_a_supervisor_with_many_workers_keeps_its_lines():
    builder, names = StateGraph(Trip).add_node("boss", idle), [f"worker{number}" for number in range(30)]
    for name in names:
        builder.add_node(name, idle).add_edge(name, "boss")
    graph = builder.add_edge(START, "boss").add_conditional_edges("boss", idle, names).compile()
    assert sum(isinstance(shape, Line) for shape in sl.draw_graph(graph).scene.shapes) == 61
