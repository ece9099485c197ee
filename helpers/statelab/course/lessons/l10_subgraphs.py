"""Lesson 10: a subgraph has its own state, and returns all of it as one update."""

from collections.abc import Iterator
from typing import Any

from statelab.course.grading.authoring import (
    Exercise,
    Lesson,
    Mistake,
    Option,
    Prediction,
    Trial,
    Words,
    clashed,
    node_tasks,
    not_built,
    raises,
    rule_of,
    try_graph,
)
from statelab.model.records import Trace

TOTAL = Prediction(
    "10-total",
    "`pick` charges 10 in the parent, and then `paper` charges 1 in the child. What is `total` at the end?",
    ask=lambda run: run.output["total"],
    usual=Option(21, "The child ended with 11. The parent's reducer added all 11 to the parent's own 10."),
    misconceptions=(
        Option(11, "The parent does not receive the update from `paper`. It receives the child's final state."),
        Option(10, "The child's work does reach the parent, because both graphs declare `total`."),
        Option(22, "The paper is not counted twice. Its 1 was added only once, inside the child."),
    ),
)

OFFER = Prediction(
    "10-offer",
    "`total` is 20 in the input, and `pick` adds 10. What is `total` at the end?",
    ask=lambda run: run.output["total"],
    usual=Option(31, "The child read a total of 0, so it charged for the paper."),
    misconceptions=(
        Option(30, "The child cannot see the parent's 30. Its input schema has only `item`."),
        Option(60, "You would get 60 with no input schema. The child would then receive 30 and return 30."),
        Option(raises("KeyError"), "The child did not receive `total`, but an `int` field with a reducer starts at 0."),
    ),
    picture={"fields": ["total"]},
)

PARALLEL = Prediction(
    "10-parallel",
    "The two children run in the same step. What does the graph do?",
    ask=lambda run: Words("It sets " + " and ".join(name for name in ("parcel", "label") if name in run.output)),
    usual=Option(raises("InvalidUpdateError"), "Both children returned `item`, which has no reducer."),
    misconceptions=(
        Option(
            Words("It sets parcel and label"),
            "Two ordinary nodes would do that. But each child also returns the fields that it did not change.",
        ),
        Option(
            Words("It sets parcel, and loses label"),
            "One child's state does not replace the other child's state. LangGraph merges them field by field.",
        ),
        Option(raises("KeyError"), "Each child receives `item`. Any number of nodes can read a field in one step."),
    ),
    picture={"subgraphs": False},
)

REMOVE = Prediction(
    "10-remove",
    "The input's messages have the ids `hello` and `card`. Which ids does the parent hold at the end?",
    ask=lambda run: [message.id for message in run.output["messages"]],
    usual=Option(["hello", "card", "warning"], "`card` was removed from the child's list, but not from the parent's."),
    misconceptions=(
        Option(["hello", "warning"], "That is the child's final list. The parent merges that list into its own list."),
        Option(
            ["hello", "card", "hello", "warning"],
            "`operator.add` would give that list. `add_messages` finds `hello` by its id, and does not add it again.",
        ),
        Option(["hello", "card"], "`messages` is shared, so the parent receives the child's list, with the warning."),
    ),
    picture={"ids": True},
)

PARENT = Prediction(
    "10-parent",
    "`pick`, `paper`, `ribbon` and `apologise` run in that order. What is the parent's `log` at the end?",
    ask=lambda run: run.output["log"],
    usual=Option(["book", "no ribbon", "sorry"], "From the child, the parent received only the command's update."),
    misconceptions=(
        Option(
            ["book", "paper", "no ribbon", "sorry"],
            "`paper` wrote to the child's state, and the parent never received that state.",
        ),
        Option(
            ["book", "book", "paper", "no ribbon", "sorry"],
            "The child did not return its final state. The command stopped the child first.",
        ),
        Option(["no ribbon", "sorry"], "The command's update does not replace the log. The parent's reducer adds it."),
    ),
    picture={"fields": ["total", "log"]},
)

CHILDREN = "how many subgraphs run in one step"
REDUCERS = "which of the parent's fields have a reducer"
SUBTRACTION = "whether the old points are subtracted"


def _count_children(trial: Trial, expected: int) -> Trial:
    most = max(sum(bool(task.subgraphs) for task in step.tasks) for step in trial.trace.steps)
    return Trial(CHILDREN, expected, most, trial.run)


def _list_reducers(trial: Trial, expected: list[str]) -> Trial:
    return Trial(REDUCERS, expected, [name for name, field in trial.trace.fields.items() if field.rule == "reducer"])


def _children(trial: Trial) -> list[Trace]:
    return [child for task in node_tasks(trial) for child in task.subgraphs]


def _given(run: Trace, field: str) -> Any:
    """What a field held before the first node ran, or None."""
    return run.steps[0].state.get(field)


def _written(run: Trace, field: str) -> list[Any]:
    """Every value that this graph's own nodes wrote to a field."""
    tasks = [task for step in run.steps if not step.is_input for task in step.tasks]
    return [value for task in tasks for name, value in task.writes if name == field]


def _old_value_came_back(trial: Trial) -> bool:
    """Whether a child started with the parent's value of the compared field, and the parent received its sum."""
    field = trial.subject
    old = _given(trial.trace, field)
    sums = [child.steps[-1].state[field] for child in _children(trial) if old and _given(child, field) == old]
    return any(each > old and each in _written(trial.trace, field) for each in sums)


def _kept_out(trial: Trial) -> str | None:
    """The field that a child tried to read, although its input schema leaves it out."""
    for child in _children(trial):
        if isinstance(child.error, KeyError):
            field = child.fields.get(child.error.args[0])
            if field and not field.in_input and field.name in trial.trace.steps[0].state:
                return field.name
    return None


def _is_kept_in(trial: Trial) -> bool:
    """Whether a child wrote the compared field, although its output schema leaves it out."""
    field = trial.subject
    return any(_written(child, field) and not child.fields[field].in_output for child in _children(trial))


KEPT_OUT = Mistake(
    "kept-out",
    _kept_out,
    lambda trial: f"A node in the child reads `{_kept_out(trial)}`. Add that field to the child's input schema.",
    refines="narrow-hint",
)
NOT_RETURNED = Mistake(
    "not-handed-back",
    _is_kept_in,
    lambda trial: (
        f"The child's output schema leaves out `{trial.subject}`, so the parent receives nothing to add. "
        "That field must come out of the child. Does it need to go in?"
    ),
)


def _subtracts(trial: Trial) -> bool:
    """Whether a node wrote negative points, or a wrapper took the old points off the child's result."""
    runs = [trial.trace, *_children(trial)]
    if any(isinstance(points, int) and points < 0 for run in runs for points in _written(run, "points")):
        return True
    award = trial.expected - _given(trial.trace, "points")
    results = [child.output for child in _children(trial)]
    has_only_the_sum = any(each.get("points") == trial.expected and award not in each.values() for each in results)
    return has_only_the_sum and award in _written(trial.trace, "points")


def _check_points(graph: Any) -> Iterator[Trial]:
    trials = [
        try_graph(graph, {"price": price, "points": points}, field="points", expected=points + price // 5)
        for price, points in ((20, 100), (37, 8), (10, 0))
    ]
    yield from trials
    yield _count_children(trials[0], 1)
    yield _list_reducers(trials[0], ["points"])
    yield Trial(SUBTRACTION, False, _subtracts(trials[0]), trials[0].run)


POINTS = Exercise(
    "10-points",
    "Loyalty points",
    subject="loyalty",
    check=_check_points,
    untouched=Mistake("starter", _old_value_came_back, "The child receives the old points, and returns them again."),
    mistakes=(
        KEPT_OUT,
        NOT_RETURNED,
        Mistake(
            "parent-narrowed",
            lambda trial: not trial.trace.fields["points"].in_input,
            "The parent's input schema drops the customer's old points. Put the input schema on the child instead.",
        ),
        Mistake(
            "no-subgraph",
            lambda trial: trial.given == CHILDREN and trial.got == 0,
            "The points are correct, but no subgraph runs. Keep the child, and change what it receives.",
        ),
        Mistake(
            "reducer-removed",
            lambda trial: (
                "points" not in trial.got if trial.given == REDUCERS else rule_of(trial, "points") == "replace"
            ),
            "The parent has no reducer on `points`. Keep that reducer, and make the child return only the new points.",
        ),
        Mistake(
            "subtracted",
            lambda trial: trial.given == SUBTRACTION,
            "The result is correct, but only because you subtract the old points. Keep them out of the child instead.",
        ),
    ),
    hints=(
        "Look at the timeline. What is `points` at the child's step 0? Does `award` need that value?",
        "What is the difference between `fresh_wrap` and `gift_wrap`?",
    ),
    solution="""
        from langgraph.graph import END


        class Account(TypedDict):
            price: int
            points: Annotated[int, operator.add]


        class Price(TypedDict):
            price: int


        def award(state: Account) -> dict:
            return {"points": state["price"] // 5}


        builder = StateGraph(Account, input_schema=Price).add_node(award)
        awarding = builder.add_edge(START, "award").add_edge("award", END).compile()

        builder = StateGraph(Account).add_node("reward", awarding)
        loyalty = builder.add_edge(START, "reward").add_edge("reward", END).compile()
    """,
    reason="The child's `points` starts at 0, so the child returns only the new points. A wrapper would also work.",
)


def _check_extras(graph: Any) -> Iterator[Trial]:
    for books, due in ((2, 30), (5, 44), (1, 0)):
        yield (trial := try_graph(graph, {"books": books, "due": due}, field="due", expected=due + 3 * books))
    yield _count_children(trial, 2)
    yield _list_reducers(trial, ["due"])


def _clashed_on_books(trial: Trial) -> bool:
    return clashed(trial) and len(_written(trial.trace, "books")) > 1


EXTRAS = Exercise(
    "10-extras",
    "Postage and insurance",
    subject="extras",
    check=_check_extras,
    untouched=Mistake(
        "starter",
        lambda trial: _clashed_on_books(trial) and _old_value_came_back(trial),
        "Both children return `books`, which has no reducer.",
    ),
    mistakes=(
        KEPT_OUT,
        NOT_RETURNED,
        Mistake(
            "still-clashing",
            _clashed_on_books,
            "Both children still return `books`, so it gets two writes in one step. What should each child return?",
        ),
        Mistake(
            "still-doubling",
            lambda trial: trial.error is None and _old_value_came_back(trial),
            "The error is gone, and this is the second bug: a child receives the old `due`, and returns it again.",
        ),
        Mistake(
            "not-parallel",
            lambda trial: trial.given == CHILDREN,
            "The amount is correct, but the two charges must come from two subgraphs in the same step.",
        ),
        Mistake(
            "reducer-added",
            lambda trial: trial.given == REDUCERS and "books" in trial.got,
            "A reducer on `books` only hides the two writes. Remove it, and stop the children from returning `books`.",
        ),
    ),
    hints=(
        "Which field does a child only read? Which field does it only add to?",
        "Which schema stops a field from going in? Which schema stops a field from coming out? Can a child have both?",
    ),
    solution="""
        from langgraph.graph import END


        class Basket(TypedDict):
            books: int
            due: Annotated[int, operator.add]


        class Books(TypedDict):
            books: int


        class Due(TypedDict):
            due: int


        def stamp(state: Basket) -> dict:
            return {"due": 2 * state["books"]}


        def insure(state: Basket) -> dict:
            return {"due": state["books"]}


        def make_child(node):
            builder = StateGraph(Basket, input_schema=Books, output_schema=Due).add_node("charge", node)
            return builder.add_edge(START, "charge").add_edge("charge", END).compile()


        builder = StateGraph(Basket).add_node("post", make_child(stamp)).add_node("cover", make_child(insure))
        builder.add_edge(START, "post").add_edge("post", END)
        builder.add_edge(START, "cover").add_edge("cover", END)
        extras = builder.compile()
    """,
    reason="`books` only goes in, and `due` only comes out. So each child returns only its own charge, as a node does.",
    minutes=6,
)


def _check_shipping(graph: Any) -> Iterator[Trial]:
    for kilos, total, log in ((2, 30, ["book"]), (5, 12, ["book", "paper"]), (1, 0, [])):
        given = {"kilos": kilos} | ({"total": total, "log": log} if log else {})
        yield try_graph(graph, given, field="total", expected=total + 3 + 2 * kilos)
        yield (trial := try_graph(graph, given, field="log", expected=[*log, "shipped"]))
    yield _count_children(trial, 1)


def _wrote_the_new_value(trial: Trial) -> bool:
    """Whether a node wrote the whole expected value to a field whose reducer then added the old value again."""
    return rule_of(trial, trial.subject) == "reducer" and trial.expected in _written(trial.trace, trial.subject)


def _replaced_the_old_value(trial: Trial) -> bool:
    old = _given(trial.trace, trial.subject)
    return bool(rule_of(trial, trial.subject) == "replace" and old + trial.got == trial.expected)


SHIPPING = Exercise(
    "10-shipping",
    "Somebody else's graph",
    subject="shipping",
    check=_check_shipping,
    untouched=not_built("shipping"),
    mistakes=(
        Mistake(
            "no-grams",
            lambda trial: any(child.error and _given(child, "grams") is None for child in _children(trial)),
            "`courier` did not receive `grams`. Call it from a wrapper that turns `kilos` into `grams`.",
        ),
        Mistake(
            "kilos-as-grams",
            lambda trial: any(
                _given(child, "grams") == trial.trace.steps[0].state["kilos"] for child in _children(trial)
            ),
            "`courier` received the number of kilos as `grams`. There are 1000 grams in a kilo.",
        ),
        Mistake(
            "old-value-again",
            _wrote_the_new_value,
            lambda trial: (
                f"Your update includes the old `{trial.subject}`, so it is added twice. Return only what is new."
            ),
        ),
        Mistake(
            "no-reducer",
            _replaced_the_old_value,
            lambda trial: f"Your update replaced the order's old `{trial.subject}`. Give that field a reducer.",
        ),
        Mistake(
            "bare-entry",
            lambda trial: isinstance(trial.error, TypeError) and "shipped" in _written(trial.trace, "log"),
            'You wrote a string to `log`, but `operator.add` joins two lists. Write `["shipped"]`.',
        ),
        Mistake(
            "chatter",
            lambda trial: "depot 7" in trial.got,
            "The courier's notes are in your `log`. Take only the charge from its result, and write your own update.",
        ),
        Mistake(
            "no-courier",
            lambda trial: trial.given == CHILDREN and trial.got == 0,
            "The numbers are correct today, but the company may change its prices. Run `courier` to get the charge.",
        ),
    ),
    hints=(
        "Both graphs have `total` and `log`. Do those names mean the same thing in both graphs?",
        "The lesson's wrapper `wrap` has two lines: one calls the child, and one builds the update. What are your two?",
    ),
    solution="""
        from langgraph.graph import END


        class Shipment(TypedDict):
            kilos: int
            total: Annotated[int, operator.add]
            log: Annotated[list[str], operator.add]


        def ship(state: Shipment) -> dict:
            result = courier.invoke({"grams": state["kilos"] * 1000})
            return {"total": result["total"], "log": ["shipped"]}


        shipping = StateGraph(Shipment).add_node(ship).add_edge(START, "ship").add_edge("ship", END).compile()
    """,
    reason="Only the wrapper uses the field names of both graphs. New fields in `courier` cannot reach your state.",
    minutes=8,
)


def _check_stock(graph: Any) -> Iterator[Trial]:
    for stock, fee in ((0, 10), (3, 10), (0, 0), (1, 5)):
        given = {"stock": stock, "fee": fee}
        yield try_graph(graph, given, field="fee", expected=fee + 2)
        yield (trial := try_graph(graph, given, field="status", expected="found" if stock else "on order"))
    yield _count_children(trial, 1)


def _reordered(trial: Trial) -> bool:
    return any(task.node == "reorder" for task in node_tasks(trial))


STOCK = Exercise(
    "10-stock",
    "Out of stock",
    subject="counter",
    check=_check_stock,
    untouched=Mistake(
        "starter",
        lambda trial: trial.subject == "fee" and _reordered(trial) and not _written(trial.trace, "fee"),
        "The fee is in the child's state, but the parent never receives it.",
    ),
    mistakes=(
        Mistake(
            "old-fee-again",
            _old_value_came_back,
            "The child receives the old fee, and returns it again. Keep `fee` out of the child's input schema.",
        ),
        Mistake(
            "no-handover",
            lambda trial: trial.expected == "on order" and not _reordered(trial),
            '`reorder` did not run. To reach it, the command needs `graph=Command.PARENT` and `goto="reorder"`.',
        ),
    ),
    hints=(
        "When a child leaves by `Command.PARENT`, what does the parent receive?",
        "What is `state['fee']` when `fetch` runs?",
    ),
    solution="""
        from langgraph.graph import END


        class Request(TypedDict):
            stock: int
            fee: Annotated[int, operator.add]
            status: str


        class Stock(TypedDict):
            stock: int


        def look(state: Request) -> dict:
            return {"fee": 2}


        def fetch(state: Request) -> Command | dict:
            if state["stock"] == 0:
                return Command(graph=Command.PARENT, update={"fee": state["fee"]}, goto="reorder")
            return {"status": "found"}


        def reorder(state: Request) -> dict:
            return {"status": "on order"}


        builder = StateGraph(Request, input_schema=Stock).add_sequence([look, fetch])
        stockroom = builder.add_edge(START, "look").add_edge("fetch", END).compile()

        builder = StateGraph(Request).add_node("search", stockroom).add_node(reorder)
        counter = builder.add_edge(START, "search").add_edge("search", END).add_edge("reorder", END).compile()
    """,
    reason="The input schema keeps the old fee out. So the child's `fee` is the amount that the parent must add.",
)

LESSON = Lesson(
    "10_subgraphs", "Subgraphs", 50, (TOTAL, OFFER, PARALLEL, REMOVE, PARENT), (POINTS, EXTRAS, SHIPPING, STOCK)
)
