import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import expect
from tests.browser.jupyter import browsing, find_chromium

pytest.importorskip("myst_nb", reason="the site extra is not installed")

ROOT = Path(__file__).parents[1]
LESSON = """# Reducers

[Jupyter's anchor](#The-first-left), [a doc](../docs/sheet.md#Merge-rules), [a folder](../docs/). Spend $18, then $35.

## The first `left`

<details><summary>Why</summary>

The **reducer** runs.

</details>
"""


def build(root, site):
    command = [sys.executable, root / "site_source" / "build.py", site]
    return subprocess.run(command, capture_output=True, text=True)


def read(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


def broken_links(site):
    pages = {page.resolve(): read(page) for page in site.rglob("*.html")}
    anchors = {page: {"", *(tag["id"] for tag in soup.select("[id]"))} for page, soup in pages.items()}
    broken = []
    for page, soup in pages.items():
        for tag in soup.select("a[href], link[href], img[src], script[src]"):
            link = urlsplit(tag.get("href") or tag.get("src"))
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            if not link.scheme and not (target.is_file() and unquote(link.fragment) in anchors.get(target, {""})):
                broken.append((page.name, link.geturl()))
    return broken


@pytest.fixture
def small_course(tmp_path):
    shutil.copytree(ROOT / "site_source", tmp_path / "site_source")
    (tmp_path / "README.md").write_text("# Front page\n")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "sheet.md").write_text("# Sheet\n\n## Merge rules\n\n[02](../notebooks/02_reducers.ipynb)\n")
    (tmp_path / "notebooks").mkdir()
    output = new_output("display_data", {"text/html": '<a href="02_reducers.ipynb">stored</a>', "text/plain": "plain"})
    cells = [new_markdown_cell(LESSON), new_code_cell("raise SystemExit", outputs=[output])]
    notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, tmp_path / "notebooks" / "02_reducers.ipynb")
    return tmp_path


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    result = build(ROOT, folder)
    assert result.returncode == 0, result.stderr
    return folder


def test_the_course_builds_with_every_page_picture_and_link(site):
    lessons = sorted(ROOT.glob("notebooks/*.ipynb"))
    names = [f"{path.parent.name}/{path.stem}" for path in (*lessons, *ROOT.glob("docs/*.md"))]
    listed = {link["href"] for link in read(site / "index.html").select(".sidebar-tree a")}
    assert listed == {f"{name}.html" for name in names}
    assert all(f'"{name}"' in (site / "searchindex.js").read_text(encoding="utf-8") for name in names)
    assert broken_links(site) == []

    styles = "".join(path.read_text(encoding="utf-8") for path in (site / "index.html", *site.glob("*/*.css")))
    for lesson in lessons:
        cells = json.loads(lesson.read_bytes())["cells"]
        outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
        stored = "".join("".join(data.get("text/html", "")) for data in outputs)
        page = read(site / "notebooks" / f"{lesson.stem}.html")
        assert len(page.select(".text_html img")) == stored.count("<img"), lesson.name
        assert not page.select("details[open]"), lesson.name
        # A variable that the site lacks falls back to its light colour, in the dark theme too.
        colours = set(re.findall(r"var\((--jp-[\w-]*(?:color|background)\d?)\b", stored))
        assert {name for name in colours if f"{name}:" not in styles} == set(), lesson.name


def test_every_explorer_can_be_stepped_through_and_the_folded_ones_start_folded(site):
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no Chromium on PATH.")
    problems = []
    with browsing() as page:
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        for lesson in sorted(ROOT.glob("notebooks/*.ipynb")):
            cells = [cell for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code"]
            sources = [cell.source for cell in cells if "sl.explore(" in cell.source]
            path = site / "notebooks" / f"{lesson.stem}.html"
            assert path.read_text(encoding="utf-8").count("class Viewer ") == min(len(sources), 1), lesson.name
            page.goto(path.as_uri())
            for source, explorer in zip(sources, page.locator(".explorer").all(), strict=True):
                if "folded=True" in source:
                    assert explorer.inner_text().strip() == "Show this run", source
                    explorer.get_by_text("Show this run").click()
                step_through(explorer)
                if "findings=False" in source:
                    assert "Findings" not in explorer.inner_text(), source
    assert problems == []


def step_through(explorer):
    slider, detail = explorer.get_by_role("slider"), explorer.get_by_role("region", name="Detail")
    slider.press("Home")
    last = int(slider.get_attribute("max"))
    for step in range(last):
        before = detail.inner_html()
        explorer.get_by_role("button", name="Next step").click()
        expect(explorer).to_contain_text(f"step {step + 1} of {last}")
        assert detail.inner_html() != before
    expect(explorer.get_by_role("img").first).to_be_visible()
    expect(explorer).to_contain_text("open this lesson in a notebook")


def test_a_lesson_that_raises_before_an_explorer_fails_the_build(small_course):
    cells = [new_markdown_cell(LESSON), new_code_cell("1 / 0"), new_code_cell("sl.explore(graph, {})")]
    notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, small_course / "notebooks" / "02_reducers.ipynb")
    result = build(small_course, small_course / "site")
    assert result.returncode == 1 and "02_reducers" in result.stderr and "ZeroDivisionError" in result.stderr
    assert not (small_course / "site").exists()


def test_pages_written_for_jupyter_work_unchanged(small_course):
    result = build(small_course, small_course / "site")
    assert result.returncode == 0, result.stderr
    lesson = read(small_course / "site" / "notebooks" / "02_reducers.html").article
    assert {link.text: link["href"] for link in lesson.select("a:not(.headerlink)")} == {
        "Jupyter's anchor": "#the-first-left",
        "a doc": "../docs/sheet.html#merge-rules",
        "stored": "02_reducers.html",
    }
    assert "a folder. Spend $18, then $35." in lesson.text
    assert lesson.select_one("details strong").text == "reducer"
    assert broken_links(small_course / "site") == []


def test_a_broken_link_fails_the_build(small_course):
    (small_course / "README.md").write_text("# Front page\n\n[Gone](docs/gone.md)\n")
    result = build(small_course, small_course / "site")
    assert result.returncode == 1 and "docs/gone.md" in result.stderr
    assert not (small_course / "site").exists()
