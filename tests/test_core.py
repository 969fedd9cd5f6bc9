"""Terms mean what they say, and the trusted core refuses steps that are not valid."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from idme_asp import generate
from idme_asp.identification import result_of
from idme_asp.kernel.rules import calculus, linear, matrices, raking, relabelled
from idme_asp.kernel.rulebook import RULES
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.replay import replayed
from idme_asp.kernel.setting import Setting
from idme_asp.models.random import RandomModel
from idme_asp.problem.distribution import Distribution, parse_distribution
from idme_asp.problem.problem import make_problem
from idme_asp.problem.term import distribution_of, term_of


class Given:
    """A setting, with its sources as steps and its terms and sets by name."""

    def __init__(self, graph, data, query, states=None):
        self.setting = Setting(make_problem(graph, data, query, states), frozenset(RULES))
        self.steps = tuple(calculus.source(self.setting, (), v, v.outcomes, 0) for v in self.setting.views)
        self.mask = self.setting.graph.mask

    def term(self, text):
        return term_of(self.setting.graph, parse_distribution(text))


def test_distributions_have_one_term_exactly_when_they_are_equal():
    for raw in generate("sources", 4, 6):
        problem = make_problem(raw["graph"], [], "P(y)")
        graph, model, values = problem.graph, RandomModel(problem, 0), defaultdict(set)
        for roles in product(range(4), repeat=4):
            parts = [
                tuple(n for n, role in zip(graph.names, roles, strict=True) if role == r) for r in range(3)
            ]
            if len(parts[0]) == 1:
                term = term_of(graph, Distribution(*parts))
                for distribution in (Distribution(*parts), distribution_of(graph, term)):
                    table = np.broadcast_to(model.table(distribution).along(graph.names), [2] * 4)
                    values[term].add(tuple(table.round(9).ravel()))
        assert all(len(tables) == 1 for tables in values.values())
        assert len(set.union(*values.values())) == len(values)


def test_a_product_needs_a_chain_or_c_factors():
    for graph, is_valid in [("x -> m; m -> y", True), ("x -> m; m -> y; x -> y", False)]:
        given = Given(graph, ["P(m|x)", "P(y|m)"], "P(y|x)")
        assert bool(calculus.product(given.setting, given.steps, given.mask("m"))) == is_valid


def test_nothing_is_summed_over_a_pin_and_pins_must_agree():
    given = Given("x -> m; m -> y", ["P(m|x)", "P(y|m=1)", "P(m=0|x)"], "P(y|x)")
    weights, outcome, other = given.steps
    assert calculus.product(given.setting, (weights, outcome), 0).pins == (("m", "1"),)
    assert calculus.product(given.setting, (weights, outcome), given.mask("m")) is None
    assert calculus.product(given.setting, (other, outcome), 0) is None


def test_an_intermediary_needs_its_columns_to_act_only_through_the_link():
    for extra, is_valid in [("", True), ("a -> y", False)]:
        given = Given(f"x -> a; a -> b; b -> y; {extra}", ["P(y|a)", "P(b|a)", "P(b|x)"], "P(y|x)")
        sides = given.term("P(y|b,a)"), given.term("P(a|x)")
        assert (
            bool(matrices.intermediary(given.setting, given.steps, *sides, given.mask("b"), given.mask("a")))
            == is_valid
        )


@pytest.mark.parametrize(
    ("states", "is_possible"),
    [
        ({"u": 3, "h": 3, "w": 3}, True),
        ({"u": 3, "h": 2, "w": 3}, False),
        ({"u": 3, "h": 3, "w": 2}, False),
        ({"u": 3}, True),
    ],
)
def test_a_rank_must_be_within_reach_of_some_model(states, is_possible):
    given = Given("u -> h; h -> w", ["P(w|u)"], "P(u)", states)
    matrix = Matrix(given.term("P(w|u)"), given.mask("w"), given.mask("u"), given.mask("u"))
    assert bool(given.setting.ranks.weight(matrix)) == is_possible


def test_conditions_that_ask_for_ever_more_states_cannot_all_be_met():
    given = Given("a -> b; a -> c; b -> d; c -> d; a -> d", ["P(a,b,c,d)"], "P(a)")
    term, mask = given.term("P(d|a,b,c)"), given.mask
    wide, back = (
        Matrix(term, mask("d"), mask("ab"), mask("ab")),
        Matrix(term, mask("d"), mask("a"), mask("d")),
    )
    assert given.setting.ranks.can_all_be_met([wide])
    assert not given.setting.ranks.can_all_be_met([wide, back])


def test_raking_needs_selection_to_act_on_each_variable_by_itself():
    for extra, is_valid in [("", True), ("x -> s", False)]:
        given = Given(f"x -> y; y -> s; {extra}", ["P(y|x,s=1)", "P(x)", "P(y)"], "P(x,y)")
        assert bool(raking.rake(given.setting, given.steps)) == is_valid


def test_a_variable_that_the_query_names_is_not_relabelled():
    for query, is_valid in [("P(a)", True), ("P(a|u)", False)]:
        given = Given("u -> a; u -> b; u -> c", ["P(a,b|c)", "P(a|c)"], query)
        assert bool(relabelled.eigen(given.setting, given.steps, given.mask("u"))) == is_valid


def test_an_unknown_table_is_no_answer():
    given = Given("x -> y", ["P(x)"], "P(y)")
    guess = linear.unknown(given.setting, (), given.setting.goal)
    assert linear.linear(given.setting, (guess,), ()) is None
    with pytest.raises(AssertionError):
        result_of(given.setting, guess)


def test_a_replay_refuses_a_step_that_a_search_got_wrong():
    given = Given("x -> m; m -> y", ["P(m|x)", "P(y|m)"], "P(y|x)")
    step = calculus.product(given.setting, given.steps, given.mask("m"))
    assert replayed(given.setting, step, lambda *_: None).term == given.setting.goal
    step.term = given.term("P(y)")
    with pytest.raises(AssertionError, match="refused"):
        replayed(given.setting, step, lambda *_: None)
