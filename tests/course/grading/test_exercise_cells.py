"""What a learner is told after editing an exercise's cell, also when the cell raises."""

import shutil

import pytest
from tests.course.walking import NOTEBOOKS, cells, kernel, run_cell

from statelab.course.catalogue import all_lessons
from statelab.course.grading.cell_errors import advice_on
from statelab.course.progress import progress_file

CODE = cells(all_lessons("02")[0])
STARTER = next(cell for cell in CODE if '"02-paces"' in cell.source)


def submit(*edits):
    """What is shown under the cell, as a kernel would show it."""
    source = STARTER.source
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    with kernel() as namespace:
        run_cell(CODE[0].source, namespace)
        try:
            return repr(run_cell(source, namespace)[1])
        except (Exception, SystemExit) as error:
            return repr(advice_on(error, source, STARTER.id))


def test_a_comment_or_other_layout_is_not_an_attempt():
    assert "To do" in submit(("class Hike", "# Hmm.\nclass Hike"), ('"bridge"', "'bridge'"))
    assert not progress_file.load().exercises


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("paces: int", 'paces: Annotated[int, "add"]', "in quotes"),
        ("paces: int", "paces: Annotated[int, sum]", "`sum(0, 1200)`"),
        ("paces: int", "paces: Annotated[int, min]", "built-in function"),
        ("paces: int", "paces: Annotated[int, lambda left: left]", "exactly two arguments"),
        ("paces: int", "paces: Annotated[int operator.add]", "raised SyntaxError"),
        ('"paces": 800', '"pacse": 800', "returns the key `pacse`"),
        ('return {"paces": 800', 'raise SystemExit\n    return {"paces": 800', "sys.exit()"),
        ("class Hike", "raise SystemExit\nclass Hike", "sys.exit()"),
        ('.add_edge(START, "to_bridge")', "", "entrypoint"),
        (".compile()", ".compile()\nhike = None", "`hike` is `None`"),
    ],
)
def test_a_wrong_edit_is_explained_and_counted(old, new, advice):
    shown = submit((old, new))
    assert "Not yet" in shown and advice in shown
    assert progress_file.load().exercises["02-paces"].attempts == 1


def test_a_name_from_a_cell_above_is_not_the_learners_mistake(tmp_path, monkeypatch):
    shutil.copy(NOTEBOOKS / "02_reducers.ipynb", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "02_reducers.ipynb"))

    def advice(name, source=STARTER.source):
        return advice_on(NameError(name=name), source, STARTER.id)

    for name in ("sl", "TypedDict", "coffee", "day_out", "Trip"):
        assert f"This cell uses `{name}`" in repr(advice(name))
    assert not progress_file.load().exercises
    assert advice("market", "market") is None, "It is defined further down."
    assert advice("cofee", "cofee") is None
    monkeypatch.setenv("JPY_SESSION_NAME", "my_own.ipynb")
    assert advice("sl", "sl.trace") is None


def test_an_interrupted_cell_and_an_unknown_id_get_no_card():
    assert advice_on(KeyboardInterrupt(), STARTER.source, None) is None
    assert advice_on(ValueError(), 'sl.exercise("02-pace")', None) is None
