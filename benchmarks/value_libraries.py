"""How well three libraries read the corpora's own times and durations, beside our parsers.

Install ovos-date-parser, dateparser and home-assistant-intents first. The product does not use them.
"""

import argparse
import functools
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import dateparser
import dateparser.search
import hassil
import home_assistant_intents
import ovos_date_parser

from benchmarks.bench import Row
from benchmarks.clips import read_rows
from fastvoice.understanding.language import load_request_language
from fastvoice.understanding.values.pieces import pieces
from stages.text.lexicon import Role

NOW = datetime(2030, 1, 7, 14, 30)
UNIT_S = {"hours": 3600, "minutes": 60, "seconds": 1}
LANGUAGES = ("de", "es", "fr", "it", "nl")
TIME_SLOT = re.compile(r"\[(?:(?:time|date|timeofday) :|SL:DATE_TIME(?:_RECURRING)?|SL:DURATION) ([^\[\]]+?) ?\]")


def _says_nothing(rest: str) -> bool:
    return not any(word.role in (Role.CONTENT, Role.NUMBER, Role.ALL) for word in load_request_language().analyse(rest))


def _whole_by_us(span: str) -> bool:
    language = load_request_language()
    tokens = language.tokens(span).without_punctuation()
    covered = {index for piece in pieces(tokens, language.grammar) for index in piece.indices}
    rest = " ".join(text for index, text in enumerate(tokens.texts) if index not in covered)
    return bool(covered) and _says_nothing(rest)


def _whole_by_ovos(span: str) -> bool:
    readings = ovos_date_parser.extract_datetime(span, "en", NOW), ovos_date_parser.extract_duration(span, "en")
    return any(reading and reading[0] and _says_nothing(reading[1]) for reading in readings)


def _whole_by_dateparser(span: str) -> bool:
    return bool(dateparser.parse(re.sub("^for ", "in ", span), languages=["en"], settings={"RELATIVE_BASE": NOW}))


def _length_by_ovos(sentence: str, language: str) -> float:
    length, _ = ovos_date_parser.extract_duration(sentence, language)
    return length.total_seconds() if length else 0


def _length_by_dateparser(sentence: str, language: str) -> float:
    found = dateparser.search.search_dates(sentence, languages=[language], settings={"RELATIVE_BASE": NOW})
    return sum(abs((moment - NOW).total_seconds()) for _, moment in found or [])


@functools.cache
def _intents(language: str) -> hassil.Intents:
    return hassil.Intents.from_dict(home_assistant_intents.get_intents(language) or {})


def _length_by_intents(sentence: str, language: str) -> float:
    no_names = {name: hassil.TextSlotList.from_strings([]) for name in ("name", "area", "floor")}
    found = hassil.recognize_all(sentence, _intents(language), slot_lists=dict(no_names))
    timer = next((each for each in found if each.intent.name == "HassStartTimer"), None)
    return _length({name: entity.value for name, entity in timer.entities.items()}) if timer else 0


def _length(slots: Row) -> float:
    return float(sum(slots.get(unit, 0) * size for unit, size in UNIT_S.items()))


def _report(title: str, cases: list[Row], is_right: Callable[[Row], object]) -> None:
    def passes(case: Row) -> bool:
        try:
            return bool(is_right(case))
        except Exception:  # a library's crash is a miss
            return False

    print(f"{title}: {sum(map(passes, cases))} of {len(cases)}")


def _english(rows: list[Row]) -> None:
    """The slots have no values, so this counts only those that are read with no word left over."""
    wanted = [row for row in rows if re.match(r"(alarm|reminder|timer)\.set", row["wants"])]
    spans = [{"span": span.replace(" : ", ":")} for row in wanted for span in TIME_SLOT.findall(str(row.get("slots")))]
    _report("en, fastvoice", spans, lambda case: _whole_by_us(case["span"]))
    _report("en, ovos-date-parser", spans, lambda case: _whole_by_ovos(case["span"]))
    _report("en, dateparser", spans, lambda case: _whole_by_dateparser(case["span"]))
    timers = [row for row in wanted if row["wants"] == "timer.set" and TIME_SLOT.search(str(row.get("slots")))]
    _report(
        "en, home-assistant-intents, whole timer sentences", timers, lambda row: _length_by_intents(row["say"], "en")
    )


def _has_its_length(read: Callable[[str, str], float], language: str, row: Row) -> bool:
    return read(row["say"], language) == _length(row["slots"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.value_libraries", description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="with LANGUAGE-dev.jsonl: rows of `say`, `label`, `wants` and `slots`"
    )
    folder = parser.parse_args().folder
    _english(read_rows(folder / "en-dev.jsonl", "say", "wants"))
    readers = {
        "ovos-date-parser": _length_by_ovos,
        "dateparser": _length_by_dateparser,
        "home-assistant-intents": _length_by_intents,
    }
    for language in LANGUAGES:
        rows = read_rows(folder / f"{language}-dev.jsonl", "say", "label")
        timers = [row for row in rows if row["label"] == "HassStartTimer" and isinstance(row["slots"], dict)]
        for name, read in readers.items():
            _report(f"{language}, {name}", timers, functools.partial(_has_its_length, read, language))


if __name__ == "__main__":
    main()
