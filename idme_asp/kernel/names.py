"""The rules that go beyond do-calculus, which users can switch on and off."""

from collections.abc import Iterable

from idme_asp.errors import InputError
from idme_asp.problem.names import nearest_hint

RULES = ("normalise", "intermediary", "rake", "invert", "proxy", "bridge", "eigen", "instrument", "linear")
# A formula that uses one of these holds only under a condition.
CONDITIONAL_RULES = frozenset(RULES[RULES.index("invert") :])


def checked_rules(rules: Iterable[str] | None) -> frozenset[str]:
    if rules is None:
        return frozenset(RULES)
    if isinstance(rules, str) or not isinstance(rules, Iterable):
        raise InputError(f"rules: expected a list of names such as ['invert', 'proxy'], but got {rules!r}")
    chosen = list(rules)
    for name in chosen:
        if name not in RULES:
            raise InputError(f"rules: unknown rule {name!r}; {nearest_hint(str(name), RULES)}")
    return frozenset(chosen)
