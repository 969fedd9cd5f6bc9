"""Bounds that are called sharp equal those from a list of all response types, or from a known formula."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog
from structural_models import People

from idme_asp import Table, bounds
from idme_asp.bounding.solving import clusters, linear
from idme_asp.problem.counterfactual import Counterfactual

TRIAL = "z -> x; x -> y; x <-> y"
CLIQUE = "x <-> m; m <-> y; x <-> y"
# Each has one district, which one cause may confound, and roots outside it.
DESIGNS = [
    (TRIAL, {"z": 3, "y": 3}, "zxy", {}),
    (TRIAL, {"x": 3}, "zxy", {("x", "y"): 1}),
    (TRIAL, {"z": 3}, "zxy", {("z", "x"): -1, ("x", "y"): 1}),
    (f"v -> x; v -> y; {TRIAL}", {}, "vzxy", {("v", "y"): 1, ("x", "y"): -1}),
    (f"v -> y; {TRIAL}", {}, "vzxy", {}),
    (f"z -> x; x -> m; m -> y; x -> y; {CLIQUE}", {}, "zxmy", {("m", "y"): 1}),
    (f"z -> x; v -> m; x -> m; m -> y; {CLIQUE}", {}, "vzxmy", {}),
]


def all_types(people, signs):
    """Makes the people one of each joint response type, in each state of the roots. Returns their types."""
    graph, sizes, choices = people.graph, people.sizes, []
    for name in graph.names:
        parents = graph.named(graph.parents[graph.bit[name]])
        shape = [sizes[parent] for parent in parents]
        functions = np.array(list(product(range(sizes[name]), repeat=int(np.prod(shape))))).reshape(
            -1, *shape
        )
        for axis, parent in enumerate(parents, 1):
            steps = signs.get((parent, name), 0) * np.diff(functions, axis=axis)
            functions = functions[(steps >= 0).reshape(len(functions), -1).all(axis=1)]
        people.functions[name] = np.moveaxis(functions, 0, -1)
        choices.append(len(functions))
    kinds = np.indices(choices).reshape(len(choices), -1)
    people.noise, people.shares = dict(zip(graph.names, kinds[:, None], strict=True)), np.ones(kinds.shape[1])
    inside = [place for place, name in enumerate(graph.names) if name in "xmy"]
    return np.ravel_multi_index(kinds[inside], [choices[place] for place in inside])


def listed_polygon(design, seed):
    """The data, and a function for the risks at x=1 and x=0 where a sum of them is least."""
    graph, sizes, names, signs = design
    people = People(graph, sizes, np.random.default_rng(seed), signs)
    joint = people.table(f"P({','.join(names)})")
    roots = [name for name in names if name in "vz"]
    chances, types = joint.summed("xmy"), all_types(people, signs)
    states = {name: people.values(Counterfactual(name), {}) for name in names}
    weights = chances.values[tuple(states[name] for name in roots)]
    matrix = np.zeros((joint.values.size, types.max() + 1))
    np.add.at(matrix, (np.ravel_multi_index(list(states.values()), joint.values.shape), types), weights)
    outcomes = (people.values(Counterfactual("y", (("x", x),)), {}) == 1 for x in "10")
    risks = np.array([np.bincount(types, weights * each) for each in outcomes])
    return joint, lambda *factors: risks @ linprog(factors @ risks, A_eq=matrix, b_eq=joint.values.ravel()).x


def found_for(design, joint):
    edges = {sign: [" -> ".join(edge) for edge in design[3] if design[3][edge] == sign] for sign in (1, -1)}
    source = f"P({','.join(joint.variables)})"
    return bounds(design[0], {source: joint}, "P(y=1|do(x))", increasing=edges[1], decreasing=edges[-1])


@pytest.mark.parametrize("way", ["listed", "tree", "generated"])
@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design[0])
def test_bounds_equal_those_from_all_response_types(design, way, monkeypatch):
    if way != "listed":
        monkeypatch.setattr(clusters, "FEW_TYPES", 0)
        monkeypatch.setattr(clusters, "MOST_IN_ONE_TABLE", 0)
    if way == "generated":
        monkeypatch.setattr(linear, "MOST_LISTED", 0)
    joint, least = listed_polygon(design, seed=len(way))
    found = found_for(design, joint)
    for value, factors in ((found.rows[1].value, (1, 0)), (found.contrasts[0].value, (1, -1))):
        expected = [np.dot(factors, least(*sign * np.array(factors))) for sign in (1, -1)]
        assert value[:2] == pytest.approx(expected, abs=1e-7) and value.sharp


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_ratios_are_bounded_directly():
    design, narrower = DESIGNS[1], 0
    for seed in range(4):
        joint, least = listed_polygon(design, seed)
        corners = np.array([least(np.cos(angle), np.sin(angle)) for angle in np.arange(0.05, 6.3, 0.26)])
        shares = np.linspace(0, 1, 500)[:, None, None]
        a, b = (corners[:-1] * shares + corners[1:] * (1 - shares)).T
        found = found_for(design, joint)
        for contrast, ratios in zip(found.contrasts[1:3], (a / b, a * (1 - b) / (b * (1 - a))), strict=True):
            assert contrast.value[:2] == pytest.approx((ratios.min(), ratios.max()), rel=1e-4)
            assert contrast.value.sharp
        narrower += (
            found.contrasts[1].value.least > found.rows[1].value.least / found.rows[0].value.most + 0.01
        )
    assert narrower


def test_selection_on_the_outcome_leaves_the_risk_difference_up_to_yules_coefficient():
    """Only the odds ratio is known, and the difference is largest where the risks lie evenly about a half."""
    selected = np.array([[0.08, 0.04], [0.02, 0.09]])
    found = bounds("x -> y; y -> s", {"P(x,y,s=1)": Table(["x", "y"], selected)}, "P(y=1|do(x))")
    root = np.sqrt(0.08 * 0.09 / (0.04 * 0.02))
    assert found.difference.most == pytest.approx((root - 1) / (root + 1), abs=1e-4)
    assert found.difference.least > 0 and found.difference.sharp


def test_a_case_control_sample_with_confounding_is_one_linear_programme():
    sample = np.array([[0.35, 0.1], [0.15, 0.4]])
    found = bounds("x -> y; x <-> y; y -> s", {"P(x,y|s=1)": Table(["x", "y"], sample)}, "E[y|do(x)]")
    # All are controls, or all are cases, or anything between.
    assert found.difference[:2] == pytest.approx((-0.3, 0.8)) and found.difference.sharp


@pytest.mark.parametrize(
    ("confounding", "is_sharp"),
    [
        ("u -> x; u -> m; u -> y", True),
        (CLIQUE, True),
        ("x <-> m; m <-> y", False),
        ("a -> x; a -> m; b -> m; b -> y; c -> x; c -> y", False),
    ],
)
def test_only_one_common_cause_proves_bounds_sharp(confounding, is_sharp):
    graph = f"x -> m; m -> y; {confounding}"
    joint = People(graph, {}, np.random.default_rng(0)).table("P(x,m,y)")
    assert bounds(graph, {"P(x,m,y)": joint}, "E[y|do(x)]").difference.sharp == is_sharp


def test_an_identified_part_of_a_district_narrows_the_bounds():
    graph = "x -> m; x -> k; m -> y; k -> y; x <-> m; x <-> w; w <-> k"
    merged = f"{graph}; x <-> k; m <-> k; m <-> w"
    joint = {"P(x,w,m,k,y)": People(graph, {}, np.random.default_rng(1)).table("P(x,w,m,k,y)")}
    narrow, wide = (bounds(each, joint, "E[y|do(x)]").difference for each in (graph, merged))
    assert wide.least + 0.01 < narrow.least < narrow.most < wide.most - 0.01
