BACK = 'wiring.add_edge("act", "think")'
ARGS = '[call["args"] for call in state["messages"][-1].tool_calls]'
TRAIL = "trail: Annotated[list[dict], operator.add]"
GUARD = '    if not state["basket"]:\n        return {}\n'
SCAN = '{"basket": state["basket"][1:], "total": state["basket"][0]}'
NO_NODE = [(".add_node(audit)", ""), ('"tools": "audit"', '"tools": "act"'), ('plan.add_edge("audit", "act")\n', "")]
MISSPELT_LABEL = ('{"tools":', '{"tool":')

ANSWERS = {
    "08-way-back": {
        "right": (BACK, 'wiring.add_conditional_edges("act", lambda state: "think")'),
        "constant": (BACK, 'wiring.add_node("say", lambda _: {"answer": "The result is 12."}).add_edge("act", "say")'),
        "right: keeps the edge to END": (BACK, BACK + '.add_edge("act", END)'),
        "same-result": (BACK, 'wiring.add_edge("think", END)'),
        "in-place": (BACK, 'wiring.add_conditional_edges("act", lambda state: state["used"].append("x") or "think")'),
        "misspelt-key": MISSPELT_LABEL,
        "unknown-label": MISSPELT_LABEL,
        "endless-loop": ('"done": END', '"done": "think"'),
        "to-itself": (BACK, 'wiring.add_edge("act", "act")'),
        "one-round": (BACK, 'wiring.add_node("finish", think).add_edge("act", "finish")'),
    },
    "08-audit": {
        "right": [(TRAIL, "trail: list"), (ARGS, f'state.get("trail", []) + {ARGS}')],
        "constant": (ARGS, '[{"title": "Dune"}]'),
        "undeclared": (TRAIL, "pass"),
        "same-result": [(TRAIL, "pass"), *NO_NODE],
        "no-node": NO_NODE,
        "in-place": ('return {"trail": ' + ARGS + "}", f'state["trail"].extend({ARGS})'),
        "misspelt-key": ('{"trail":', '{"trial":'),
        "unknown-label": MISSPELT_LABEL,
        "right: reads only the messages": ("state: Audited", "state: MessagesState"),
        "unnamed: a list in a list": (ARGS, f"[{ARGS}]"),
        "never-runs": ('"tools": "audit"', '"tools": "act"'),
        "dead-end": ('plan.add_edge("audit", "act")\n', ""),
        "misplaced": [('"tools": "audit"', '"tools": "act"'), ('("audit", "act")', '("think", "audit")')],
        "call-by-attribute": ('call["args"]', "call.args"),
        "whole-call": ('call["args"]', "call"),
        "no-reducer": (TRAIL, "trail: list"),
        "resent": (ARGS, f'state["trail"] + {ARGS}'),
        "one-call": (".tool_calls]", ".tool_calls[:1]]"),
    },
    "08-till": {
        "right": [
            (GUARD, ""),
            ('add_edge(START, "scan")', 'add_conditional_edges(START, any_left, {"more": "scan", "done": END})'),
        ],
        "constant": (SCAN, '{"basket": [], "total": 25}'),
        "in-place": (SCAN, '{"total": state["basket"].pop(0)}'),
        "right: with Command": [
            (
                "def scan(state: Sale) -> dict:",
                "from langgraph.types import Command\ndef scan(state: Sale) -> Command:",
            ),
            (SCAN, f'Command(update={SCAN}, goto="scan")'),
            ('.add_conditional_edges("scan", any_left, {"more": "scan", "done": END})', ""),
        ],
        "same-result": (".compile()", ".compile()\ntill = None"),
        "misspelt-key": ('"total":', '"totl":'),
        "misspelt-key: the basket": ('{"basket":', '{"baskit":'),
        "unknown-label": ('{"more":', '{"again":'),
        "endless-loop": ('else "done"', 'else "more"'),
        "unnamed: adds each price twice": ('"total": state["basket"][0]', '"total": 2 * state["basket"][0]'),
        "basket-adds": ("basket: list[int]", "basket: Annotated[list[int], operator.add]"),
        "endless": (SCAN, '{"total": state["basket"][0]}'),
        "empty-basket": (GUARD, ""),
        "no-total": [
            ("Annotated[int, operator.add]", "int"),
            ('state["basket"][0]', 'state.get("total", 0) + state["basket"][0]'),
        ],
        "last-only": ("Annotated[int, operator.add]", "int"),
        "doubled": ('state["basket"][0]', 'state["total"] + state["basket"][0]'),
        "all-at-once": (SCAN, '{"basket": [], "total": sum(state["basket"])}'),
    },
}
