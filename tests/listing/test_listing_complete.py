"""The listing against brute force, which uses neither clingo nor the listing's way to tell formulas apart."""

from itertools import combinations, product

import numpy as np
import pytest

from idme_asp import Table, generate
from idme_asp.expression.tree import Probability, Product, Quotient, Solve, Sum
from idme_asp.formula import Formula
from idme_asp.identification import verified
from idme_asp.kernel.rules import calculus
from idme_asp.kernel.rules.adjustment import adjust
from idme_asp.kernel.setting import Setting
from idme_asp.listing import list_formulas
from idme_asp.listing.sameness import Distinct, NormalForms
from idme_asp.models.random import RandomModel
from idme_asp.problem.bits import subsets
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.problem import make_problem
from idme_asp.problem.term import Term, c_factors
from idme_asp.result import Result, Status
from idme_asp.search.budget import Budget
from idme_asp.search.solver import Solver
from idme_asp.search.studies.cover import assembled
from idme_asp.search.studies.pool import Pool, Study


def arbitrary_tables(problem):
    generator, tables = np.random.default_rng(0), {}
    for source in problem.sources:
        cells = 0.1 + generator.random([2] * len(source.variables))
        outcomes = tuple(range(len(source.outcomes)))
        tables[source.text] = Table(source.variables, cells / cells.sum(axis=outcomes, keepdims=True))
    return tables


def rounded(values):
    return tuple(np.round(values, 10).ravel())


def listed_values(problem, tables):
    listing = list_formulas(problem, rules=[])
    values = [rounded(result.formula.evaluate(tables).values) for result in listing]
    assert (listing.complete or not values) and len(values) == len(set(values))
    return set(values)


def adjusted(table, query, covariates):
    (x,), (y,) = query.interventions, query.outcomes
    joint = table.summed(set(table.variables) - {x, y, *covariates}).along([y, x, *covariates])
    joint = joint.reshape(2, 2, -1)
    return (joint / joint.sum(axis=0) * joint.sum(axis=(0, 1))).sum(axis=-1)


def test_every_set_that_adjusts_in_a_random_model_is_listed():
    valid = 0
    for problem in map(problem_from_dict, generate("classic", 6, 25, seed=2)):
        (source,), query = problem.sources, problem.query
        model, tables = RandomModel(problem, 0), arbitrary_tables(problem)
        listed, others = listed_values(problem, tables), set(source.outcomes) - set(query.variables)
        observed, truth = model.table(source), model.table(query).along(query.axes)
        for covariates in (each for size in range(5) for each in combinations(sorted(others), size)):
            if np.allclose(adjusted(observed, query, covariates), truth, rtol=0, atol=1e-12):
                assert rounded(adjusted(tables[source.text], query, covariates)) in listed
                valid += 1
    assert valid > 50


def by_every_projection(problem):
    graph = problem.graph
    for avoided in subsets(graph.everything & ~graph.mask(problem.query.variables)):
        setting = Setting(problem, frozenset())
        pool, goal = Pool(setting, Budget()), setting.goal
        margins = [
            (calculus.source(setting, (), view, view.outcomes & ~avoided, 0), view) for view in setting.views
        ]
        pool.studies = [Study(*margin) for margin in margins if margin[0]]
        for dropped in subsets(goal.summed):
            factors = c_factors(graph, Term(goal.variables & ~dropped, 0, dropped))
            able = [[study for study in pool.studies if pool.levels(study, factor)] for factor in factors]
            if all(
                any(study.step.term.summed & factor.variables == factor.summed for study in studies)
                for factor, studies in zip(factors, able, strict=True)
            ):
                for studies in product(*able):
                    steps = list(map(pool.derive, studies, factors))
                    yield next(
                        verified([(setting, assembled(pool, steps, goal))], Budget(), shorten=False)
                    ).formula


@pytest.mark.parametrize(("family", "size", "count"), [("classic", 7, 20), ("studies", 6, 25)])
def test_every_formula_of_every_projection_is_listed_and_the_rest_are_adjustments(family, size, count):
    compared = 0
    for drawn in generate(family, size, count, seed=6):
        problem = problem_from_dict(drawn | {"data": list(dict.fromkeys(drawn["data"]))[:3]})
        tables = arbitrary_tables(problem)
        expected = {rounded(formula.evaluate(tables).values) for formula in by_every_projection(problem)}
        assert expected <= listed_values(problem, tables), drawn
        for result in list(list_formulas(problem, rules=[]))[1:]:
            is_projection = result.derivation.last.premises and result.derivation.last.rule is not adjust
            assert not is_projection or rounded(result.formula.evaluate(tables).values) in expected
        compared += len(expected)
    assert compared > count


def leaf(outcomes, conditions=""):
    return Probability(0, tuple(outcomes), tuple(conditions), (), ())


def are_distinct(first, second, states=None):
    problem = make_problem("x -> y; z -> w", ["P(x,y,z,w)"], "P(y|x)", states)
    distinct = Distinct(problem)
    formulas = (Formula(problem.query, each, problem.sources, problem.states, {}) for each in (first, second))
    return all(distinct.add(Result(problem, Status.IDENTIFIED, formula)) for formula in formulas)


def test_formulas_are_the_same_only_if_they_agree_off_the_model_too():
    assert not are_distinct(leaf("y", "x"), Sum(("z",), Product((leaf("y", "xz"), leaf("z", "x")))))
    assert are_distinct(leaf("y", "x"), Sum(("z",), Product((leaf("y", "xz"), leaf("z")))))


def test_a_pseudoinverse_cancels_only_if_the_declared_states_make_it():
    solved = Solve(leaf("y", "zx"), leaf("w", "zx"), leaf("w", "x"), ("w",), ("z",), ())
    assert not are_distinct(leaf("y", "x"), solved, {"w": 2, "z": 2})
    assert are_distinct(leaf("y", "x"), solved, {"w": 2, "z": 3})
    assert are_distinct(leaf("y", "x"), solved)


def test_normal_forms_see_through_order_and_the_chain_rule():
    form = NormalForms().of
    assert form(Product((leaf("y", "xz"), leaf("z", "x")))) == form(Quotient(leaf("zyx"), leaf("x")))
    assert form(Product((leaf("y", "xz"), leaf("z")))) != form(leaf("yz", "x"))


def answer_sets(encodings, facts, *options):
    answers = Solver(encodings, facts, Budget(60), "--project", *options).answers(0)
    return [{str(symbol.arguments[0]) for symbol in answer} for answer in answers]


def test_the_adjustment_encoding_runs_alone_and_avoids_a_collider():
    facts = """edge(a,x;a,m;b,m;b,y;x,y). exposure(x). response(y).
        spans((strata;0),(a;b;m;x;y)). offers(0,(a;b;m))."""
    found = sorted("".join(sorted(each)) for each in answer_sets(["size", "term", "adjustment"], facts))
    assert found == ["", "a", "ab", "abm", "am", "b", "bm"]


def test_the_projection_encoding_runs_alone_and_leaves_out_what_changes_no_formula():
    facts = """edge(i,x;x,m;m,y). variable(m;y). queried(x;y). spans(0,(i;x;m;y)). measures(0,(i;x;m;y))."""
    assert sorted(map(sorted, answer_sets(["size", "projection"], facts))) == [[], ["m"]]


def test_the_cheapest_encoding_runs_alone_and_keeps_clashing_items_apart():
    facts = "cost(a,1;b,1;c,3). clash(a,b). :- not chosen(a). :- not chosen(b), not chosen(c)."
    assert answer_sets(["cheapest"], facts)[-1] == {"a", "c"}
