"""Formulas for the tests of printing and export: found by the search, built by hand, and made at random."""

import random
from fractions import Fraction
from functools import cache

import numpy as np

from idme_asp import Formula, Table
from idme_asp.experiments.families import generate
from idme_asp.expression import tree
from idme_asp.listing import list_formulas
from idme_asp.models.model import Model
from idme_asp.models.random import RandomModel
from idme_asp.problem.distribution import Distribution, parse_distribution
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.problem import make_problem

PROXIES = {
    "graph": "u -> x; u -> y; x -> y; u -> w; u -> z; z -> x",
    "data": ["P(x,y,z,w)"],
    "query": "P(y|do(x))",
}
ONE_PROXY = PROXIES | {"graph": "u -> x; u -> y; x -> y; u -> w", "data": ["P(x,y,w)", "P(w|u)"]}
FRONT_DOOR = PROXIES | {"graph": "x -> m; m -> y; x <-> y", "data": ["P(x,m,y)"]}
NAPKIN = PROXIES | {"graph": "w -> z; z -> x; x -> y; w <-> x; w <-> y"}
CHAIN = PROXIES | {"graph": "x -> a; a -> b; b -> y", "data": ["P(x,b)", "P(a,b)", "P(a,y)"]}
MISSING = PROXIES | {"graph": "x -> y; z -> x; z -> y; z -> r", "data": ["P(x*,y,z)"], "missing": {"r": "x"}}
HIDDEN_MEDIATOR = PROXIES | {"graph": "x -> m; m -> y; x <-> y; m -> z; m -> w"}
EXAMPLES = [
    HIDDEN_MEDIATOR,
    PROXIES,
    ONE_PROXY,
    ONE_PROXY | {"query": "P(u=1|y)"},
    FRONT_DOOR,
    NAPKIN,
    CHAIN,
    MISSING,
]


@cache
def listed_results(count):
    """The first formulas of the examples, and of `count` random problems from each of three families."""
    drawn = [each for family in ("sources", "hidden", "mixed") for each in generate(family, 4, count, seed=7)]
    problems = map(problem_from_dict, EXAMPLES + drawn)
    return [result for problem in problems for result in list_formulas(problem, limit=4, effort=0.02)]


def leaf(text, source=0):
    return tree.Probability(source, *parse_distribution(text)[:4])


def formula_for(problem, expression):
    return Formula(problem.query, expression, problem.sources, problem.states, problem.missing)


def with_eigenvectors():
    """Kuroki and Pearl: the error rates of `w` from three views of `u`, and then adjustment for `u`."""
    problem = make_problem(**PROXIES, states={"u": 2})
    rates = tree.ErrorRates(leaf("P(w,y|z,x)"), leaf("P(w|z,x)"), ("w",), ("z",), ("u",))
    above, below, weight = (
        tree.Solve(None, rates, leaf(text), ("w",), ("u",), ("u",)) for text in ("P(y,w|x)", "P(w|x)", "P(w)")
    )
    return problem, formula_for(
        problem, tree.Sum(("u",), tree.Product((tree.Quotient(above, below), weight)))
    )


def with_linear_system():
    """P(y) from P(y|x) and P(x|y), by solving for the joint table."""
    problem = make_problem("x -> y", ["P(y|x)", "P(x|y)"], "P(y)", {"x": 2, "y": 3})
    joint = tree.Unknown(("x", "y"))
    equations = (
        tree.Equation(tree.Sum(("x", "y"), joint), tree.ONE),
        tree.Equation(joint, tree.Product((leaf("P(y|x)"), tree.Sum(("y",), joint)))),
        tree.Equation(joint, tree.Product((leaf("P(x|y)", 1), tree.Sum(("x",), joint)))),
    )
    return problem, formula_for(problem, tree.Solution(joint, equations, tree.Sum(("x",), joint), 0))


def tangled_formula(seed, names, steps):
    """A formula of no causal meaning, with shared parts, reused names and matrices of every shape."""
    rng = random.Random(seed)
    sources = tuple(Distribution(*parts) for parts in [(names,), (names[1:], (), names[:1])])
    sources = tuple(source._replace(text=str(source)) for source in sources)

    def some(variables, most=2):
        return tuple(rng.sample(sorted(variables), rng.randint(1, min(most, len(variables)))))

    def part():
        if made and rng.random() < 0.7:
            return rng.choice(made[-3:])
        number = rng.randrange(2)
        outcomes = some(sources[number].outcomes)
        given = tuple(n for n in sources[number].outcomes if n not in outcomes and rng.random() < 0.6)
        pins = ((given[0], "1"),) if given and rng.random() < 0.2 else ()
        return tree.Probability(number, outcomes, given, sources[number].interventions, pins)

    made = []
    while len(made) < steps:
        kind, body = rng.choice(["product", "quotient", "sum", "sum", "any", "at", "solve", "solve"]), part()
        if kind == "product" or not body.free:
            made.append(tree.Product((body, *(part() for _ in range(rng.randint(1, 2))))))
        elif kind == "quotient":
            made.append(tree.Quotient(rng.choice([body, body, tree.ONE]), part()))
        elif kind == "at":
            made.append(tree.At(((rng.choice(sorted(body.free)), "1"),), body))
        elif kind != "solve":
            made.append((tree.Sum if kind == "sum" else tree.AnyValue)(some(body.free), body))
        elif len(body.free) > 1:
            columns = some(body.free, 1)
            sides = rng.choice([(part(), part()), (None, part()), (part(), None)])
            made.append(tree.Solve(sides[0], body, sides[1], some(body.free - {*columns}), columns, ()))
    return Formula(Distribution(names), made[-1], sources, {}, {})


def arbitrary_tables(formula, sizes, seed):
    """Rational tables that need not agree with each other or with any graph: arrays, and as `Table`s."""
    rng, exact = np.random.default_rng(seed), {}
    for source in formula.sources:
        counts = rng.integers(1, 30, [sizes[name] for name in source.variables]).astype(object) * Fraction(1)
        exact[source.text] = counts / counts.sum(axis=tuple(range(len(source.outcomes))), keepdims=True)
    return exact, {source.text: Table(source.variables, exact[source.text]) for source in formula.sources}


def dyadic_model(problem, seed):
    """Its probabilities are sixteenths, so floats hold the joint tables of a small graph without rounding."""
    rng, mechanisms = np.random.default_rng(seed), {}
    for name, table in RandomModel(problem, seed).mechanisms.items():
        counts = 1 + rng.multinomial(16 - table.values.shape[-1], table.values)
        mechanisms[name] = Table(table.variables, counts / 16)
    return Model(problem, mechanisms)


def exact_table(model, distribution):
    outcomes, conditions, interventions, pins = distribution[:4]
    joint = model.table(Distribution(outcomes + conditions, (), interventions)).values
    cells = np.vectorize(Fraction, otypes=[object])(joint)
    totals = cells.sum(axis=tuple(range(len(outcomes))), keepdims=True)
    cells = cells / np.where(totals == 0, 1, totals)
    return cells[
        tuple(int(dict(pins)[n]) if n in dict(pins) else slice(None) for n in distribution.variables)
    ]
