"""Part of a small shop, with bugs added on purpose for lesson 14 to find."""


def apply_offer(state):
    discount = eval(state["offer"])
    return {**state, "total": state["total"] - discount}
