from tests.course.answering import NotPossible

MASKED = r'[HumanMessage(re.sub(r"\d", "*", old.text), id=old.id) for old in from_customer]'
REMOVALS = '[RemoveMessage(message.id) for message in state["messages"][-2:]]'
REPLY = "[stand_in.invoke(prompt)]"
NO_IDS = MASKED.replace(", id=old.id", "")

ANSWERS = {
    "04-moment": {
        "right": ("StateGraph(Enquiry)", "StateGraph(MessagesState)"),
        "constant": [
            ("Annotated[list, add_messages]", "list"),
            ('[AIMessage("We', '[HumanMessage("Any Emma?"), AIMessage("We'),
        ],
        "no-reducer": ("Annotated[list, add_messages]", "list"),
        "ids-differ": ('it.", id="stock"', 'it."'),
        "ids-differ: no ids": (', id="stock"', ""),
        "same-result": ("add_messages", "lambda left, right: left + right"),
        "in-place": (
            'return {"messages": [AIMessage("We have it.", id="stock")]}',
            'state["messages"][-1].content = "We have it."',
        ),
        "misspelt-key": ("messages: Annotated", "mesages: Annotated"),
        "not-a-reducer": ("add_messages", '"add_messages"'),
        "unnamed: confirm never runs": ("[stall, confirm]", "[stall]"),
        "unnamed: stall never runs": ('START, "stall"', 'START, "confirm"'),
    },
    "04-mask": {
        "right": (MASKED, r'[m.model_copy(update={"content": re.sub(r"\d", "*", m.text)}) for m in from_customer]'),
        "constant": (MASKED, '[HumanMessage("PIN ****", id="q1")]'),
        "in-place": (
            f'return {{"messages": {MASKED}}}',
            'for old in from_customer:\n        old.content = re.sub(r"[0-9]", "*", old.text)',
        ),
        "new-ids": (MASKED, f'[RemoveMessage(REMOVE_ALL_MESSAGES), *{NO_IDS}, AIMessage("Noted.")]'),
        "moved": (MASKED, f"[RemoveMessage(old.id) for old in from_customer] + {NO_IDS}"),
        "speaker-changed": (' if message.type == "human"', ""),
        "assistant-masked": [("HumanMessage(", "type(old)("), (' if message.type == "human"', "")],
        "only-one": ("in from_customer]", "in from_customer[-1:]]"),
        "same-result": ("id=old.id", "name=old.id"),
        "misspelt-key": ('return {"messages"', 'return {"mesages"'),
        "in-place: and returned": (
            f'return {{"messages": {MASKED}}}',
            'for old in from_customer:\n        old.content = re.sub(r"[0-9]", "*", old.text)\n    return state',
        ),
        "right: as dicts": (
            MASKED,
            r'[{"role": "user", "content": re.sub(r"\d", "*", old.text), "id": old.id} for old in from_customer]',
        ),
        "unnamed: one star for a whole number": (r'r"\d"', r'r"\d+"'),
        "unnamed: the customer becomes the assistant": ("HumanMessage(", "AIMessage("),
    },
    "04-undo": {
        "right": (REMOVALS, '[RemoveMessage(REMOVE_ALL_MESSAGES), *state["messages"][:-2]]'),
        "constant": (REMOVALS, '[RemoveMessage("q2"), RemoveMessage("a2")]'),
        "too-few": ('state["messages"][-2:]', '(state["messages"][-2], state["messages"][-1])'),
        "not-an-id": ("message.id", "message"),
        "bare-ids": ("RemoveMessage(message.id)", "message.id"),
        "wrong-end": ("[-2:]", "[:-2]"),
        "only-one": ("[-2:]", "[-1:]"),
        "short-history-kept": (
            "def undo(state):",
            'def undo(state):\n    if len(state["messages"]) < 2:\n        return {}',
        ),
        "not-an-id: a position": (REMOVALS, "[RemoveMessage(-2), RemoveMessage(-1)]"),
        "same-result": (REMOVALS, 'list(state["messages"])[:-2]'),
        "in-place": (f'return {{"messages": {REMOVALS}}}', 'del state["messages"][-2:]\n    return state'),
        "misspelt-key": ('return {"messages"', 'return {"mesages"'),
        "misspelt-key: when reading": ('state["messages"]', 'state["mesages"]'),
        "right: with Overwrite": [
            ("def undo", "from langgraph.types import Overwrite\n\n\ndef undo"),
            (REMOVALS, 'Overwrite(state["messages"][:-2])'),
        ],
        "unnamed: three are removed": ("[-2:]", "[-3:]"),
        "unnamed: an index that is always wrong": (REMOVALS, '[RemoveMessage(state["messages"][9].id)]'),
    },
    "04-shop": {
        "right": ('state["messages"][-5:]', 'trim_messages(state["messages"], max_tokens=5, token_counter=len)'),
        "constant": ("{state['hours']}", "9 to 5"),
        "hours-undeclared": ("StateGraph(Shop)", "StateGraph(MessagesState)"),
        "system-missing": ("invoke(prompt)", "invoke(prompt[-5:])"),
        "wrong-window": ("[-5:]", ""),
        "system-stored": (REPLY, "[*prompt, stand_in.invoke(prompt)]"),
        "bare-string": (REPLY, "stand_in.invoke(prompt).text"),
        "history-lost": ("class Shop(MessagesState):", "class Shop(TypedDict):\n    messages: list"),
        "history-lost: removed": (REPLY, '[RemoveMessage(state["messages"][0].id), stand_in.invoke(prompt)]'),
        "system-missing: no hours": ("{state['hours']}", "today"),
        "same-result": NotPossible("The starter is None, so it has no result."),
        "in-place": (f'return {{"messages": {REPLY}}}', 'state["messages"].append(stand_in.invoke(prompt))'),
        "misspelt-key": ('return {"messages"', 'return {"mesages"'),
        "misspelt-key: in the schema": ("hours: str", "huors: str"),
        "right: a pair for the system message": ("SystemMessage(", '("system", '),
        "unnamed: the model is called twice": (REPLY, "[stand_in.invoke(prompt), stand_in.invoke(prompt)]"),
        "unnamed: the reply is not returned": (f'return {{"messages": {REPLY}}}', "stand_in.invoke(prompt)"),
    },
}
