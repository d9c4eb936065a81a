"""Saying a word letter by letter."""

from fastvoice.skills.effects import Access, Effect, State, Tool, say
from fastvoice.understanding.request import Decision, Request, call


def spell(state: State, word: str) -> Effect:
    """Spell a word."""
    return Effect(say("spelling.letters", word=word, letters=[sign.upper() for sign in word if sign.isalnum()]))


def spell_it(request: Request, state: State) -> Decision | None:
    if request.wanted:
        return call("spell", word=request.take_text(0, len(request.clause.tokens)))
    if not (found := request.take("spelling_word")):
        return request.ask("spelling.which", "word") if request.cue and request.is_likely else None
    place = found.indices_of("spelt")
    return call("spell", word=request.clause.as_said(place.start, place.stop))


TOOLS = (Tool(spell, Access.READS),)
INTENTS = {"spelling.word": spell_it}
