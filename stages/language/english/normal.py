"""One spelling for what was said, however a recogniser or a keyboard wrote it."""

import re
import unicodedata

from text_to_num import alpha2digit

_CONTRACTIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\bcan'?t\b|\bcannot\b", "can not"),
        (r"\b(?:won|shan)'t\b", "will not"),
        (r"\b(do|does|did|is|are)nt\b|n't\b", r"\1 not"),
        (r"\blet'?s\b", "let us"),
        (r"\b(what|who|where|when|how|it|that|there|he|she)'s\b|\b(what)s\b", r"\1\2 is"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ll\b", " will"),
        (r"'ve\b", " have"),
        (r"'d\b", " would"),
        (r"\bgimme\b", "give me"),
        (r"\bwanna\b", "want to"),
    ]
]
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<![a-z])([ap])\. ?m\b\.?", r"\1m"),
        (r"\bo'? ?clock\b", "oclock"),
        (r"\bto[- ]?do(?= list)|\bto-do\b", "todo"),
        (r"[$£€](\d[\d,.]*\d|\d)", r"\1 dollars"),
        (r"%|\bper cent\b", " percent"),
        (r"°", " degrees "),
        (r"&", " and "),
        (r"(?<=\d),(?=\d{3}\b)", ""),  # "1,000"
        (r"(?<![\w.])\.(?=\d)", "0."),  # ".5"
        (r"(?<=[a-z])-(?=\w)|(?<=\d)-(?=[a-z])", " "),  # "5-minute"
        (r"(?<=\d)-(?=\d)", " - "),
        (r"[—–…;]|\.{2,}|(?<!\d) - (?!\d)|:(?!\d)", " , "),  # any other pause
    ]
]
_TOKEN = re.compile(
    r"-?\d+(?:[.:/]\d+)*(?:(?:st|nd|rd|th)\b)?"  # a number
    r"|[^\W\d_]+(?:'[^\W\d_]+)?"  # a word
    r"|[,.?!+*×÷/^()-]"
)
_BEFORE_A_FRACTION_SIGN = re.compile("(?=[¼½¾⅓⅔])")
_A_MEANING_ONE = re.compile(r"\ba (?=hundred|thousand|million)")
PUNCTUATION = frozenset(",.?!")


def spelt_out(text: str) -> str:
    for pattern, replacement in _CONTRACTIONS:
        text = pattern.sub(replacement, text)
    return text


def normalise(text: str) -> str:
    """Lower case, numbers as digits, and a space around each token, punctuation included."""
    text = _BEFORE_A_FRACTION_SIGN.sub(" ", text)
    text = unicodedata.normalize("NFKC", text)
    text = text.replace("⁄", "/").replace("’", "'")
    text = spelt_out(text.lower())
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    text = " ".join(_TOKEN.findall(text))
    text = _A_MEANING_ONE.sub("one ", text)
    # "Thirty second timer" is not the 32nd timer, and "the pasta one" holds no number.
    return "second".join(alpha2digit(part, "en", threshold=1.5) for part in text.split("second"))


def without_punctuation(text: str) -> list[str]:
    return [token for token in text.split() if token not in PUNCTUATION]
