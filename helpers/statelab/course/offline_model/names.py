"""The ways in which people give their name, and ask for it back."""

import re
import unicodedata

from statelab.course.offline_model.sentences import SMALL_WORDS, bare, word_set

_SURE = re.compile(
    r"(?:\bmy (?:first |full |real |new )?name(?: is(?: actually| really| now)?|:| =)|^name(?: is|:| =)|\bcall me"
    r"|\bi am (?:called|named|known as)|\bi go by|\bchanged? my name to|\bmy name(?= (?-i:[A-Z]))|\bje m'appelle"
    r"|\bme llamo|\bmi nombre es|\bich hei(?:ß|ss)e|\bmein name ist|\bmi chiamo|\bmeu nome é|\bme chamo|\bik heet"
    r"|\bменя зовут|\bмене звати|اسمي|मेरा नाम) (?P<spaced>.+?)(?: है)?$"
    r"|(?:我叫|我的名字[是叫]|名前は|이름은 )(?P<joined>(?!什么|何|뭐).+?)(?:です|입니다|이에요|예요)?$"
    r"|^(?P<first>.+) is my name$",
    re.IGNORECASE,
)
_LIKELY = re.compile(r"i am (?:actually |really )?(?P<me>.+)|this is (?P<this>.+)|(?P<here>.+) (?:here|speaking)", re.I)
_CORRECTION = re.compile(r"(?:it is|i meant?|make that) (?:actually )?(.+)", re.IGNORECASE)
_ASKS = re.compile(
    r"^name$|\bmy (?:first |full |real )?name\b|\bwho (?:am i|i am)$|\b(?:am i|i am) called|\b(?:remember|call) me$"
    r"|comment je m'appelle|cómo me llamo|wie hei(?:ß|ss)e ich|как меня зовут|我叫什么|名字是什么|名前は何|ما اسمي",
    re.IGNORECASE,
)
_PARTICLES = word_set("al bin da de del der di dos du el ibn la le van von")
_ENDS_A_NAME = SMALL_WORDS | word_set("actually btw instead nice ok okay though thanks today too")
# These are common English words, and also common names or parts of names.
_ALSO_NAMES = word_set("an can do he so will")
# These are listed one by one, because their endings are also the endings of names: Manish, Therese.
_PEOPLES_AND_BELIEFS = word_set(
    """american australian brazilian british burmese canadian cantonese chinese congolese cornish danish dutch english
    finnish flemish french german greek indian irish italian japanese korean kurdish lebanese maltese mexican nepalese
    polish portuguese russian scottish senegalese spanish sudanese swedish taiwanese turkish vietnamese welsh
    atheist baptist buddhist catholic hindu jewish methodist muslim sikh taoist"""
)
_STATES = word_set(
    """afraid alone angry asleep awake away back bad big busy calm cold cool done early feverish fine foolish free full
    fun glad good great happy hard home hot hungry ill late later lazy lost mad new old peckish ready rich right sad
    safe secret selfish short sick single sleepy sorry stuck sure tall test thirsty tomorrow true unsure upset vegan
    vegetarian very well wrong young"""
)
# What follows "I am" or "call me" when it is not a name. Words that end like adjectives are caught by _DESCRIBES.
_NOT_NAMES = _ENDS_A_NAME | _PEOPLES_AND_BELIEFS | _STATES
_DESCRIBES = re.compile(r"\w{3,}(?:ing|ous|ful|less|able)|\w{3,}(?<![mh])ed|\w{4,}(?:ic|ive)")
# What follows "my name is" when it is a remark about the name.
_REMARK = re.compile(r"(?i:not\b)|(?:a |the )?(?:secret|wrong|private|unknown|same)\b")
_MOST_WORDS, _LONGEST = 5, 60  # More words or characters than these are a sentence, and not a name.


def name_in(clause: str, *, expected: bool = False) -> str | None:
    """The name that a clause gives for its speaker. After talk of names, `expected`, "it's Ada" is enough."""
    clause = bare(clause)
    if found := _SURE.search(clause):
        text = found["spaced"] or found["joined"] or found["first"]
        return _stated_name(text, could_be_a_request=bool(re.match("call me|i go by", found[0], re.IGNORECASE)))
    if found := _LIKELY.fullmatch(clause):
        return _plausible_name(found["me"] or found["this"] or found["here"], any_case=bool(found["me"]))
    if expected and (found := _CORRECTION.fullmatch(clause)):
        return _plausible_name(found[1], any_case=True)
    return None


def lone_name(text: str) -> str | None:
    """The name, if the text is a name and nothing else."""
    if re.match(r"\W*(?:(?:hi|hello|hey|help|bye|im)\b|\w+['’](?:m|s|ve|re|d|ll)\b)", text, re.IGNORECASE):
        return None
    name = _plausible_name(bare(text), any_case=True)
    return name if name == bare(text) else None


def doubtful_name(statement: str) -> str | None:
    """The words after "I am", if they could be a name or a description: "I am Young", "i am xiaoming"."""
    found = re.fullmatch(r"i am ([^\W\d]+(?: [^\W\d]+)?)", statement, re.IGNORECASE)
    if not found or not (found[1].islower() or found[1].istitle()):
        return None
    return None if word_set(found[1].casefold()) & (SMALL_WORDS | _PEOPLES_AND_BELIEFS) else found[1]


def asks_for_name(clause: str) -> bool:
    """Whether a clause that gives no name is about the speaker's name."""
    return bool(_ASKS.search(bare(clause)))


def _stated_name(text: str, *, could_be_a_request: bool) -> str | None:
    """The name after words such as "my name is". Any word can be one, but "call me later" gives no name."""
    name = _leading_name(text)
    if not name or _REMARK.match(text):
        return None
    first = name.split()[0]
    if first not in _NOT_NAMES:
        return name
    # The first word is a common word in lower case. "will smith" is a name, and "hard to spell" is not.
    nothing_follows = name == text.split(",")[0] and len(name.split()) <= 2
    if could_be_a_request:
        return name if nothing_follows and first in _ALSO_NAMES - {"an"} else None
    return name if nothing_follows or first in _ALSO_NAMES - {"an", "so"} else None


def _plausible_name(text: str, *, any_case: bool) -> str | None:
    name = _leading_name(text)
    if not name or not name[0].isalpha():
        return None
    first = name.split()[0].casefold()
    if first in _NOT_NAMES - _ALSO_NAMES:
        return None
    if name[0].islower():
        alone = name == text.split(",")[0] and len(name.split()) == 1
        return name if any_case and alone and not _DESCRIBES.fullmatch(first) else None
    # "I am Python developer": a noun after the word shows that it is no name.
    following = re.match(r" ([a-z]+)$", text.partition(name)[2])
    return None if following and following[1] not in _ENDS_A_NAME else name


def _leading_name(text: str) -> str | None:
    """The words at the start of a text that look like one name."""
    words = [bare(word) for word in re.split(r"[,(，、]", text)[0].split()[:_MOST_WORDS]]
    if not words or not words[0]:
        return None
    name = words[:1]
    if name[0].casefold() in ("dr", "mr", "mrs", "ms", "prof") and len(words) > 1:
        name.append(words.pop(1))
    for word in words[1:]:
        if not word or not unicodedata.category(word[0]).startswith("L"):
            break
        if word.casefold() in _ENDS_A_NAME and not (word.istitle() and word.casefold() in _ALSO_NAMES):
            break
        if word[0].islower() and not name[0][0].islower() and word not in _PARTICLES:
            break
        name.append(word)
    return " ".join(name)[:_LONGEST]
