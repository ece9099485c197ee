SIGNED = """f"{state['draft']} By {state['cook']}.\""""
MENU = '{**state["prices"], dish: state["prices"][dish] // 2}'
SEQUENCE = "add_sequence([headline, price_tag])"
TWO_NODES = "add_node(headline).add_node(price_tag)"
SUBCLASS = [("    draft: str\n", "\n\nclass Full(Chalk):\n    draft: str\n"), ("StateGraph(Chalk)", "StateGraph(Full)")]

ANSWERS = {
    "01-sign": {
        "right": (SIGNED, 'state["draft"] + " By " + state["cook"] + "."'),
        "constant": (SIGNED, '"Soup! By Ana."'),
        "same-result": (f'{{"draft": {SIGNED}}}', f"dict(text={SIGNED})"),
        "in-place": (f'return {{"draft": {SIGNED}}}', f'state["draft"] = {SIGNED}\n    return state'),
        "misspelt-key": ('{"draft":', '{"darft":'),
        "new-field": [("cook: str", "cook: str\n    text: str"), ('{"draft":', '{"text":')],
        "still-dropped": ('{"draft":', '{"Draft":'),
        "not-returned": (f'return {{"draft": {SIGNED}}}', f'state["draft"] = {SIGNED}'),
        "whole-state": ('{"draft":', '{**state, "draft":'),
        "unknown-key": ("state['cook']", "state['cooks']"),
        "unnamed: the wrong field": ('{"draft":', '{"cook":'),
        "unnamed: no full stop": ('}."', '}"'),
    },
    "01-half-price": {
        "right": (MENU, '{name: cost // 2 if name == dish else cost for name, cost in state["prices"].items()}'),
        "right: changes a copy": (
            f'return {{"prices": {MENU}}}',
            'prices = dict(state["prices"])\n    prices[dish] //= 2\n    return {"prices": prices}',
        ),
        "constant": (MENU, '{"soup": 3, "tea": 3}'),
        "same-result": (MENU, '{dish: int(state["prices"][dish] / 2)}'),
        "in-place": (
            f'return {{"prices": {MENU}}}',
            'state["prices"][dish] //= 2\n    return {"prices": state["prices"]}',
        ),
        "misspelt-key": ('{"prices":', '{"price":'),
        "dropped-key: a misspelling is not the dish": ('{"prices":', '{"price":'),
        "old-wins": (MENU, '{dish: state["prices"][dish] // 2, **state["prices"]}'),
        "top-level": (f'{{"prices": {MENU}}}', MENU),
        "quoted-dish": (", dish:", ', "dish":'),
        "not-rounded": ("// 2", "/ 2"),
        "whole-state": ('{"prices":', '{**state, "prices":'),
        "unnamed: no update": ("return {", "{"),
        "unnamed: halves every price": (MENU, '{name: cost // 2 for name, cost in state["prices"].items()}'),
        "unnamed: copies the state into the prices": ('**state["prices"]', "**state"),
    },
    "01-chalkboard": {
        "right": ('state.get("revisions", 0) + 1', 'state["revisions"] + 1 if "revisions" in state else 1'),
        "right: hinted with the schema": ("(state):", "(state: Chalk):"),
        "right: with edges": (SEQUENCE, f'{TWO_NODES}.add_edge("headline", "price_tag").add_edge("price_tag", END)'),
        "constant": ("""f"{state['draft']} for {state['price']}\"""", '"SOUP for 6"'),
        "same-result": ("chalkboard = ", "chalkboard = None\ngraph = "),
        "in-place": ("def price_tag(state):", 'def price_tag(state):\n    state["dish"] = state["draft"]'),
        "misspelt-key": ('"revisions": state.get', '"revision": state.get'),
        "undeclared": ("    revisions: int\n", ""),
        "undeclared: and only read": ("    price: int\n", ""),
        "same-step": (SEQUENCE, f'{TWO_NODES}.add_edge(START, "price_tag")'),
        "narrow-hint": [*SUBCLASS, ("(state):", "(state: Chalk):")],
        "narrow-hint: with no error": [*SUBCLASS, ("headline(state)", "headline(state: Chalk)")],
        "narrow-hint: an earlier class": ("headline(state)", "headline(state: Counted)"),
        "no-default": ('state.get("revisions", 0)', 'state["revisions"]'),
        "one-node-ran": (SEQUENCE, TWO_NODES),
        "not-counted": ('state["revisions"] + 1', "1"),
        "not-counted: by the first node": (', "revisions": state.get("revisions", 0) + 1', ', "revisions": 1'),
        "whole-state": ('return {"draft"', 'return {**state, "draft"'),
        "unnamed: no capitals": (".upper()", ""),
    },
}
