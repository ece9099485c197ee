"""The stand-in never accepts a fact and then denies it, while the message that gave the fact is in view."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from statelab.course.models import chat_model

model = chat_model(offline=True)
ASK_NAME = "What is my name?"


def replies(*turns, window=3, system="You sell books."):
    """Chat as lesson 04 does: the model receives a system message and the last few messages."""
    messages = []
    for turn in turns:
        messages.append(HumanMessage(turn))
        messages.append(model.invoke([SystemMessage(system), *messages[-window:]]))
    return [message.text for message in messages[1::2]]


@pytest.mark.parametrize("window", [3, 4, 5, 100])
@pytest.mark.parametrize(
    ("before", "typed", "name"),
    [
        (ASK_NAME, "Sam", "Sam"),
        (ASK_NAME, "sam", "sam"),
        (ASK_NAME, "So Yeon", "So Yeon"),
        (ASK_NAME, "小明", "小明"),
        (ASK_NAME, "It's Sam", "Sam"),
        (ASK_NAME, "Oh, it’s Sam!", "Sam"),
        (ASK_NAME, "I'm Manish", "Manish"),
        (ASK_NAME, "Sam. I like poetry.", "Sam"),
        ("I'm Bob", "No, Ada", "Ada"),
        ("I'm Bob", "Sorry, it's Ada", "Ada"),
        ("I'm Bob", "I meant Ada", "Ada"),
        ("I'm Bob", "I'm not Bob, it's Ada", "Ada"),
    ],
)
def test_a_name_is_kept_when_the_message_before_it_is_trimmed(before, typed, name, window):
    assert replies(before, typed, ASK_NAME, window=window)[1:] == ["Nice to meet you.", f"Your name is {name}."]


def test_a_name_is_forgotten_when_its_own_message_is_trimmed():
    assert replies(ASK_NAME, "Sam", "I like poetry.", ASK_NAME, window=4)[-1] == "I don't know your name."


@pytest.mark.parametrize("typed", ["I'm British", "Oh, I like tea", "I'm from Leeds", "I'm learning LangGraph"])
def test_a_sentence_is_not_taken_for_a_lone_name(typed):
    assert replies(ASK_NAME, typed, ASK_NAME)[1:] == ["Noted.", "I don't know your name."]


@pytest.mark.parametrize("word", ["xiaoming", "Young", "jared", "li wei"])
def test_says_so_when_it_cannot_tell_a_name_from_a_description(word):
    assert replies(f"I'm {word}", ASK_NAME) == [
        "Noted.",
        f'I can\'t tell if "{word}" is your name. Start with "My name is".',
    ]


OPENINGS = ["", "It's ", "I'm ", "i am ", "No, ", "Sorry, it is ", "my name is ", "Call me ", "Hi, ", "This is "]
WORDS = ["Sam", "sam", "An", "an", "Will", "will", "Manish", "Chinese", "tired", "not", "李", "Do", "van", "the"]
ENDINGS = ["", ".", "!", ", thanks", " and I like tea", ". I live in Leeds", " here"]
TYPED = st.tuples(
    st.sampled_from(OPENINGS),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join),
    st.sampled_from(ENDINGS),
).map("".join)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.sampled_from([ASK_NAME, "I'm Bob", "Hello"]), TYPED, st.integers(3, 6))
def test_any_name_that_it_accepts_is_told_back(before, typed, window):
    _, acknowledgement, answer = replies(before, typed, ASK_NAME, window=window)
    if acknowledgement == "Nice to meet you.":
        assert answer.startswith("Your name is ")
        assert answer.removeprefix("Your name is ").removesuffix(".") in typed


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        ("I have two cats", "How many cats do I have?", "I'm not sure. You have two cats."),
        ("My PIN is 4417", "What is my PIN number?", "I'm not sure. Your PIN is 4417."),
        ("My order number is 12", "What is my order?", "I'm not sure. Your order number is 12."),
        ("I want a novel", "What do I want?", "I'm not sure. You want a novel."),
        ("I'm vegetarian", "What is my diet?", "I can't match that question to anything that you told me."),
        ("I stay in Leeds", "Where do I live?", "I can't match that question to anything that you told me."),
    ],
)
def test_a_question_in_other_words_does_not_get_a_denial(fact, question, answer):
    assert replies(fact, question) == ["Noted.", answer]


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        ("I'm Ada", ASK_NAME, "Your name is Ada."),
        ("I live in Leeds", "Where do I live?", "You live in Leeds."),
        ("I'm allergic to nuts", "What am I allergic to?", "You are allergic to nuts."),
    ],
)
def test_does_not_deny_its_own_answer_while_that_is_in_view(fact, question, answer):
    assert replies(fact, question, question)[1:] == [answer, answer]


def test_its_own_answer_does_not_bring_back_a_name_that_was_denied():
    assert replies("I'm Bob", ASK_NAME, "My name is not Bob", ASK_NAME, window=5)[-1] == "I don't know your name."


def test_a_compliment_in_a_reply_is_not_a_name():
    assert model.invoke([AIMessage("You are correct."), HumanMessage(ASK_NAME)]).text == "I don't know your name."


def test_says_that_it_does_not_know_once_the_fact_is_trimmed():
    assert replies("My PIN is 4417", "Hello", "What is my PIN?")[-1] == "I don't know your PIN."


@pytest.mark.parametrize("question", ["When are you open?", "What are your opening hours?", "when do you close"])
@pytest.mark.parametrize(
    "told",
    ["We are open 9 to 5.", "Opening hours: 9 to 5", "Our hours are 9 to 5.", "The shop opens 9 to 5.", "9 to 5"],
)
def test_gives_the_opening_hours_from_the_system_message(told, question):
    assert replies("Hi", question, system=f"You sell books.\n{told}") == ["Hello.", f'I was told: "{told}"']


def test_quotes_only_a_system_sentence_that_the_question_is_about():
    assert replies("What do you sell?", "When are you open?") == [
        'I was told: "You sell books."',
        "I only recall, count and summarise.",
    ]
