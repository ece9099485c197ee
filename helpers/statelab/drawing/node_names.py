"""Short names for nodes. An agent's middleware nodes have names such as `ModelCallLimitMiddleware.before_model`."""

import re
from collections import Counter
from collections.abc import Iterable

from statelab.phrasing import cut, cut_name, show_node, width_of

_MIDDLEWARE = re.compile(r"(?P<owner>.+)\.(?P<when>before|after)_(?P<what>model|agent)")


def is_middleware(node: str) -> bool:
    """Whether the node has the kind of name that `create_agent` gives to a middleware's hook."""
    return _MIDDLEWARE.fullmatch(node) is not None


def short_names(nodes: Iterable[str], width: int) -> dict[str, str]:
    """Each node's name within `width` columns. A name is longer only where two nodes would look the same."""
    choices = {node: _choices(show_node(node), width) for node in nodes}
    takers = Counter(name for names in choices.values() for name in set(names))
    return {node: next((name for name in names if takers[name] == 1), names[-1]) for node, names in choices.items()}


def _choices(name: str, width: int) -> list[str]:
    """Ways to write a name, the best first."""
    if width_of(name) <= width:
        return [name]
    hook = _MIDDLEWARE.fullmatch(name)
    if hook is None:
        return [cut_name(name, width), cut(name, width), cut_name(name, 2 * width)]
    owner = hook["owner"].replace("Middleware", "") or hook["owner"]
    short, full = f".{hook['when']}", f".{hook['when']}_{hook['what']}"
    fitted = [cut(owner, width - len(short)) + short, cut(owner, width - len(full)) + full]
    if width_of(owner + full) <= width:
        fitted.reverse()
    return [*fitted, cut_name(owner, width - len(short)) + short, cut_name(owner, 2 * width) + full]
