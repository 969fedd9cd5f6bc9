"""The rules beyond the paper work in every place that takes a formula."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
import sympy
from formula_samples import dyadic_model, exact_table
from made_studies import counts

from idme_asp import RankError, estimate, identify
from idme_asp.identification import solve
from idme_asp.models.random import RandomModel
from idme_asp.numeric.table import Table
from idme_asp.problem.files import read_problem

FILES = sorted((Path(__file__).parent.parent / "instances" / "beyond").glob("*.toml"))
each_instance = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


@each_instance
def test_sympy_gives_the_exact_truth(path):
    problem = read_problem(path)
    model = dyadic_model(problem, 1)
    expression = solve(problem).formula.to_sympy({s.text: exact_table(model, s) for s in problem.sources})
    truth, symbols = exact_table(model, problem.query), sympy.symbols(problem.query.axes)
    for cell in product([0], [0, 1]):
        assert (
            sympy.simplify(expression.subs(dict(zip(symbols, cell, strict=True))).doit() - truth[cell]) == 0
        )


def estimated(problem, people, seed):
    model, generator = RandomModel(problem, seed), np.random.default_rng(seed)
    tables = {
        text: counts(list(table.variables), generator.poisson(people * table.values))
        for text, table in model.tables().items()
    }
    found = estimate(str(problem.graph), tables, str(problem.query), problem.states, resamples=200)
    return found, model.table(problem.query)


@each_instance
def test_vast_studies_give_the_truth_within_a_narrow_interval(path):
    found, truth = estimated(read_problem(path), 10**13, 1)
    for row in found.to_dict()["rows"]:
        true = truth.values[tuple(int(row[name]) for name in truth.variables)]
        assert row["estimate"] == pytest.approx(true, abs=2e-3)
        assert row["lower"] < row["upper"] < row["lower"] + 0.01


@each_instance
def test_tables_without_information_give_an_error_and_no_number(path):
    problem = read_problem(path)
    formula = solve(problem).formula
    flat = {}
    for source in problem.sources:
        shape = [problem.states[name] for name in source.axes]
        flat[source.text] = Table(source.axes, np.full(shape, 1 / np.prod(shape[: len(source.outcomes)])))
    if formula.conditions:
        with pytest.raises(RankError):
            formula.evaluate(flat)
    else:
        assert formula.evaluate(flat).values == pytest.approx(0.5)


def test_a_matrix_too_small_for_its_link_is_a_rank_error():
    graph = "u -> x; u -> y; u -> b; v -> y; v -> a; v -> b; c -> a; a -> b; u -> v"
    result = identify(graph, ["P(x,y,a,b,c)"], "P(b|do(a))", {"u": 2, "v": 2}, rules=["instrument"])
    with pytest.raises(RankError):
        result.formula.evaluate(RandomModel(result.problem, 0).tables())
