"""What `not-identifiable` and `not-found` claim, and how the budget ends a search."""

from functools import partial
from itertools import count

import pytest

from idme_asp import InputError, Status, generate, identification, identify, jacobian_test
from idme_asp.identification import solve
from idme_asp.kernel.step import Refusal
from idme_asp.problem.files import problem_from_dict
from idme_asp.search import budget, solver

EFFECT = "P(y|do(x))"
CONFOUNDED = "u -> x; u -> y; x -> y"
THREE_VIEWS = f"{CONFOUNDED}; u -> a; u -> b; u -> c", ["P(a,b,c)", "P(x,y,a)"], EFFECT


def test_a_proof_says_whether_it_rules_out_rank_conditions():
    undeclared = identify(CONFOUNDED, ["P(x,y)"], EFFECT)
    assert (undeclared.status, undeclared.rules_out_conditions) == (Status.NOT_IDENTIFIABLE, False)
    for result in (
        identify(CONFOUNDED, ["P(x,y)"], EFFECT, dict.fromkeys("uxy", 2)),
        identify("x -> y; x <-> y", ["P(x,y)"], EFFECT),
    ):
        assert (result.status, result.rules_out_conditions) == (Status.NOT_IDENTIFIABLE, True)


def test_a_formula_with_conditions_comes_before_a_proof_at_undeclared_states():
    assert identify(*THREE_VIEWS).status == Status.IDENTIFIED_IF
    assert identify(*THREE_VIEWS, rules=[]).status == Status.NOT_IDENTIFIABLE


def test_a_hidden_variable_with_declared_states_is_no_bidirected_edge():
    assert identify(*THREE_VIEWS, {"u": 2}, rules=[]).status == Status.NOT_FOUND


def test_a_missing_data_problem_is_refuted_without_declared_states():
    instrumented = partial(
        identify, "x -> y; y -> r", ["P(x,y*)"], "P(y)", missing={"r": "y"}, rules=["rake"]
    )
    assert instrumented({"x": 2, "y": 2}).status == Status.NOT_FOUND  # a formula with conditions exists
    assert "3 states for y" in instrumented({"x": 2}).reason
    result = identify("y -> r", ["P(y*)"], "P(y)", missing={"r": "y"})
    assert (result.status, result.rules_out_conditions) == (Status.NOT_IDENTIFIABLE, False)


def test_at_declared_states_every_proof_rules_out_conditions():
    proofs = 0
    for raw in [*generate("hidden", 4, 40, seed=2), *generate("mixed", 4, 80, seed=2)]:
        names = problem_from_dict(raw).graph.names
        result = solve(problem_from_dict(raw | {"states": dict.fromkeys(names, 2) | raw.get("states", {})}))
        if result.status == Status.NOT_IDENTIFIABLE:
            proofs += 1
            assert result.rules_out_conditions, raw
    assert proofs > 30


def test_a_hidden_hedge_is_borne_out_by_a_model_with_more_states():
    checked = 0
    for raw in generate("hidden", 4, 40, seed=3):
        problem = problem_from_dict(raw | {"states": {}})
        if solve(problem, rules=[]).status == Status.NOT_IDENTIFIABLE:
            checked += 1
            assert not jacobian_test(raw["graph"], raw["data"], raw["query"], {"u": 12}).allows_formula, raw
    assert checked > 20


def test_effort_scales_the_work_and_a_cut_is_reported():
    states = dict.fromkeys("uxyabc", 2)
    starved = identify(*THREE_VIEWS, states, effort=0.0005)
    assert (starved.status, starved.was_cut) == (Status.NOT_FOUND, True)
    assert "bound on work" in starved.reason
    assert identify(*THREE_VIEWS, states).status == Status.IDENTIFIED_IF


def test_a_search_that_has_tried_everything_reports_no_cut():
    result = identify("x -> y; x -> a; x -> b", ["P(y,a,b)"], EFFECT, dict.fromkeys("xyab", 2))
    assert (result.status, result.was_cut) == (Status.NOT_FOUND, False)


@pytest.mark.parametrize("effort", [0, -1, float("inf"), "much"])
def test_effort_is_a_positive_number(effort):
    with pytest.raises(InputError, match="effort: expected a positive number"):
        identify("x -> y", ["P(x,y)"], EFFECT, effort=effort)


def test_the_cost_of_a_program_does_not_depend_on_its_spelling():
    assert solver.work_of("e(1,2). e(2,3).") == solver.work_of("long_edge(1000,2000).\nlong_edge(2000,3000).")


def test_the_clock_is_read_all_along_a_long_chain(monkeypatch):
    """From the call to the verified formula, at least once for each source in each of four passes."""
    names, ticks = [f"v{number}" for number in range(300)], count()
    data = [f"P({effect}|{cause})" for cause, effect in zip(names, names[1:], strict=False)]
    monkeypatch.setattr(budget.time, "monotonic", lambda: next(ticks))
    problem = " -> ".join(names), data, "P(v299|do(v0))"
    assert identify(*problem, time_limit=10**9).formula
    needed = next(ticks)
    assert needed > 4 * len(data)
    for limit in (5, needed // 3, needed - 10):
        start = next(ticks)
        assert identify(*problem, time_limit=limit).status == Status.TIMEOUT
        assert next(ticks) - start < limit + 5


def test_the_kernel_accepts_what_the_engine_proposes_at_declared_states(monkeypatch):
    """A refused proposal is passed over in silence, so a faulty proposer would only show as lost reach."""
    refusals, verify = [], identification.Verifier.verify

    def watched(self, last):
        try:
            return verify(self, last)
        except Refusal as refusal:
            refusals.append(refusal)
            raise

    monkeypatch.setattr(identification.Verifier, "verify", watched)
    found = 0
    for raw in [*generate("sources", 5, 60, seed=4), *generate("mixed", 5, 60, seed=4)]:
        states = dict.fromkeys(problem_from_dict(raw).graph.names, 2) | raw.get("states", {})
        found += bool(solve(problem_from_dict(raw | {"states": states}), effort=0.2).formula)
    assert found > 50 and not refusals
