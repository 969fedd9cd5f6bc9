"""All the rules, and the switches by which users choose among those beyond do-calculus."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

from idme_asp.errors import InputError
from idme_asp.kernel import rules as folder
from idme_asp.kernel.step import Rule
from idme_asp.problem.names import nearest_hint

RULEBOOK = {
    value.name: value
    for module in iter_modules(folder.__path__, f"{folder.__name__}.")
    for value in vars(import_module(module.name)).values()
    if isinstance(value, Rule)
}
# A formula that uses one of these holds only under a condition.
CONDITIONAL_RULES = frozenset(rule.switch for rule in RULEBOOK.values() if rule.is_conditional)
RULES = tuple(sorted({rule.switch for rule in RULEBOOK.values() if rule.switch}))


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
