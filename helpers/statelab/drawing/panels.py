"""One step in full, as HTML: what each node read and returned, each merge, and the state afterwards."""

from html import escape
from itertools import islice
from typing import Any

from statelab.drawing.grids import heading_of, input_word, targets_of
from statelab.drawing.timelines import timeline
from statelab.model.records import Merge, Step, Task, Trace
from statelab.model.values import ABSENT, START
from statelab.phrasing import count, cut, cut_name, is_too_long, show, show_error, show_node

# A panel lists this many of each, and counts the rest or leaves them out.
_TASKS, _MERGES, _FIELDS, _SUSPECTS, _TARGETS, _KEYS, _LAST_ITEMS = 6, 12, 40, 3, 40, 8, 30
_WHOLE, _PART = 240, 80  # Columns for a value on a line of its own, and for one entry of a dict.
_COUNT_WIDTH = 20  # Room for the words that count a list's earlier items.


def panel(run: Trace, step: Step) -> str:
    """The classes used here are styled by the explorer."""
    tasks = sorted(step.tasks, key=lambda task: not task.error) if len(step.tasks) > _TASKS else step.tasks
    ran = "".join(_task(task) for task in tasks[:_TASKS]) + _more(len(tasks) - _TASKS, "more task")
    if not tasks:
        ran = _block(input_word(step), _line("given", _value(step.input)))
    merged = "".join(_merge(run, merge, len(step.tasks) > 1) for merge in step.merges[:_MERGES])
    merged += _more(len(step.merges) - _MERGES, "more merge")
    merged += "".join(_line(name, f"✎ edited to {_value(value)}", "sl-field") for name, value in step.edits.items())
    if step.error:
        merged += (
            f'<div class="sl-bad">✕ {escape(show_error(step.error, 300))}<br>Nothing from this step was saved.</div>'
        )
    elif step.status == "paused":
        merged += '<div class="sl-quiet">Paused. Any write above is merged for good when the step finishes.</div>'
    state = "".join(_line(name, _value(value), "sl-field") for name, value in islice(step.state.items(), _FIELDS))
    state += _more(len(step.state) - _FIELDS, "more field")
    return (
        f'<div class="sl-heading">Step {escape(heading_of(step))}</div>{ran}'
        f"{_block('merges', merged or _quiet('No field was written.'), 'sl-caption')}"
        f"{_block('state afterwards', state or _quiet('No field has a value.'), 'sl-caption')}"
    )


def _task(task: Task) -> str:
    if task.node == START:
        lines = _line("given", _value(task.returned))
    elif task.cached:
        lines = _line("cached", _value(dict(task.writes)))
    else:
        lines = _line("was sent" if task.sent else "read", _value(task.read)) if task.read is not ABSENT else ""
        if task.returned is not ABSENT:
            lines += _line("returned", _value(task.returned))
        elif task.writes and not task.carried_over:
            lines += _line("wrote", _value(dict(task.writes)))
    if task.carried_over:
        lines += _line("", _quiet("It finished earlier, and did not run again."))
    if task.dropped:
        lines += _line("✕ dropped", _value(task.dropped), "sl-bad")
    for change in task.mutations[:_MERGES]:
        who = f"the {change.by}" + "".join(f" or {escape(show_node(other))}" for other in change.alongside[:_SUSPECTS])
        effect = "The state changed with it." if change.leaked else "The state did not change."
        what = f"{escape(show_node(str(change.field)))}: {_value(change.before, 60)} → {_value(change.after, 60)}"
        lines += _line("⚠ in place", f"{what} by {who}. {effect}", "sl-bad")
    lines += "".join(_line("router read", _value(route.read)) for route in task.routes[:2])
    if targets := targets_of(task):
        lines += _line("routed to", escape(cut(", ".join(targets[:_TARGETS]), 120)))
    lines += "".join(_line("‖ asked", _value(each.value)) for each in task.interrupts[:_TASKS])
    if task.attempts > 1:
        lines += _line("retried", f"It was called {task.attempts} times.")
    if task.error:
        lines += _line("✕ raised", escape(show_error(task.error)), "sl-bad")
    for child in task.subgraphs[:2]:
        picture = timeline(child)._repr_html_()
        lines += f"<details><summary>Open its subgraph</summary>{picture}</details>"
    return _block(show_node(task.node), lines)


def _merge(run: Trace, merge: Merge, names_writer: bool) -> str:
    rule = escape(run.fields[merge.field].label)
    left, right, result = (_value(each, 70) for each in (merge.left, merge.right, merge.result))
    called = f"{rule}({left}, {right})"
    words = {
        "reduce": f"{called} → <b>{result}</b>",
        "batch": f"{rule} took {right} → <b>{result}</b>",
        "first": f"no value yet, so <b>{right}</b> is stored",
        "replace": f"<b>{right}</b> replaces {left}",
        "overwrite": f"<b>{result}</b> overwrites {left}, with no reducer call",
        "ignored": f"✕ {right} is ignored because of the Overwrite",
        "refused": f"✕ {called} raised" if run.fields[merge.field].has_reducer else f"✕ {right} is refused",
    }[merge.how]
    if names_writer:
        words += _quiet(f" from {show_node(merge.writer)}")
    return _line(merge.field, words, "sl-field")


def _value(value: Any, width: int = _WHOLE) -> str:
    """Of a dict that is too long, something of every entry. Of such a list, the end, where the news is."""
    text, is_cut = show(value, width), is_too_long(value, width)
    if is_cut and isinstance(value, dict) and width > _PART:
        entries = [
            f"<code>{escape(show(key, 30))}: </code>{_value(item, _PART)}" for key, item in islice(value.items(), _KEYS)
        ]
        return "<br>".join(entries) + _more(len(value) - _KEYS, "more key")
    if is_cut and type(value) is list and len(value) > 1:
        last = [show(item, width - _COUNT_WIDTH) for item in value[-_LAST_ITEMS:]]
        while len(last) > 1 and (len(last) == len(value) or len(", ".join(last)) > width - _COUNT_WIDTH):
            del last[0]
        return f"<code>[{_quiet(f'{len(value) - len(last):,} earlier')}, {escape(', '.join(last))}]</code>"
    return f"<code>{escape(text)}</code>"


def _line(label: Any, html: str, style: str = "") -> str:
    name = escape(cut_name(show_node(str(label)), 24))
    return f'<div class="sl-line {style}"><span>{name}</span><span>{html}</span></div>'


def _block(title: str, html: str, style: str = "sl-node") -> str:
    name = escape(cut_name(title, 40))
    return f'<div class="sl-block"><div><span class="{style}">{name}</span></div><div>{html}</div></div>'


def _quiet(text: str) -> str:
    return f'<span class="sl-quiet">{escape(text)}</span>'


def _more(number: int, noun: str) -> str:
    return f"<div>{_quiet(f'… {count(number, noun)}')}</div>" if number > 0 else ""
