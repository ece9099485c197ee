"""Which packages are installed, and what to say when one is missing or has another version.

This module imports only the standard library, because it has to work where LangGraph is missing or too old.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata

# The packages that decide what a lesson's cells print. A wheel has no requirements.txt, so their pins are repeated.
LESSON_VERSIONS = {
    "langchain": "1.7.1",
    "langchain-core": "1.9.6",
    "langgraph": "1.3.6",
    "langgraph-checkpoint": "4.4.2",
    "langgraph-checkpoint-sqlite": "3.1.2",
    "langgraph-prebuilt": "1.2.0",
}
_OLDEST_LANGGRAPH = (1, 0)

# For each module that the tool alone does not bring: what it is for, and all the packages that this purpose needs.
_WIDGETS = ("for its notebook widgets", "anywidget ipywidgets matplotlib")
_OPTIONAL = {
    "matplotlib": ("to draw pictures", "matplotlib"),
    "anywidget": _WIDGETS,
    "ipywidgets": _WIDGETS,
    "IPython": _WIDGETS,
    "traitlets": _WIDGETS,
    "hypothesis": ("to check reducers", "hypothesis"),
    "filelock": ("to save your progress", "filelock"),
    "jupyterlab": ("to open the lessons", "jupyterlab"),
}


class InstallationError(RuntimeError):
    """A package is missing or too old. The message says what to install."""


@cache
def version_of(package: str) -> str | None:
    """The installed version of a package, or None if it is not installed."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def require_langgraph() -> None:
    """Raise InstallationError, which says what to do, unless LangGraph 1.0 or newer is installed."""
    installed = version_of("langgraph")
    if installed is None:
        raise InstallationError(
            "statelab needs LangGraph 1.0 or newer, and this environment has no LangGraph. "
            "Install statelab in the environment that runs your graph, or run: python -m pip install langgraph"
        )
    major_and_minor = tuple(int(number) for number in re.findall(r"\d+", installed)[:2])
    if major_and_minor < _OLDEST_LANGGRAPH:
        raise InstallationError(
            f"statelab needs LangGraph 1.0 or newer, and this environment has {installed}. "
            'To upgrade, run: python -m pip install --upgrade "langgraph>=1.0"'
        )


@contextmanager
def explaining_missing_packages() -> Iterator[None]:
    """Turn the failed import of an optional package into an InstallationError that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in _OPTIONAL:
            raise
        purpose, packages = _OPTIONAL[error.name]
        raise InstallationError(
            f"statelab needs {error.name} {purpose}, and it is not installed. Run: python -m pip install {packages}"
        ) from None


def lesson_versions_notice() -> str | None:
    """What to tell a learner whose packages are not those that the lessons were written for. None if they are."""
    different = {name: wanted for name, wanted in LESSON_VERSIONS.items() if version_of(name) != wanted}
    if not different:
        return None
    lines = ["The lessons were written for other versions of these packages:"]
    for name, wanted in different.items():
        lines.append(f"  {name}: written for {wanted}, and you have {version_of(name) or 'none'}")
    pins = " ".join(f"{name}=={wanted}" for name, wanted in LESSON_VERSIONS.items())
    lines += [
        "Some cells may fail, or print something that differs from the text.",
        "If no other project uses this environment, you can get the lessons' versions with:",
        f"  python -m pip install {pins}",
    ]
    return "\n".join(lines)
