"""The capstone's own cells, with every solution pasted in, on the folders that learners will bring."""

import ast
import contextlib
import errno
import io
import os
import sys
from pathlib import Path

import pytest
from tests.course.walking import EXERCISE, NOTEBOOKS, cells, kernel, run_cell

from statelab.course.lessons.l14_capstone import LESSON

SOURCE = "# A shop.\ndef order(state, extras=[], notes={}):\n    eval('café')\n    return {**state}\n"
FINDINGS = ["2 [mutable-default]", "3 [eval]", "4 [whole-state]"]
WAITING = "Waiting. Answer"


@contextlib.contextmanager
def solved_notebook():
    solutions = {each.id: each.pasteable for each in LESSON.exercises}
    with kernel() as namespace:
        with contextlib.chdir(NOTEBOOKS):
            for cell in cells(LESSON):
                stage = EXERCISE.search(cell.source)
                run_cell(solutions[stage[1]] if stage else cell.source, namespace)
        with namespace["scratch"]:
            yield namespace


@pytest.fixture(scope="module")
def notebook():
    with solved_notebook() as namespace:
        pass
    return namespace


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


@pytest.fixture
def review(notebook, shop, tmp_path):
    def printed(answer=None, folder=shop, namespace=notebook):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            namespace["review"](folder, answer, database=str(tmp_path / "reviews.sqlite"))
        return output.getvalue()

    return printed


def put(path, content=SOURCE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def findings(report):
    return [line.partition("] ")[0] + "]" for line in report.splitlines() if " [" in line]


def found_in(*paths):
    return [f"{path}:{each}" for path in paths for each in FINDINGS]


def test_the_sample_gives_each_finding_once(review):
    sample = NOTEBOOKS / "sample_project"
    review(folder=sample)
    report = review("approve", sample)
    assert findings(report) == ["basket.py:4 [mutable-default]", "till.py:5 [eval]", "till.py:6 [whole-state]"]
    assert "Score: 33 " in report


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(SOURCE.encode(), id="clean"),
        pytest.param(SOURCE.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(SOURCE.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"), id="both"),
        pytest.param(SOURCE.replace("A shop.", "coding: latin-1").encode("latin-1"), id="declared encoding"),
        pytest.param(SOURCE.rstrip().encode(), id="no last newline"),
    ],
)
def test_the_way_a_file_was_saved_does_not_change_its_findings(review, shop, data):
    put(shop / "order.py", data)
    assert findings(review()) == found_in("order.py")


def test_each_bad_file_is_named_with_its_reason_and_the_rest_are_reviewed(review, shop):
    bad = {
        "syntax.py": (b"x = 1\ndef f(:\n", "line 2"),
        "binary.py": (b"\x89PNG\r\n\x1a\n\x00\x00", "binary"),
        "null.py": (b"x = 1\x00\n", "null bytes"),
        "utf16.py": (SOURCE.encode("utf-16"), "UTF-16"),
        "undeclared.py": (SOURCE.encode("latin-1"), "utf-8"),
        "unknown.py": (b"# coding: klingon\n", "klingon"),
        "huge.py": (b"# padding\n" * 100_001, "1 MB"),
        "brackets.py": (b"(" * 500 + b")" * 500, "nested"),
        "long.py": (b"1" + b"+1" * 50_000, "nested"),
        "deep.py": (b"-" * 50_000 + b"1", "nested"),
    }
    put(shop / "good.py")
    for name, (data, _) in bad.items():
        put(shop / name, data)
    review()
    report = review("approve")
    reasons = dict(line.split(": skipped: ") for line in report.splitlines() if ": skipped: " in line)
    assert reasons.keys() == bad.keys()
    assert [name for name, (_, word) in bad.items() if word not in reasons[name]] == []
    assert findings(report) == found_in("good.py")
    assert "Files reviewed: 1 of 11." in report


@pytest.mark.parametrize(("failures", "is_reviewed"), [(2, True), (99, False)])
def test_an_unreadable_file_gets_three_attempts_and_the_others_one(review, shop, monkeypatch, failures, is_reviewed):
    put(shop / "busy.py")
    put(shop / "good.py")
    reads, read_bytes = [], Path.read_bytes

    # File permissions would not stop root, or Windows.
    def refuse_at_first(path):
        reads.append(path.name)
        if path.name == "busy.py" and reads.count("busy.py") <= failures:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", refuse_at_first)
    draft = review()
    assert (reads.count("busy.py"), reads.count("good.py")) == (3, 1)
    assert findings(draft) == found_in(*["busy.py"] * is_reviewed, "good.py")
    assert ("busy.py: unreadable: Permission denied" in draft) != is_reviewed
    assert str(shop) not in draft


def test_a_folder_that_cannot_be_listed_is_named(review, shop, monkeypatch):
    put(shop / "locked" / "order.py")
    scandir = os.scandir

    def refuse(path):
        if Path(path).name == "locked":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert "locked: skipped: a locked folder" in review()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no named pipes in folders, and restricts links.")
def test_a_pipe_a_dead_link_and_a_link_to_the_folder_do_not_hang_the_review(review, shop):
    put(shop / "good.py")
    os.mkfifo(shop / "pipe.py")
    (shop / "dead.py").symlink_to("nowhere")
    (shop / "again").symlink_to(shop)
    draft = review()
    assert "pipe.py: skipped" in draft
    assert "dead.py: unreadable" in draft
    assert "again: skipped: a link to a folder" in draft
    assert findings(draft) == found_in("good.py")


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_name_that_is_not_valid_text_does_not_end_the_review(review, shop):
    put(shop / "good.py")
    put(shop / os.fsdecode(b"caf\xe9.py"))
    draft = review()
    assert "caf?.py: unreadable" in draft
    assert findings(draft) == found_in("good.py")


def test_an_empty_or_missing_folder_gets_a_message_and_no_score(review, shop):
    put(shop / "notes.txt")
    assert review() == f"There are no Python files in '{shop}'.\n\nNo score.\n"
    for name in ("missing", "notes.txt"):
        assert review(folder=shop / name) == f"There is no folder called '{shop / name}'.\n\nNo score.\n"


def test_environments_and_hidden_folders_are_passed_over_and_paths_are_relative(review, tmp_path):
    folder = tmp_path / ".work" / "my shop"
    passed_over = [".git/a.py", ".venv/a.py", "tools/a.py", "conda/a.py", "lib/site-packages/a.py", "._order.py"]
    for name in [*passed_over, "tools/pyvenv.cfg", "conda/conda-meta/history", "src/caffè/order.py", "env/order.py"]:
        put(folder / name)
    draft = review(folder=folder)
    assert findings(draft) == found_in("env/order.py", "src/caffè/order.py")
    assert "Files reviewed: 2 of 2." in draft


def test_reviewed_code_is_not_run_changed_stored_or_warned_about(review, shop, tmp_path, recwarn):
    source = f"open({str(tmp_path / 'ran')!r}, 'w')\npassword = 'swordfish \\d'\n"
    put(shop / "__init__.py", source)
    review()
    assert "Score: 100 " in review("approve")
    assert not (tmp_path / "ran").exists()
    assert {path.name: path.read_bytes() for path in shop.iterdir()} == {"__init__.py": source.encode()}
    saved = b"".join(path.read_bytes() for path in tmp_path.glob("reviews.sqlite*"))
    assert b"__init__.py" in saved
    assert b"swordfish" not in saved
    assert not [each for each in recwarn if "escape" in str(each.message)]


def test_a_new_kernel_resumes_the_review_and_notices_what_has_changed(review, shop):
    for name in ("edited.py", "deleted.py", "same.py"):
        put(shop / name)
    assert WAITING in review()
    put(shop / "edited.py", "x = 1\n")
    (shop / "deleted.py").unlink()
    with solved_notebook() as restarted:
        report = review("approve", namespace=restarted)
    assert findings(report) == found_in("deleted.py", "edited.py", "same.py")
    changed = [line.partition(":")[0] for line in report.splitlines() if "changed since" in line]
    assert changed == ["deleted.py", "edited.py"]


def test_a_new_review_forgets_the_findings_and_remembers_the_conversation(review, shop):
    for name in ("fixed.py", "old.py", "order.py"):
        put(shop / name)
    review()
    review("ignore eval")
    assert WAITING in review("ignore old.py")
    put(shop / "fixed.py", "x = 1\n")
    for _ in range(4):
        draft = review()
    assert findings(draft) == ["order.py:2 [mutable-default]", "order.py:4 [whole-state]"]
    assert "Findings: 2. Ignored findings: 4." in draft


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("ignore evl", "'evl' is not a file in this review or a rule"),
        ("ignore later.py", "'later.py' is not a file in this review or a rule"),
        ("unignore eval", "'eval' is not being ignored"),
        ("ignore", "does not understand 'ignore'"),
        ("approve not", "does not understand 'approve not'"),
        ("no", "does not understand 'no'"),
        (" ", "does not understand ' '"),
    ],
)
def test_an_answer_that_cannot_be_used_is_explained_and_not_kept(review, shop, answer, reason):
    put(shop / "order.py")
    review()
    refusal = review(answer)
    assert reason in refusal
    assert "was not saved" in refusal
    assert "Score: 0 " in review("approve")
    put(shop / "later.py")
    draft = review()
    assert findings(draft) == found_in("later.py", "order.py")
    assert "Ignoring" not in draft


def test_an_ignored_file_is_listed_in_every_draft_until_that_is_undone(review, shop):
    put(shop / "wip.py", "def f(:\n")
    review()
    assert "Ignoring wip.py" in review("ignore wip.py")
    put(shop / "wip.py")
    draft = review()
    assert (findings(draft), "Ignoring wip.py" in draft, "Ignored findings: 3." in draft) == ([], True, True)
    for draft in (review("unignore wip.py"), review()):
        assert findings(draft) == found_in("wip.py")
        assert "Ignoring" not in draft
    assert findings(review("ignore wip.py")) == []


@pytest.mark.parametrize("answer", ["Approve", "approve ", " APPROVE\n"])
def test_capitals_and_spaces_do_not_change_an_answer(review, shop, answer):
    put(shop / "My Order.py")
    review()
    assert "Ignoring eval" in review(" Ignore  EVAL ")
    assert "Ignoring My Order.py" in review("IGNORE My Order.py")
    assert "No score." in review(answer)


def test_only_approval_publishes_and_only_once(review, shop):
    put(shop / "order.py")
    assert review("approve").startswith("No review of that folder is waiting")
    review()
    assert "Score: 0 " in review("approve")
    assert review("approve").startswith("No review of that folder is waiting")


def test_rejecting_ends_this_review_with_no_report_and_does_not_affect_the_next(review, shop):
    put(shop / "order.py")
    review()
    review("approve")
    review()
    assert review("Reject") == "You rejected the draft, so nothing was published.\n"
    assert review("approve").startswith("No review of that folder is waiting")
    assert WAITING in review()
    assert "Score: 0 " in review("approve")


def test_a_file_that_was_not_reviewed_lowers_the_score_unless_it_is_ignored(review, shop):
    put(shop / "good.py", "x = 1\n")
    for number in range(4):
        put(shop / f"broken{number}.py", "def f(:\n")
    review()
    assert "Score: 20 " in review("approve")
    review()
    review("ignore broken0.py")
    assert "Score: 25 " in review("approve")


def test_a_suffix_in_capitals_and_a_windowed_script_are_reviewed(review, shop):
    for name in ("TOOL.PY", "gui.pyw", "cached.pyc"):
        put(shop / name)
    assert findings(review()) == found_in("TOOL.PY", "gui.pyw")


def test_a_file_added_before_approval_is_named(review, shop):
    put(shop / "order.py")
    review()
    put(shop / "late" / "new.py")
    assert [line for line in review("approve").splitlines() if "since" in line] == ["late/new.py: added since review"]


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses such a name.")
def test_control_characters_in_a_name_are_shown_as_escapes(review, shop):
    put(shop / "red\x1b[31m.py")
    put(shop / "two\nlines.py", "def f(:\n")
    printed = review()
    assert findings(printed) == found_in(r"red\x1b[31m.py")
    assert r"two\nlines.py: skipped" in printed
    printed += review(r"ignore red\x1b[31m.py")
    put(shop / "red\x1b[31m.py", "x = 1\n")
    put(shop / "bell\a.py")
    printed += review("approve") + review(folder=shop / "gone\x1b")
    for line in (r"Ignoring red\x1b[31m.py", r"red\x1b[31m.py: changed", r"bell\x07.py: added", r"gone\x1b"):
        assert line in printed
    assert printed.replace("\n", "").isprintable()
    assert "\nlines.py" not in printed


def rules_broken_by(notebook, source):
    return [rule for _, rule in notebook["faults"](ast.parse(source))]


@pytest.mark.parametrize(
    "value",
    [
        "state",
        "{**state}",
        "{'a': 1, **state}",
        "dict(state, a=1)",
        "dict(a=1, **state)",
        "state | {'a': 1}",
        "{'a': 1} | state | {'b': 2}",
        "state.copy()",
        "copy.deepcopy(state)",
        "deepcopy(state)",
        "Command(update={**state}, goto='pay')",
        "{} if done else state",
        pytest.param("state" + " | more" * 1200, id="a very long expression"),
    ],
)
def test_the_whole_state_is_found_however_it_is_returned(notebook, value):
    assert rules_broken_by(notebook, f"def node(state):\n    return {value}") == ["whole-state"]
    assert rules_broken_by(notebook, f"node = lambda state: {value}") == ["whole-state"]


@pytest.mark.parametrize(
    "value",
    [
        "",
        "state['a']",
        "{'a': state}",
        "dict(a=state)",
        "{**state['prices']}",
        "state['seen'] | {1}",
        "state['log'].copy()",
        "price(state)",
        "Send('pay', state)",
        "1 if state else 2",
    ],
)
def test_a_value_made_from_the_state_is_not_the_whole_state(notebook, value):
    assert rules_broken_by(notebook, f"def node(state):\n    return {value}") == []
