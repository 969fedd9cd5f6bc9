"""Rules, and the steps that they make. A derivation is its last step."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, TypeVar, TypeVarTuple, cast

from idme_asp.expression.restriction import restricted
from idme_asp.expression.tree import Expression
from idme_asp.kernel.pins import merged, on_term
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.views import View
from idme_asp.problem.distribution import Pins
from idme_asp.problem.term import Term

Value = TypeVar("Value")
Arguments = TypeVarTuple("Arguments")
Argument = int | Term | View | tuple[int, ...] | tuple[Term, ...]  # each int is a set of variables
Premises = tuple["Step", ...]
_new_tuple = tuple.__new__  # much quicker than calling Step


class Refusal(Exception):
    """Says what a step, or a whole derivation, would need in order to hold."""

    step: "Step | None" = None


def require(value: Value | None, need: str) -> Value:
    if not value:
        raise Refusal(need)
    return value


class Step(NamedTuple):
    """Anyone can make one, so it is only a claim until it has been through `verify`."""

    rule: "Rule[*tuple[Any, ...]]"
    term: Term
    pins: Pins  # the term is known only at these values of its free variables
    premises: Premises
    arguments: tuple[Argument, ...]
    size: int  # probability terms in the formula, were nothing shared
    inverses: int = 0
    assumptions: int = 0  # the weight of the conditions that the formula needs
    unknowns: int = 0  # how often it uses a table that is yet to be solved for
    matrix: Matrix | None = None  # what this step needs the rank of

    @property
    def cost(self) -> tuple[int, int, int]:
        return self.assumptions, self.inverses, self.size


# Derivations share their parts, so to compare, hash or print them by value would take exponential time.
for _method in ("__eq__", "__ne__", "__hash__", "__repr__"):
    setattr(Step, _method, getattr(object, _method))


class Conclusion(NamedTuple):
    """What a rule's check returns. The counts are what the step adds to those of its premises."""

    term: Term
    pins: Pins  # at which the premises are used
    formula: Callable[..., Expression]  # of the premises' formulas
    matrix: Matrix | None = None  # must have the rank of its link
    inverses: int = 0  # apart from the matrix
    assumptions: int = 0  # apart from the rank
    unknowns: int = 0
    copies: int = 1  # of the premises, in the formula
    pins_of_premises: tuple[Pins, ...] = ()  # if each has its own

    def at_pins(self, premises: list[Expression]) -> list[Expression]:
        if not self.pins and not self.pins_of_premises:
            return premises
        each_own = zip(premises, self.pins_of_premises or repeat(self.pins), strict=False)
        return [restricted(premise, dict(pins)) if pins else premise for premise, pins in each_own]


def _matrix_roles(step: Step) -> Mapping[str, int]:
    _, rows, columns, link = step.matrix or (None, 0, 0, 0)
    return {"link U": link, "proxy W": rows, "proxy Z": columns & ~link}


@dataclass(frozen=True, eq=False, slots=True)
class Rule(Generic[*Arguments]):
    """Calling it proposes a step, and gives None if the rule refuses.

    `check` is the whole rule. It returns the formula; the identities that it asks the setting for are its
    explanation; and the names and types of its parameters are its form in a certificate.
    """

    check: Callable[[Setting, Premises, *Arguments], Conclusion]
    takes: int | None  # premises; None for any number
    switch: str = ""  # the name by which users turn it off
    paper: tuple[str, ...] = ()  # its place in Lee and Bareinboim (2021), and then that for c-factors
    is_conditional: bool = False
    reads_sources: bool = False  # its formula holds the sources themselves
    shortens: bool = False  # its formula is a sum that a source may do by itself
    relabels: bool = False  # it holds only up to the order of its link's states
    roles: Callable[[Step], Mapping[str, int]] = _matrix_roles  # for drawings

    @property
    def name(self) -> str:
        return self.check.__name__

    @property
    def parameters(self) -> dict[str, Any]:
        """The types of the arguments, by name."""
        return dict(list(self.check.__annotations__.items())[2:-1])

    def __call__(self, setting: Setting, premises: Premises, *arguments: *Arguments) -> Step | None:
        try:
            return self.apply(setting, premises, arguments)[0]
        except Refusal:
            return None

    def apply(
        self, setting: Setting, premises: Premises, arguments: tuple[*Arguments]
    ) -> tuple[Step, Conclusion]:
        if self.switch:
            require(self.switch in setting.rules, "the rule must be switched on")
        conclusion = self.check(setting, premises, *arguments)
        term, pins, _, matrix, inverses, assumptions, unknowns, copies, _ = conclusion
        if matrix:
            assumptions += require(setting.ranks.weight(matrix), "some model must give the matrix its rank")
            inverses += 1
        kept = pins and on_term(setting.graph, pins, term)
        step = following(
            self, term, kept, premises, arguments, inverses, assumptions, unknowns, copies, matrix
        )
        return step, conclusion

    def arguments_of(self, step: Step) -> tuple[*Arguments] | None:
        """The step's arguments, with their types, if it is by this rule."""
        return cast(tuple[*Arguments], step.arguments) if step.rule is self else None

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (f"{self.check.__module__}:{self.name}",)


def rule(
    takes: int | None, **traits: Any
) -> Callable[[Callable[[Setting, Premises, *Arguments], Conclusion]], Rule[*Arguments]]:
    return lambda check: Rule(check, takes, **traits)


def following(
    rule: Rule[*tuple[Any, ...]],
    term: Term,
    pins: Pins,
    premises: Premises,
    arguments: tuple[Any, ...],
    inverses: int = 0,
    assumptions: int = 0,
    unknowns: int = 0,
    copies: int = 1,
    matrix: Matrix | None = None,
) -> Step:
    """An unchecked step that costs what its premises cost together, and these counts."""
    size = 0
    for premise in premises:
        size += premise.size
        inverses += premise.inverses
        assumptions += premise.assumptions
        unknowns += premise.unknowns
    return _new_tuple(
        Step,
        (rule, term, pins, premises, arguments, size * copies or 1, inverses, assumptions, unknowns, matrix),
    )


def agreed_pins(premises: Premises) -> Pins:
    pins: Pins = ()
    for premise in premises:
        if (own := premise.pins) and own != pins:
            pins = require(merged([pins, own]), "the premises' pins must agree") if pins else own
    return pins


def in_order(last: Step, needed: Callable[[Step], Premises] = lambda step: step.premises) -> Iterator[Step]:
    """Each step of a derivation once, after the premises that it needs."""
    seen = {last}
    stack = [(last, iter(needed(last)))]
    while stack:
        for premise in stack[-1][1]:
            if premise not in seen:
                seen.add(premise)
                stack.append((premise, iter(needed(premise))))
                break
        else:
            yield stack.pop()[0]
