from tests.course.answering import NotPossible

PASSPORT_COPIES = ('{"passport_ok"', '{**state, "passport_ok"')
WEIGH_COPIES = ('{"bag_ok"', '{**state, "bag_ok"')
JOIN = 'builder.add_edge(["room", "port_fee"], "pay")'
TWO_EDGES = 'builder.add_edge("room", "pay").add_edge("port_fee", "pay")'
RANK = '(offer["fare"], offer["hours"], offer["by"])'

ANSWERS = {
    "05-checks": {
        "right": ('{"bag_ok": state["kilos"] <= 20}', 'Command(update={"bag_ok": not state["kilos"] > 20})'),
        "constant": [('state["months_left"] >= 3', "True"), ('state["kilos"] <= 20', "False")],
        "in-sequence": [PASSPORT_COPIES, WEIGH_COPIES, ('START, "weigh"', '"passport", "weigh"')],
        "reducer-added": [PASSPORT_COPIES, WEIGH_COPIES, (": int", ": Annotated[int, keep_last]")],
        "one-copy-left": WEIGH_COPIES,
        "same-result": [('{"passport_ok"', 'state | {"passport_ok"'), ('{"bag_ok"', 'state | {"bag_ok"')],
        "in-place": ('return {"bag_ok": state["kilos"] <= 20}', 'state["bag_ok"] = state["kilos"] <= 20'),
        "misspelt-key": ('{"bag_ok"', '{"bags_ok"'),
        "right: after a first node": [
            ('builder.add_edge(START, "passport")', 'builder.add_node("queue", lambda state: {})'),
            ('(START, "weigh")', '(START, "queue").add_edge("queue", "weigh").add_edge("queue", "passport")'),
        ],
        "unnamed: one node does both": [
            (">= 3}", '>= 3, "bag_ok": state["kilos"] <= 20}'),
            ('.add_edge(START, "weigh")', ""),
        ],
    },
    "05-pay": {
        "right": [(JOIN, TWO_EDGES), ("add_node(pay)", "add_node(pay, defer=True)")],
        "constant": ('[state["owed"]]', "[145]"),
        "in-sequence": ('START, "ferry"', '"room", "ferry"'),
        "edges-kept": (JOIN, f"{JOIN}\n{TWO_EDGES}"),
        "too-early": ('["room", "port_fee"]', '["room", "ferry"]'),
        "reducer-removed": [
            (JOIN, TWO_EDGES),
            ("Annotated[list[int], operator.add]", "list[int]"),
        ],
        "same-result": (JOIN, f'{TWO_EDGES}.add_edge("ferry", "pay")'),
        "in-place": ('return {"charges": [state["owed"]]}', 'state["charges"].append(state["owed"])'),
        "misspelt-key": ('{"owed": 5}', '{"owned": 5}'),
        "right: only the longer branch leads to pay": (JOIN, 'builder.add_edge("port_fee", "pay")'),
        "too-early: only the shorter branch leads to pay": (JOIN, 'builder.add_edge("room", "pay")'),
        "unnamed: the fee is changed": ('{"owed": 5}', '{"owed": 0}'),
        "unnamed: nothing leads to pay": (JOIN, ""),
        "unnamed: the first run charges nothing": [
            (JOIN, TWO_EDGES),
            ('[state["owed"]]', '[state["owed"]] if state["owed"] % 10 else []'),
        ],
    },
    "05-group": {
        "right": ('{"age": age, "fare": state["fare"]}', '{**state, "age": age}'),
        "constant": ('sum(state["paid"])', "45"),
        "not-in-payload": (', "fare": state["fare"]', ""),
        "no-reducer": ("Annotated[list[int], operator.add]", "list[int]"),
        "router-as-node": (
            'add_conditional_edges(START, each_traveller, ["price"])',
            'add_node(each_traveller).add_edge(START, "each_traveller")',
        ),
        "bare-price": ('[fare // 2 if traveller["age"] < 16 else fare]', "fare"),
        "never-summed": ("add_sequence([price, settle])", "add_node(price).add_node(settle)"),
        "no-send": [
            ('if traveller["age"] < 16 else fare', 'if age < 16 else fare for age in traveller["ages"]'),
            ('add_conditional_edges(START, each_traveller, ["price"])', 'add_edge(START, "price")'),
        ],
        "same-result": NotPossible("The starter builds no graph, so no graph has its result."),
        "in-place": ('return {"due": sum(state["paid"])}', 'state["due"] = sum(state["paid"])'),
        "misspelt-key": ('{"paid": [', '{"pais": ['),
        "misspelt-key: in the payload": ('traveller["fare"]', 'traveller["fares"]'),
        "right: sent in another order": ('in state["ages"]', 'in reversed(state["ages"])'),
        "router-as-node: with no reducer either": [
            ("Annotated[list[int], operator.add]", "list[int]"),
            (
                'add_conditional_edges(START, each_traveller, ["price"])',
                'add_node(each_traveller).add_edge(START, "each_traveller")',
            ),
        ],
        "unnamed: a KeyError from another dict": ('traveller["fare"]', '{}[traveller["age"]]'),
        "unnamed: sixteen pays half": ("< 16", "<= 16"),
        "unnamed: not rounded down": ("// 2", "/ 2"),
    },
    "05-offer": {
        "right": ("min(left, right,", "min(right, left,"),
        "constant": "better_offer = lambda left, right: {'by': 'train', 'fare': 40, 'hours': 6}",
        "empty-start": ("not left", "left is None"),
        "hours-skipped": (RANK, '(offer["fare"], offer["by"])'),
        "first-wins": (RANK, 'offer["fare"]'),
        "still-tied": (RANK, '(offer["fare"], offer["hours"])'),
        "same-result": [("min(left, right,", "min(right, left,"), (RANK, 'offer["fare"]')],
        "same-result: the slower offer wins": ('offer["hours"]', '-offer["hours"]'),
        "in-place": [("return min(", "left.update(min("), ('offer["by"]))', 'offer["by"])))\n    return left')],
        "misspelt-key": ('offer["hours"]', 'offer["hour"]'),
        "unnamed: fare and hours are added": (RANK, '(offer["fare"] + offer["hours"], offer["by"])'),
    },
}
