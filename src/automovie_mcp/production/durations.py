"""Lengths of time in English prose: "3 seconds", "a 2.5-second hold", but not "the second row"."""

import re
from collections.abc import Iterator

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}

_GAP = r"[\s\-\u2010\u2011]{1,4}"
_WORDS = rf"(?:{_TENS.replace(' ', '|')})(?:{_GAP}(?:{'|'.join(_SMALL.split()[1:10])}))?"
_WORDS = rf"(?:{_WORDS}|{_SMALL.replace(' ', '|')})"
_DIGITS = r"\d{1,6}(?:[.,]\d{1,6})?|\.\d{1,6}"
_NUMBER = rf"(?:(?:{_DIGITS}|{_WORDS})(?:{_GAP}and{_GAP}a{_GAP}half|\s?½)?|half(?:{_GAP}a)?|½)"
_DURATION = re.compile(
    rf"(?<![\w.,/:])(?:(?P<low>{_NUMBER})\s?(?:\sto\s|\sor\s|\u2013|(?<=\d)-(?=\d))\s?)?"
    rf"(?P<high>{_NUMBER})(?:{_GAP}(?:more|full|long|whole))?"
    rf"(?P<gap>{_GAP}|(?<=\d))(?P<unit>seconds?|secs?|minutes?|s)\b(?![-\u2010]hand)",
    re.IGNORECASE,
)


def durations(text: str) -> Iterator[tuple[re.Match[str], float, float]]:
    """Each stated duration, with its lower and upper bound in seconds."""
    for match in _DURATION.finditer(text):
        unit, high = match["unit"].lower(), _value(match["high"])
        if _is_duration(match, unit, high):
            scale = 60 if unit.startswith("minute") else 1
            yield match, _value(match["low"] or match["high"]) * scale, high * scale


def _is_duration(match: re.Match[str], unit: str, count: float) -> bool:
    before = match.string[max(match.start() - 8, 0) : match.start()].lower().split()[-1:]
    after = match.string[match.end() : match.end() + 12].lower().split()[:1]
    if after and after[0].strip(".,;:") in ("later", "earlier", "ago"):
        return False  # Story time, which passes between shots.
    if unit == "s":  # "the 1920s" and "her 40s" are no durations.
        return bool(match["gap"]) or count % 10 > 0 or before in (["for"], ["lasts"])
    if unit in ("second", "minute") and count > 1 and match["gap"].isspace():
        # "Two second thoughts" and "her twenty second birthday" count or rank something else.
        return match["high"][0].isdigit() or before in (["a"], ["an"])
    ordinal = unit == "second" and match["high"].lower() in _TENS.split()  # "twenty-second"
    return not ordinal or before in (["a"], ["an"])


def _value(number: str) -> float:
    words = re.findall(r"[\d.]+|[a-z]+|½", number.lower().replace(",", "."))
    values = _VALUES | {"half": 0.5, "½": 0.5, "and": 0, "a": 0}
    return sum(values[word] if word in values else float(word) for word in words)
