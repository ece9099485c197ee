"""Plain English, cut up: sentences, clauses and the words that carry meaning."""

import re
from collections.abc import Iterable

_SHORTEST_PLURAL = 4  # Shorter words that end in s, such as "gas" and "has", keep it.


def word_set(text: str) -> frozenset[str]:
    """The words of a table that is written as one string."""
    return frozenset(text.split())


SMALL_WORDS = word_set(
    """a about again all also am an and any anything are as at be been but by can could did do does for from get give
    given had has have he her here him his how i if in into is it its just know let me mine much my need no not now of
    on one or our please recall remember remind return returns s said say she should so some still t tell that the their
    them then there these they this those to told two up us use using want was we were what whats when where which who
    why will with would yes you your"""
)
QUESTION_WORDS = "what|whats|who|whom|whose|where|when|why|how|which"
AUXILIARIES = "am|is|are|was|were|do|does|did|can|could|will|would|should|have|has"

_SAME = {
    word: group.split()[0]
    for group in (
        "add plus sum addition adding",
        "subtract minus difference subtraction",
        "multiply times product multiplied multiplication double triple",
        "divide quotient division halve",
        "calculate calculator calc compute evaluate math maths arithmetic",
        "search find look lookup",
        "weather forecast temperature rain raining sunny",
        "price cost",
        "like love enjoy prefer favourite favorite fav fave",
        "colour color",
        "allergy allergic",
        "work job occupation profession employer living",
        "age old",
        "name called named",
        "live city town home based reside",
    )
    for word in group.split()
}
_CONTRACTIONS = (
    (r"\bi'?m\b", "I am"),
    (r"\bi've\b", "I have"),
    (r"\b(you|they)'re\b", r"\1 are"),
    (r"\b(what|who|where|it|that|how)'s\b", r"\1 is"),
    (r"\bwhats\b", "what is"),
    (r"\b(my|the) name'?s\b", "my name is"),
    (r"\b(do|does|is)n'?t\b", r"\1 not"),
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM][rs]\.)(?<!\bMrs\.)\s+|(?<=[。！？।؟])|[\n;]")
_NEW_CLAUSE = re.compile(
    rf"(?:,? (?:and|but|so)|,| -) (?=(?:i|my|they|their|the user|call me|it is|{QUESTION_WORDS}|(?:{AUXILIARIES}) "
    r"(?:i|you))\b)|，",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    rf"(?:{QUESTION_WORDS}|(?:{AUXILIARIES}) (?:i|you|my|the|it|we)|tell me|remind me|say|repeat|recall|list)\b",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"^(?:(?:hi|hello|hey|hiya|howdy|greetings|good (?:morning|afternoon|evening))(?: there)?\b[\s,!:-]*"
    r"|(?:actually|sorry|oops|no|wait|well|ok|okay|oh|yes|also|and|but|so|now|please|by the way|btw|fyi|correction|"
    r"thanks|thank you|(?:remember|note)(?: that)?(?! my \w+\??$))\b[\s,!:-]+)+",
    re.IGNORECASE,
)


def stem(word: str) -> str:
    """One spelling for a word, its plural, its tenses and its near synonyms."""
    word = word.casefold()
    if word not in _SAME and len(word) >= _SHORTEST_PLURAL:
        word = re.sub(r"(?<![su])s$", "", re.sub(r"ies$", "y", word))
    word = _SAME.get(word, word)
    return re.sub(r"(?<=\w{3})(?:ing|ed|e)$", "", word)


def stems(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning. Identifiers such as get_weather count as their parts."""
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    return frozenset(stem(part) for part in parts if part.casefold() not in SMALL_WORDS)


def sentences(text: str) -> list[str]:
    """The sentences of a text, with single spaces and straight apostrophes."""
    text = re.sub(r"[^\S\n]+", " ", text.replace("’", "'"))
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def clauses(text: str) -> list[str]:
    """Each statement or question of a text, with contractions spelt out and openings such as "Hi," dropped."""
    for short, full in _CONTRACTIONS:
        text = re.sub(short, full, text.replace("’", "'"), flags=re.IGNORECASE)
    parts = (without_opening(part) for sentence in sentences(text) for part in _NEW_CLAUSE.split(sentence))
    return [part for part in parts if bare(part)]


def without_opening(text: str) -> str:
    """The text without a leading greeting, "please" or "actually"."""
    return _OPENING.sub("", text.strip())


def is_question(clause: str) -> bool:
    """Whether a clause asks for something, with or without a question mark."""
    return clause.endswith(("?", "？", "؟")) or bool(_QUESTION.match(clause))


def bare(text: str) -> str:
    """The text without the punctuation and quotation marks around it."""
    return text.strip(" \t\n,:;!?\"'“”‘’«»。！？।؟¿¡").rstrip(". ").rstrip("\"'”")


def as_sentence(text: str) -> str:
    """The text with a capital letter and a full stop."""
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?", "…")) else ".")


def clip(text: str, limit: int = 60) -> str:
    """The text on one line, cut to `limit` characters."""
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def listed(items: Iterable[str]) -> str:
    """Join items as "a, b and c"."""
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last
