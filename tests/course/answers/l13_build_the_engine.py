from tests.course.answering import NotPossible

CHANGES_ITSELF = NotPossible("A channel is meant to change itself, and nothing else uses the list that it receives.")
FOLD = "self.value = write if self.value is EMPTY else self.reducer(self.value, write)"
UPDATE = "channel.update([update[field] for update in in_order if field in update])"
RUN_NODES = "updates = {name: design.nodes[name](read(channels)) for name in due}"
MERGE = "        apply_writes(channels, updates)\n"

ANSWERS = {
    "13-last-value": {
        "right": ("if writes:\n            self.value = writes[0]", "for self.value in writes:\n            pass"),
        "constant": ("writes[0]", "1"),
        "stores-list": ("writes[0]", "writes"),
        "no-writes": ("if writes:", "if True:"),
        "equal-writes": ("len(writes)", "len(set(writes))"),
        "one-wins": ('raise InvalidUpdateError("Two writes in one step, and no reducer.")', "pass"),
        "unnamed: another error is raised": ("InvalidUpdateError", "ValueError"),
        "right: with pop": ("writes[0]", "writes.pop()"),
        "same-result": ("self.value = writes[0]", "return writes[0]"),
        "in-place": CHANGES_ITSELF,
        "misspelt-key": ("self.value = writes[0]", "self.vaule = writes[0]"),
        "misspelt-value": ("self.value = writes[0]", "self.values = writes[0]"),
        "empty-looking": ("if writes:", "if writes and writes[0] is not None:"),
    },
    "13-reduced": {
        "right": (
            f"for write in writes:\n            {FOLD}",
            "import functools\n"
            "        values = [each for each in [self.value, *writes] if each is not EMPTY]\n"
            "        self.value = functools.reduce(self.reducer, values) if values else EMPTY",
        ),
        "constant": (FOLD, "self.value = 1"),
        "same-result": (FOLD, "self.reducer(self.value, write)"),
        "in-place": CHANGES_ITSELF,
        "misspelt-key": ("self.value = write if", "self.vaule = write if"),
        "misspelt-value": ("self.value = write if", "self.values = write if"),
        "one-write: the first": ("in writes", "in writes[:1]"),
        "unnamed: each write is merged twice": ("in writes", "in writes * 2"),
        "one-write: of two equal writes": (
            "in writes",
            "in [w for n, w in enumerate(writes) if w not in writes[:n]]",
        ),
        "empty-left": ("write if self.value is EMPTY else ", ""),
        "whole-list": ("(self.value, write)", "(self.value, writes)"),
        "stored-and-merged": (FOLD, "self.value = self.reducer(write if self.value is EMPTY else self.value, write)"),
        "always-adds": ("self.reducer(self.value, write)", "self.value + write"),
        "swapped": ("(self.value, write)", "(write, self.value)"),
        "one-write": ("in writes", "in writes[-1:]"),
        "zero-is-empty": ("self.value is EMPTY", "self.value is EMPTY or not self.value"),
    },
    "13-apply-writes": {
        "right": """
            def apply_writes(channels, updates):
                writes = {}
                for _, update in sorted(updates.items()):
                    for key, value in (update or {}).items():
                        writes.setdefault(key, []).append(value)
                for key in writes.keys() & channels.keys():
                    channels[key].update(writes[key])
        """,
        "constant": (UPDATE, "channel.update([1])"),
        "same-result": ("if field in update", "if field in updates"),
        "in-place": ("update[field]", "update.pop(field)"),
        "misspelt-key": ("channel.update", "channel.updtae"),
        "unnamed: an unknown key drops its whole update": (
            "if field in update",
            "if field in update and update.keys() <= channels.keys()",
        ),
        "unknown-key": (UPDATE, f"{UPDATE}\n    [channels[key] for update in in_order for key in update]"),
        "none-update": (" or {}", ""),
        "one-at-a-time": (UPDATE, "[channel.update([update[field]]) for update in in_order if field in update]"),
        "not-a-list": (UPDATE, "[channel.update(update[field]) for update in in_order if field in update]"),
        "finishing-order": ("sorted(updates)", "updates"),
    },
    "13-next-nodes": {
        "right": ("targets - {END}", "{each for each in targets if each != END}"),
        "constant": ("targets - {END}", '{"a"}'),
        "same-result": ("source == name", "target == name"),
        "in-place": ("deepcopy(channels)", "channels"),
        "misspelt-key": ("design.edges", "design.egdes"),
        "earlier-stage": ("def next_nodes", "def apply_writes(channels, updates): pass\ndef next_nodes"),
        "end-is-a-node": (" - {END}", ""),
        "real-channels": ("deepcopy(channels)", "dict(channels)"),
        "end-not-there": ("return targets - {END}", "targets.remove(END)\n    return targets"),
        "unnamed-update": ("{name: update}", "update"),
        "unread-channels": ("read(preview)", "preview"),
        "edges-lost": (
            "targets.add(design.routers[name](read(preview)))",
            "targets = {design.routers[name](read(preview))}",
        ),
        "router": ("read(preview)", "read(channels)"),
    },
    "13-stream": {
        "right": """
            def stream(design, given, limit):
                channels = make_channels(design.schema)
                due = next_nodes(design, START, given, channels)
                apply_writes(channels, {START: given})
                yield read(channels)
                for _ in range(limit):
                    if not due:
                        return
                    updates = {name: design.nodes[name](read(channels)) for name in sorted(due, reverse=True)}
                    due = {each for name in due for each in next_nodes(design, name, updates[name], channels)}
                    apply_writes(channels, updates)
                    yield read(channels)
                raise GraphRecursionError
        """,
        "constant": 'def stream(design, given, limit):\n    yield from [{"total": 1}, {"total": 3}]',
        "same-result": (f"{MERGE}        yield read(channels)\n", f"        yield read(channels)\n{MERGE}"),
        "in-place": ("yield read(channels)", "given.update(read(channels))\n        yield read(channels)"),
        "misspelt-key": ("design.nodes", "design.ndoes"),
        "earlier-stage": ("def stream", "def next_nodes(design, name, update, channels): return set()\ndef stream"),
        "unnamed: the router is not shown the update": ("name, update, channels)", "name, {}, channels)"),
        "endless": ("            return\n", "            while True: pass\n"),
        "no-yield": ("yield read(channels)", "read(channels)"),
        "stops-early": ("if not due:", "if due:"),
        "input-not-yielded": ("yield read(channels)", "if step:\n            yield read(channels)"),
        "limit": ("step == limit", "step == limit + 1"),
        "never-done": ("if not due:", "if not updates:"),
        "shared-state": (
            RUN_NODES,
            "state = read(channels)\n        updates = {name: design.nodes[name](state) for name in sorted(due)}",
        ),
        "late-routing": [(MERGE, ""), ("        due = set()\n", f"{MERGE}        due = set()\n")],
        "merged-early": (
            MERGE,
            "        for name in sorted(updates):\n            apply_writes(channels, {name: updates[name]})\n",
        ),
    },
}
