"""Self-corrections inside one sentence: "for ten minutes, no, fifteen"."""

from fastvoice.understanding.courtesies import bare
from stages.text.grammar import Grammar
from stages.text.lexicon import Lexicon, Role
from stages.text.tokens import Token, Tokens

KINDS_OF_VALUE = ("repaired_duration", "repaired_number", "repaired_switch")


def repaired(tokens: Tokens, grammar: Grammar, lexicon: Lexicon) -> Tokens:
    mark = grammar["repair"].find(tokens, min(1, len(tokens)))
    if not mark or not bare(tokens[: mark.start], grammar).tokens:
        return tokens
    first, second = tokens[: mark.start], repaired(tokens[mark.end :], grammar, lexicon)
    if grammar["takes_back"].whole(second.without_punctuation()):
        return grammar.rewrite("negating", bare(first, grammar).tokens)
    correction = bare(second, grammar)
    opening = correction.tokens.first
    if correction.continues or not opening:
        return first + Tokens([Token(",", *tokens[mark.start][1:])]) + second
    is_question = opening in grammar.words("asking") or opening in grammar.words("auxiliary")
    if correction.requested or lexicon.is_verb(opening) or is_question:
        return second
    if opening in grammar.words("subject"):
        return tokens
    return _with_value_replaced(first, correction.tokens, grammar) or _with_noun_replaced(
        first, correction.tokens, lexicon
    )


def _with_value_replaced(first: Tokens, correction: Tokens, grammar: Grammar) -> Tokens | None:
    """The correction takes the place of the last thing of its own kind."""
    if correction.first in grammar.words("before_a_value"):
        correction = correction[1:]
    for kind in KINDS_OF_VALUE:
        new, old = grammar[kind].at(correction), grammar[kind].scan(first)
        if new and old:
            return first[: old[-1].start] + correction[: new.end] + first[old[-1].end :] + correction[new.end :]
    return None


def _with_noun_replaced(first: Tokens, correction: Tokens, lexicon: Lexicon) -> Tokens:
    """At most as many content words go as the correction has in its first run of them."""
    old, new = ([word.role is Role.CONTENT for word in lexicon.analyse(each.texts)] for each in (first, correction))
    skipped = new.index(True) if any(new) else 0
    length = [*new[skipped:], False].index(False)
    end = max((index + 1 for index, is_content in enumerate(old) if is_content), default=len(old))
    start = end
    while start > max(0, end - length) and old[start - 1]:
        start -= 1
    return first[:start] + correction[skipped:] + first[end:]
