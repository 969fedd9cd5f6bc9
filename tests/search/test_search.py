"""What the search finds, which formula it prefers, and how it stops."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import combinations, pairwise

import pytest

from idme_asp import InputError, Status, generate, identify
from idme_asp.expression.tree import Probability, Solve, walk
from idme_asp.identification import solve
from idme_asp.kernel.setting import Setting
from idme_asp.models.check import formula_fault
from idme_asp.problem.bits import subsets
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.problem import make_problem
from idme_asp.problem.term import canon
from idme_asp.search import budget
from idme_asp.search.budget import Budget
from idme_asp.search.state import Search
from idme_asp.search.studies.backdoor import designs, smallest_adjustment

PROXIES = "u -> x; u -> y; x -> y; u -> w; u -> z; z -> x"


@pytest.mark.parametrize(
    ("graph", "data", "expected"),
    [
        ("z -> x; z -> y; x -> y", "P(x,y,z)", "Σ_z P(y|z,x) P(z)"),
        ("a -> x; b -> x; a -> c; b -> c; c -> y; x -> y", "P(a,b,c,x,y)", "Σ_c P(y|x,c) P(c)"),
        ("z -> x; z -> m; z -> y; x -> m; m -> y; x -> y", "P(x,y,z,m)", "Σ_z P(y|z,x) P(z)"),
        ("x -> m; m -> y; x <-> y", "P(x,m,y)", "Σ_m P(m|x) Σ_{x'} P(y|x',m) P(x')"),
        ("x -> m; m -> n; n -> y; x <-> y", "P(x,m,y)", "Σ_m P(m|x) Σ_{x'} P(y|x',m) P(x')"),
        (
            "w -> z; z -> x; x -> y; w <-> x; w <-> y",
            "P(w,z,x,y)",
            "[Σ_w P(x,y|w,z) P(w)] / [Σ_w P(x|w,z) P(w)], for any value of z",
        ),
        (PROXIES, "P(x,y,z,w)", "P(y|Z,x) P(W|Z,x)^+ P(W)"),
    ],
)
def test_the_first_formula_is_the_textbook_one(graph, data, expected):
    assert str(identify(graph, [data], "P(y|do(x))").formula) == f"P(y|do(x)) = {expected}"


def test_a_divisor_cancels_under_a_sum_and_an_inverse():
    data = ["P(c,x,ys)", "P(c,x,y,ys|v=1)"]
    validated = identify("c -> x -> y -> ys -> v; c -> y", data, "P(y|do(x))")
    assert "= Σ_c P1(c) Σ_{ys} P2(y|c,x,ys,v=1) P1(ys|c,x)\n" in str(validated.formula)
    misread = identify("x -> m -> y; x <-> y; m -> ms", ["P(x,ms,y)", "P(ms|m)"], "P(y|do(x))")
    assert "= [P2(MS|M)^+ P1(MS|x)]_{M=m}\n" in str(misread.formula)


def by_brute_force(setting):
    """All that margins, conditionals, products and quotients of terms give, with no index and no order."""
    graph, known = (
        setting.graph,
        {canon(setting.graph, v.outcomes, v.conditions, ~v.interventions) for v in setting.views},
    )
    splits = {
        (canon(graph, a | b, c, active), canon(graph, a, b | c, active), canon(graph, b, c, active))
        for active in subsets(graph.everything)
        for c in subsets(active)
        for a in subsets(active & ~c)
        for b in subsets(active & ~c & ~a)
        if a and b
    }
    while new := {t for s in splits if s[0] in known or known.issuperset(s[1:]) for t in s} - known:
        known |= new
    return setting.goal in known


def test_without_rules_the_search_is_all_of_do_calculus():
    verdicts = []
    for raw in [*generate("sources", 4, 80), *generate("sources", 5, 30)]:
        problem = problem_from_dict(raw)
        verdicts.append(by_brute_force(Setting(problem, frozenset())))
        assert (solve(problem, rules=[]).status == Status.IDENTIFIED) == verdicts[-1], raw
    assert 30 < sum(verdicts) < 80


def test_the_adjustment_set_is_a_smallest_valid_one():
    sizes = []
    for raw in generate("classic", 9, 150):
        setting = Setting(problem_from_dict(raw), frozenset())
        for design in designs(setting):
            valid = [s for s in subsets(design.available) if design.effect.is_adjusted_by(setting.graph, s)]
            step = smallest_adjustment(setting, Budget())
            assert (step.premises[0].term.outcomes.bit_count() if step else 0) == (
                valid[0].bit_count() if valid else 0
            )
            sizes.append(step.premises[0].term.outcomes.bit_count() if step else 0)
    assert max(sizes) >= 2


def test_a_formula_without_conditions_wins():
    result = identify(f"{PROXIES}; x -> m; m -> y".replace("x -> y; ", ""), ["P(x,y,z,w,m)"], "P(y|do(x))")
    assert result.status == Status.IDENTIFIED


def test_the_smaller_inverse_wins():
    result = identify(f"{PROXIES}; u -> v; u -> i; i -> x", ["P(x,y,z,w,v,i)"], "P(y|do(x))")
    (inverse,) = (node for node in walk(result.formula.expression) if isinstance(node, Solve))
    assert len(inverse.rows) == 1


@pytest.mark.parametrize("covariates", [0, 12])
def test_on_request_a_matrix_takes_all_valid_proxies_and_no_other(covariates):
    names = [f"c{number}" for number in range(covariates)]
    edges = [PROXIES, "u -> v -> y; u -> i -> x; u -> free; u -> late <- y"]
    edges += [f"{name} -> {end}" for name in names for end in "uxyw"]
    data = [f"P({','.join(['x,y,z,w,v,i,free,late', *names])})"]
    result = solve(make_problem("; ".join(edges), data, "P(y|do(x))", {"u": 2}), all_proxies=True)
    (inverse,) = (node for node in walk(result.formula.expression) if isinstance(node, Solve))
    assert {"w", "v"} <= set(inverse.rows) and {"z", "i"} <= set(inverse.columns)
    assert {*inverse.rows, *inverse.columns} == {"w", "v", "z", "i", "free"}
    assert covariates or formula_fault(result.problem, result.formula) is None


def test_undeclared_proxies_have_as_many_states_as_needed():
    result = identify(PROXIES, ["P(x,y,z,w)"], "P(y|do(x))", {"u": 5})
    assert result.status == Status.IDENTIFIED_IF
    assert "w has at least 5 states" in str(result)


def test_a_failed_search_is_no_proof():
    result = identify(PROXIES, ["P(x,y,z,w)"], "P(y|do(x))", {"u": 2}, rules=[])
    assert result.status == Status.NOT_FOUND


def test_a_proof_names_the_factor_and_its_hedge():
    result = identify("x -> m; m -> y; x <-> m", ["P(x,m,y)", "P(y|do(m))"], "P(y|do(x))")
    assert result.status == Status.NOT_IDENTIFIABLE
    assert "c-factor P(m|do(x))" in result.reason and "hedge {x, m}" in result.reason


@pytest.mark.parametrize("family", ["classic", "studies", "pieces", "proxied", "selected"])
def test_the_steps_for_large_problems_are_right(family):
    """At 18 variables no closure takes in the whole problem, yet its models still fit in memory."""
    results = [solve(problem_from_dict(raw)) for raw in generate(family, 18, 4)]
    answered = [result for result in results if result.formula]
    assert answered and all(formula_fault(r.problem, r.formula) is None for r in answered[:2])


@pytest.mark.parametrize(
    ("edges", "outside", "main"),
    [
        ("x -> y; x -> xs", ["P(xs|x)"], "xs,y"),
        ("x -> y; x -> xs; y -> ys", ["P(xs|x)", "P(ys|y)"], "xs,ys"),
        ("x -> y; u -> x; u -> y; u -> w", ["P(w|u)"], "x,y,w"),
        (PROXIES, [], "x,y,z,w"),
        ("x -> m; m -> y; x <-> y; m -> z; m -> w", [], "x,y,z,w"),
        ("x -> y; u -> x; u -> y; u -> a; u -> b; u -> d", ["P(a,b,d)"], "x,y,a"),
    ],
)
def test_proxies_are_found_among_many_covariates(edges, outside, main):
    covariates = [f"c{number}" for number in range(60)]
    graph = "; ".join([edges, *(f"{name} -> {end}" for name in covariates for end in "xy")])
    result = identify(graph, [f"P({main},{','.join(covariates)})", *outside], "P(y|do(x))")
    assert result.status == Status.IDENTIFIED_IF


@pytest.mark.parametrize("periods", [2, 3, 4])
def test_proxies_nest_once_for_each_period(periods):
    edges = [f"u{t} -> z{t} -> x{t} -> y; u{t} -> w{t}; u{t} -> x{t}; u{t} -> y" for t in range(periods)]
    edges += [f"u{t} -> u{t + 1}; x{t} -> u{t + 1}; x{t} -> x{t + 1}" for t in range(periods - 1)]
    x, z, w = (",".join(f"{letter}{t}" for t in range(periods)) for letter in "xzw")
    result = identify("; ".join(edges), [f"P(y,{x},{z},{w})"], f"P(y|do({x}))")
    assert len(result.conditions) == periods


def test_proposition_1_is_found_inside_a_large_graph():
    tail = [f"m{number}" for number in range(40)]
    graph = " -> ".join(["x", "a", "b", *tail, "y"])
    result = identify(graph, ["P(x,b)", "P(a,b)", "P(a,m0)", f"P({','.join(tail)},y)"], "P(y|do(x))")
    assert result.status == Status.IDENTIFIED
    assert {node.source for node in walk(result.formula.expression) if isinstance(node, Probability)} == {
        0,
        1,
        2,
        3,
    }


@pytest.mark.parametrize("count", [2, 40])
def test_a_case_control_study_is_rebuilt_from_the_prevalence_and_then_adjusted(count):
    covariates = [f"c{number}" for number in range(count)]
    graph = "; ".join(["x -> y; y -> s", *(f"{name} -> {end}" for name in covariates for end in "xy")])
    result = identify(graph, [f"P(x,y,{','.join(covariates)}|s=1)", "P(y)"], "P(y|do(x))")
    assert result.status == Status.IDENTIFIED
    assert sum(isinstance(node, Probability) for node in walk(result.formula.expression)) <= 4


@pytest.mark.parametrize(
    ("graph", "data"),
    [
        ("z -> x -> y; z -> w; x -> w; z <-> y; x <-> y; y <-> w", "P(y|do(x,z),w) P(y,w|do(z),x)"),
        (
            "z -> x -> y -> w; z -> a; x -> w; x -> a; z <-> w; y <-> a",
            "P(x) P(y,w|z) P(z,w) P(x,w|z) P(z|do(x,y,w)) P(y,a|do(x,z),w)",
        ),
    ],
)
def test_do_calculus_loses_nothing_when_a_long_chain_follows_the_outcome(graph, data):
    chain = [f"m{number}" for number in range(16)]
    data += "".join(f" P({effect}|{cause})" for cause, effect in pairwise(["y", *chain]))
    result = identify(" -> ".join([f"{graph}; y", *chain]), data, "P(m15|do(x))", rules=[])
    assert formula_fault(result.problem, result.formula) is None


def test_a_large_conditional_query_needs_no_joint():
    covariates = [f"c{number}" for number in range(20)]
    graph = "; ".join(
        ["x -> m; m -> y; m <-> s", *(f"{name} -> {end}" for name in covariates for end in "my")]
    )
    given = ",".join(covariates)
    graph += "; " + "; ".join(f"{name} <-> s" for name in covariates)
    result = identify(graph, [f"P(m|x,s,{given})", f"P(y|m,{given})"], f"P(y|do(x),s,{given})")
    assert result.status == Status.IDENTIFIED


def test_a_failure_names_the_hidden_variable():
    result = identify("u -> x; u -> y; x -> y", ["P(x,y)"], "P(y|do(x))")
    assert "No distribution names {u}" in result.reason


def test_many_partly_recorded_variables():
    names = [f"v{number}" for number in range(9)]
    edges = [" -> ".join(names), *(f"c -> r{name}" for name in names), "c -> v0; c -> v8"]
    data = [f"P(c,{','.join(f'{name}*' for name in names)})"]
    result = identify("; ".join(edges), data, "P(v8|do(v0))", missing={f"r{name}": name for name in names})
    assert result.status == Status.IDENTIFIED


DENSE = "; ".join(f"{a} <-> {b}" for a, b in combinations("bcdexy", 2))


@pytest.mark.parametrize(
    ("graph", "data", "query", "states"),
    [
        (DENSE, ["P(y|b,c,d,e,x)", "P(x|b)"], "P(y|x)", {}),
        ("u -> x; u -> y; x -> y", ["P(x,y)"], "P(y|do(x))", dict.fromkeys("uxy", 130)),
        ("u -> y; u -> z; u <-> w", ["P(y|z)", "P(w|z)"], "P(y)", dict.fromkeys("uwz", 4)),
        ("y -> ys; y -> z", ["P(ys)", "P(ys|y)", "P(z|y=0)", "P(z|y=1)", "P(z|y=2)"], "P(y)", {"ys": 2}),
    ],
    ids=["dense confounding", "many states", "singular in a small model", "three states by pins"],
)
def test_exact_checks_that_fail_lose_only_their_step(graph, data, query, states):
    assert identify(graph, data, query, states).status in (Status.NOT_FOUND, Status.NOT_IDENTIFIABLE)


def test_a_variable_that_is_only_a_pinned_outcome_is_in_play():
    problem = make_problem("x -> y; s", ["P(x,s=1)"], "P(y)")
    assert Search(Setting(problem, frozenset()), Budget(1)).variables == problem.graph.everything


def test_a_pin_reaches_the_leaves_of_a_very_deep_formula():
    edges, names = ["x -> y"], ["x", "y"]
    for number in range(45):
        z, w, before = f"z{number}", f"w{number}", (f"w{number - 1}", f"z{number - 1}") if number else "xx"
        edges += [f"{w} -> {z} -> {before[0]}", f"{before[1]} <-> {w} <-> y"]
        names += [w, z]
    result = identify("; ".join(edges), [f"P({','.join(names)})"], "P(y|do(x=1))")
    assert result.formula.expression.free == {"y"}


def hard_problem():
    """Many conditionals of a dense graph, none of which gives the query."""
    names = [f"v{number}" for number in range(14)]
    graph = "; ".join([f"{a} -> {b}" for a, b in combinations(names, 2)] + ["x -> v0; v13 -> y; x <-> v0"])
    data = [f"P({','.join(names)},y|do(x),s)", f"P({','.join(names[::2])}|do(x))"]
    return f"{graph}; y -> s; x <-> y".replace("x <-> v0; ", ""), data, "P(y|do(x))"


def test_the_time_limit_ends_the_search(monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr(budget.time, "monotonic", lambda: next(ticks))
    result = identify(*hard_problem(), time_limit=500)
    assert result.status == Status.TIMEOUT and next(ticks) < 505


@pytest.mark.parametrize("limit", [0, -1, float("nan"), "soon"])
def test_the_time_limit_is_a_positive_number(limit):
    with pytest.raises(InputError, match="positive number of seconds"):
        identify("x -> y", ["P(x,y)"], "P(y)", time_limit=limit)


def test_an_unknown_rule_gets_the_nearest_name():
    with pytest.raises(InputError, match="did you mean 'normalise'"):
        identify("x -> y", ["P(x,y)"], "P(y)", rules=["normalize"])


ENDLESS = """
import idme_asp
try:
    print(flush=True)
    while True:
        idme_asp.identify({!r}, ["P(x,y,z,w)"], "P(y|do(x))")
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("delay", [0.30, 0.33, 0.37, 0.41])
def test_ctrl_c_is_a_plain_keyboard_interrupt_even_inside_clingo(delay):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS.format(PROXIES)], stdout=subprocess.PIPE, text=True
    ) as child:
        child.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(delay)
        # Python itself loses a Ctrl-C that lands in a callback of the import system, so press again.
        for _ in range(3):
            child.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                child.wait(10)
        child.kill()
        assert child.stdout.read() == "stopped\n"


SAME_EVERY_TIME = """
import idme_asp
for family, size in [("hidden", 5), ("mixed", 5), ("sources", 5), ("studies", 30), ("proxied", 18)]:
    for raw in idme_asp.generate(family, size, 12):
        print(idme_asp.identify(**{key: value for key, value in raw.items() if key != "id"}))
"""


def test_the_same_input_gives_the_same_output_in_every_process():
    environments = [os.environ | {"PYTHONHASHSEED": seed, "PYTHONUTF8": "1"} for seed in "12"]
    first, second = (
        subprocess.check_output([sys.executable, "-c", SAME_EVERY_TIME], env=env) for env in environments
    )
    assert first == second
