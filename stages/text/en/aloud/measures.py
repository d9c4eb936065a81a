"""Amounts with units, and fractions."""

import re
import unicodedata

from stages.text.en.aloud import numbers
from stages.text.en.aloud.numbers import END, NUMBER, SCALE_WORD, START
from stages.text.en.aloud.rules import Rule, either, phrase

_LENGTHS = {
    "km": "kilometer", "m": "meter", "cm": "centimeter", "mm": "millimeter", "µm": "micrometer", "μm": "micrometer",
    "nm": "nanometer", "mi": "mile", "yd": "yard", "yds": "yard", "ft": "foot",
}  # fmt: skip
_TIMES = {
    "yr": "year", "yrs": "year", "mo": "month", "wk": "week", "wks": "week", "h": "hour", "hr": "hour", "hrs": "hour",
    "min": "minute", "mins": "minute", "sec": "second", "secs": "second", "ms": "millisecond",
}  # fmt: skip
UNITS = {
    **_LENGTHS, **_TIMES,
    "kph": "kilometer per hour", "mph": "mile per hour", "kn": "knot", "mpg": "mile per gallon",
    "rpm": "revolution per minute", "RPM": "revolution per minute", "bpm": "beat per minute", "BPM": "beat per minute",
    "fps": "frame per second", "ppm": "part per million", "ha": "hectare",
    "kg": "kilogram", "g": "gram", "mg": "milligram", "mcg": "microgram", "µg": "microgram", "μg": "microgram",
    "lb": "pound", "lbs": "pound", "oz": "ounce", "fl oz": "fluid ounce", "fl. oz": "fluid ounce",
    "L": "liter", "l": "liter", "dL": "deciliter", "dl": "deciliter", "cl": "centiliter", "mL": "milliliter",
    "ml": "milliliter", "cc": "cubic centimeter", "gal": "gallon", "qt": "quart", "mmol": "millimole",
    "tsp": "teaspoon", "tbsp": "tablespoon", "Tbsp": "tablespoon", "tbs": "tablespoon",
    "°C": "degree Celsius", "°F": "degree Fahrenheit", "°N": "degree north", "°S": "degree south",
    "°E": "degree east", "°W": "degree west", "°": "degree",
    "W": "watt", "kW": "kilowatt", "MW": "megawatt", "GW": "gigawatt", "hp": "horsepower",
    "Wh": "watt-hour", "kWh": "kilowatt-hour", "MWh": "megawatt-hour", "GWh": "gigawatt-hour", "TWh": "terawatt-hour",
    "V": "volt", "kV": "kilovolt", "mV": "millivolt", "mA": "milliamp", "mAh": "milliamp-hour", "Ah": "amp-hour",
    "Ω": "ohm", "kJ": "kilojoule", "kcal": "kilocalorie", "cal": "calorie", "Nm": "newton-meter",
    "Pa": "pascal", "hPa": "hectopascal", "kPa": "kilopascal", "MPa": "megapascal", "atm": "atmosphere",
    "psi": "pound per square inch", "mmHg": "millimeter of mercury", "dB": "decibel",
    "KB": "kilobyte", "kB": "kilobyte", "MB": "megabyte", "GB": "gigabyte", "TB": "terabyte", "MP": "megapixel",
    "kbps": "kilobit per second", "Mbps": "megabit per second", "Gbps": "gigabit per second",
    "Hz": "hertz", "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz",
}  # fmt: skip
# These are also words or labels ("5 in all", "seat 12A", "the 90s"), so each needs more than a number before it.
_DOUBTFUL = {"in": "inch", "s": "second", "d": "day", "A": "amp", "K": "kelvin", "J": "joule", "N": "newton"}
_NAMES = UNITS | _DOUBTFUL
_SPELLED_OUT = "cup teaspoon tablespoon inch foot mile pound ounce liter litre gallon pint hour acre".split()
_IDIOMS = {"24/7", "50/50", "20/20", "9/11"}
_PLURALS = {"foot": "feet", "inch": "inches", "horsepower": "horsepower", "kelvin": "kelvin"}
_POWERS = {"²": "square", "^2": "square", "2": "square", "³": "cubic", "^3": "cubic", "3": "cubic"}
_POWER_WORDS = {"sq": "square", "cu": "cubic"}

_LENGTH = either([*_LENGTHS, "in"])
_WITH_POWER = rf"(?:{_LENGTH}{either(_POWERS)}|(?:sq|cu)\.? ?{_LENGTH})"
_BEFORE_SLASH = r"[JNA](?=/)"
UNIT = rf"(?:{_WITH_POWER}|{either(UNITS)}|{_BEFORE_SLASH})(?![\w'’])"
_ANY_UNIT = rf"(?:{UNIT}|[sd]\b)"
RATE = r"((?: ?/ ?[A-Za-zµμ][A-Za-z]*(?:[²³]|\^?[23]\b)?)*)"  # "/kWh", "/s²", "/kg/day"
_ABBREVIATION_DOT = r"(?:\.(?= [a-z]))?"
_MEASURED_IN_INCHES = r"(?:long|wide|tall|high|thick|deep|apart|x|TV|screen|display|monitor|laptop|pan|pizza)"
_FRACTION = r"(\d{1,3})/(\d{1,4})"
_POWERED = re.compile(rf"(?:(sq|cu)\.? ?)?({_LENGTH}|s)(\^?[23]|[²³])?")


def _name(unit: str) -> str:
    """In the singular. A word that is no known unit stays as it is."""
    parts = _POWERED.fullmatch(unit)
    if not parts:
        return _NAMES.get(unit, unit)
    power_word, symbol, power = parts.groups()
    name = _NAMES[symbol]
    if name == "second" and power:
        return "second squared"
    return phrase(_POWER_WORDS.get(power_word) or _POWERS.get(power), name)


def _plural(name: str) -> str:
    words = name.split()
    noun = 1 if words[0] in ("square", "cubic", "fluid") else 0
    if not words[noun].endswith("hertz"):
        words[noun] = _PLURALS.get(words[noun], f"{words[noun]}s")
    return " ".join(words)


def per(rate: str) -> str:
    """What `RATE` matched, in words."""
    return " ".join(f"per {_name(unit.strip())}" for unit in rate.split("/")[1:])


def _amount(number: str, scale: str | None, unit: str, rate: str = "") -> str:
    is_one = number == "1" and not scale
    name = _name(unit) if is_one else _plural(_name(unit))
    return phrase(numbers.cardinal(number), scale, name, per(rate))


def _doubtful_amount(number: str, unit: str) -> str:
    return _amount(number, None, unit)


def _adjective(number: str, unit: str) -> str:
    return f"{numbers.cardinal(number)} {_name(unit)}"


def _height(feet: str, inches: str) -> str:
    return phrase(_amount(feet, None, "ft"), _amount(inches, None, "in"))


def _fraction_sign(whole: str | None, sign: str) -> str:
    return phrase(whole, unicodedata.normalize("NFKD", sign).replace("⁄", "/"))


def _mixed_number(whole: str, top: str, bottom: str, unit: str | None) -> str | None:
    if not numbers.is_common_fraction(top, bottom):
        return None
    return phrase(numbers.mixed_number(whole, top, bottom), unit and _plural(_name(unit)))


def _part_of_unit(top: str, bottom: str, unit: str) -> str | None:
    if not numbers.is_common_fraction(top, bottom):
        return None
    part = "half" if int(bottom) == 2 else f"{numbers.fraction(top, bottom)} of"
    return f"{part} {numbers.with_article(_name(unit))}"


def _fraction(top: str, bottom: str) -> str:
    if f"{top}/{bottom}" in _IDIOMS:
        return phrase(numbers.cardinal(top), numbers.cardinal(bottom))
    if numbers.is_common_fraction(top, bottom):
        return numbers.fraction(top, bottom)
    is_score = int(top) <= int(bottom) and int(bottom) in (5, 10, 50, 100)
    return f"{top} out of {bottom}" if is_score else f"{top} over {bottom}"


def _score(lead: str, top: str, bottom: str) -> str:
    return f"{lead}{top} out of {bottom}"


SCORE_WORDS = "rated rating score scored scores".split()

# One spelling for each sign, so that later rules need know only that one.
SPELLINGS = [
    Rule(r"℃|[°º] ?C\b|(?<=degrees )C\b", "°C"),
    Rule(r"℉|[°º] ?F\b|(?<=degrees )F\b", "°F"),
    Rule(r"degrees °", "°"),
    Rule(r"° ([NSEW])\b", r"°\1"),
    Rule(r"(?:(\d+) ?)?([¼-¾⅐-⅞])", _fraction_sign),
    Rule(r"(?<=\d)⁄(?=\d)", "/"),
    Rule(rf"{START}(\d{{1,2}})-(?=\d/\d{{1,2}}{END})", r"\1 "),  # "1-1/2 cups"
    Rule(r"(?<![\w.)])\.(?=\d)", "0."),
    Rule(rf'(?<=\d)"(?= {_MEASURED_IN_INCHES}\b)', "″"),  # elsewhere it may close a quotation
    Rule(r"(\d/\d\d?)\"", r"\1″"),
    Rule(r"(?<=\d)(⁻?[⁰¹²³⁴-⁹]+)", lambda power: "^" + unicodedata.normalize("NFKD", power).replace("−", "-")),
    Rule(r"(?<=\d) ?x ?(?=10\^)", " × "),
    Rule(rf"{START}(\d{{2,3}})(?: ?(?=F)| )([CF])(?![\w+#-])", r"\1°\2"),
]
RULES = [
    Rule(rf"{START}(\d)['’′] ?(\d{{1,2}})(?:[\"”″]|'')?(?!\w)", _height),
    Rule(rf"{START}(\d) ?ft\.? (\d{{1,2}}) ?in\b{_ABBREVIATION_DOT}", _height),
    Rule(rf"\b((?i:{either(SCORE_WORDS)})(?: of| is| was| it)?:? )({NUMBER})/(\d+){END}", _score),
    Rule(rf"(\d ?{UNIT})/(?=\d)", r"\1 per "),  # "6 L/100 km"
    Rule(rf"{START}({NUMBER})/(\d+)(?= stars| people)", r"\1 out of \2"),
    Rule(rf"{START}1/2(?= an? )", "half"),
    Rule(rf"{START}(\d{{1,3}})(?: and)? {_FRACTION}(?: ?({UNIT}){_ABBREVIATION_DOT}|{END})", _mixed_number),
    Rule(rf"{START}{_FRACTION} ?({UNIT}|{either(_SPELLED_OUT)}\b){_ABBREVIATION_DOT}", _part_of_unit),
    Rule(rf"{START}{_FRACTION}(?:(?:th|rd)s?)?{END}(?! ?{UNIT})", _fraction),
    Rule(rf"{START}({NUMBER})/(?=\d+ ?{UNIT})", r"\1 over "),  # "120/80 mmHg"
    Rule(rf"(?:(?<=\b[Aa] )|(?<=\b[Aa]n ))({NUMBER}) ?({UNIT})(?= [a-z])(?! (?:to|by|or|and)\b)", _adjective),
    Rule(rf"{START}({NUMBER})-({UNIT})", _adjective),
    Rule(rf"(?<![\w.])({NUMBER})(?: ({SCALE_WORD}))? ?({UNIT}){RATE}{_ABBREVIATION_DOT}", _amount),
    Rule(rf"{START}({NUMBER}) ([sAKJN])(?![\w'’+-]|\. ?[A-Z]\.| [A-Z]| (?:level|grade|star))", _doubtful_amount),
    Rule(rf"{START}(\d{{1,15}}\.\d{{1,15}})([sA])\b", _doubtful_amount),
    Rule(
        rf"{START}({NUMBER})(?: (?=in(?:[.,)]|$| (?:long|wide|tall|high|thick|deep|by)\b))|(?=in\b))(in)",
        _doubtful_amount,
    ),
    Rule(rf"{START}({NUMBER})″", lambda number: _doubtful_amount(number, "in")),
    Rule("″", " inch"),  # after a fraction
    Rule(
        rf"(\d [a-z]+)(?=/(?:{_ANY_UNIT}|(?:second|minute|hour|day|night|week|month|year)\b)){RATE}",
        lambda amount, rate: phrase(amount, per(rate)),
    ),
    Rule(rf"\bper ({UNIT})", lambda unit: f"per {_name(unit)}"),
    Rule(rf"(?<=\d)%(?=/){RATE}", lambda rate: f" percent {per(rate)}"),
    Rule(r" ?%", " percent"),
    Rule(r"(°[CF])\b", lambda unit: f" {_plural(_name(unit))}"),
]
