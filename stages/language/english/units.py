"""What units are called in speech, and in pint."""

import re

# Each of pint's names, with the other ways of saying it. Plurals need no mention.
_NAMES = {
    # Length
    "millimeter": "millimetre mm",
    "centimeter": "centimetre cm",
    "meter": "metre m",
    "kilometer": "kilometre km k",
    "inch": "inches",
    "foot": "feet ft",
    "yard": "",
    "mile": "",
    "nautical_mile": "",
    "light_year": "",
    # Mass
    "milligram": "mg",
    "gram": "gramme g",
    "kilogram": "kilo kg",
    "tonne": "",
    "ton": "",
    "ounce": "oz",
    "pound": "lb",
    "stone": "",
    # Volume
    "milliliter": "millilitre ml mil",
    "liter": "litre l",
    "teaspoon": "tsp",
    "tablespoon": "tbsp",
    "cup": "",
    "fluid_ounce": "fl_oz",
    "pint": "",
    "quart": "",
    "gallon": "",
    "imperial_pint": "uk_pint british_pint",
    "imperial_gallon": "uk_gallon british_gallon",
    # Temperature
    "degree_Celsius": "celsius centigrade c degrees_celsius degrees_centigrade degrees_c",
    "degree_Fahrenheit": "fahrenheit f degrees_fahrenheit degrees_f",
    "kelvin": "degrees_kelvin",
    "degree": "",
    # Time
    "second": "sec",
    "minute": "min",
    "hour": "hr",
    "day": "",
    "week": "",
    "fortnight": "",
    "year": "",
    "decade": "",
    "century": "centuries",
    # Speed
    "mile_per_hour": "mph miles_per_hour miles_1_hour",
    "knot": "",
    "kilometer_per_hour": "kph kilometers_per_hour kilometres_per_hour kilometers_1_hour kilometres_1_hour km_/_h",
    "meter_per_second": "meters_per_second metres_per_second",
    # Area
    "acre": "",
    "hectare": "",
    "square_foot": "square_feet",
    "square_meter": "square_metre",
    "square_mile": "",
    "square_kilometer": "square_kilometre",
    # Data
    "byte": "",
    "bit": "",
    "kilobyte": "kb",
    "megabyte": "mb",
    "gigabyte": "gb gig",
    "terabyte": "tb",
    # Energy and power
    "joule": "",
    "kilojoule": "",
    "kilocalorie": "calorie kcal",
    "watt": "",
    "kilowatt": "",
    "horsepower": "",
    # Pressure
    "bar": "",
    "psi": "",
    "pascal": "",
    "atmosphere": "",
}
_UNITS = {said.replace("_", " ").lower(): name for name, others in _NAMES.items() for said in (name, *others.split())}
_PLURALS = {"inch": "inches", "foot": "feet", "century": "centuries"}
_UNCHANGING = ("stone", "psi", "horsepower", "kelvin")
_LONGEST_FIRST = sorted(_UNITS, key=len, reverse=True)
PATTERN = rf"(?:{'|'.join(map(re.escape, _LONGEST_FIRST))})s?\b"


def unit_named(said: str) -> str:
    return _UNITS.get(said) or _UNITS[said.removesuffix("s")]


def in_words(unit: str, amount: float) -> str:
    words = unit.split("_")
    noun_comes_first = "per" in words or words[0] == "degree"  # "miles per hour", but "square miles"
    noun = 0 if noun_comes_first else -1
    if amount != 1 and unit not in _UNCHANGING:
        words[noun] = _PLURALS.get(words[noun], f"{words[noun]}s")
    return " ".join(words)
