"""Questions about LangGraph. Each comes before the stage that has to behave in the same way."""

from statelab.course.grading.authoring import Option, Prediction, raises

CALLS = Prediction(
    "13-calls",
    "The input has a `bill` of 10. In step 1, `cake` writes 4 and `tea` writes 3. "
    "In step 2, `pay` does not write `bill`. What does `spy_on_bill` return?",
    ask=lambda calls: calls,
    usual=Option(
        [[10], [4, 3], []],
        "There is one call for each step, with all the writes of that step. In step 2 the list is empty.",
    ),
    misconceptions=(
        Option(
            [[10], [4], [3], []],
            "This would be one call for each node. Then a channel could not tell that two writes were in one step.",
        ),
        Option([[10], [7], []], "Only the channel knows the reducer, so the engine cannot add 4 and 3 first."),
        Option(
            [[10], [14, 17], []],
            "14 and 17 are the totals. The channel receives the writes, and computes the totals itself.",
        ),
    ),
)

ORDER = Prediction(
    "13-order",
    "`water` is added to the graph first, and finishes first. `bread` is slow, and it misspells `bill`. "
    "What is the output?",
    ask=lambda run: run.output,
    usual=Option(
        {"bill": 1, "tray": ["bread", "water"]},
        "The updates are merged in the order of the node names. There is no channel called `bil`.",
    ),
    misconceptions=(
        Option(
            {"bill": 1, "tray": ["water", "bread"]},
            "It does not matter which node was added first or finished first. LangGraph sorts the updates by name.",
        ),
        Option({"bill": 1, "tray": ["water"]}, "Only the unknown key is dropped. The rest of that update is merged."),
        Option(
            {"bill": 1, "tray": ["water", "bread"], "bil": 2},
            "The channels are made from the schema, before the run. A write cannot make a new channel.",
        ),
    ),
)

ROUTER = Prediction(
    "13-router",
    "`bill` starts at 10. In one step, `cake` adds 4 and `tea` adds 3. "
    "What value of `bill` does the router after `tea` read?",
    ask=lambda run: next(task for task in run.steps[1].tasks if task.node == "tea").routes[0].read["bill"],
    usual=Option(
        13,
        "The router sees the write from `tea`, but not the write from `cake`. "
        "So it offers a scone, although the bill is 17 after the step.",
    ),
    misconceptions=(
        Option(17, "17 is the bill after the step. The router runs during the step, before the updates are merged."),
        Option(10, "10 is the value that `tea` read. The router also sees the write from `tea`."),
        Option(3, "3 is only the write from `tea`. A router receives a whole state, with that write merged in."),
    ),
    picture={"fields": ["bill", "tray"]},
)

LIMIT = Prediction(
    "13-limit",
    "This graph has three nodes in a row, and no loop. The `recursion_limit` is 3. What is `tray` in the output?",
    ask=lambda run: run.output["tray"],
    usual=Option(
        raises("GraphRecursionError"),
        "All three steps ran. Then LangGraph checked the limit before it checked whether the run had finished.",
    ),
    misconceptions=(
        Option(
            ["tea", "cake", "receipt"],
            "This result needs a limit of 4. The limit must be higher than the number of steps.",
        ),
        Option(
            ["tea", "cake"],
            "When a run reaches the limit, LangGraph raises an error. It does not return a partial result.",
        ),
    ),
    picture={"fields": ["bill", "tray"]},
)

PREDICTIONS = (CALLS, ORDER, ROUTER, LIMIT)
