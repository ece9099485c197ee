PRICE = 'return {"price": 5 * state["cups"]}'

ANSWERS = {
    "00-new-price": {
        "right": ('5 * state["cups"]', 'state["cups"] * 5'),
        "constant": ('5 * state["cups"]', "15"),
        "one-cup": ('5 * state["cups"]', "5"),
        "same-result": (PRICE, 'cup = 5\n    return {"price": 4 * state["cups"]}'),
        "in-place": (PRICE, 'state["price"] = 5 * state["cups"]\n    return state'),
        "misspelt-key": ('"price"', '"prise"'),
        "unknown-key": ('state["cups"]', 'state["cup"]'),
        "exit": (PRICE, "import sys\n    sys.exit()"),
    },
}
