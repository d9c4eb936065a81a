"""The closed classes of English, and the verbs whose direction matters."""

import functools
import re

import snowballstemmer

from stages.language.meaning import Role, Sense, Word


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ASKING = _set("what who whom whose which when where why how")
AUXILIARIES = _set("is are am was were do does did have has had can could will would shall should may might must")
SUBJECTS = _set("i we you he she they it there someone somebody everyone everybody nobody")
FIRST_PERSON = _set("i we my our mine ours")
OBJECTS = _set("me us him her it them that this those these everything something some")
# They say nothing until a particle or a value follows.
LIGHT_VERBS = _set(
    "turn switch put set make get give have do bring flip flick pop power stick go let take "
    "knock chuck throw run bung whack try"
)
SPEECH_VERBS = _set(
    "tell explain describe name say spell translate define suggest recommend help teach compare summarize summarise "
    "write compose invent imagine pretend guess recite count talk speak rhyme "
    "think pick choose answer share sing know learn"
)
_VERBS = {
    Sense.ON: "start launch activate enable begin illuminate",
    Sense.OFF: "stop deactivate disable kill cut shut extinguish silence dismiss end douse",
    Sense.OPEN: "open raise",
    Sense.CLOSE: "close shut lower draw",
    Sense.LOCK: "lock bolt secure arm",
    Sense.UNLOCK: "unlock unbolt unlatch disarm",
    Sense.ADD: "add create include append jot schedule",
    Sense.REMOVE: (
        "cancel delete remove clear erase scrap drop ditch bin forget discard wipe empty "
        "skip cross scratch rid abort strike purge"
    ),
    Sense.PAUSE: "pause hold freeze suspend",
    Sense.RESUME: "resume continue unpause unfreeze carry",
    Sense.MORE: "extend increase raise lengthen prolong bump boost",
    Sense.LESS: "subtract reduce decrease lower shorten deduct shave trim",
    Sense.CHANGE: "change adjust move update correct reschedule reset restart shift push",
    Sense.SHOW: "show list read check review report verify confirm enumerate display",
}
VERB_SENSES = {
    verb: frozenset(sense for sense, others in _VERBS.items() if verb in others.split())
    for verbs in _VERBS.values()
    for verb in verbs.split()
}
PARTICLES = {"on": Sense.ON, "off": Sense.OFF, "out": Sense.OFF, "up": Sense.MORE, "down": Sense.LESS}
_ROLES = {
    Role.DEFINITE: _set("the my our your"),
    Role.INDEFINITE: _set("a an another some any"),
    Role.ALL: _set("all every each both everything everywhere whole entire"),
    Role.PRONOUN: _set("it them they that this those these one ones same"),
    Role.PLACE: _set("in at on of inside near by under over above behind from"),
    Role.PURPOSE: _set("for to with about into onto as called named"),
    Role.AND: _set("and plus"),
    Role.CONDITION: _set("if unless when whenever after before until till later tomorrow tonight except but or while"),
    Role.OTHER: ASKING
    | AUXILIARIES
    | SUBJECTS
    | _set("me us him her be been being got not no never so like than here house home please something anything"),
}
# After "the" these name something, as in "the back door".
_ADVERBS = _set(
    "back again now still currently already right away too also just yet "
    "instead definitely really actually ever today sure there bit way"
)
_SHARES = {
    **dict.fromkeys(_set("max maximum highest full fully brightest"), 1.0),
    **dict.fromkeys(_set("half halfway"), 0.5),
    **dict.fromkeys(_set("min minimum lowest dimmest"), 0.0),
}
_SYNONYMS = {"colour": "color", "status": "state", "dim": "bright", "brighten": "bright", "groceri": "shop"}
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_STEMMER = snowballstemmer.stemmer("english")
_STEM_SENSES = {_STEMMER.stemWord(verb): senses for verb, senses in VERB_SENSES.items()}


@functools.lru_cache(4096)
def stem(word: str) -> str:
    root: str = snowballstemmer.stemmer("english").stemWord(word)  # a stemmer has state, and threads share this
    return _SYNONYMS.get(root, root)


def role_of(word: str) -> Role:
    return next((role for role, members in _ROLES.items() if word in members), Role.CONTENT)


def is_verb(word: str) -> bool:
    return word in VERB_SENSES or word in LIGHT_VERBS or word in SPEECH_VERBS


def analyse(tokens: list[str]) -> tuple[Word, ...]:
    padded = ["", *tokens, ""]
    return tuple(map(_word, padded, padded[1:-1], padded[2:]))


def _word(before: str, text: str, after: str) -> Word:
    role = role_of(text)
    root = stem(text)
    follows_article = role_of(before) in (Role.DEFINITE, Role.INDEFINITE)
    if _NUMBER.fullmatch(text):
        return Word(text, text, Role.NUMBER)
    if text in PARTICLES and not _is_preposition(before, text, after):
        return Word(text, root, Role.ACTION, frozenset([PARTICLES[text]]))
    describes_a_noun = follows_article and role_of(after) is Role.CONTENT and after not in PARTICLES
    if text in _ADVERBS and not describes_a_noun:
        return Word(text, root, Role.OTHER)
    has_verb_stem = root in _STEM_SENSES or root in LIGHT_VERBS
    if role is Role.CONTENT and has_verb_stem and not follows_article:
        return Word(text, root, Role.ACTION, _STEM_SENSES.get(root, frozenset()))
    return Word(text, root, role, share=_SHARES.get(text))


def _is_preposition(before: str, text: str, after: str) -> bool:
    """ "On" is one in "the lights on the first floor", but not in "turn on the lights"."""
    after_verb = stem(before) in LIGHT_VERBS or before == "back"
    before_noun = role_of(after) in (Role.DEFINITE, Role.INDEFINITE, Role.PRONOUN)
    return text == "on" and before_noun and not after_verb
