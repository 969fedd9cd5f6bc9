"""A table from its parts, such as one for each arm of a trial."""

from idme_asp.expression.build import fraction
from idme_asp.expression.tree import ONE, Addition, Expression, Indicator
from idme_asp.kernel.pins import merged
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Premises, require, rule


@rule(None, switch="cases")
def cases(setting: Setting, premises: Premises, variable: int) -> Conclusion:
    """Premises: one term, at each state of the variable. Gives the term without that pin.

    If the variable is the only outcome, one state may be left out, since the probabilities sum to 1.
    """
    require(len({premise.term for premise in premises}) == 1, "the premises must all give one term")
    require(variable.bit_count() == 1, "the cases must be those of one variable")
    term, (name,) = premises[0].term, setting.graph.named(variable)
    count = require(setting.problem.states.get(name), "the variable's number of states must be declared")
    states = [require(dict(each.pins).get(name), "each premise must pin the variable") for each in premises]
    require(len(set(states)) == len(states), "the premises must be at different states")
    has_rest = term.outcomes == variable and len(states) == count - 1
    require(has_rest or len(states) == count, "the premises must cover the variable's states")
    others = merged([tuple(pin for pin in each.pins if pin[0] != name) for each in premises])
    require(others is not None, "the premises' other pins must agree")

    def formula(*tables: Expression) -> Expression:
        holds = tuple(Indicator(name, (name,), state) for state in states)
        rest = [(Addition((ONE,), holds), Addition((ONE,), tables))] * has_rest
        return Addition(tuple(map(fraction, [*zip(holds, tables, strict=True), *rest])), ())

    return Conclusion(term, others or (), formula, copies=1 + has_rest)
