"""What surrounds a request without changing it: greetings, thanks and indirect ways of asking."""

from typing import NamedTuple

from stages.text.grammar import Grammar
from stages.text.tokens import Tokens


class Bare(NamedTuple):
    tokens: Tokens
    requested: bool  # it was framed as a request
    continues: bool
    corrects: bool
    tagged: bool  # "…, didn't I?"


def bare(tokens: Tokens, grammar: Grammar) -> Bare:
    continues = corrects = False
    if closing := grammar["closing"].find(tokens):
        tokens = tokens[: closing.start]
    if tag := grammar["tag"].find(tokens):
        tokens = tokens[: tag.start]
    while opening := grammar["opening"].at(tokens):
        continues |= opening.has("continuing")
        corrects |= opening.has("correcting")
        tokens = tokens[opening.end :]
    if afterthought := grammar["afterthought"].find(tokens, min(1, len(tokens))):
        continues |= afterthought.has("likewise")
        corrects |= afterthought.has("instead")
        tokens = tokens[: afterthought.start]
    unframed = grammar.rewrite("frames", tokens)
    return Bare(unframed, unframed.line != tokens.line, continues, corrects, bool(tag))
