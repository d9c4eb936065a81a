"""Cut a sentence into its requests and remarks, and tell what kind each is."""

import itertools
import re

from stages.language.english import durations, lexicon
from stages.language.english.normal import normalise, without_punctuation
from stages.language.english.politeness import REQUEST, bare, without_fillers
from stages.language.english.repairs import repaired
from stages.language.meaning import Clause, Mood, Role, Sense, Word

_BOUNDARY = re.compile(rf" (?=(?:[,.?!]|and|then|but|because|so|(?:{REQUEST}) \w+)(?: |$))")
_ADVERBIAL = re.compile(r"(?:in|at|on|for|if|when|after|before|once|every|tomorrow|tonight)\b")
_DICTATION = re.compile(r"remember|note|make a note")  # all that follows is to be kept
_KEEPS_WORDS = re.compile(r"\b(?:remind me|reminder|remember|note)\b")
_OWN_NOUNS = re.compile(r"\b(?:timer|alarm|list|remind me)\b")
_NEGATION = re.compile(r"\b(?:not|never|no|without|refrain|avoid)\b|^(?:leave|keep)\b(?! going)")
_GENERAL = re.compile(r"(?:who|why|how (?:do|does|can|could|would|should|to)|what (?:if|would|happens)|should)\b")
_AUXILIARY = "|".join(lexicon.AUXILIARIES)
_SUBJECT = "|".join(lexicon.SUBJECTS)
_TAG_QUESTION = re.compile(rf", (?:{_AUXILIARY})(?: not)? (?:{_SUBJECT})|, correct")  # ", is it"
_TAKES_A_VERB = re.compile(r"\b(?:did|do|does|should|shall|would|will|can|could|must|why not)\b")
_ON_OR_OFF = re.compile(r"\b(?:on|off)\b")
_ENDS_ON_OR_OFF = re.compile(r"\b(?:on|off)$")
_EVERYTHING = re.compile(r"\b(?:all|every\w*)\b")
_DIGIT = re.compile(r"\d")
_BEYOND_A_FLOAT = re.compile(r"\d{200}")  # once it is multiplied by a unit
_TIMER_OR_ALARM = re.compile(r"\b(?:timer|alarm|one|another)\b")
_GIVES_A_NAME = re.compile(r"call me (?!an?\b|at\b|in\b|back\b)")  # "call me Sam"
_FROM_FIRST_AMOUNT = re.compile(r"(?:\b(?:quarter|half) (?:past|to) )?\d.*")

_AFTER_COMMANDING_DO = ("not", "a", "an", "us", "me", "another")  # "do another one"
_OTHER_COMMAND_VERBS = ("remember", "leave", "keep", "wake", "remind")
_DETERMINERS = (Role.DEFINITE, Role.INDEFINITE, Role.ALL)
_SURE_AUXILIARIES = lexicon.AUXILIARIES - {"am", "may"}  # those two also follow a time, and name a month
_SURE_SUBJECTS = lexicon.SUBJECTS - {"it", "there", "you"}
_IRREGULAR_PASTS = ("went", "said", "took", "made", "got")
_ALSO_PLURAL_NOUNS = ("lists", "locks", "checks", "ends", "bins", "cuts")
_PHRASAL = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^light up$", "turn on the lights"),
        (r"^light up\b|^light(?= the )", "turn on"),
        (r"^(?:fire|power|start) up\b", "start"),
        (r"^(?:shut|power) down\b", "turn off"),
        (r"^get rid of\b|^do away with\b|^call off\b", "remove"),
        (r"^go (?:over|through)\b|^run through\b", "list"),
        (r"^set up\b", "set"),
        (r"^hear\b", "read"),
        (r"^count down\b", "count"),
        (r"^put (.*) on (?:hold|pause)\b.*", r"pause \1"),
        (r"^(?:start|get|set) (.*) (?:back up|going again|again)$", r"resume \1"),
    ]
]


def quantity_in(clause: Clause) -> str:
    """From its first amount to its end: "12 minutes" in "the scones take 12 minutes"."""
    found = _FROM_FIRST_AMOUNT.search(durations.with_decimals(clause.text))
    return found[0] if found else ""


def clauses(sentence: str) -> list[Clause]:
    text = normalise(sentence)
    if _BEYOND_A_FLOAT.search(text):
        return []
    text = repaired(without_fillers(text))
    found = (_clause(sentence, part) for part in _parts(text))
    return [clause for clause in found if clause.words]


def _parts(text: str) -> list[str]:
    """A piece joins the one before it, unless it could stand alone."""
    pieces = _BOUNDARY.split(text)
    parts = [pieces[0]]
    for piece in pieces[1:]:
        so_far = bare(parts[-1]).text
        if not so_far or not _stands_alone(piece, so_far):
            parts[-1] += f" {piece}"
        elif _ADVERBIAL.match(so_far) and not _KEEPS_WORDS.search(so_far):
            parts[-1] = f"{piece.rstrip(' ,.?!')} {so_far}"
        else:
            parts.append(piece)
    return parts


def _stands_alone(piece: str, before: str) -> bool:
    if _cuts_a_duration(piece, before):
        return False
    stripped = bare(piece)
    text = stripped.text
    if not text or _DICTATION.match(before):
        return False
    if _TAG_QUESTION.fullmatch(piece):
        return False
    completes_a_question = piece[0].isalpha() and stripped.requested and _is_open_question(before)
    asks_to_be_told = before == "remind me" and text.partition(" ")[0] in lexicon.ASKING
    if completes_a_question or asks_to_be_told:
        return False
    follows_punctuation = piece.startswith((",", ".", "?", "!"))
    if _KEEPS_WORDS.search(before) and not follows_punctuation:
        return bool(_OWN_NOUNS.search(text))
    is_exception = piece.startswith("but") and _EVERYTHING.search(before)
    if is_exception:
        return False
    switches_another = _ENDS_ON_OR_OFF.search(text) and _ON_OR_OFF.search(before)
    if switches_another or (piece.startswith("and") and _sets_another(text, before)):
        return True
    if stripped.requested or piece.startswith(", not "):
        return True
    if _continues_a_question(piece, before):
        return False
    return _mood(without_punctuation(text)) is not Mood.FRAGMENT


def _continues_a_question(piece: str, before: str) -> bool:
    """As "and turn off the light" does, after "did you lock the door"."""
    takes_a_verb = _mood(without_punctuation(before)) is Mood.QUESTION and _TAKES_A_VERB.search(before)
    is_a_command = _mood(without_punctuation(bare(piece).text)) is Mood.COMMAND
    return bool(takes_a_verb and is_a_command and not piece.startswith((".", "?", "!")))


def _sets_another(text: str, before: str) -> bool:
    """As "one for 10" does, after "set a timer for 5 minutes"."""
    set_one = _DIGIT.search(before) and _OWN_NOUNS.search(before)
    return bool(set_one and _DIGIT.search(text) and _TIMER_OR_ALARM.search(text))


def _cuts_a_duration(piece: str, before: str) -> bool:
    """As between "3 hours" and "and 10 minutes", unless that goes on to name a timer of its own."""
    cut = len(before)
    spans_it = any(found.start < cut < found.end for found in durations.find(f"{before} {piece}"))
    return spans_it and not _OWN_NOUNS.search(piece)


def _is_open_question(text: str) -> bool:
    """As "what" is, before "can you do"."""
    return text.partition(" ")[0] in lexicon.ASKING and lexicon.AUXILIARIES.isdisjoint(text.split())


def _clause(sentence: str, part: str) -> Clause:
    stripped = bare(part)
    punctuated = stripped.text
    if stripped.requested:
        punctuated = _plain_verb(punctuated)
    for pattern, replacement in _PHRASAL:
        punctuated = pattern.sub(replacement, punctuated)
    tokens = without_punctuation(punctuated)
    if not tokens:
        return Clause(sentence, "", (), Mood.FRAGMENT)
    text = " ".join(tokens)
    words = lexicon.analyse(tokens)
    mood = _mood(tokens)
    hides_a_command = mood is Mood.FRAGMENT or tokens[0] in ("do", "have")
    if stripped.requested and hides_a_command:
        mood = Mood.COMMAND
    # "Lights on?" asks, where "five minute timer?" and "and the fan?" need not.
    rises = mood is Mood.FRAGMENT and part.endswith("?") and bool(words[-1].senses)
    seeks_agreement = stripped.tagged and mood is Mood.STATEMENT
    opens_with_auxiliary = mood is Mood.QUESTION and tokens[0] in lexicon.AUXILIARIES
    yes_or_no = rises or seeks_agreement or opens_with_auxiliary
    if yes_or_no:
        mood = Mood.QUESTION
    verb = tokens[0] if mood is Mood.COMMAND else ""
    before_kept_words = _KEEPS_WORDS.split(text)[0]
    return Clause(
        sentence,
        punctuated,
        words,
        mood,
        verb,
        _senses(verb, words),
        negated=mood is not Mood.QUESTION and bool(_NEGATION.search(before_kept_words)),
        continues=stripped.continues,
        corrects=stripped.corrects,
        yes_or_no=yes_or_no,
        general=bool(_GENERAL.match(text)),
        wants_words=verb in lexicon.SPEECH_VERBS or bool(_GIVES_A_NAME.match(text)),
        personal=not lexicon.FIRST_PERSON.isdisjoint(tokens),
    )


def _plain_verb(text: str) -> str:
    """After "would you mind", it ends in -ing."""
    first, space, rest = text.partition(" ")
    if not first.endswith("ing") or first == "bring":
        return text
    root = lexicon.stem(first)
    known = next((verb for verb in (root, f"{root}e") if lexicon.is_verb(verb)), root)
    return f"{known}{space}{rest}"


def _mood(tokens: list[str]) -> Mood:
    first, second = [*tokens, ""][:2]
    if first == "never" or (first == "do" and second in _AFTER_COMMANDING_DO):
        return Mood.COMMAND
    if _opens_a_question(first, second):
        return Mood.QUESTION
    if first in lexicon.SUBJECTS:
        return Mood.STATEMENT
    if _opens_a_command(first, second):
        return Mood.COMMAND
    if "what" in tokens or "how" in tokens:
        return Mood.QUESTION
    if _KEEPS_WORDS.search(" ".join(tokens)):
        return Mood.FRAGMENT
    return Mood.STATEMENT if _tells_something(tokens) else Mood.FRAGMENT


def _opens_a_question(first: str, second: str) -> bool:
    if first in lexicon.ASKING or first in ("any", "anything"):
        return True
    if first in lexicon.AUXILIARIES:
        return bool(second)
    return (first, second) == ("you", "got")


def _opens_a_command(first: str, second: str) -> bool:
    if lexicon.is_verb(first) or first in _OTHER_COMMAND_VERBS:
        return True
    if first == "time" and second[:1].isdigit():
        return True
    could_be_verb = first.isalpha() and lexicon.role_of(first) is Role.CONTENT and not first.endswith(("ed", "ing"))
    takes_object = second in lexicon.OBJECTS or lexicon.role_of(second) in _DETERMINERS
    return could_be_verb and takes_object


def _tells_something(tokens: list[str]) -> bool:
    """Only what comes before "that" counts, so "text Sue that we are late" does not."""
    main = list(itertools.takewhile(lambda token: token != "that", tokens)) or tokens
    has_subject = not _SURE_SUBJECTS.isdisjoint(main)
    has_auxiliary = not _SURE_AUXILIARIES.isdisjoint(main)
    return has_subject or has_auxiliary or any(map(_is_inflected_verb, main))


def _is_inflected_verb(token: str) -> bool:
    if lexicon.role_of(token) is not Role.CONTENT:  # "a timer named tea"
        return False
    if token in _IRREGULAR_PASTS:
        return True
    if token in _ALSO_PLURAL_NOUNS:
        return False
    bases = (token.removesuffix(ending) for ending in ("s", "es", "d", "ed") if token.endswith(ending))
    return any(map(lexicon.is_verb, bases))


def _senses(verb: str, words: tuple[Word, ...]) -> frozenset[Sense]:
    """Those of the verb, unless a particle overrules it, as in "shut off"; or else the first that any word has."""
    own = lexicon.VERB_SENSES.get(verb, frozenset())
    after_verb = words[1:] if verb else words
    others = (word.senses for word in after_verb if word.senses and Sense.SHOW not in word.senses)
    first_other = next(others, frozenset())
    if Sense.OFF in own and first_other == {Sense.OFF}:
        return first_other
    return own or first_other
