"""Lesson 02 in real JupyterLab, as a learner meets it."""

import io
import json

import nbformat
from PIL import Image
from playwright.sync_api import expect
from tests.browser.jupyter import Notebook, eventually, words_in

from statelab.course.server.saving import WIDGET_VIEW


def colours_of(picture):
    """What is really on screen: the page can be right while the pixels are not."""
    image = Image.open(io.BytesIO(picture.screenshot())).convert("RGB")
    return {f"#{r:02x}{g:02x}{b:02x}" for count, (r, g, b) in image.getcolors(1 << 20) if count > 20}


def own_notebook(lab, name, *sources):
    page, link, folder = lab
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / name)
    return Notebook(page, link, name)


def test_a_learner_reads_runs_explores_predicts_saves_and_reopens(lab):
    page, link, folder = lab
    strangers = []
    page.on("request", lambda r: r.url.startswith(("http://127.0.0.1", "data:", "blob:")) or strangers.append(r.url))
    lesson = Notebook(page, link, "02_reducers.ipynb")

    stored = lesson.cell("class Forgetful").locator("img")
    assert "↻ was 35" in words_in(stored)
    assert {"#ffffff", "#fdf1dc", "#1f2933"} <= colours_of(stored)
    assert "121" in words_in(lesson.cell("sl.explore(day_out").locator("img"))

    assert lesson.run_all() == []
    explorer = lesson.cell("sl.explore(day_out").locator(".statelab-explorer")
    picture, panel = explorer.locator(".sl-timeline img"), explorer.locator(".sl-panel:visible")
    spent = explorer.locator(".sl-inputs").get_by_label("spent")

    spent.press_sequentially("1234567")
    eventually(lambda: "1234688" in words_in(picture))
    spent.press_sequentially("x")
    expect(explorer.get_by_role("alert")).to_be_visible()
    expect(spent).to_have_value("1234567x")
    assert "1234688" in words_in(picture)
    spent.fill("")
    eventually(lambda: "121" in words_in(picture))

    explorer.get_by_label("reducer").nth(2).select_option(label="replace")
    eventually(lambda: "↻ was ['lunch']" in words_in(picture))

    # With nothing getting through to the kernel, the slider still works.
    page.evaluate("() => { window.send = WebSocket.prototype.send; window.held = [] }")
    page.evaluate("() => { WebSocket.prototype.send = function (data) { held.push([this, data]) } }")
    expect(panel).to_contain_text("operator.add(0, 18) → 18")
    explorer.get_by_role("slider").press("ArrowRight")
    expect(panel).to_contain_text("operator.add(18, 35) → 53")
    expect(explorer.locator(".sl-spot:visible")).to_have_count(2)
    page.evaluate("() => { WebSocket.prototype.send = send; held.forEach(([socket, data]) => socket.send(data)) }")

    explorer.get_by_role("button", name="Fork here").click()
    explorer.locator(".sl-fork").get_by_label("spent").fill("0")
    eventually(lambda: "First difference: step 2, spent. Original: 53; Fork: 0." in words_in(picture))
    explorer.get_by_role("button", name="Reset").click()
    eventually(lambda: "['coffee', 'lunch', 'book']" in words_in(picture))

    question = lesson.cell('"02-sees"').locator(".jp-OutputArea")
    expect(question.get_by_role("button")).to_have_count(4)
    expect(question.locator("img")).to_have_count(0)
    question.get_by_role("button", name="35").press("Enter")
    expect(question).to_contain_text("You chose: 35")
    assert "18 ⊕ 35" in words_in(question.locator("img"))
    assert json.loads((folder / "progress.json").read_text())["predictions"]["02-sees"] == {
        "first": "35",
        "right": False,
    }

    lesson.command("docmanager:save")
    assert WIDGET_VIEW not in (folder / "02_reducers.ipynb").read_text(encoding="utf-8")
    page.evaluate("panel.sessionContext.shutdown()")
    lesson = Notebook(page, link, "02_reducers.ipynb")
    lesson.command("apputils:change-theme", theme="JupyterLab Dark")
    stored = lesson.cell("sl.explore(day_out").locator("img")
    eventually(lambda: {"#111111", "#10293b", "#e8ecf0"} <= colours_of(stored))
    assert strangers == []


def test_interrupting_the_kernel_stops_a_trace_and_the_next_one_works(lab):
    page, _, folder = lab
    endless = """
from pathlib import Path
from typing import TypedDict
from langgraph.graph import START, StateGraph
import statelab as sl

def spin(state):
    Path("spinning").touch()

graph = StateGraph(TypedDict("S", {"n": int})).add_node(spin).add_edge(START, "spin").add_edge("spin", "spin").compile()
sl.trace(graph, {}, config={"recursion_limit": 10**9}, max_steps=10**9)"""
    mine = own_notebook(lab, "mine.ipynb", endless, "sl.trace(graph, {}, max_steps=3).error")

    page.evaluate("() => { window.running = jupyterapp.commands.execute('notebook:run-cell-and-select-next') }")
    eventually((folder / "spinning").exists)
    mine.command("notebook:interrupt-kernel")
    expect(mine.cell("def spin")).to_contain_text("KeyboardInterrupt")
    # After an error the kernel throws away the cells that are queued, until it has answered and is idle again.
    page.evaluate("running.then(() => panel.sessionContext.session.kernel.requestKernelInfo()).then(() => 0)")
    mine.command("notebook:run-cell")
    expect(mine.cell("max_steps=3").locator(".jp-OutputArea")).to_contain_text("still running after max_steps=3")


def test_an_answer_typed_quickly_arrives_whole(lab):
    source = """
from typing import TypedDict
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
import statelab as sl

builder = StateGraph(TypedDict("S", {"said": str})).add_node("ask", lambda state: {"said": interrupt("Well?")})
sl.explore(builder.add_edge(START, "ask").compile(), {})"""
    mine = own_notebook(lab, "asking.ipynb", source)
    assert mine.run_all() == []
    cell = mine.cell("sl.explore")
    answer, resume = cell.get_by_label("answer"), cell.get_by_role("button", name="Resume")
    for send in (lambda: mine.page.keyboard.press("Enter"), resume.click):
        answer.click()
        mine.page.keyboard.type("approve all")
        send()
        expect(resume).to_have_count(0)
        eventually(lambda: "resume" in words_in(cell.locator(".sl-timeline img")))
        assert "'approve all'" in words_in(cell.locator(".sl-timeline img"))
        cell.get_by_role("button", name="Reset").click()
