from tests.course.answering import NotPossible

NO_INPUT_SCHEMA = (", input_schema=Price", "")
NO_OUTPUT_SCHEMA = (", output_schema=Due", "")
AWARD = 'state["price"] // 5'
CHARGE = 'result["total"]'
FEE = 'update={"fee": state["fee"]}'


def wrapped(update):
    return [NO_INPUT_SCHEMA, ('"reward", awarding', f'"reward", lambda state: {update}')]


ANSWERS = {
    "10-points": {
        "right": wrapped('awarding.invoke({"price": state["price"]})'),
        "right: the child has no reducer": [
            ("class Price(TypedDict):\n", "class Price(TypedDict):\n    points: int\n"),
            ("state: Account", "state: Price"),
            ("Account, input_schema=Price", "Price"),
        ],
        "right: the child writes a field of its own": [
            *wrapped('{"points": awarding.invoke(state)["earned"]}'),
            ("class Price(TypedDict):\n    price", "class Price(Account):\n    earned"),
            ("state: Account", "state: Price"),
            ('return {"points"', 'return {"earned"'),
            ("StateGraph(Account).add_node(award)", "StateGraph(Price).add_node(award)"),
        ],
        "constant": (AWARD, "4"),
        "same-result": ("input_schema=Price", "input_schema=Account"),
        "in-place": (f'return {{"points": {AWARD}}}', f'state["points"] = {AWARD}\n    return state'),
        "misspelt-key": ('{"points"', '{"point"'),
        "kept-out": ("class Price(TypedDict):\n    price", "class Price(TypedDict):\n    points"),
        "not-handed-back": ("input_schema", "output_schema"),
        "parent-narrowed": [
            NO_INPUT_SCHEMA,
            ('StateGraph(Account).add_node("', 'StateGraph(Account, input_schema=Price).add_node("'),
        ],
        "no-subgraph": ('"reward", awarding', '"reward", award'),
        "reducer-removed": ("Annotated[int, operator.add]", "int"),
        "subtracted": [NO_INPUT_SCHEMA, (AWARD, f'{AWARD} - state["points"]')],
        "subtracted: in a wrapper": wrapped('{"points": awarding.invoke(state)["points"] - state["points"]}'),
        "unnamed: no points are awarded": (AWARD, "0"),
        "unnamed: the wrapper returns nothing": wrapped('awarding.invoke({"price": state["price"]}) and {}'),
    },
    "10-extras": {
        "right": ("make_child(stamp)", 'lambda state: make_child(stamp).invoke({"books": state["books"]})'),
        "constant": [('2 * state["books"]', "4"), ('state["books"]', "2")],
        "same-result": ("input_schema=Books, output_schema=Due", "input_schema=Basket, output_schema=Basket"),
        "in-place": ('return {"due": state["books"]}', 'state["due"] = state["books"]\n    return state'),
        "misspelt-key": ('{"due": 2', '{"dues": 2'),
        "kept-out": ("input_schema=Books", "input_schema=Due"),
        "not-handed-back": ("class Due(TypedDict):\n    due", "class Due(TypedDict):\n    charge"),
        "still-clashing": NO_OUTPUT_SCHEMA,
        "still-doubling": (", input_schema=Books", ""),
        "not-parallel": ('START, "cover"', '"post", "cover"'),
        "not-parallel: no subgraphs": [("make_child(stamp)", "stamp"), ("make_child(insure)", "insure")],
        "reducer-added": [
            NO_OUTPUT_SCHEMA,
            ("books: int\n    due", "books: Annotated[int, lambda left, right: right]\n    due"),
        ],
        "unnamed: the conflict is on due": ("Annotated[int, operator.add]", "int"),
        "unnamed: the charge is too high": ("2 * state", "20 * state"),
    },
    "10-shipping": {
        "right": [("Annotated[int, operator.add]", "int"), (CHARGE, f'state.get("total", 0) + {CHARGE}')],
        "constant": (CHARGE, "7"),
        "same-result": NotPossible("The starter is None, and has no result."),
        "in-place": ("    return {", '    state["log"].append("shipped")\n    return {'),
        "misspelt-key": ('"log": [', '"logs": ['),
        "misspelt-key: in the courier's input": ('{"grams"', '{"gram"'),
        "no-grams": ("add_node(ship)", 'add_node("ship", courier)'),
        "kilos-as-grams": (" * 1000", ""),
        "old-value-again": (CHARGE, f'state["total"] + {CHARGE}'),
        "old-value-again: the log": ('["shipped"]', 'state["log"] + ["shipped"]'),
        "no-reducer": ("Annotated[int, operator.add]", "int"),
        "no-reducer: the log": ("Annotated[list[str], operator.add]", "list[str]"),
        "bare-entry": ('["shipped"]', '"shipped"'),
        "chatter": (f'{{"total": {CHARGE}, "log": ["shipped"]}}', "result"),
        "no-courier": ('courier.invoke({"grams": state["kilos"] * 1000})', '{"total": 3 + 2 * state["kilos"]}'),
        "unnamed: a hundred grams in a kilo": (" * 1000", " * 100"),
    },
    "10-stock": {
        "right": (FEE, "update=state"),
        "constant": (FEE, 'update={"fee": 12}'),
        "same-result": (FEE, 'update={"status": "none left"}'),
        "in-place": ('return {"fee": 2}', 'state["fee"] = 2\n    return state'),
        "misspelt-key": (FEE, 'update={"fees": state["fee"]}'),
        "old-fee-again": (", input_schema=Stock", ""),
        "no-handover": (f'Command(graph=Command.PARENT, {FEE}, goto="reorder")', "{}"),
        "unnamed: the fee is wrong": ('{"fee": 2}', '{"fee": 12}'),
    },
}
