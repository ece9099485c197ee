"""In real JupyterLab, a link to a section lands on that section."""

import nbformat
from playwright.sync_api import expect
from tests.browser.jupyter import Notebook

from statelab.course.folder import material
from statelab.course.links import sections

IN_FRONT = ".jp-MainAreaWidget:not(.lm-mod-hidden)"


def heading(page, words):
    return page.locator(f"{IN_FRONT} .jp-MarkdownViewer").get_by_role("heading", name=words)


def test_a_lessons_link_lands_on_the_section_whether_or_not_the_page_is_open(lab):
    page, link, folder = lab
    name = "00_start_here.ipynb"
    cells = nbformat.read(folder / name, as_version=4).cells
    assert any("docs/install.md#" in cell.source for cell in cells)
    lesson = Notebook(page, link, name)
    for _ in ("closed", "open"):
        lesson.command("docmanager:open", path=name)
        cell = lesson.cell("docs/install.md#If-it-does-not-start")
        cell.locator('a[href$="#If-it-does-not-start"]').first.evaluate("link => link.click()")
        expect(heading(page, "If it does not start")).to_be_in_viewport()
        expect(heading(page, "Installing and starting")).not_to_be_in_viewport()
        heading(page, "Installing and starting").scroll_into_view_if_needed()


def test_a_pages_links_land_on_a_section_of_another_page_and_of_itself(lab):
    page, link, _ = lab
    Notebook(page, link, "00_start_here.ipynb").command("docmanager:open", path="docs/binder.md")
    page.locator(IN_FRONT).get_by_role("link", name="generated").click()
    expect(heading(page, "For maintainers")).to_be_in_viewport()

    heading(page, "Installing and starting").scroll_into_view_if_needed()
    expect(heading(page, "With no network")).not_to_be_in_viewport()
    page.locator(IN_FRONT).get_by_role("link", name="install with no network").click()
    expect(heading(page, "With no network")).to_be_in_viewport()


def test_a_pages_link_lands_on_a_section_of_a_lesson(lab):
    page, link, folder = lab
    *_, section = sections(material() / "notebooks/02_reducers.ipynb").values()
    (folder / "docs/mine.md").write_text(f"[the end of lesson 02](../02_reducers.ipynb#{section})")
    Notebook(page, link, "00_start_here.ipynb").command("docmanager:open", path="docs/mine.md")
    page.get_by_role("link", name="the end of lesson 02").click()
    expect(page.locator(f'{IN_FRONT} [data-jupyter-id="{section}"]')).to_be_in_viewport()
