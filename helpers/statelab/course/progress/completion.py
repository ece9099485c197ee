"""A lesson is complete when each prediction of its core is answered, rightly or not, and each exercise is solved."""

from html import escape

from statelab.course.progress.progress_file import Progress
from statelab.course.shipped import core_ids
from statelab.drawing import markup


def remaining(number: str, saved: Progress) -> list[str]:
    """The ids of what is still to do in the lesson with these two digits."""
    done = {*saved.predictions, *(id for id, work in saved.exercises.items() if work.solved)}
    return [id for id in core_ids(number) if id not in done]


def is_complete(number: str, saved: Progress) -> bool:
    return not remaining(number, saved)


def notes_on(saved: Progress, id: str) -> list[tuple[str, str]]:
    """What to tell a learner who has just answered or solved `id`, each with its colour."""
    notes = [(saved.notice, markup.BAD)] if saved.notice else []
    number, left = id[:2], remaining(id[:2], saved)
    if not left:
        notes.append((f"✓ Lesson {number} is complete.", markup.GOOD))
    elif id == core_ids(number)[-1] and id not in left:
        notes.append((f"To complete lesson {number}, go back to: {', '.join(left)}.", markup.MUTED))
    return notes


def notes_html(saved: Progress, id: str) -> str:
    return "".join(markup.paragraph(f"<b>{escape(words)}</b>", colour) for words, colour in notes_on(saved, id))
