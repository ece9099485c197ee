"""Numbers and sums in a request. Nothing here computes: that is the tool's job."""

import re

from statelab.course.offline_model.sentences import stem, stems

# Text that is pasted from a document or typed on a Chinese keyboard has one of these in place of "-".
_MINUS_SIGNS = "\N{MINUS SIGN}\N{EN DASH}\N{FIGURE DASH}\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{FULLWIDTH HYPHEN-MINUS}"
_PLAIN_MINUS = str.maketrans(dict.fromkeys(_MINUS_SIGNS, "-"))
_SIGN = rf"(?:(?<![\w.)])[-{_MINUS_SIGNS}])?"

NUMBER = _SIGN + r"(?<![\w.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,100})(?:\.\d+)?(?:e[+-]?\d{1,2})?"
SIGNS = {stem("add"): "+", stem("subtract"): "-", stem("multiply"): "*", stem("divide"): "/"}

_SPELT = "zero one two three four five six seven eight nine ten eleven twelve"
_INFIX = {
    "plus": "+",
    "minus": "-",
    "times": "*",
    "multiplied by": "*",
    "divided by": "/",
    "x": "*",
    "×": "*",
    "÷": "/",
}
_EXPRESSION = re.compile(rf"\(*{NUMBER}\)*(?: ?(?:\*\*|[-+*/%^]) ?\(*-?\d+(?:\.\d+)?\)*)+")
_DATE = r"\d{4}-\d\d-\d\d"


def in_figures(text: str) -> str:
    """Rewrite "three times four" as "3 * 4", and "double 7" as "multiply 7 by 2"."""
    text = text.translate(_PLAIN_MINUS)
    for value, word in enumerate(_SPELT.split()):
        text = re.sub(rf"\b{word}\b(?! numbers)", str(value), text, flags=re.IGNORECASE)
    text = re.sub(
        rf"(?<=[\d)]) ?({'|'.join(_INFIX)}) ?(?=[-(]?\d)", lambda m: f" {_INFIX[m[1].lower()]} ", text, flags=re.I
    )
    text = re.sub(r"(?<=\d) ?(?:%|per ?cent) of (?=\d)", " / 100 * ", text)
    for word, operation in (
        ("double", "multiply {} by 2"),
        ("triple", "multiply {} by 3"),
        ("halve", "divide {} by 2"),
    ):
        text = re.sub(rf"\b{word} ({NUMBER}|it|that|the result)", operation.format(r"\1"), text, flags=re.IGNORECASE)
    return text


def numbers_in(text: str) -> list[int | float]:
    """The numbers in the order of the operands: "subtract 3 from 10" gives 10, 3. Dates are not numbers."""
    found = [as_number(number) for number in re.findall(NUMBER, re.sub(_DATE, "", text))]
    if len(found) == 2 and re.search(r"\b(?:subtract|take)\b.* from ", text, re.I):
        found.reverse()
    return found


def as_number(text: str) -> int | float:
    """The value of a text that matches NUMBER."""
    digits = text.translate(_PLAIN_MINUS).replace(",", "")
    return float(digits) if re.search(r"[.e]", digits) else int(digits)


def operations_in(text: str) -> frozenset[str]:
    """The stems of the operations that a text names, in words or in signs."""
    found = _EXPRESSION.search(re.sub(_DATE, "", text))
    signs = re.findall(r"(?<=[\d)]) ?(\*\*|[-+*/])", found[0]) if found else []
    return frozenset(name for name, sign in SIGNS.items() if sign in signs or name in stems(text))


def expression_in(text: str) -> str | None:
    """The sum that a text asks for, as Python would write it."""
    if found := _EXPRESSION.search(re.sub(_DATE, "", text)):
        return found[0].replace("^", "**")
    operations, numbers = operations_in(text), numbers_in(text)
    if len(operations) == 1 and len(numbers) > 1:
        return f" {SIGNS[min(operations)]} ".join(map(str, numbers))
    return None
