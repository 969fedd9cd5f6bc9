import time
from itertools import count, product
from types import SimpleNamespace

import pytest

from idme_asp import InputError, generate, identify, identify_all, sufficient_sources
from idme_asp.kernel.step import in_order
from idme_asp.listing import list_formulas
from idme_asp.listing.sources import leaves
from idme_asp.models.check import formula_fault
from idme_asp.problem.files import problem_from_dict

EFFECT = "P(y|do(x))"
THREE_WAYS = ("a -> x; a -> b; b -> y; x -> m; m -> y", ["P(a,b,x,m,y)"], EFFECT)
ONE_PROXY = "u -> x; u -> y; x -> y; u -> w"


def texts(listing):
    return [str(result.formula).split("\n")[0].partition(" = ")[2] for result in listing]


def test_three_adjustments_and_the_front_door_are_each_listed_once():
    listing = identify_all(*THREE_WAYS)
    assert texts(listing)[:4] == [
        "Σ_b P(y|x,b) P(b)",
        "Σ_a P(y|a,x) P(a)",
        "Σ_m P(m|x) Σ_{x'} P(y|x',m) P(x')",
        "Σ_{a,b} P(y|a,x,b) P(a,b)",
    ]
    assert listing.complete and "complete: 6 formulas" in listing.note


def test_an_adjustment_set_may_hold_a_descendant_of_the_treatment():
    assert "Σ_d P(y|x,d) P(d)" in texts(identify_all("x -> y; x -> d", ["P(x,y,d)"], EFFECT))


def test_two_candidates_for_each_proxy_give_the_four_pairings():
    graph = "u -> x; u -> y; x -> y; u -> w1; u -> w2; u -> z1; u -> z2; z1 -> x; z2 -> x; w1 -> y; w2 -> y"
    listed = texts(identify_all(graph, ["P(x,y,w1,w2,z1,z2)"], EFFECT))
    for w, z in product(["W1", "W2"], ["Z1", "Z2"]):
        assert listed.count(f"P(y|{z},x) P({w}|{z},x)^+ P({w})") == 1


def test_formulas_with_conditions_follow_those_without_and_use_each_outside_study():
    results = list(identify_all(ONE_PROXY, ["P(x,y,w)", "P(w|u)", "P(w,u)", EFFECT], EFFECT))
    statuses = [result.status for result in results]
    assert statuses == sorted(statuses) and statuses[0] == "identified"
    assert {frozenset(leaf.source for leaf in leaves(result)) for result in results} >= {
        frozenset(used) for used in ([3], [0, 1], [0, 2])
    }


def test_two_misclassified_confounders_are_restored_from_each_pair_of_studies():
    graph = ONE_PROXY + "; v -> x; v -> y; v -> z"
    results = identify_all(
        graph, ["P(x,y,w,z)", "P(w|u)", "P(w|u,do(x))", "P(z|v)"], EFFECT, rules=["invert"]
    )
    assert {tuple(sorted({leaf.source for leaf in leaves(result)})) for result in results} >= {
        (0, 1, 3),
        (0, 2, 3),
    }


@pytest.mark.parametrize(
    ("family", "size", "count"),
    [("mixed", 4, 180), ("hidden", 5, 30), ("studies", 6, 20), ("selected", 6, 5)],
)
def test_listed_formulas_give_the_true_effect(family, size, count):
    checked = 0
    for problem in map(problem_from_dict, generate(family, size, count, seed=3)):
        for result in list_formulas(problem, ["normalise", "invert", "proxy"], limit=8):
            assert formula_fault(problem, result.formula) is None, (problem.as_dict(), result)
            checked += 1
    assert checked > count


def test_no_formula_names_what_is_avoided():
    checked = 0
    for problem in map(problem_from_dict, generate("mixed", 5, 40, seed=4)):
        for name in sorted(set(problem.graph.names) - set(problem.query.variables))[:1]:
            avoid = [name, problem.sources[0].text]
            for result in list_formulas(problem, ["invert"], avoid=avoid, limit=3):
                assert formula_fault(problem, result.formula) is None
                for leaf in leaves(result):
                    assert leaf.source and name not in leaf.outcomes + leaf.conditions + leaf.interventions
                checked += 1
    assert checked > 20


def test_the_first_formula_is_searched_for_without_what_is_avoided():
    data = ["P(x,y,w)", "P(w|u)", "P(y | do(x))"]
    assert next(identify_all(ONE_PROXY, data, EFFECT, avoid=["P(y|do(x))"])).status == "identified-if"


def test_an_empty_listing_has_the_status_and_is_complete_only_with_a_proof():
    proved = identify_all("x -> y; x <-> y", ["P(x,y)"], EFFECT)
    assert (list(proved), proved.status, proved.complete) == ([], "not-identifiable", True)
    assert "hedge" in proved.note
    avoided = identify_all(*THREE_WAYS, avoid=["a", "b", "m"])
    assert (list(avoided), avoided.status, avoided.complete) == ([], "not-found", False)


@pytest.mark.parametrize("query", [EFFECT, "E[y[x]|x=1]"])
def test_a_refusal_names_the_path_that_avoiding_opens(query):
    result = identify_all("c -> x; c -> y; x -> y", ["P(c,x,y)"], query, avoid=["c"]).first
    assert "to be avoided" in result.cause and (query != EFFECT or "x <- c -> y" in result.cause)
    assert result.next_steps[0].startswith("Avoid less")


def test_the_clock_stands_still_between_formulas(monkeypatch):
    listing, real, away = identify_all(*THREE_WAYS), time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: real() + 1000 * len(away))
    for result in listing:
        away.append(result)
    assert listing.complete


def test_limits_cut_a_listing_and_say_so(monkeypatch):
    monkeypatch.setattr(time, "monotonic", count().__next__)
    large = next(generate("selected", 40))
    arguments = large["graph"], large["data"], large["query"]
    by_count = identify_all(*arguments, limit=5, time_limit=10**9)
    by_time = identify_all(*arguments, time_limit=500)
    assert len(list(by_count)) == 5 and list(by_time)
    assert not by_count.complete and "limit cut the listing at 5" in by_count.note
    assert not by_time.complete and "time limit" in by_time.note


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"avoid": ["B"]}, "did you mean 'b'"),
        ({"avoid": ["x"]}, "the query names"),
        ({"avoid": ["P(a,b)"]}, "none of the sources"),
        ({"avoid": 3}, "expected a list"),
        ({"limit": 0}, "1 or more"),
        ({"time_limit": -1}, "positive"),
        ({"rules": ["proxi"]}, "unknown rule"),
    ],
)
def test_bad_input_raises_at_the_call(bad, message):
    with pytest.raises(InputError, match=message):
        identify_all(*THREE_WAYS, **bad)


def test_sufficient_sources_are_the_minimal_sets_that_identify_accepts():
    several = 0
    for drawn in generate("studies", 6, 15, seed=5):
        graph, data, query = drawn["graph"], list(dict.fromkeys(drawn["data"]))[:5], drawn["query"]
        sets = [
            tuple(source for source, is_in in zip(data, picks, strict=True) if is_in)
            for picks in product([False, True], repeat=len(data))
        ]
        enough = [set(each) for each in sets if each and identify(graph, list(each), query, rules=[]).formula]
        found = sufficient_sources(graph, data, query, rules=[])
        assert found.complete
        assert sorted(found) == sorted(
            s for s in sets if set(s) in enough and not any(e < set(s) for e in enough)
        )
        several += len(found) > 1
    assert several > 3


def test_sufficient_sources_say_when_time_ran_out():
    found = sufficient_sources(*THREE_WAYS, time_limit=1e-9)
    assert not found.complete and "time limit" in found.note


def rules_of(result):
    return {step.rule.switch for step in in_order(result.derivation.last)} - {""}


@pytest.mark.parametrize(
    ("rule", "graph", "data", "query"),
    [
        ("normalise", "x -> y", ["P(y)", "P(x|y)", "P(y|x)"], "P(y)"),
        ("intermediary", "x -> a; a -> b; b -> y", [EFFECT, "P(x,b)", "P(a,b)", "P(a,y)", "P(y|b)"], EFFECT),
        ("eigen", f"{ONE_PROXY}; u -> a; u -> b", [EFFECT, "P(w,a,b)", "P(x,y,w)"], EFFECT),
    ],
)
def test_a_later_rule_is_listed_beside_a_plainer_first_formula(rule, graph, data, query):
    rules = [rule, *["invert"] * (rule == "eigen")]
    first, *others = identify_all(graph, data, query, rules=rules)
    later = [result for result in others if rule in rules_of(result)]
    assert not rules_of(first) and later
    assert all(formula_fault(result.problem, result.formula) is None for result in later)


def test_every_sufficient_set_of_sources_has_a_listed_formula():
    checked = 0
    for drawn in generate("sources", 4, 30, seed=6):
        problem, rules = (drawn["graph"], drawn["data"][-7:], drawn["query"]), ["normalise", "rake"]
        used = [
            {problem[1][leaf.source] for leaf in leaves(each)} for each in identify_all(*problem, rules=rules)
        ]
        for sources in sufficient_sources(*problem, rules=rules):
            assert any(each <= set(sources) for each in used), drawn
            checked += 1
    assert checked > 10


def test_a_notebook_previews_a_listing_without_using_it_up():
    listing, shown = identify_all(*THREE_WAYS), []
    listing._repr_pretty_(SimpleNamespace(text=shown.append), False)
    assert "5. identified" in shown[0] and "may be more" in shown[0]
    assert texts(listing) == texts(identify_all(*THREE_WAYS))
