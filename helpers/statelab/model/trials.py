"""Answers that only the user's own code can give. A file keeps them, because it does not hold that code."""

from dataclasses import dataclass
from typing import Literal

Question = Literal[
    "start_wins",  # Would the reducer have kept the field's first update, but for the value that the field starts at?
    "refuses_update",  # Does the reducer raise on what the task that failed gave the field?
    "refuses_own_type",  # Does the operator raise on two copies of the field's value?
    "keeps_last",  # Does the reducer keep whichever of two tasks' dicts comes last, and nothing of the other?
    "order_decides",  # Does the order of merging decide which of two tasks' values for one place is kept?
    "breaks_pattern",  # Does the field's last value fail the pattern that its Pydantic model asks for?
]


@dataclass(frozen=True, slots=True)
class Trial:
    """A question about a field in one step, to which the answer was yes. It holds none of the values."""

    question: Question
    field: str
    step: int
    # Where two updates compete, these are the lost one and the kept one, counted among the field's merges in the step.
    lost: int = 0
    kept: int = 0
    place: int = 0  # For "order_decides", which of the lost update's places they compete for.
