"""Laying out, updating and resetting a learner's copy."""

import json

import pytest

from statelab.course.folder import (
    MANIFEST,
    Changes,
    FolderError,
    enclosing_folder,
    find_lesson,
    lay_out,
    reset_lesson,
)

LESSON = "02_reducers.ipynb"
NOTHING = Changes((), (), (), (), None)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def source(tmp_path):
    put(tmp_path / "source/notebooks" / LESSON, "first")
    put(tmp_path / "source/docs/guide.md", "first")
    return tmp_path / "source"


@pytest.fixture
def folder(tmp_path, source):
    lay_out(tmp_path / "my course", source)
    return tmp_path / "my course"


def test_a_new_folder_gets_lessons_and_docs_but_no_litter(tmp_path, source):
    for litter in ("progress.json", ".ipynb_checkpoints/old.ipynb", "__pycache__/a.pyc"):
        put(source / "notebooks" / litter, "")
    assert lay_out(tmp_path / "new", source).added == (LESSON, "docs/guide.md")
    assert {path.name for path in (tmp_path / "new").rglob("*")} == {LESSON, "docs", "guide.md", MANIFEST}


def test_links_between_lessons_and_docs_follow_the_layout(tmp_path, source):
    put(source / "notebooks" / LESSON, "[guide](../docs/guide.md)")
    put(source / "docs/guide.md", f"[lesson](../notebooks/{LESSON})")
    lay_out(tmp_path / "new", source)
    assert (tmp_path / "new" / LESSON).read_text() == "[guide](docs/guide.md)"
    assert (tmp_path / "new/docs/guide.md").read_text() == f"[lesson](../{LESSON})"
    assert reset_lesson(LESSON, tmp_path / "new", source) is None


def test_a_learners_edit_is_kept_and_is_no_news(folder, source):
    put(folder / LESSON, "mine")
    assert lay_out(folder, source) == NOTHING
    assert (folder / LESSON).read_text() == "mine"


def test_what_is_missing_is_added(folder, source):
    (folder / LESSON).unlink()
    put(source / "notebooks/03_new.ipynb", "new")
    assert lay_out(folder, source).added == (LESSON, "03_new.ipynb")


def test_an_edited_lesson_with_a_newer_version_is_named_each_time_and_never_written_over(folder, source):
    put(folder / LESSON, "mine")
    put(source / "notebooks" / LESSON, "second")
    assert [lay_out(folder, source).outdated for _ in range(2)] == [(LESSON,), (LESSON,)]
    assert (folder / LESSON).read_text() == "mine"


@pytest.mark.parametrize(("held", "after"), [("first", "second"), ("mine", "mine")])
@pytest.mark.parametrize(("name", "original"), [("docs/guide.md", "docs/guide.md"), (LESSON, f"notebooks/{LESSON}")])
def test_a_newer_file_replaces_only_an_unedited_one(folder, source, name, original, held, after):
    put(folder / name, held)
    put(source / original, "second")
    lay_out(folder, source)
    assert (folder / name).read_text() == after


def test_a_file_that_was_there_first_is_kept_through_updates(tmp_path, source):
    put(tmp_path / "new/docs/guide.md", "mine")
    assert lay_out(tmp_path / "new", source).foreign == ("docs/guide.md",)
    put(source / "docs/guide.md", "second")
    assert lay_out(tmp_path / "new", source).outdated == ("docs/guide.md",)
    assert (tmp_path / "new/docs/guide.md").read_text() == "mine"


@pytest.mark.parametrize("damage", [b"{", b"[]", b"\xff\xfe\xfd", b'{"version": 1, "files": 3}'])
def test_a_damaged_manifest_is_set_aside(folder, source, damage):
    (folder / MANIFEST).write_bytes(damage)
    assert lay_out(folder, source).damaged_manifest.read_bytes() == damage
    assert lay_out(folder, source) == NOTHING


def test_a_manifest_from_a_newer_format_is_refused_untouched(folder, source):
    put(folder / MANIFEST, '{"version": 2}')
    with pytest.raises(FolderError, match="newer statelab"):
        lay_out(folder, source)
    assert json.loads((folder / MANIFEST).read_text()) == {"version": 2}


@pytest.mark.parametrize("inner", [".", "notebooks", "docs/copy"])
def test_the_originals_are_no_place_for_a_copy(source, inner):
    with pytest.raises(FolderError, match="originals"):
        lay_out(source / inner, source)


def test_a_source_without_lessons_is_named(tmp_path):
    with pytest.raises(FolderError, match="no lessons"):
        lay_out(tmp_path / "new", tmp_path / "empty")


def test_each_reset_keeps_the_learners_version(folder, source):
    put(source / "notebooks" / LESSON, "second")
    for attempt in ("one", "two"):
        put(folder / LESSON, attempt)
        reset_lesson(LESSON, folder, source)
    assert {path.name: path.read_text() for path in folder.glob("02*")} == {
        LESSON: "second",
        "02_reducers.mine.ipynb": "one",
        "02_reducers.mine-2.ipynb": "two",
    }
    assert lay_out(folder, source) == NOTHING


@pytest.mark.parametrize("wanted", ["2", "02", "02_reducers", LESSON])
def test_a_lesson_is_found_by_number_or_name(source, wanted):
    assert find_lesson(wanted, source) == LESSON


def test_the_course_folder_is_found_from_inside_it(folder):
    assert enclosing_folder(folder / "docs") == folder
    assert enclosing_folder(folder.parent) is None
