from tests.course.answering import NotPossible

LOAN = 'return {"in_stock": state.in_stock - state.wanted}'
NO_CONFIRM = ("[lend, confirm]", "[lend]")

ANSWERS = {
    "06-riders": {
        "right": ("int = Field(ge=1, le=8)", "Annotated[int, Field(gt=0, lt=9)]"),
        "constant": ("15 * state.riders", "15"),
        "has-default": ("Field(ge=1", "Field(1, ge=1"),
        "one-limit": ("ge=1, ", ""),
        "too-strict": ("le=8", "lt=8"),
        "too-loose": ("ge=1", "ge=0"),
        "right: with Literal": [
            ("class Ride", "from typing import Literal\n\n\nclass Ride"),
            ("int = Field(ge=1, le=8)", "Literal[1, 2, 3, 4, 5, 6, 7, 8]"),
        ],
        "right: strict": ("le=8", "le=8, strict=True"),
        "same-result": ("int = Field(ge=1, le=8)", "Annotated[int, range(1, 9)]"),
        "in-place": ('return {"fare": 15 * state.riders}', "state.fare = 15 * state.riders\n    return state"),
        "misspelt-key": ('{"fare"', '{"fair"'),
        "misspelt-key: in the schema": ("riders: int", "rider: int"),
        "unnamed: another field is required": ("fare: int = 0", "fare: int"),
    },
    "06-call-out": {
        "right": [('{"bill": 25}', "{}"), ("state.parts", "state.parts + 25")],
        "constant": [("state.parts", "12"), ("30 * state.hours", "60")],
        "no-reducer": [
            ("Annotated[int, operator.add]", "int"),
            ("state.parts", "state.bill + state.parts"),
            ("30 *", "state.bill + 30 *"),
        ],
        "fee-twice": ("state.parts", "state.bill + state.parts"),
        "node-not-run": ('START, "call_out"', 'START, "fit_parts"'),
        "same-result": [("= 0", "= 25"), ('{"bill": 25}', '{"bill": state.bill}')],
        "in-place": ('return {"bill": 25}', "state.bill += 25"),
        "misspelt-key": ('{"bill": 25}', '{"bil": 25}'),
        "unnamed: the wrong fee": ("25", "20"),
    },
    "06-stock": {
        "right": [NO_CONFIRM, (LOAN, "return Rack(in_stock=state.in_stock - state.wanted, wanted=state.wanted)")],
        "constant": ("state.in_stock - state.wanted", "-2"),
        "checked-too-soon": ('[lend, confirm]).add_edge(START, "lend")', '[confirm, lend]).add_edge(START, "confirm")'),
        "hushed": ("state.in_stock - state.wanted", "max(0, state.in_stock - state.wanted)"),
        "own-error": (LOAN, f"if state.wanted > state.in_stock:\n        raise ValueError('Too many')\n    {LOAN}"),
        "no-rule": (" = Field(ge=0)", ""),
        "checked-too-soon: in parallel": (
            "add_sequence([lend, confirm])",
            'add_node(lend).add_node(confirm).add_edge(START, "confirm")',
        ),
        "right: with a router": [
            NO_CONFIRM,
            (".compile()", '.add_conditional_edges("lend", lambda state: END).compile()'),
        ],
        "same-result": [NO_CONFIRM, (".compile()", '.add_edge("lend", END).compile()')],
        "in-place": (LOAN, "state.in_stock -= state.wanted\n    return state"),
        "misspelt-key": ('{"in_stock"', '{"instock"'),
        "unnamed: the limit is too low": ("ge=0", "ge=-9"),
        "unnamed: the last bike cannot be lent": ("ge=0", "gt=0"),
    },
    "06-tandems": {
        "right": ('"pairs": state.pairs, "days": state.days', "**state.model_dump()"),
        "constant": ("20 * state.pairs * state.days", "120"),
        "square-brackets": ("state.pairs", 'state["pairs"]'),
        "cost-required": ("cost: int = 0", "cost: int"),
        "cost-undeclared": ("    cost: int = 0\n", ""),
        "days-required": ("days: int = 1", "days: int"),
        "not-pydantic": [("class Tandem(BaseModel)", "@dataclass\nclass Tandem"), (" = Field(ge=1)", "")],
        "text-stored": ('"pairs": state.pairs, ', ""),
        "default-not-stored": ('"days": state.days', '**({"days": state.days} if state.days > 1 else {})'),
        "no-rule": (" = Field(ge=1)", ""),
        "no-rule: pairs has a default": ("Field(ge=1)", "Field(1, ge=1)"),
        "same-result": NotPossible("The starter is None, so it has no result."),
        "in-place": (
            'return {"pairs": state.pairs, "days": state.days, "cost": 20 * state.pairs * state.days}',
            "state.cost = 20 * state.pairs * state.days\n    return state",
        ),
        "misspelt-key": ('"cost"', '"costs"'),
        "misspelt-key: in the schema": ("cost: int", "cots: int"),
        "unnamed: the wrong price": ("20 *", "25 *"),
        "unnamed: the wrong price, with a dataclass": [
            ("class Tandem(BaseModel)", "@dataclass\nclass Tandem"),
            (" = Field(ge=1)", ""),
            ("20 *", "25 *"),
        ],
    },
}
