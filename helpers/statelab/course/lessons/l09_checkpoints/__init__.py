"""Lesson 09: a checkpointer saves the state after every step, and a thread continues from there."""

from statelab.course.grading.authoring import Lesson
from statelab.course.lessons.l09_checkpoints.fixes import PAGE_ONCE, SET_BILL, VOUCHER
from statelab.course.lessons.l09_checkpoints.predictions import PAGER, QUANTITY, REMOVAL, RESEND, TUPLE, UPDATE, ZERO
from statelab.course.lessons.l09_checkpoints.take_order import TAKE_ORDER

LESSON = Lesson(
    "09_checkpoints",
    "Checkpoints",
    55,
    (QUANTITY, ZERO, RESEND, UPDATE, PAGER, REMOVAL, TUPLE),
    (VOUCHER, SET_BILL, PAGE_ONCE, TAKE_ORDER),
)
