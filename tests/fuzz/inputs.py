"""Made-up text: sentences from small grammars, and real sentences with a few changes."""

import re

from tests.fuzz import corpus

EDGE_NUMBERS = """
    0 00 000 1 01 2 12 13 24 25 29 30 31 32 59 60 61 99 100 365 1000 1999 2100 9999 10000 86400 -1 -0 0.0 .5 1. 0.001
    1,000 1,00 1e9 1e999 1/0 0/0 1/2 3/2 0th 1st 31st 32nd 1000th 24:00 0:00 12:60 25:61 99:99 ½ ² ① ٣ ৪ １２ Ⅷ 万
    999999999999 0.0000000000000001 inf nan zero oh one twelve twenty sixty hundred thousand million trillion half
    quarter third first thirtieth dozen couple point minus
""".split()
SIGNS = [*"-–—−/:.,;!?$€£%°~<>=+^x×*'’\"()[]{}#&@_|\\`", " - ", "...", "\n", "\t"]
ODD_CHARACTERS = "\x00\x1b\x85\xa0\xadßİıſK\u0301\u200b\u2028\u202e\ufe0f\ufeff\ufffd。😀"
MARKUP = [
    *'<think> </think> <thinking> <tool_call> </tool_call> ``` [[ ]] {" ** __ <b> </b> <br/> <|end|> ]( ![ $$'.split(),
    *r"\frac{1}{2} \frac{ }{ \sqrt{ \times ^\circ \( \) \text{ https://a.example/b <a@b.example> --- |".split(),
    *["\n# ", "\n- ", "\n1. ", "\n> ", "\x1b[31m", "\x1b]0;", '<a href="', "[a b](c)"],
]
# A slot in braces stands for any one of its options, which may hold slots.
GRAMMAR = {
    "written": """{n}|{n}{sign}{n}|{n}{sign}{n}{sign}{n}|{n} {word}|{n}{word}|{word} {n}|{sign}{n}{word}|{word} {roman}
        |{word} {roman}{word}|{n} {n}/{n} {word}|{iso}|{word}|{word}{sign}{word}|{written} {written}
        |{written}{sign}{written}|{written} {written} {written}""",
    "roman": "I|V|X|L|C|{roman}I|{roman}V|X{roman}",
    "iso": "{isodate}|{isodate}T{isotime}|{isodate} {isotime}|{isotime}|{iso}/{iso}|UTC{offset}",
    "isodate": "{dd}{dd}-{dd}-{dd}|20{dd}{dd}{dd}|20{dd}-W{dd}|20{dd}-W{dd}-{n}|20{dd}-{dd}",
    "isotime": "{dd}:{dd}|{dd}:{dd}:{dd}|{dd}{dd}{dd}|{dd}:{dd}:{dd}.{n}|{isotime}Z|{isotime}{offset}",
    "offset": "+{dd}|-{dd}:{dd}|+{dd}{dd}",
    "dd": "00|01|02|05|09|12|13|23|24|29|30|31|45|53|59|60|99",
    "request": """set a timer for {length}|set a {thing} timer for {length}|add {length} to the timer
        |take {length} off it|{verb} the {thing} timer|{verb} the {when} alarm|wake me {when}|set an alarm for {when}
        |remind me {when} to {words}|remind me to {words} {when}|move it to {when}|snooze for {length}
        |add {words} to my {thing} list|{verb} {thing} from the list|{verb} my {thing} list|remember that {words}
        |forget {words}|what is {sum}|convert {amount} to {unit}|how many {unit} in {amount}|what time is it in {place}
        |what is {time} in {place}|how many days until {day}|what day is {day}|what is the date {when}
        |how long until {when}|set the volume to {n}|turn {word} the {thing} lights|set the {thing} to {n} {unit}
        |{request} and {request}|{request}, no, {answer}|{word} {request}|{request} {word}""",
    "answer": """yes|no|stop|undo|cancel that|again|go on|{verb} it|make it {length}|make it {when}|{length}|{when}|{n}
        |and {thing}|{words}|and in {place}|{operator} {n}|in {unit}|the {n} one""",
    "verb": "cancel|delete|pause|resume|stop|read|clear|change|skip|restart|check|{word}",
    "thing": "pasta|shopping|kitchen|bedroom|thermostat|milk|{word}|{n}",
    "words": "{word}|{thing} {words}|{words} and {words}|{when}",
    "length": "{n} {span}|{n} {span} {n}|{n} and a half {span}|half an hour|{length} and {length}",
    "span": "seconds|minutes|hours|days|weeks|months|years",
    "when": "at {time}|{day}|{day} at {time}|{time} {day}|in {length}|{length} ago|every {day} at {time}|{time}",
    "time": "{n}|{n} am|{n} pm|{n}:{dd}|{n} {n}|half past {n}|quarter to {n}|{n} past {n}|{n} o'clock|noon|midnight",
    "day": """today|tomorrow|tonight|Monday|next Friday|weekday|Christmas|Easter|{month} {n}|the {n} of {month}|the {n}
        |{month} {n}, {n}|{day} {n}|{length} after {day}""",
    "month": "January|February|April|December",
    "sum": "{n}|{sum} {operator} {sum}|{n}{sign}{n}|the square root of {sum}|{n} percent of {sum}|{sum} squared",
    "operator": "plus|minus|times|divided by|over|to the power of|percent off|{word}",
    "amount": "{n} {unit}|{n} {unit} {n} {unit}|a {unit}",
    "unit": """cups|grams|miles|feet|degrees|celsius|fahrenheit|kelvin|percent|square {unit}|{unit} per {unit}|{span}
        |{word}""",
    "place": "Tokyo|New York|UTC|UTC+{n}|India|{word}",
}  # fmt: skip
_OPTIONS = {slot: re.split(r"\s*\|", options) for slot, options in GRAMMAR.items()}
DEEPEST = 8

LONGEST_CHARS = 20_000  # repeats of repeats would reach millions


class Inputs:
    def __init__(self, random, start, words, sentences):
        """`start` is a slot of the grammar."""
        self._random, self._start, self._words, self._sentences = random, start, words, sentences

    def text(self):
        text = self._expand(self._start) if self._random.random() < 0.5 else self._sentence()
        for _ in range(self._random.choice([0, 0, 1, 1, 2, 5])):
            text = self._mutated(text)[:LONGEST_CHARS]
        return text

    def marked_up(self):
        parts = (self.text() + self._random.choice(["", " ", "\n", *MARKUP]) for _ in range(self._random.randint(1, 4)))
        text = "".join(parts)
        for _ in range(self._random.randrange(4)):
            at = self._random.randint(0, len(text))
            text = text[:at] + self._random.choice(MARKUP) * self._random.choice([1, 1, 1, 2, 60]) + text[at:]
        return text

    def conversation(self):
        later = (self._random.choice([self.text(), self._expand("answer")]) for _ in range(self._random.randrange(4)))
        return [self.text(), *later]

    def _sentence(self):
        return self._random.choice(self._random.choice(self._sentences))

    def _number(self):
        random = self._random
        digits = random.choice([1, 1, 1, 2, 2, 3, 4, 6, 16, 40, 320])
        return random.choice(EDGE_NUMBERS) if random.random() < 0.4 else str(random.randrange(10**digits))

    def _expand(self, slot, depth=0):
        if slot == "n":
            return self._number()
        if slot == "sign":
            return self._random.choice(SIGNS)
        if slot == "word" or depth > DEEPEST:
            return self._random.choice(self._words)
        return re.sub(
            r"\{(\w+)\}", lambda inner: self._expand(inner[1], depth + 1), self._random.choice(_OPTIONS[slot])
        )

    def _mutated(self, text):
        random = self._random
        parts = re.findall(r"\d+|[^\W\d]+|.", text, re.DOTALL)
        start = random.randint(0, len(parts))
        end = start + random.randint(1, 4)
        match random.randrange(9):
            case 0 | 1:
                return re.sub(r"\d+", lambda old: random.choice([old[0], self._number()]), text)
            case 2:
                parts[start:end] = []
            case 3:
                parts[start:end] = parts[start:end] * random.choice([2, 3, 30, 150])
            case 4:
                parts[start : start + 1] = [self._expand(random.choice(["word", "n"]))]
            case 5:
                parts.insert(start, f" {self._expand('word')} ")
            case 6:
                parts.insert(start, random.choice([*SIGNS, *ODD_CHARACTERS, chr(random.randrange(0xD800))]))
            case 7:
                other = self._sentence().split()
                parts[start:] = [" ", " ".join(other[random.randint(0, len(other)) :])]
            case _:
                return random.choice([str.upper, str.lower, str.title])(text)
        return "".join(parts)


def written_inputs(random, public=()):
    words = corpus.dictionary("stages/text/en/aloud")
    own = corpus.own_sentences(
        "tests/stages/test_spoken.py", "tests/stages/test_chunker.py", "benchmarks/data/speakable.jsonl"
    )
    return Inputs(random, "written", words, [own, public or own])


def request_inputs(random, public=()):
    words = corpus.dictionary("stages/text/en", "fastvoice/understanding/en", "fastvoice/skills/*", "examples")
    own = corpus.own_sentences(
        "tests/understanding/test_routing.py", "tests/skills/test_skills.py", "fastvoice/skills/*/en.toml"
    )
    return Inputs(random, "request", words, [own, public or own])
