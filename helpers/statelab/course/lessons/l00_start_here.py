"""Lesson 00: one prediction and one exercise, to show how they work."""

from collections.abc import Iterator
from typing import Any

from statelab.course.grading.authoring import Exercise, Lesson, Mistake, Option, Prediction, Trial, try_graph

PRICE = Prediction(
    "00-price",
    "You order 5 cups. Look at `price_it` and `discount` above. What is `price` at the end?",
    ask=lambda run: run.output["price"],
    usual=Option(18, "`price_it` writes 20. Then `discount` reads 20, subtracts 2, and writes 18."),
    misconceptions=(
        Option(20, "That is the price after `price_it`. But 5 cups is enough for the discount, so the price changes."),
        Option(38, "That is 20 and 18 added together. In this graph, a new value replaces the old value."),
    ),
)


def _check_price(graph: Any) -> Iterator[Trial]:
    for cups in (3, 1, 10):
        yield try_graph(graph, {"cups": cups}, field="price", expected=5 * cups)


NEW_PRICE = Exercise(
    "00-new-price",
    "A new price",
    subject="new_cafe",
    check=_check_price,
    untouched=Mistake("starter", lambda trial: trial.got == 12, "Make a cup cost 5, and run the cell again."),
    mistakes=(
        Mistake(
            "one-cup",
            lambda trial: trial.got == 5,
            "That is the price of one cup. The order can be for several cups, so multiply by `state['cups']`.",
        ),
    ),
    hints=("Which number in `new_price` is the price of one cup?", "What should the 4 become?"),
    solution="""
        def new_price(state):
            return {"price": 5 * state["cups"]}


        new_cafe = StateGraph(Order).add_node(new_price).add_edge(START, "new_price").compile()
    """,
    reason="The function reads `cups` from the state and returns the new `price`.",
)

LESSON = Lesson("00_start_here", "Start here", 20, (PRICE,), (NEW_PRICE,))
