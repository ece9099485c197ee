from tests.course.answering import NotPossible

CLEAR = ', "voucher": 0}'
NO_CHECKPOINTER = ("checkpointer=InMemorySaver()", "")
OLD_BILL = 'graph.get_state(config).values["spent"]'
PAGE = 'runtime.context.pager.append("Come to the checkout")'
ASK = "def ask_manager(state: Refund) -> dict:"

ANSWERS = {
    "09-voucher": {
        "right": [(CLEAR, ', "voucher": None}'), ('state.get("voucher", 0)', '(state.get("voucher") or 0)')],
        "constant": ('state["price"] - state.get("voucher", 0)', "3.5"),
        "in-place": [(CLEAR, "}"), ("state.get(", "state.pop(")],
        "in-place: assigned after use": [
            (CLEAR, "}"),
            ("    return {", '    used = state.get("voucher", 0)\n    state["voucher"] = 0\n    return {'),
            ('- state.get("voucher", 0)', "- used"),
        ],
        "same-result": (CLEAR, ', "price": 0}'),
        "same-result: with a reducer": ("voucher: int", "voucher: Annotated[int, operator.add]"),
        "misspelt-key": (CLEAR, ', "vouchr": 0}'),
        "unnamed: the voucher is added": ('"] - state.get', '"] + state.get'),
        "overwrite": (CLEAR, ', "voucher": Overwrite(0)}'),
        "none": (CLEAR, ', "voucher": None}'),
        "no-checkpointer": NO_CHECKPOINTER,
    },
    "09-set-bill": {
        "right": ("Overwrite(amount)", f"amount - {OLD_BILL}"),
        "constant": ("Overwrite(amount)", "-4"),
        "invoked": (
            'update_state(config, {"spent": Overwrite(amount)})',
            'invoke({"spent": Overwrite(amount)}, config)',
        ),
        "unchanged": ('graph.update_state(config, {"spent": Overwrite(amount)})', f"{OLD_BILL} = amount"),
        "same-result": ("Overwrite(amount)}", 'amount}, as_node="charge"'),
        "in-place": NotPossible("The function receives no state. An edit to the result of `get_state` is `unchanged`."),
        "misspelt-key": ('"spent"', '"spend"'),
        "unknown-field": ('"spent"', '"bill"'),
        "right: with keywords": ("(config, {", "(config=config, values={"),
        "unnamed: adds nothing": ("Overwrite(amount)", "0"),
        "unnamed: sets the wrong bill": ("Overwrite(amount)", "Overwrite(amount + 8)"),
        "wrong-sign": ("Overwrite(amount)", f"{OLD_BILL} - amount"),
    },
    "09-page-once": {
        "right": [
            ("[page, ask_manager]", '[("page", page), ("ask_manager", refund)]'),
            ("Come to the checkout", "Refund waiting"),
        ],
        "constant": ('-state["amount"]', "-6"),
        "not-paged": [("[page, ask_manager]", "[ask_manager, page]"), ('START, "page"', 'START, "ask_manager"')],
        "first-only": ("runtime.context.pager.append(", "runtime.context.pager or runtime.context.pager.append("),
        "whole-state": ("    return {}\n", "    return state\n"),
        "same-result": [
            (PAGE, "pass"),
            (ASK, f"def ask_manager(state: Refund, runtime: Runtime[Staff]) -> dict:\n    {PAGE}"),
        ],
        "in-place": (PAGE, f'{PAGE}\n    state["amount"] = 0'),
        "misspelt-key": ('{"spent":', '{"spend":'),
        "right: idempotent": [
            (PAGE, "pass"),
            (
                ASK,
                "def ask_manager(state: Refund, runtime: Runtime[Staff]) -> dict:\n"
                "    if str(state) not in runtime.context.pager:\n"
                "        runtime.context.pager.append(str(state))",
            ),
        ],
        "unnamed: the refund is added": ('-state["amount"]', 'state["amount"]'),
        "unnamed: an error before the pause": ("context.pager", "context.beeper"),
        "no-pause": ("add_sequence([page, ask_manager])", "add_node(page).add_node(ask_manager)"),
        "answer-ignored": ('answer == "yes"', "answer"),
        "no-checkpointer": NO_CHECKPOINTER,
    },
    "09-take-order": {
        "right": """
            import sqlite3

            def take_order(path, table, item, quantity=1):
                connection = sqlite3.connect(path, check_same_thread=False)
                graph = till.compile(checkpointer=SqliteSaver(connection))
                config = {"configurable": {"thread_id": f"table {table}"}}
                graph.invoke({"item": item, "quantity": quantity}, config)
                spent = graph.get_state(config).values["spent"]
                connection.close()
                return spent
        """,
        "constant": ('config)["spent"]', "config) and 6"),
        "same-result": ('config)["spent"]', 'config)["spent"]\n\ntake_order = None'),
        "in-place": NotPossible("The function receives only strings and a number, and it writes no node."),
        "misspelt-key": ('"quantity":', '"quantiy":'),
        "misspelt-key: in the result": ('["spent"]', '["spend"]'),
        "unknown-field": ('"item":', '"dish":'),
        "new-thread": ('"thread_id": table', '"thread_id": table + item'),
        "unnamed: clears the bill": ('{"item": item', '{"spent": Overwrite(0), "item": item'),
        "closed": ("        return graph", "    return graph"),
        "whole-state": ('["spent"]', ""),
        "no-file": ("from_conn_string(path)", 'from_conn_string(":memory:")'),
        "one-order": ('["spent"]', '["price"]'),
        "no-quantity": (', "quantity": quantity', ""),
        "one-thread": ('"thread_id": table', '"thread_id": "table"'),
        "stale-quantity": ('"quantity": quantity}', '**({"quantity": quantity} if quantity > 1 else {})}'),
    },
}
