"""What every lesson must do. nbval checks the stored outputs; these check the rest."""

import json
import re
import socket
from html import escape
from importlib import import_module

import pytest
from tests.course.answering import try_answers
from tests.course.minutes import LONGEST_SITTING, count_minutes, rounded
from tests.course.walking import EXERCISE, NOTEBOOKS, cells, kernel, prose_of, run_cell, section

from statelab.course.catalogue import all_lessons
from statelab.course.grading.predicting import EDITED, Question
from statelab.course.server.save_hook import WIDGET_VIEW

LESSONS = all_lessons()
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.notebook)


@pytest.fixture
def connections(monkeypatch):
    """Refuses every connection and name look-up, and lists them in case the caller hides the error."""
    tried = []

    def refuse(*args, **kwargs):
        tried.append(args)
        raise OSError("A lesson may not use the network.")

    for owner, name in ((socket.socket, "connect"), (socket.socket, "connect_ex"), (socket, "getaddrinfo")):
        monkeypatch.setattr(owner, name, refuse)
    return tried


def test_the_network_guard_sees_a_connection_whose_error_is_hidden(connections):
    with socket.create_server(("127.0.0.1", 0)) as server, kernel() as namespace:
        namespace["address"] = server.getsockname()
        run_cell("import socket\ntry:\n    socket.create_connection(address)\nexcept OSError:\n    pass", namespace)
    assert connections


def test_every_notebook_is_in_the_catalogue():
    assert [lesson.notebook for lesson in LESSONS] == sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))


@each_lesson
def test_it_runs_twice_and_then_backwards_without_the_network(lesson, connections, monkeypatch):
    monkeypatch.chdir(NOTEBOOKS)
    sources = [cell.source for cell in cells(lesson)]

    def shown(source):
        printed, value = run_cell(source, namespace)
        if hasattr(value, "_repr_mimebundle_"):
            assert type(value).__module__.startswith("statelab"), "Showing a compiled graph calls an outside service."
            value._repr_mimebundle_()
        if isinstance(value, Question):
            value._options._repr_mimebundle_(), value._answer._repr_mimebundle_()
        return printed, repr(value)

    with kernel() as namespace:
        first = [shown(source) for source in sources]
        assert [shown(source) for source in sources] == first
        for source in reversed(sources):
            shown(source)
    assert not connections


@each_lesson
def test_nbval_can_check_every_cell_strictly(lesson):
    text = (NOTEBOOKS / f"{lesson.notebook}.ipynb").read_text(encoding="utf-8")
    code = cells(lesson)
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not any(cell.metadata for cell in code)
    assert not re.search("NBVAL_|PYTEST_VALIDATE", text)
    assert WIDGET_VIEW not in text
    assert "widgets" not in json.loads(text)["metadata"]
    for output in (output for cell in code for output in cell.outputs):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        assert "image/png" not in output.get("data", {}), "nbval does not compare PNG."


@each_lesson
def test_it_asks_and_sets_what_the_catalogue_lists(lesson):
    source = "\n".join(cell.source for cell in cells(lesson))
    assert re.findall(r'sl\.predict\(\s*"([^"]+)"', source) == [each.id for each in lesson.predictions]
    assert EXERCISE.findall(source) == [each.id for each in lesson.exercises]
    assert escape(EDITED) not in json.dumps([cell.outputs for cell in cells(lesson)])
    assert "sl.explore(" in source
    assert lesson.predictions
    assert len(lesson.exercises) >= (1 if lesson is LESSONS[0] else 3)
    for prediction in lesson.predictions:
        answers = [repr(each.answer) for each in (prediction.usual, *prediction.misconceptions)]
        assert len(set(answers)) == len(answers) >= 3


@each_lesson
def test_its_links_lead_somewhere_and_to_its_neighbours(lesson):
    links = re.findall(r"]\((?!https://|#)([^)#\s]+)", prose_of(lesson))
    assert [link for link in links if not (NOTEBOOKS / link).exists()] == []
    number = int(lesson.notebook[:2])
    assert {f"{each.notebook}.ipynb" for each in LESSONS if abs(int(each.notebook[:2]) - number) == 1} <= set(links)


@each_lesson
def test_it_opens_with_its_objectives_and_ends_with_the_official_docs(lesson):
    opening = cells(lesson, "markdown")[0].source
    assert "**In a real agent:**" in opening
    assert len(re.findall("^- ", opening.partition("After this lesson you can:")[2], re.MULTILINE)) >= 3
    assert "**Builds on:**" in opening
    assert "](https://docs.langchain.com/" in section(prose_of(lesson), "## In the docs")
    assert "](../docs/glossary.md)" in prose_of(lesson)


@each_lesson
def test_its_stated_time_is_the_counted_time(lesson):
    counted, opening = count_minutes(lesson), cells(lesson, "markdown")[0].source
    assert lesson.minutes == rounded(sum(counted.sittings))
    assert f"**Time:** about {lesson.minutes} minutes" in opening
    assert max(counted.sittings) <= LONGEST_SITTING
    assert (f'{rounded(counted.further)} more for "Going further"' in opening) == bool(counted.further)


@each_lesson
def test_starters_are_to_do_right_answers_pass_and_each_mistake_is_named(lesson, monkeypatch):
    monkeypatch.chdir(NOTEBOOKS)
    answers = import_module(f"tests.course.answers.l{lesson.notebook}").ANSWERS
    exercises = {each.id: each for each in lesson.exercises}
    assert answers.keys() == exercises.keys()
    with kernel() as namespace:
        for cell in cells(lesson):
            if found := EXERCISE.search(cell.source):
                try_answers(exercises[found[1]], cell.source, answers[found[1]], namespace)
            else:
                run_cell(cell.source, namespace)


@each_lesson
def test_the_readme_states_its_time(lesson):
    readme = (NOTEBOOKS.parent / "README.md").read_text(encoding="utf-8")
    assert f"(notebooks/{lesson.notebook}.ipynb) | {lesson.minutes} |" in readme
