"""The look-up pages' Python runs, and gives the results that they state."""

import ast
import operator
import re
from pathlib import Path
from typing import Annotated, get_args

import pytest
from langgraph.types import Overwrite
from tests.course.rules.trying import SETTINGS, Setting
from tests.course.walking import kernel

DOCS = Path(__file__).parents[1] / "docs"
RESULT = "# → "
each_page = pytest.mark.parametrize("page", ["cheat-sheet.md", "from-javascript.md"])


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def check(stated, action):
    """A result is stated as a literal, or as the name of the exception that is raised."""
    if not stated.endswith("Error"):
        assert action() == ast.literal_eval(stated)
        return
    with pytest.raises(Exception) as raised:
        action()
    assert raised.type.__name__ == stated


def run_snippets(text):
    """Run a page's snippets in one namespace. Returns how many results were checked."""
    checked = 0
    with kernel() as namespace:
        for snippet in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            for statement in ast.parse(snippet).body:
                if stated := snippet.splitlines()[statement.end_lineno - 1].partition(RESULT)[2]:
                    code = compile(ast.Expression(statement.value), ast.unparse(statement), "eval")
                    check(stated, lambda code=code: eval(code, namespace))
                    checked += 1
                else:
                    exec(compile(ast.Module([statement], []), ast.unparse(statement), "exec"), namespace)
    return checked


@each_page
def test_every_stated_result_is_what_the_code_gives(page):
    assert run_snippets(read(page)) == read(page).count(RESULT) > 0


@pytest.mark.parametrize("line", ["1 + 1  # → 3", "1 + 1  # → KeyError", "1 / 0  # → KeyError"])
def test_a_false_result_is_caught(line):
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        run_snippets(f"```python\n{line}\n```")


def merge_rules():
    section = read("cheat-sheet.md").partition("## Merge rules")[2].partition("\n## ")[0]
    _, _, first, *rest = (re.findall("`([^`]+)`", line) for line in section.splitlines() if line.startswith("|"))
    return [first, *rest]


@pytest.mark.parametrize("setting", [Setting(name) for name in SETTINGS], ids=SETTINGS)
@pytest.mark.parametrize(("field", "old", "update", "result"), merge_rules())
def test_each_merge_rule_holds_in_a_real_graph(field, old, update, result, setting):
    names = {"Annotated": Annotated, "operator": operator, "Overwrite": Overwrite}
    hint = eval(field, names)
    type, *annotations = get_args(hint) or [hint]
    hint = Annotated[setting.hint(type), *annotations] if annotations else setting.hint(type)
    graph = setting.line({"field": hint}, lambda state: {"field": eval(update, names)}, lambda state: {})
    check(result, lambda: graph.invoke({"field": ast.literal_eval(old)}, setting.config)["field"])


@each_page
def test_its_links_lead_to_files(page):
    links = set(re.findall(r"]\(([^)]+)\)", read(page)))
    assert links
    assert sorted(link for link in links if not (DOCS / link).is_file()) == []
