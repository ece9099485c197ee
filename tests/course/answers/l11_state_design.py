from tests.course.answering import NotPossible

SUM = "sum(state['wanted'].values())"
UNCHECKED = ("read_checked(state)", 'Path(state["path"]).read_bytes()')
COUNT_IN_PLACE = 'state["lines"] = len(read_checked(state).splitlines())\n    return state'
SEQUENCE = "[new_text, check_length, check_price, judge]"
RESET = 'return {"problems": Overwrite([])}'

ANSWERS = {
    "11-total": {
        "right": (SUM, "sum(n for _, n in state['wanted'].items())"),
        "constant": (SUM, "11"),
        "same-result": [
            ("    note: str", "    total: int\n    note: str"),
            ('"milk": 2}}', '"milk": 2}, "total": sum(state["wanted"].values()) + 2}'),
            (SUM, "state['total']"),
        ],
        "in-place": ('return {"wanted": {**state["wanted"], "milk": 2}}', 'state["wanted"]["milk"] = 2'),
        "misspelt-key": ('{"note"', '{"notes"'),
        "still-read: and still written": [('"milk": 2}}', '"milk": 2}, "total": 2}'), (SUM, "state['total']")],
        "unnamed: only the milk is counted": (SUM, "state['wanted']['milk']"),
        "still-stored": ("    note: str", "    total: int\n    note: str"),
        "still-read": (SUM, "state['total']"),
        "kinds-counted": (SUM, "len(state['wanted'])"),
    },
    "11-invoice": {
        "right": """
            class Invoice(TypedDict):
                path: str
                fingerprint: bytes
                lines: int

            def note(state):
                return {"fingerprint": hashlib.blake2b(Path(state["path"]).read_bytes()).digest()}

            def tally(state):
                if note(state)["fingerprint"] != state["fingerprint"]:
                    raise ValueError("changed")
                return {"lines": Path(state["path"]).read_text().count("\\n")}

            invoices = StateGraph(Invoice).add_sequence([note, tally]).add_edge(START, "note").compile()
        """,
        "constant": ("len(read_checked(state).splitlines())", "read_checked(state) and 500"),
        "same-result": [
            ("    lines: int", "    content: bytes\n    lines: int"),
            ('{"digest":', '{"content": Path(state["path"]).read_bytes(), "digest":'),
        ],
        "in-place": ('return {"lines": len(read_checked(state).splitlines())}', COUNT_IN_PLACE),
        "misspelt-key": ('{"digest":', '{"digets":'),
        "endless-loop": ('"count_lines", END', '"count_lines", "receive"'),
        "unnamed: a key that no node writes": ("read_checked(state)", 'state["content"]'),
        "unchecked": UNCHECKED,
        "undeclared": ("    digest: str\n", ""),
        "hash-object": [("digest_of(", "hashlib.sha256("), UNCHECKED],
    },
    "11-proofreader": {
        "right": [
            ("list[str], operator.add", "list[str], lambda left, right: [] if right is None else left + right"),
            ("Overwrite([])", "None"),
        ],
        "right: the checks run in one step": (
            f"add_sequence({SEQUENCE})",
            "add_sequence([new_text, check_length]).add_node(check_price).add_node(judge)"
            '.add_edge("new_text", "check_price").add_edge(["check_length", "check_price"], "judge")',
        ),
        "same-result": NotPossible("The starter is None, and has no result."),
        "in-place": (RESET, 'state["problems"].clear()'),
        "misspelt-key": ('{"problems"', '{"problem"'),
        "misspelt-key: in the schema": ("    checked:", "    cheked:"),
        "reset-last": [
            (SEQUENCE, "[check_length, check_price, judge, new_text]"),
            ('START, "new_text").add_edge("judge"', 'START, "check_length").add_edge("new_text"'),
        ],
        "unnamed: the reset is between the checks": [
            (SEQUENCE, "[check_length, new_text, check_price, judge]"),
            ('START, "new_text"', 'START, "check_length"'),
        ],
        "constant": ("judge]", '("judge", lambda state: {"verdict": "#1: too long, no price"})]'),
        "problems-replaced": [("Annotated[list[str], operator.add]", "list[str]"), ("Overwrite([])", "[]")],
        "count-replaced": ("Annotated[int, operator.add]", "int"),
        "no-checkpointer": ("checkpointer=InMemorySaver()", ""),
        "stale-problems": ("Overwrite([])", "[]"),
        "count-reset": ("Overwrite([])", 'Overwrite([]), "checked": Overwrite(0)'),
        "no-output-schema": (", output_schema=Verdict", ""),
        "no-input-schema": (", input_schema=Line", ""),
    },
}
