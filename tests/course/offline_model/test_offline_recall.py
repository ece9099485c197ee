"""The stand-in knows what its messages say, and nothing else."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, trim_messages

from statelab.course.models import chat_model

model = chat_model(offline=True)


def chat(*turns, history=()):
    messages = list(history)
    for turn in turns:
        messages.append(HumanMessage(turn))
        messages.append(model.invoke(messages))
    return messages


def last_reply(*turns, history=()):
    return chat(*turns, history=history)[-1].text


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Hi, I'm Ada!", "Ada"),
        ("hi im bob", "bob"),
        ("my name is ada lovelace", "ada lovelace"),
        ("Hello! My name’s José María, nice to meet you", "José María"),
        ("You can call me Will", "Will"),
        ("This is Grace.", "Grace"),
        ("Ada here", "Ada"),
        ("Hey, it's Sam", "Sam"),
        ("Name: Bob", "Bob"),
        ("I am Dr. Okafor", "Dr Okafor"),
        ("I'm O'Brien from Cork", "O'Brien"),
        ("My name is Ludwig van Beethoven and I like tea", "Ludwig van Beethoven"),
        ("My name is Ada. Can you help me?", "Ada"),
        ("I am Дмитрий", "Дмитрий"),
        ("My name is 李雷", "李雷"),
        ("I'm فاطمة", "فاطمة"),
        ("我叫小明。", "小明"),
        ("मेरा नाम राहुल है", "राहुल"),
        ("Je m'appelle Zoé", "Zoé"),
        ("I'm Manish", "Manish"),
        ("i'm ashish", "ashish"),
        ("I'm Therese", "Therese"),
        ("My name is An Nguyen", "An Nguyen"),
        ("my name is an nguyen", "an nguyen"),
        ("I'm An", "An"),
        ("I'm He Wei", "He Wei"),
        ("My name is Nguyen Van An", "Nguyen Van An"),
        ("My name is Minh Do", "Minh Do"),
        ("my name is will", "will"),
        ("my name is will smith", "will smith"),
        ("call me will", "will"),
        ("i'm will", "will"),
        ("my name is young", "young"),
    ],
)
def test_recalls_a_name_however_it_is_given(typed, name):
    assert last_reply(typed, "What's my name?") == f"Your name is {name}."


@pytest.mark.parametrize(
    "typed",
    [
        "I'm tired",
        "I'm learning LangGraph",
        "I'm British",
        "I am a nurse",
        "My dog's name is Rex",
        "Call me later",
        "I'm Buddhist",
        "I'm Python developer",
        "I'm Chinese",
        "i'm irish",
        "I am an engineer",
        "I'm so tired",
        "Call me a taxi",
        "Call me an ambulance",
        "My name is a secret",
        "My name is hard to spell",
    ],
)
def test_does_not_take_a_description_for_a_name(typed):
    assert last_reply("I'm Ada", typed, "who am i") == "Your name is Ada."


@pytest.mark.parametrize(
    "correction", ["Sorry, it's Ada", "My name is not Bob, it's Ada", "Actually, call me Ada", "no, Ada"]
)
def test_a_later_correction_wins(correction):
    assert last_reply("I'm Bob", correction, "Do you remember my name?") == "Your name is Ada."


def test_a_lone_name_counts_once_it_has_said_that_it_does_not_know():
    assert last_reply("What is my name?", "Ada", "my name?") == "Your name is Ada."


def test_forgets_once_the_message_is_trimmed():
    history = chat("I'm Ada", "I live in Leeds")
    kept = trim_messages(history, max_tokens=3, token_counter=len, strategy="last")
    assert not any("Ada" in message.text for message in kept)
    assert last_reply("What's my name and where do I live?", history=kept) == (
        "I don't know your name. You live in Leeds."
    )


FACTS = (
    "I live in Leeds and my favourite colour is green",
    "I'm allergic to nuts",
    "My sister lives in Rome",
    "I'm 34. I have a dog called Rex",
    "Remember that the meeting is on Friday",
)


@pytest.mark.parametrize("role", [None, SystemMessage, HumanMessage, AIMessage])
def test_answers_from_the_history_or_from_its_summary_in_any_role(role):
    history = chat("I'm Ada", *FACTS)
    if role:
        history = [role("Summary so far: " + last_reply("Summarise our conversation.", history=history))]
    expected = {
        "What is my name?": "Your name is Ada.",
        "Which city do I live in?": "You live in Leeds.",
        "Do I live in Paris?": "You live in Leeds.",
        "what's my favorite color": "Your favourite colour is green.",
        "What is my favourite food?": "I'm not sure. Your favourite colour is green.",
        "What food am I allergic to?": "You are allergic to nuts.",
        "Where does my sister live?": "Your sister lives in Rome.",
        "How old am I?": "You are 34.",
        "What's my dog's name?": "You have a dog called Rex.",
        "When is the meeting?": "The meeting is on Friday.",
    }
    assert {question: last_reply(question, history=history) for question in expected} == expected


def test_a_new_home_replaces_the_old_and_allergies_add_up():
    history = chat(*FACTS, "I live in York now", "I am allergic to fish")
    assert last_reply("Where do I live?", history=history) == "You live in York now."
    assert last_reply("My allergies?", history=history) == "You are allergic to nuts. You are allergic to fish."


@pytest.mark.parametrize(
    "prompt",
    [
        "You are helpful. The user is called Ada and lives in Leeds.",
        "Your name is Max. The user's name is Ada. She lives in Leeds.",
        "You are talking to Ada. Ada lives in Leeds.",
        "Summary: Ada lives in Leeds.",
    ],
)
def test_reads_a_system_message(prompt):
    reply = last_reply("What's my name? Where do I live?", history=[SystemMessage(prompt)])
    assert reply == "Your name is Ada. You live in Leeds."


def test_summarises_a_pasted_transcript_without_taking_the_assistant_for_the_user():
    assert last_reply("Summarise this:\nHuman: I'm Ada\nAI: I'm Max") == "The user's name is Ada."
    assert last_reply("Summarise: Reducers merge updates. They take two values.") == "Reducers merge updates."


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What was the first thing I said?", 'You said: "Hello"'),
        ("What did I just say?", 'You said: "Thanks"'),
        ("What was your last message?", 'I said: "You\'re welcome."'),
        ("How many messages can you see?", "I see 5 messages."),
        ("How many messages have I sent?", "I see 3 messages from you."),
        ("Tell me a joke", "I only recall, count and summarise."),
    ],
)
def test_talks_about_the_history(question, answer):
    assert last_reply("Hello", "Thanks", question) == answer


def test_reads_only_the_ends_of_a_pasted_file():
    filler = "x = 1\n" * 10_000
    reply = last_reply(f"I'm Ada\n{filler}I live in Leeds\n{filler}What is my name? Where do I live?")
    assert reply == "Your name is Ada. I don't know where you live."


def test_reads_content_blocks():
    history = [HumanMessage([{"type": "text", "text": "I'm Ada"}])]
    assert last_reply("Who am I?", history=history) == "Your name is Ada."


PIECES = "my name is|I'm|the user|they|what|?|.|:|,|and|\n|summarise|first|said|'s|\"|(|李|not|Ada|call me|"


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES.split("|")), max_size=8).map(" ".join), min_size=1, max_size=3))
def test_always_has_something_to_say(turns):
    assert last_reply(*turns).strip()
