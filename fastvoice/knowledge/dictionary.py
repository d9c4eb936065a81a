"""Definitions from WordNet's own files, which are sorted and so need no loading. `man 5 wndb` gives their format."""

import bisect
import mmap
import re
from collections.abc import Iterator
from pathlib import Path

from fastvoice.understanding.queries import Answer, Source
from stages.text.language import Language

USUAL_FOLDERS = ("/usr/share/wordnet", "/usr/share/wordnet-3.0/dict", "/opt/homebrew/opt/wordnet/dict")
PARTS_OF_SPEECH = ("noun", "adj", "verb", "adv")
MOST_MEANINGS = 2
LONG_ENOUGH_WORDS = 12  # and then no second meaning is given
_ASIDE = re.compile(r"\([^()]*\)")


def find_wordnet(chosen: Path | None) -> Path | None:
    folders = [chosen] if chosen else map(Path, USUAL_FOLDERS)
    return next((folder for folder in folders if (folder / "index.noun").is_file()), None)


def _line_of(file: Path, key: str) -> list[str]:
    """The fields of the line that begins with `key`."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as lines:

        def line_at(offset: int) -> bytes:
            return lines[lines.rfind(b"\n", 0, offset) + 1 : lines.find(b"\n", offset)]

        wanted = f"{key} ".encode()
        line = line_at(bisect.bisect_left(range(len(lines) - 1), wanted, key=line_at))
    return line.decode().split() if line.startswith(wanted) else []


class Dictionary:
    def __init__(self, folder: Path, language: Language) -> None:
        self._folder = folder
        self._language = language

    def define(self, term: str) -> Answer | None:
        for word, parts in self._forms("_".join(term.lower().split())):
            entries = {part: line for part in parts if (line := _line_of(self._folder / f"index.{part}", word))}
            if entries:
                words = self._language.say(
                    "knowledge.means", word=word.replace("_", " "), meanings=self._meanings(entries)
                )
                return Answer(words, Source("dictionary", "WordNet", str(self._folder)))
        return None

    def _forms(self, word: str) -> Iterator[tuple[str, tuple[str, ...]]]:
        """As it is, and then without an inflection; each with the parts of speech that it could be."""
        yield word, PARTS_OF_SPEECH
        yield word.replace("_", "-"), PARTS_OF_SPEECH
        for part, endings in self._language.grammar.data["inflections"].items():
            regular = (word.removesuffix(ending) + plain for ending, plain in endings if word.endswith(ending))
            for form in (*_line_of(self._folder / f"{part}.exc", word)[1:], *regular):
                yield form, (part,)

    def _meanings(self, entries: dict[str, list[str]]) -> list[str]:
        """The commonest, in the part of speech with the most senses that were seen in use."""
        senses = {part: line[-int(line[2]) :] for part, line in entries.items()}
        seen_in_use = {part: int(entries[part][-len(offsets) - 1]) for part, offsets in senses.items()}
        part = max(seen_in_use, key=seen_in_use.__getitem__)
        glosses = [self._gloss(part, int(offset)) for offset in senses[part][:MOST_MEANINGS]]
        return glosses[:1] if len(glosses[0].split()) >= LONG_ENOUGH_WORDS else glosses

    def _gloss(self, part: str, offset: int) -> str:
        with (self._folder / f"data.{part}").open("rb") as stream:
            stream.seek(offset)
            gloss = stream.readline().decode().partition(" | ")[2]
        return re.split(r';|: "', _ASIDE.sub("", gloss).lstrip("; "))[0].strip()
