"""What a node's or router's source says, read without running it.

Values alone cannot tell `{"n": state["n"] + 1}` from a purchase that happens to cost one more than the total so far.
"""

import ast
import functools
import inspect
import linecache
from collections.abc import Mapping
from dataclasses import dataclass
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(frozen=True, eq=False)
class Code:
    """A function whose first parameter, `state`, is what LangGraph hands it."""

    tree: Definition
    state: str
    own_names: frozenset[str]  # Its variables, whose values end with the call.
    reads: frozenset[str]  # The keys and attributes that it looks up in the state by name.
    hands_on: bool  # It uses the state in some other way too, so it may read anything.
    assigned: dict[str, list[ast.expr]]  # What each local variable is given.
    stored: dict[tuple[str, str], list[ast.expr]]  # What `variable["key"]` or `variable.key` is given.
    returned: list[ast.expr]
    neighbours: Mapping[str, list[Definition]]  # The functions of its file, by name.

    def may_read(self, field: str) -> bool:
        """Whether it may look at a field."""
        return self.hands_on or field in self.reads


def code_of(function: Any) -> Code | None:
    """A function's code, or None if it has no source, as one typed at a bare prompt has not."""
    skipped = 0
    for _ in range(10):
        if isinstance(function, functools.partial):
            function, skipped = function.func, skipped + len(function.args)
        elif inspect.ismethod(function):
            function, skipped = function.__func__, skipped + 1
        elif inspect.isfunction(function):
            if not hasattr(function, "__wrapped__"):
                return _read(function.__code__, function.__code__.co_filename, skipped)
            function = function.__wrapped__
        elif callable(function) and not inspect.isclass(function) and inspect.isfunction(type(function).__call__):
            function, skipped = type(function).__call__, skipped + 1
        else:
            break
    return None


def helper_of(code: Code, call: ast.Call) -> Code | None:
    """The function of the same file that a call reaches. Its `state` is the parameter given the state, if any."""
    name = getattr(call.func, "id", "")
    found = code.neighbours.get(name, [])
    if len(found) != 1 or name in code.assigned:
        return None
    given = [index for index, each in enumerate(call.args) if getattr(each, "id", None) == code.state]
    return _summarise(found[0], given[0] if given else None, code.neighbours)


def key_read(node: ast.AST, state: str) -> str | None:
    """The key in `state["key"]`, `state.get("key")`, `state.key` or `"key" in state`."""
    match node:
        case (
            ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=str(key)))
            | ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="get"), args=[ast.Constant(value=str(key)), *_])
            | ast.Compare(
                left=ast.Constant(value=str(key)), ops=[ast.In() | ast.NotIn()], comparators=[ast.Name(id=name)]
            )
        ) if name == state:
            return key
        case ast.Attribute(value=ast.Name(id=name), attr=key) if name == state and key not in _WHOLE:
            return key
    return None


def called(node: ast.Call) -> str:
    """The last word of what a call calls."""
    return getattr(node.func, "attr", None) or getattr(node.func, "id", "")


# Methods that reach any field. `items`, `keys` and `values` are also likely names for a field, so only a call counts.
_WHOLE = frozenset({"get", "copy", "model_copy", "model_dump", "__dict__"})


@functools.lru_cache(maxsize=512)
def _read(compiled: CodeType, filename: str, skipped: int) -> Code | None:
    neighbours = _definitions("".join(linecache.getlines(filename)))
    tree = _find(compiled, neighbours.get(compiled.co_name, []))
    return _summarise(tree, skipped, neighbours) if tree else None


def _summarise(tree: Definition, position: int | None, neighbours: Mapping[str, list[Definition]]) -> Code:
    parameters = [each.arg for each in (*tree.args.posonlyargs, *tree.args.args)]
    state = parameters[position] if position is not None and position < len(parameters) else ""
    own, outer, reads = set(parameters), {"self"}, set[str]()
    assigned: dict[str, list[ast.expr]] = {}
    stored: dict[tuple[str, str], list[ast.expr]] = {}
    returned = [tree.body] if isinstance(tree, ast.Lambda) else []
    uses = 0
    for node in ast.walk(tree):
        if (key := key_read(node, state)) is not None:
            uses -= 1
            if not isinstance(getattr(node, "ctx", None), ast.Store):
                reads.add(key)
        match node:
            case ast.Name(id=name) if name == state:
                uses += 1
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)) if name == state:
                uses += method not in _WHOLE
            case ast.Return(value=ast.expr() as value):
                returned.append(value)
            case ast.Name(id=name, ctx=ast.Store()):
                own.add(name)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                outer.update(names)
            case ast.AugAssign() if (key := key_read(node.target, state)) is not None:
                reads.add(key)
        for target, value in _assignments(node):
            match target:
                case ast.Name(id=name):
                    assigned.setdefault(name, []).append(value)
                case ast.Subscript(ast.Name(name), ast.Constant(str(part))) | ast.Attribute(ast.Name(name), part):
                    stored.setdefault((name, part), []).append(value)
    hands_on = uses > 0 or not state
    return Code(tree, state, frozenset(own - outer), frozenset(reads), hands_on, assigned, stored, returned, neighbours)


def _assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            return list(zip(targets, values, strict=False))
        case ast.Assign():
            return [(target, node.value) for target in node.targets]
        case ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
            return [(node.target, value)]
        case ast.AugAssign():
            return [(node.target, ast.BinOp(node.target, node.op, node.value))]
        case ast.Call(func=ast.Attribute(value=ast.Name() as target, attr="extend" | "update"), args=[value]):
            return [(target, ast.BinOp(target, ast.BitOr(), value))]
    return []


def _find(compiled: CodeType, named: list[Definition]) -> Definition | None:
    found = [
        each
        for each in named
        if min(part.lineno for part in (each, *getattr(each, "decorator_list", ()))) == compiled.co_firstlineno
    ]
    if len(found) > 1:
        # Several lambdas start on this line. Ours is the innermost whose body holds all of its instructions.
        spans = [((a, c), (b, d)) for a, b, c, d in compiled.co_positions() if a and b and d and c is not None]
        found = [
            each
            for each in found
            if isinstance(body := each.body, ast.expr)
            and spans
            and all(
                (body.lineno, body.col_offset) <= start and end <= (body.end_lineno or 0, body.end_col_offset or 0)
                for start, end in spans
            )
        ]
    return found[-1] if found else None


@functools.lru_cache(maxsize=16)
def _definitions(source: str) -> dict[str, list[Definition]]:
    """A file's functions by name, outer before inner."""
    found: dict[str, list[Definition]] = {}
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return found
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            found.setdefault(getattr(node, "name", "<lambda>"), []).append(node)
    return found
