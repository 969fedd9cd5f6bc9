"""More variables and more sources cost no answer."""

import tomllib
from pathlib import Path
from random import Random

import pytest

from idme_asp import Status, generate, identify
from idme_asp.identification import solve
from idme_asp.kernel.setting import Setting
from idme_asp.models.check import formula_fault
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.problem import make_problem
from idme_asp.search.narrowing import narrowings

BEYOND = Path(__file__).parents[2] / "instances" / "beyond"


def padded(raw, count, random):
    """With isolated variables, effects and private causes, all measured in one source."""
    names, edges = list(problem_from_dict(raw).graph.names), []
    pads = [f"pad{number}" for number in range(count)]
    for pad in pads:
        edges.append(random.choice([pad, f"{random.choice(names)} -> {pad}", f"{pad} -> y"]))
    data = list(raw["data"])
    at = random.randrange(len(data))
    data[at] = f"P({','.join(pads)},{data[at][2:]}"
    return raw | {"graph": "; ".join([raw["graph"].strip(), *edges]), "data": data}


def test_isolated_variables_do_not_count_against_a_linear_system():
    raw = tomllib.loads((BEYOND / "stacked-instruments.toml").read_text(encoding="utf-8"))
    pads = [f"k{number}" for number in range(6)]
    data = [f"P({','.join(pads)},{raw['data'][0][2:]}", *raw["data"][1:]]
    result = identify("\n".join([raw["graph"], *pads]), data, raw["query"], raw.get("states"))
    assert result.status == Status.IDENTIFIED_IF
    assert formula_fault(result.problem, result.formula) is None


@pytest.mark.parametrize(("family", "size", "count"), [("hidden", 5, 50), ("sources", 5, 20)])
def test_needless_variables_lose_no_formula(family, size, count):
    random, checked = Random(0), 0
    for raw in generate(family, size, count, seed=8):
        if solve(problem_from_dict(raw), effort=0.05).formula:
            result = solve(problem_from_dict(padded(raw, random.choice([5, 25]), random)))
            assert result.formula, raw
            is_small = len(result.problem.graph.names) <= 10
            assert not is_small or formula_fault(result.problem, result.formula) is None
            checked += 1
    assert checked > 10


def test_further_sources_lose_no_formula():
    checked = 0
    for raw in generate("sources", 5, 40, seed=9):
        fewer = raw | {"data": raw["data"][: len(raw["data"]) * 2 // 3 + 1]}
        if solve(problem_from_dict(fewer), effort=0.05).formula:
            assert solve(problem_from_dict(raw)).formula, raw
            checked += 1
    assert checked > 10


def test_only_what_cannot_matter_leaves_the_last_setting():
    graph = "u -> x; u -> y; x -> y; u -> proxy; x -> effect; cause -> y; alone; y -> tied; tied <-> x"
    problem = make_problem(graph, ["P(x,y,proxy,effect,cause,alone,tied)"], "P(y|do(x))")
    smallest, *_, last = narrowings(Setting(problem, frozenset()))
    assert set(smallest.graph.names) == {"u", "x", "y"}
    assert set(last.graph.names) == {"u", "x", "y", "proxy", "cause", "tied"}
