import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from filelock import FileLock

from statelab.course.folder import MANIFEST
from statelab.course.progress import progress_file
from statelab.course.progress.progress_file import (
    Answer,
    Progress,
    ProgressError,
    Work,
    dumps,
    load,
    merge_in,
    parse,
    record_attempt,
    record_prediction,
)

# Learners hold files like this one. Never edit it: a new format gets a sample of its own.
SAMPLE = (Path(__file__).parent / "samples" / "progress-format-1.json").read_text()
IN_SAMPLE = Progress(
    {"01-drafts": Answer("Only the later draft", True), "02-total": Answer("68 – the last write", False)},
    {"02-ledger": Work(True, 3, ("running-total",)), "03-last-ten": Work(False, 1, ())},
)
DAMAGED = {
    "empty": ("", "empty"),
    "cut short": (SAMPLE[:90], "not valid JSON at line 4"),
    "a list": ("[]", "not a progress file"),
    "a notebook": ('{"cells": [], "nbformat": 4}', "not a progress file"),
    "text for a flag": (SAMPLE.replace("false}", '"no"}'), "Prediction '02-total' needs"),
    "negative count": (SAMPLE.replace(": 3", ": -3"), "Exercise '02-ledger' needs"),
    "flag for a count": (SAMPLE.replace(": 3", ": true"), "Exercise '02-ledger' needs"),
    "number for a mistake": (SAMPLE.replace('"running-total"', "7"), "Exercise '02-ledger' needs"),
    "repeated id": (SAMPLE.replace("01-drafts", "02-total"), "'02-total' twice"),
    "long number": (SAMPLE.replace(": 3", ": " + "9" * 5000), "too long"),
    "huge": (SAMPLE + " " * 1_000_000, "too large"),
    "bottomless": ("[" * 200_000, "too deeply"),
    "deep": (SAMPLE.replace("{", '{"extra": ' + "[" * 500 + "]" * 500 + ",", 1), "too deeply"),
}


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.delenv("STATELAB_PROGRESS", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "progress.json"


def kernel(code):
    """A separate Python in the same folder."""
    source = "from statelab.course.progress.progress_file import *\n" + code
    return subprocess.Popen([sys.executable, "-c", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_format_1_always_opens(encoding, newline):
    assert parse(SAMPLE.replace("\n", newline).encode(encoding)) == IN_SAMPLE


def test_dumps_writes_format_1():
    assert json.loads(dumps(IN_SAMPLE)) == json.loads(SAMPLE)


def test_loading_creates_no_file(tmp_path):
    assert load() == Progress({}, {})
    assert not list(tmp_path.iterdir())


def test_the_file_is_at_the_top_of_the_course_folder(tmp_path, file, monkeypatch):
    (tmp_path / MANIFEST).write_text("{}")
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path / "docs")
    assert record_prediction("02-total", "121", True) == parse(file.read_bytes())


def test_the_environment_can_name_another_file(tmp_path, file, monkeypatch):
    other = tmp_path / "new folder" / "mine.json"
    monkeypatch.setenv("STATELAB_PROGRESS", str(other))
    assert record_prediction("02-total", "121", True) == parse(other.read_bytes())
    assert not file.exists()


def test_only_the_first_answer_is_kept():
    record_prediction("02-total", "六十八 \ud800", False)
    assert record_prediction("02-total", "121", True) == load()
    assert load().predictions == {"02-total": Answer("六十八 \ud800", False)}


def test_attempts_count_until_solved():
    for solved, mistake in [(False, "a"), (False, None), (False, "a"), (False, "b"), (True, None), (False, "c")]:
        assert record_attempt("02-ledger", solved, mistake) == load()
    assert load().exercises == {"02-ledger": Work(True, 5, ("a", "b"))}


def test_unknown_ids_and_keys_survive_a_rewrite(file):
    document = json.loads(SAMPLE) | {"name": "group B"}
    document["predictions"]["extra"] = {"first": "x", "right": True, "seconds": 4}
    document["exercises"]["03-last-ten"]["hints"] = [1]
    file.write_text(json.dumps(document))
    record_attempt("03-last-ten", False, None)
    document["exercises"]["03-last-ten"]["attempts"] = 2
    assert json.loads(file.read_text()) == document


def test_merging_keeps_both_sides_and_can_be_repeated(file):
    record_prediction("02-total", "121", True)
    record_prediction("04-ids", "Replaced", True)
    record_attempt("02-ledger", False, "no-reducer")
    record_attempt("03-last-ten", True, None)
    download = SAMPLE.replace("{", '{"name": "group B",', 1).encode()
    assert merge_in(download) == Progress(
        {**IN_SAMPLE.predictions, "02-total": Answer("121", True), "04-ids": Answer("Replaced", True)},
        {"02-ledger": Work(True, 3, ("no-reducer", "running-total")), "03-last-ten": Work(True, 1, ())},
    )
    once = file.read_text()
    assert merge_in(download) == load()
    assert file.read_text() == once
    assert json.loads(once)["name"] == "group B"


@pytest.mark.parametrize(("content", "cause"), [(b"\x89PNG\r\n\xff", "not text"), (b'{"format": 2}', "newer statelab")])
def test_merging_an_unreadable_file_changes_nothing(file, content, cause):
    file.write_text(SAMPLE)
    with pytest.raises(ProgressError, match=cause):
        merge_in(content)
    assert file.read_text() == SAMPLE


@pytest.mark.parametrize(("content", "cause"), DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_file_is_set_aside_with_the_cause(file, content, cause):
    file.write_text(content)
    notice = load().notice
    assert cause in notice and "progress.json.damaged-1" in notice
    assert file.with_name("progress.json.damaged-1").read_text() == content
    assert load() == Progress({}, {})


def test_a_second_damaged_file_does_not_replace_the_first(file):
    for content in ("one", "two"):
        file.write_text(content)
        assert "set aside" in record_attempt("02-ledger", True, None).notice
    assert [path.read_text() for path in sorted(file.parent.glob("*.damaged-*"))] == ["one", "two"]
    assert load().exercises == {"02-ledger": Work(True, 1, ())}


def test_a_newer_file_is_left_untouched(file):
    file.write_text('{"format": 2}')
    progress = record_prediction("02-total", "121", True)
    assert progress.predictions == {"02-total": Answer("121", True)}
    assert "newer statelab" in progress.notice and load().notice == progress.notice
    assert file.read_text() == '{"format": 2}'


def test_a_file_is_never_grown_past_what_can_be_read(file):
    file.write_text(SAMPLE)
    assert "too large" in record_prediction("04-ids", "x" * 1_000_000, True).notice
    assert load() == IN_SAMPLE


def test_a_folder_in_the_files_place_gets_a_notice(file):
    file.mkdir()
    assert "not being saved" in load().notice
    assert "not being saved" in record_attempt("02-ledger", True, None).notice


def test_a_lock_that_is_never_released_gets_a_notice(file, monkeypatch):
    monkeypatch.setattr(progress_file, "_LOCK_SECONDS", 0.05)
    with FileLock(file.with_name(".progress.json.lock")):
        assert "another notebook" in record_attempt("02-ledger", True, None).notice
    assert not file.exists()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_folder_shows_what_it_holds_with_a_notice(monkeypatch):
    # Root may write anywhere, so the kernel becomes nobody, who cannot enter pytest's own folders.
    code = """
import os
os.geteuid() or os.seteuid(65534)
progress = record_prediction("04-ids", "x", True)
print(list(progress.predictions), progress.notice)
"""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "progress.json")
        file.write_text(SAMPLE)
        file.parent.chmod(0o555)
        monkeypatch.setenv("STATELAB_PROGRESS", str(file))
        shown = kernel(code).communicate()[0]
        assert "['01-drafts', '02-total', '04-ids']" in shown and "read-only" in shown
        assert file.read_text() == SAMPLE


def test_two_kernels_writing_at_once_lose_nothing():
    code = """
print(flush=True); name = input()
for n in range(40):
    assert not record_attempt("02-ledger", False, None).notice
    assert not record_prediction(f"02-{name}{n}", "x", True).notice
"""
    kernels = {name: kernel(code) for name in "ab"}
    for each in kernels.values():
        each.stdout.readline()
    for name, each in kernels.items():
        print(name, file=each.stdin, flush=True)
    while any(each.poll() is None for each in kernels.values()):
        assert load().notice is None
        time.sleep(0.005)
    assert [each.communicate() and each.returncode for each in kernels.values()] == [0, 0]
    assert (load().exercises["02-ledger"].attempts, len(load().predictions)) == (80, 80)


def test_a_kill_in_mid_write_keeps_the_file_and_frees_the_lock(file):
    file.write_text(SAMPLE)
    # The kernel stops with half of its bytes on the disk, and waits there to be killed.
    writer = kernel("""
import os
def stall(descriptor):
    os.ftruncate(descriptor, 100); print("writing", flush=True); input()
os.fsync = stall
record_attempt("03-last-ten", True, None)
""")
    assert writer.stdout.readline() == "writing\n"
    writer.kill()
    writer.communicate()
    assert load() == IN_SAMPLE
    assert record_attempt("03-last-ten", True, None) == load()
    assert load().exercises["03-last-ten"] == Work(True, 2, ())
