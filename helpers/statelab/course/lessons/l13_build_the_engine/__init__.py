"""Lesson 13: write channels and the super-step loop, and compare them with LangGraph."""

from statelab.course.grading.authoring import Lesson
from statelab.course.lessons.l13_build_the_engine.exercises import EXERCISES
from statelab.course.lessons.l13_build_the_engine.predictions import PREDICTIONS

LESSON = Lesson("13_build_the_engine", "Build the engine", 65, PREDICTIONS, EXERCISES)
