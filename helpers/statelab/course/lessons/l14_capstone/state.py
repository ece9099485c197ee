"""The lesson's state, so that a stage can be checked whatever the learner has done to their own copy."""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import add_messages


def merge_findings(left: list[Any], right: list[Any]) -> list[Any]:
    return sorted({tuple(finding) for finding in left + right})


class Review(TypedDict):
    folder: str
    report: str
    score: int | None
    summary: str
    status: Annotated[dict[str, str], operator.or_]
    hashes: Annotated[dict[str, str], operator.or_]
    findings: Annotated[list[Any], merge_findings]
    attempts: Annotated[int, operator.add]
    draft: str
    messages: Annotated[list[Any], add_messages]


FIELDS = tuple(Review.__annotations__)
