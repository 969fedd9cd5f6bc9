"""Formulas for seeded random problems give the true effect in random models.

For a long run, set IDME_PROBLEMS to the number of problems and IDME_SEED to a fresh seed.
"""

import os
from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from idme_asp import Status, generate
from idme_asp.identification import result_of, solve
from idme_asp.kernel.rulebook import RULES
from idme_asp.kernel.replay import replayed
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import in_order
from idme_asp.models.check import formula_fault
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.term import distribution_of, free
from idme_asp.refutation.jacobian import jacobian_verdict
from idme_asp.search.clock import Clock
from idme_asp.search.closure import Closure
from idme_asp.search.exhaust import Exhaustion

KINDS = [
    ("mixed", 3),
    ("mixed", 4),
    ("mixed", 5),
    ("mixed", 6),
    ("sources", 4),
    ("sources", 5),
    ("hidden", 5),
    ("hidden", 6),
]
COUNT = int(os.environ.get("IDME_PROBLEMS", 2000)) // len(KINDS)
SEED = int(os.environ.get("IDME_SEED", 0))


def problems(family, size, count):
    """With all states declared, and now and then three of them."""
    random = Random(SEED)
    for raw in generate(family, size, count, SEED):
        problem = problem_from_dict(raw)
        drawn = {name: random.choice([2] * 6 + [3]) for name in problem.graph.names}
        yield replace(problem, states={**drawn, **problem.states})


@pytest.mark.parametrize(("family", "size"), KINDS)
def test_formulas_are_right_and_proofs_agree_with_the_jacobian_test(family, size):
    statuses = Counter()
    for problem in problems(family, size, COUNT):
        result = solve(problem)
        statuses[result.status] += 1
        if result.formula:
            assert formula_fault(problem, result.formula) is None, problem.as_dict()
            assert bool(result.conditions) == (result.status == Status.IDENTIFIED_IF)
        if result.status != Status.NOT_FOUND and (verdict := jacobian_verdict(problem)):
            assert verdict.allows_formula == bool(result.formula), problem.as_dict()
    assert statuses[Status.IDENTIFIED] + statuses[Status.IDENTIFIED_IF] >= COUNT // 10
    assert not statuses[Status.TIMEOUT]


def steps_learned(problem):
    """What the rules give when no goal stops them, so that steps that are seldom needed get tested."""
    setting = Setting(problem, frozenset(RULES))
    everything = problem.graph.everything
    closure = Closure(
        setting, Clock(60), [setting.goal._replace(outcomes=everything, conditions=0, summed=0)]
    )
    for view in setting.views:
        closure.learn_source(view)
    rules = Exhaustion(closure, everything)
    if not rules.unconditional(3_000):
        rules.conditional(12_000, wide=True)
    learned = closure.fits.steps
    return setting, list(dict.fromkeys(step for last in learned for step in in_order(last)))


def test_each_matrix_step_gives_its_term():
    checked = Counter()
    for kind in [("mixed", 4), ("mixed", 5), ("sources", 4), ("hidden", 5)]:
        for problem in problems(*kind, COUNT // 3):
            setting, steps = steps_learned(problem)
            # A term with a hidden variable in it may be known only up to the order of that variable's states.
            shown = [step for step in steps if not free(problem.graph, step.term) & ~setting.mentioned]
            last_of_rule = {
                s.rule: s for s in shown if s.rule in RULES and not s.unknowns and s.assumptions < 6
            }
            for rule, step in last_of_rule.items():
                query = distribution_of(problem.graph, step.term)._replace(pins=step.pins)
                asked = Setting(replace(problem, query=query), setting.rules)
                formula = result_of(asked, replayed(asked, step, lambda *_: None)).formula
                assert formula_fault(asked.problem, formula) is None, (rule, asked.problem.as_dict())
                checked[rule] += 1
    assert checked.keys() >= {"normalise", "invert", "proxy", "linear"}
