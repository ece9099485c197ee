"""Part of a small shop, with bugs added on purpose for lesson 14 to find."""


def add_item(item, basket=[], notes={}):  # noqa: B006
    basket.append(item)
    return basket, notes.get(item)
