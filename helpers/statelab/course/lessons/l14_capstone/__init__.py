"""Lesson 14: a code-review agent over a real folder, built in six stages."""

from statelab.course.grading.authoring import Lesson
from statelab.course.lessons.l14_capstone.approving import APPROVE, RESET, REVIEWER
from statelab.course.lessons.l14_capstone.checking import CHECK_FILE, DISPATCH, MERGE
from statelab.course.lessons.l14_capstone.predictions import PREDICTIONS

LESSON = Lesson("14_capstone", "Capstone", 80, PREDICTIONS, (MERGE, CHECK_FILE, DISPATCH, APPROVE, RESET, REVIEWER))
