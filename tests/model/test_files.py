"""Writing a file safely, and refusing one that is not a sound trace."""

import json
import os
import random
import sys
from pathlib import Path

import pytest
from tests.model.round_trip import reloaded, writing
from tests.model.sample import sample_run
from tests.model.user_values import Meter

import statelab as sl
from statelab.model.loading import from_document
from statelab.model.saving import as_document
from statelab.model.trace_file import table

SAMPLE = Path(__file__).with_name("format_1.json")


@pytest.fixture
def document():
    return as_document(writing("first", "second"))


def add(document, *rows):
    """Add rows to the table, and return the number of the last."""
    document["values"] += rows
    return len(document["values"]) - 1


def set_field(document, record, name, value_row):
    """Point a field of the last record of this class at another row."""
    rows = document["values"]
    row = [each for each in rows if type(each) is list and each[0] == "record" and rows[each[1]] == record][-1]
    names = [rows[part] for part in rows[row[2]][1:]]
    row[3 + names.index(name)] = value_row


def test_the_sample_of_format_1_opens():
    run = sl.load(SAMPLE)
    assert [step.nodes for step in run.steps] == [
        (),
        ("plan",),
        ("price", "price"),
        ("approve",),
        (),
        ("approve",),
        ("pay",),
    ]
    state = run.steps[-1].state
    assert [message.content for message in state["messages"]] == ["My card is [redacted]", "Two stops."]
    assert (str(state["total"]), repr(state["card"]), state["stop"].city) == ("25.00", "<redacted>", "Oslo")
    assert run.steps[3].tasks[0].subgraph.interrupts[0].value == {"pay": state["total"]}
    assert isinstance(run.error, KeyError)
    assert run.error is run.steps[-1].error
    assert "Stop(city='Oslo'" in repr(sl.timeline(run))


def test_a_loaded_trace_says_why_it_cannot_run(tmp_path):
    with pytest.raises(ValueError, match="loaded from a file"):
        reloaded(writing(1), tmp_path).fork(0)


@pytest.mark.parametrize("name", ["run.txt", "run", "run.json.gz"])
def test_only_json_and_html_are_written(name, tmp_path):
    with pytest.raises(ValueError, match=r"must end in \.json"):
        writing(1).save(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_save_that_fails_leaves_the_earlier_file(tmp_path, monkeypatch):
    def fill_disk(descriptor):
        raise OSError(28, "No space left on device")

    writing("earlier").save(tmp_path / "run.json")
    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(sl.TraceFileError, match="No space left"):
        writing("later").save(tmp_path / "run.json")
    assert [path.name for path in tmp_path.iterdir()] == ["run.json"]
    assert sl.load(tmp_path / "run.json").output == {"item": "earlier"}


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(sl.TraceFileError, match="There is no folder .*runs"):
        writing(1).save(tmp_path / "runs" / "run.json")


def test_a_trace_that_could_not_be_loaded_is_not_saved(tmp_path):
    doubled = ["x"]
    for _ in range(30):
        doubled = [doubled, doubled]
    with pytest.raises(sl.TraceFileError, match="Cannot save this trace. It is too large"):
        writing(doubled).save(tmp_path / "run.json")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_are_fine(encoding, tmp_path):
    text = json.dumps(as_document(writing("é\n🎉")), indent=1, ensure_ascii=False, sort_keys=True)
    (tmp_path / "run.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert sl.load(tmp_path / "run.json").output == {"item": "é\n🎉"}


def test_a_file_that_is_cut_anywhere_says_so(tmp_path):
    data = SAMPLE.read_bytes()
    for length in range(30, len(data) - 1, 97):
        (tmp_path / "run.json").write_bytes(data[:length])
        with pytest.raises(sl.TraceFileError, match="run.json.*cut short"):
            sl.load(tmp_path / "run.json")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n", "not a trace"),
        (b"<html></html>", "not a trace"),
        (b"[1, 2]", "not a trace"),
        (b'{"cells": []}', "not a trace"),
        (b"[" * 100_000, "too deep"),
        (b'{"format": "statelab-trace", "version": 2}', "newer statelab wrote it, in format 2"),
        (b'{"format": "statelab-trace", "version": "1"}', "which version"),
        (b'{"format": "statelab-trace", "version": 1}', "table of values"),
        (b'{"format": "statelab-trace", "version": 1, "trace": 0, "values": [1]}', "should be the trace"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_other_files(data, message, tmp_path):
    (tmp_path / "run.json").write_bytes(data)
    with pytest.raises(sl.TraceFileError, match=message):
        sl.load(tmp_path / "run.json")


def test_a_missing_file_a_folder_and_a_file_that_is_too_large(tmp_path, monkeypatch):
    with pytest.raises(sl.TraceFileError, match="gone.json"):
        sl.load(tmp_path / "gone.json")
    with pytest.raises(sl.TraceFileError, match="is a folder"):
        sl.load(tmp_path)
    monkeypatch.setattr(table, "MAX_BYTES", 1000)
    with pytest.raises(sl.TraceFileError, match="more than 1,000 bytes"):
        sl.load(SAMPLE)


@pytest.mark.parametrize("kind", ["list", "tuple", "text"])
def test_a_value_that_doubles_in_each_row(kind, document):
    last = add(document, "text")
    for _ in range(60):
        last = add(document, [kind, last, last])
    with pytest.raises(sl.TraceFileError, match="too large"):
        from_document(document)


def test_runs_that_double_in_each_row(document):
    last = add(document, ["list", 0])
    for power in range(60):
        last = add(document, ["list", [last, 0, 2**power], [last, 0, 2**power]])
    with pytest.raises(sl.TraceFileError, match="too large"):
        from_document(document)


def test_subgraphs_that_double_at_each_level(document):
    rows = document["values"]
    latest = {rows[row[1]]: row for row in rows if type(row) is list and row[0] == "record"}
    for _ in range(40):
        inner = add(document, ["tuple", document["trace"], document["trace"]])
        for record, name in [("Task", "subgraphs"), ("Step", "tasks"), ("Trace", "steps")]:
            document["trace"] = add(document, list(latest[record]))
            set_field(document, record, name, inner)
            inner = add(document, ["tuple", document["trace"]])
    with pytest.raises(sl.TraceFileError, match="too large.*records"):
        from_document(document)


def test_values_nested_too_deep(document):
    last = 0
    for _ in range(table.MAX_DEPTH + 1):
        last = add(document, ["tuple", last])
    with pytest.raises(sl.TraceFileError, match="too deep"):
        from_document(document)


@pytest.mark.parametrize(
    "row",
    [
        [],
        {},
        [1],
        ["list", -1],
        ["list", 10**6],
        ["list", True],
        ["list", [0, 0, 9]],
        ["cycle", 0],
        ["dict", 0],
        ["pickle"],
    ],
    ids=str,
)
def test_a_row_that_breaks_the_format(row, document):
    number = add(document, row)
    with pytest.raises(sl.TraceFileError, match=f"damaged: row {number} "):
        from_document(document)


@pytest.mark.parametrize(
    ("record", "name", "value", "message"),
    [
        ("Trace", "steps", "first", "Trace.steps holds the wrong kind"),
        ("Step", "status", "first", "Step.status holds the wrong kind"),
        ("Task", "error", "first", "Task.error holds the wrong kind"),
        ("Merge", "field", "first", "a field that the graph does not have"),
        ("Step", "index", 0, "has another number"),
        ("Merge", "task", 1, "a task that it does not have"),
    ],
)
def test_a_record_of_the_wrong_shape(record, name, value, message, document):
    row = next(number for number, each in enumerate(document["values"]) if repr(each) == repr(value))
    set_field(document, record, name, row)
    with pytest.raises(sl.TraceFileError, match=message):
        from_document(document)


@pytest.mark.parametrize(("module", "name"), [("leaves_a_mark", "Meter"), ("builtins", "print"), ("pathlib", "Path")])
def test_nothing_that_a_file_names_is_imported_or_called(module, name, tmp_path, monkeypatch, capsys):
    (tmp_path / "leaves_a_mark.py").write_text("print('imported')\nclass Meter: ...")
    monkeypatch.syspath_prepend(tmp_path)
    document = as_document(writing(Meter(1)))
    rows = document["values"]
    rows[rows.index(Meter.__module__)], rows[rows.index("Meter")] = module, name

    item = from_document(document).output["item"]

    assert (type(item).__name__, type(item).__bases__, item.units) == (name, (object,), 1)
    assert "leaves_a_mark" not in sys.modules
    assert capsys.readouterr().out == ""


def test_a_file_with_one_wrong_reference_is_refused_or_can_be_drawn():
    text, chance, refused = json.dumps(as_document(sample_run())), random.Random(1), 0
    for _ in range(200):
        document = json.loads(text)
        number, row = chance.choice(
            [each for each in enumerate(document["values"]) if type(each[1]) is list and each[1][1:]]
        )
        row[chance.randrange(1, len(row))] = chance.randrange(number)
        try:
            run = from_document(document)
        except sl.TraceFileError:
            refused += 1
        else:
            assert repr(sl.timeline(run))
    assert 0 < refused < 200
