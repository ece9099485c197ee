"""The small programs in programs/, run as a notebook would run them, or with no source to read."""

import linecache
import re
import sys
import types
from pathlib import Path

FOLDER = Path(__file__).parent / "programs"
CHOICE = re.compile(r"<<(.*?)\|\|(.*?)>>(?!>)")


def programs(name):
    """Each program of a file, by the title on its `## ` line."""
    parts = re.split(r"^## (.*)\n", (FOLDER / f"{name}.txt").read_text(encoding="utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def faulty(text):
    """A program marks what differs from its twin as <<faulty||mended>>."""
    return CHOICE.sub(r"\1", text)


def mended(text):
    return CHOICE.sub(r"\2", text)


def run_of(text, source=True):
    text = (FOLDER / "prelude.txt").read_text(encoding="utf-8") + text
    name = f"<program {hash(text)}>" if source else "<string>"
    if source:
        linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    # Dataclasses and checkpointers look a class up in its module, so the program needs a real one.
    module = sys.modules["program"] = types.ModuleType("program")
    try:
        exec(compile(text, name, "exec"), vars(module))
    finally:
        del sys.modules["program"]
    return module.run
