"""The labels of states: which spellings are one state, and in what order states come."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from idme_asp.data.numerals import number
from idme_asp.errors import InputError

EMPTY = ""
NO_VALUE = {EMPTY, "na", "n/a", "<na>", "nan", "null", "missing", ".", "?"}
NO_VALUE |= {"#n/a", "#value!", "#ref!", "#div/0!", "#null!"}
# Words for the absence of something, and weaker ones: `low` is a baseline only if there is no `none`.
_BASELINES = (
    re.compile(
        r"0|-|n|no|(no|not)[ _-].*|non.*|neg(ative)?|never|absent|controls?|placebo"
        r"|un(exposed|treated|vaccinated|affected|infected)"
    ),
    re.compile("low|normal|healthy|well|alive"),
)
_find_band = re.compile(
    r"(?:(?P<below><=?|≤|under|below|less than|up to|[(\[]-inf,)"
    r"|(?P<above>>=?|≥|over|above|more than)|[(\[])?"
    r" ?[$€£]?(?P<value>-?\d+(?:,\d{3}\b)*(?:[.,]\d+)?)"
).match


def cleaned(text: str) -> str:
    """A cell without stray spaces, and without the `.0` that software puts after whole numbers."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if text.casefold() in NO_VALUE:
        return EMPTY
    return text[:-2] if re.fullmatch(r"-?\d+\.0", text) else text


@lru_cache(maxsize=4096)
def loose(label: str) -> str:
    """A label without its letter case, full stop, and way of spelling a number or a truth value."""
    value, folded = number(label), unicodedata.normalize("NFKC", label).casefold().rstrip(".")
    return {"false": "0", "true": "1"}.get(folded, folded) if value is None else f"{value:.17g}"


def _baseline_rank(label: str) -> int:
    return next((at for at, words in enumerate(_BASELINES) if words.fullmatch(loose(label))), len(_BASELINES))


def baseline_of(labels: Sequence[str]) -> int | None:
    """The state that its label alone shows to be the absence of the others."""
    ranks = [_baseline_rank(label) for label in labels]
    best = min(ranks, default=len(_BASELINES))
    return ranks.index(best) if best < len(_BASELINES) and ranks.count(best) == 1 else None


def in_order(labels: Iterable[str]) -> tuple[str, ...]:
    """Words such as `no` that name a baseline, numbers and bands by value, and other words alphabetically."""

    def key(label: str) -> tuple[object, ...]:
        place = _place(loose(label))
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold())
        return len(_BASELINES) if place else _baseline_rank(label), place or (math.inf, 0), padded, label

    return tuple(sorted(labels, key=key))


def _place(label: str) -> tuple[float, int] | None:
    """Where a number or a band such as `<5`, `5-9` or `10+` starts: below, at or above a value."""
    if (value := number(label)) is not None:
        return value, 0
    if not (band := _find_band(label)):
        return None
    digits = band["value"] if label[0] not in "([" else band["value"].partition(",")[0]
    digits = re.sub(r"(?<=\d),(?=\d{3}\b)", "", digits).replace(",", ".")
    return float(digits), -1 if band["below"] else 2 if band["above"] else 1


def listed(labels: Sequence[str]) -> str:
    return ", ".join(repr(label[:40]) for label in labels[:8]) + (", ..." if len(labels) > 8 else "")


def code_for_missing(labels: Sequence[str]) -> str | None:
    """A label that may well mean no value: `unknown`, or a code of nines that is no step of a scale."""
    values = set(map(number, labels))
    for label in labels:
        is_code = re.fullmatch("-9+|99+", label) and not values & {int(label) - 1, int(label) + 1}
        if is_code or loose(label) == "unknown":
            return label
    return None


def position(label: str, labels: Sequence[str]) -> int | None:
    """The number of the state that `label` names, as it stands or in another spelling."""
    if label in labels:
        return labels.index(label)
    alike = [at for at, other in enumerate(labels) if loose(other) == loose(label)]
    return alike[0] if len(alike) == 1 else None


def united(name: str, found: Mapping[str, Sequence[str]], may_lack: Iterable[str]) -> tuple[str, ...]:
    """The labels of a variable, from those in each place. Only the places `may_lack` need not show all."""
    fullest = max(found, key=lambda place: len(found[place]))
    labels, excused = tuple(found[fullest]), set(may_lack)
    for place, own in found.items():
        positions = {position(label, labels) for label in own}
        if None in positions or len(positions) < len(own):
            advice = "give each state the same label everywhere"
        elif len(own) < len(labels) and place not in excused:
            advice = f"if a state just never occurs there, declare the states {name}={len(labels)}"
        else:
            continue
        raise InputError(
            f"the labels of {name!r} do not match: {listed(labels)} in {fullest}, "
            f"but {listed(own)} in {place}; {advice}"
        )
    return labels
