"""Adjustment sets and instruments, against brute force and against the numbers of random models."""

import os
import random
from itertools import combinations, islice

import networkx as nx
import numpy as np
import pytest

from idme_asp.adjustment.api import adjust, adjustment_sets
from idme_asp.errors import InputError
from idme_asp.models.random import RandomModel
from idme_asp.numeric.table import contract
from idme_asp.problem.distribution import parse_distribution
from idme_asp.problem.problem import make_problem

PROBLEMS = int(os.environ.get("IDME_PROBLEMS", 150))
SEED = int(os.environ.get("IDME_SEED", 0))


class Case:
    def __init__(self, number, size, confounding=0.1, hiding=0.15, most_exposures=2):
        rng = random.Random(f"{SEED} {number}")
        self.names = [f"v{i}" for i in range(size)]
        pairs, density = list(combinations(self.names, 2)), rng.uniform(0.25, 0.5)
        self.directed = [pair for pair in pairs if rng.random() < density]
        self.bidirected = [pair for pair in pairs if rng.random() < confounding]
        *self.exposures, self.outcome = sorted(rng.sample(self.names[2:], 1 + rng.randint(1, most_exposures)))
        others = [name for name in self.names if name not in (*self.exposures, self.outcome)]
        self.unmeasured = [name for name in others if rng.random() < hiding]
        self.covariates = [name for name in others if name not in self.unmeasured]
        edges = [f"{a} -> {b}" for a, b in self.directed] + [f"{a} <-> {b}" for a, b in self.bidirected]
        self.graph = "; ".join(edges + self.names)
        self.query = f"P({self.outcome}|do({','.join(self.exposures)}))"
        self.dag = nx.DiGraph(self.directed + [(pair, end) for pair in self.bidirected for end in pair])
        self.dag.add_nodes_from(self.names)

    def without_edges_into_exposures(self):
        return nx.restricted_view(self.dag, [], list(self.dag.in_edges(self.exposures)))

    def valid_sets(self):
        """The criterion of Shpitser, VanderWeele and Robins, from its definition."""
        cut = self.without_edges_into_exposures()
        paths = [path for x in self.exposures for path in nx.all_simple_paths(cut, x, self.outcome)]
        causal = {name for path in paths for name in path[1:]}
        forbidden = causal.union(*(nx.descendants(cut, name) for name in causal))
        rest = nx.restricted_view(self.dag, [], [tuple(path[:2]) for path in paths])
        return [
            chosen
            for chosen in subsets(self.covariates)
            if not chosen & forbidden and nx.is_d_separator(rest, set(self.exposures), {self.outcome}, chosen)
        ]


def subsets(names):
    return [frozenset(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]


def test_the_sets_and_the_verdicts_agree_with_brute_force():
    several = 0
    for number in range(PROBLEMS):
        case = Case(number, 9, confounding=0.05)
        valid = case.valid_sets()
        minimal = [chosen for chosen in valid if not any(other < chosen for other in valid)]
        found = list(adjustment_sets(case.graph, case.query, unmeasured=case.unmeasured))
        assert sorted(map(sorted, found)) == sorted(map(sorted, minimal)), (case.graph, case.query)
        several += len(found) > 1
        for own in random.Random(number).choices(subsets(case.covariates), k=4):
            advice = adjust(case.graph, case.query, covariates=own, unmeasured=case.unmeasured)
            assert advice.own.valid == (own in valid)
            assert bool(advice.reason) == (not valid) == (advice.most_precise is None)
            if valid:
                assert frozenset(advice.most_precise) in valid
                assert advice.own.valid or frozenset(advice.own.repaired) in valid
    assert several >= 5


def test_no_valid_set_is_more_precise_in_a_linear_model():
    for number in range(PROBLEMS):
        case = Case(number, 8, confounding=0, hiding=0, most_exposures=1)
        best, (exposure,) = adjust(case.graph, case.query).most_precise, case.exposures
        if best is None or not nx.has_path(case.dag, exposure, case.outcome):
            continue
        slopes = nx.to_numpy_array(case.dag, case.names) * np.random.default_rng(number).normal(size=(8, 8))
        loadings = dict(zip(case.names, np.linalg.inv(np.eye(8) - slopes).T, strict=True))
        variances = {
            chosen: unexplained(loadings, case.outcome, [exposure, *chosen])
            / unexplained(loadings, exposure, chosen)
            for chosen in case.valid_sets()
        }
        assert variances[frozenset(best)] == pytest.approx(min(variances.values()))


def unexplained(loadings, name, given):
    design = np.array([np.zeros(8), *(loadings[other] for other in given)]).T
    return np.sum((loadings[name] - design @ np.linalg.lstsq(design, loadings[name])[0]) ** 2)


def test_a_valid_set_gives_the_effect_from_a_selected_sample():
    checked = 0
    for number in range(2 * PROBLEMS):
        case = Case(number, 6, confounding=0.05, hiding=0)
        selected = case.covariates.pop(random.Random(number).randrange(len(case.covariates)))
        data = f"P({','.join(name for name in case.names if name != selected)}|{selected}=1)"
        model = RandomModel(make_problem(case.graph, data, case.query), number)
        truth = model.table(parse_distribution(case.query))
        for own in subsets(case.covariates):
            if adjust(case.graph, case.query, data=data, covariates=own).own.valid:
                texts = [f"P({case.outcome}|{','.join([*case.exposures, *own])},{selected}=1)"]
                texts += [f"P({','.join(own)}|{selected}=1)"] * bool(own)
                adjusted = contract([model.table(parse_distribution(text)) for text in texts], own)
                assert adjusted.along(truth.variables) == pytest.approx(truth.values), (
                    case.graph,
                    case.query,
                    data,
                    own,
                )
                checked += 1
    assert checked > PROBLEMS


def test_instruments_meet_the_definition_and_no_ancestral_one_is_missed():
    conditional = 0
    for number in range(PROBLEMS):
        case = Case(number, 8, most_exposures=1)
        (exposure,), cut = case.exposures, case.without_edges_into_exposures()
        affected = nx.descendants(case.dag, exposure)
        usable = set(case.covariates) - affected if case.outcome in affected else set()
        works = {
            (name, given)
            for name in usable
            for given in subsets(
                usable & (nx.ancestors(cut, case.outcome) | nx.ancestors(cut, name)) - {name}
            )
            if nx.is_d_separator(cut, {name}, {case.outcome}, given)
            and not nx.is_d_separator(case.dag, {name}, {exposure}, given)
        }
        found = adjust(case.graph, case.query, unmeasured=case.unmeasured).instruments
        assert {(name, frozenset(given)) for name, given in found} <= works
        assert {name for name, _ in found} == {name for name, _ in works}
        conditional += any(given for _, given in found)
    assert conditional >= 3


def test_a_billion_sets_come_one_at_a_time():
    graph = "x -> y; " + "; ".join(f"a{i} -> x; a{i} -> b{i}; b{i} -> y" for i in range(30))
    assert len(set(islice(adjustment_sets(graph, "P(y|do(x))"), 50))) == 50
    assert not adjust(graph, "P(y|do(x))", limit=20).complete


M_BIAS = "a -> x; a -> m; b -> m; b -> y; x -> y; m -> k"
MEDIATOR = "c -> x; c -> y; x -> m; m -> y; m -> k; y -> w"


@pytest.mark.parametrize(
    ("graph", "own", "words"),
    [
        (M_BIAS, "m", "Adjusting for m opens the path x <- a -> m <- b -> y."),
        (M_BIAS, "k", "Adjusting for k opens the path x <- a -> m <- b -> y."),
        (MEDIATOR, "", "It leaves the path x <- c -> y open.\n  To mend it, add c."),
        (MEDIATOR, "c,m", "blocks the causal path x -> m -> y.\n  To mend it, drop m."),
        (MEDIATOR, "c,k", "k is affected by the mediator m"),
        (MEDIATOR, "c,w", "w is affected by the outcome y"),
        ("dag { u [latent] u -> x u -> y x -> y }", "u", "u is not measured"),
        (
            "dag { s [selected] c -> x c -> y x -> y y -> s }",
            "c",
            "odds ratio within strata of your set is still",
        ),
        ("dag { s [selected] c -> s c -> y x -> y }", "c", "ask for P(y|do(x),s=1)"),
    ],
)
def test_a_fault_is_named(graph, own, words):
    assert words in str(adjust(graph, "P(y|do(x))", covariates=own))


def test_the_marks_of_dagitty_give_the_query_and_the_set_to_judge():
    advice = adjust("dag { x [exposure] y [outcome] m [adjusted] x -> m -> y }")
    assert advice.to_dict()["own"]["set"] == ["m"] and not advice.own.valid and advice.minimal == ((),)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"query": "P(y|x)"}, "adjustment is for an effect"),
        ({"query": None}, "there is no query"),
        ({"unmeasured": "x"}, "'x' is in the query but is not measured"),
        ({"unmeasured": ["cc"]}, "did you mean 'c'"),
        ({"data": "P(c,x|y)"}, "one observational study"),
    ],
)
def test_bad_input_is_refused_at_the_call(options, words):
    with pytest.raises(InputError, match=words):
        adjustment_sets("c -> x; c -> y; x -> y", **{"query": "P(y|do(x))", **options})
