"""How long a lesson takes, counted from its notebook. To print every count: python -m tests.course.minutes"""

import math
import re
from dataclasses import dataclass

from statelab.course.catalogue import all_lessons, find_exercise
from statelab.course.shipped import EXERCISE_CALL, lesson_cells

WORDS_A_MINUTE = 180
CODE_LINES_A_MINUTE = 15
MINUTES_A_PREDICTION = 1.25
MINUTES_AN_EXPLORER_QUESTION = 1
LONGEST_SITTING = 45
PLACE_TO_STOP = "**A good place to stop.**"


@dataclass(frozen=True)
class Minutes:
    sittings: list[float]  # The core, split at each place to stop.
    further: float


def rounded(minutes):
    return 5 * math.ceil(minutes / 5)


def count_minutes(lesson):
    sittings, further, questions = [0], 0, 0
    for cell in lesson_cells(lesson.notebook[:2]):
        if cell.is_code:
            minutes = code_minutes(cell.source)
            if re.search(r"sl\.(explore|chat)\(", cell.source):
                minutes += max(questions, 1) * MINUTES_AN_EXPLORER_QUESTION
        else:
            text = re.sub(r"]\([^)]*\)|<[^>]*>", " ", cell.source)
            minutes = sum(bool(re.search(r"\w", word)) for word in text.split()) / WORDS_A_MINUTE
            # The things to try are a numbered list, in the last text above their explorer.
            questions = len(re.findall(r"^\d+\. ", cell.source.rpartition("</details>")[2], re.MULTILINE))
        if not cell.is_core:
            further += minutes
            continue
        sittings[-1] += minutes
        if PLACE_TO_STOP in cell.source:
            sittings.append(0)
    return Minutes(sittings, further)


def code_minutes(source):
    reading = sum(bool(line.strip()) for line in source.splitlines()) / CODE_LINES_A_MINUTE
    exercises = sum(find_exercise(id).minutes for id in EXERCISE_CALL.findall(source))
    return reading + exercises + source.count("sl.predict(") * MINUTES_A_PREDICTION


if __name__ == "__main__":
    for each in all_lessons():
        counted = count_minutes(each)
        parts = " + ".join(f"{sitting:.1f}" for sitting in counted.sittings)
        print(
            f"{each.notebook:22} core {rounded(sum(counted.sittings)):3} ({parts}), further {rounded(counted.further)}"
        )
