"""`verify` trusts nothing that a search could have made."""

import pickle
from dataclasses import replace
from itertools import permutations
from random import Random

import pytest
from step_cases import PROXIES, SIDES, Case, linear, times, unknown

from idme_asp import generate
from idme_asp.explanation.steps import independences_used
from idme_asp.kernel.rank import Matrix
from idme_asp.kernel.rulebook import RULES
from idme_asp.kernel.rules.calculus import divide, margin, product, source
from idme_asp.kernel.rules.routes import idle_in_ratio
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.step import Conclusion, Refusal, following
from idme_asp.kernel.verify import Verifier, verify
from idme_asp.models.exact import exact_table, rank_of
from idme_asp.problem.bits import singletons, subsets
from idme_asp.problem.files import problem_from_dict
from idme_asp.problem.problem import make_problem
from idme_asp.problem.term import Term, canon, free

CHAIN = Case("x->m; m->y", times("P(m|x)", "P(y|m)", "m"))
PROXY = Case(PROXIES, ("proxy", ("P(y|z,x)", "P(w|z,x)", "P(w)"), SIDES, "u"))
EFFECT = "P(y|do(x))"


def refuses(setting, last, need):
    with pytest.raises(Refusal, match=need) as caught:
        verify(setting, last)
    return caught.value.step


def test_a_valid_derivation_gives_its_formula_and_pickles():
    derivation = verify(*CHAIN.built(EFFECT))
    assert str(derivation.formula).startswith("P(y|do(x)) = Σ_m P2(y|m) P1(m|x)")
    copy = pickle.loads(pickle.dumps(derivation))
    assert copy.last.rule is product and verify(copy.setting, copy.last).formula == derivation.formula


def test_a_step_cannot_be_changed():
    with pytest.raises(AttributeError):
        CHAIN.built()[1].term = None
    with pytest.raises(AttributeError):
        product.check = None


def test_a_step_must_claim_what_its_rule_gives():
    setting, step = CHAIN.built("P(y)")
    claim = step._replace(term=setting.goal)
    assert refuses(setting, claim, "claim what its rule gives") is claim
    setting, step = Case("x->y", ("source", (), "P(y|x=1)", "y", "")).built(EFFECT)
    refuses(setting, step._replace(pins=()), "claim what its rule gives")


def test_each_premise_is_checked_however_deep():
    setting, step = CHAIN.built(EFFECT)
    first, second = step.premises
    wrong = second._replace(arguments=first.arguments)
    last = following(
        margin, step.term, (), (step._replace(premises=(first, wrong)),), (step.term.outcomes, 0)
    )
    assert refuses(setting, last, "claim") is wrong


def test_costs_are_counted_afresh():
    setting, step = PROXY.built(EFFECT)
    assert verify(setting, step._replace(assumptions=0, inverses=0, size=0)).last.cost == (1, 1, 3)


def test_a_rule_from_outside_the_kernel_is_refused():
    setting, step = CHAIN.built("P(y)")

    def product(setting, premises, link):
        return Conclusion(setting.goal, (), lambda first, second: first)

    refuses(setting, step._replace(rule=replace(step.rule, check=product), term=setting.goal), "the kernel's")


def test_a_rule_must_be_switched_on_and_have_its_premises():
    setting, step = PROXY.built(EFFECT)
    refuses(Setting(setting.problem, frozenset(RULES) - {"proxy"}), step, "switched on")
    refuses(setting, step._replace(premises=step.premises * 2), "number of premises")


@pytest.mark.parametrize("other", [Term(0, 0, 0), Term(1, 1, 0), Term(1, 0, 4), Term(8, 0, 0), -1, 8])
def test_arguments_must_be_sets_and_terms_of_the_graph(other):
    setting, step = CHAIN.built(EFFECT)
    rule = divide if isinstance(other, Term) else product
    refuses(setting, step._replace(rule=rule, arguments=(other,)), "those of the graph")


def test_a_view_that_the_problem_lacks_is_refused_even_if_the_setting_has_it():
    setting = Setting(make_problem("x -> y; x <-> y", ["P(x,y)"], EFFECT), frozenset())
    x, y = setting.graph.bit.values()
    view = setting.views[0]._replace(outcomes=y, interventions=x)
    assert source(setting, (), view, y, 0) is None
    setting.known_views = {view}
    refuses(setting, source(setting, (), view, y, 0), "one of the problem's")


def test_the_goal_the_hidden_variables_and_the_ranks_are_not_taken_from_the_setting():
    setting, step = CHAIN.built("P(y)")
    setting.goal = step.term
    refuses(setting, step, "give the query")

    setting, step = PROXY.built(EFFECT)
    setting.problem = replace(setting.problem, states={**setting.problem.states, "u": 3})
    assert setting.ranks.weight(step.matrix)
    refuses(setting, step, "its rank")

    setting, step = Case("u->a; u->b; u->c", ("eigen", ("P(a,b|c)", "P(a|c)"), "u")).built()
    setting.problem = make_problem(str(setting.graph), ["P(a,b|c)", "P(a|c)"], "P(a|u)")
    refuses(setting, step, "may mention the link")


def test_the_last_step_has_only_the_pins_of_the_query_and_no_unknown():
    case = Case("x->y", ("source", (), "P(y|x=1)", "y", ""))
    assert verify(*case.built("P(y|do(x=1))"))
    refuses(*case.built(EFFECT), "no pins but")
    refuses(*case.built("P(y|do(x=0))"), "no pins but")
    refuses(*Case("x->y", unknown("P(y|x)")).built(EFFECT), "solved for")


def test_a_hidden_variable_is_ordered_once():
    def effect(rates_of_b):
        rates_of_a = ("eigen", ("P(a,b|c)", "P(a|c)"), "u")
        weights = ("invert", ("P(a|d)", rates_of_a), "P(u|d)", "u")
        return Case("u->a; u->b; u->c; d->u", times(weights, rates_of_b(rates_of_a), "u")).built("P(b|d)")

    assert verify(
        *effect(lambda a: ("invert", ("P(b|c)", ("invert", ("P(a|c)", a), "P(u|c)", "u")), "P(b|u)", "u"))
    )
    refuses(*effect(lambda _: ("eigen", ("P(a,b|c)", "P(b|c)"), "u")), "only once")


def test_one_model_must_meet_all_the_conditions():
    """To invert for a and b takes 4 states of c, and to invert for c then takes more than d has."""
    joint = ("invert", ("P(c)", "P(c|a,b)"), "P(a,b)", "ab")
    through_d = ("invert", ("P(d)", "P(d|c)"), "P(c)", "c")
    graph = "a->c; b->c; c->d"
    assert verify(*Case(graph, joint, "c=0").built("P(a,b)"))
    both = (joint[0], (through_d, joint[1][1]), *joint[2:])
    assert verify(*Case(graph, both, "c=0 d=0").built("P(a,b)"))
    refuses(*Case(graph, both, "c=0").built("P(a,b)"), "all the conditions")


@pytest.mark.parametrize(
    ("states", "weight"),
    [
        ("u=3 h=3 w=3", 2),
        ("u=3 h=2 w=3", None),
        ("u=3 h=3 w=2", None),
        ("u=3 h=0 w=0", 24),
        ("u=3 w=0", None),
        ("u=continuous h=0 w=continuous", 1),
        ("", 1),
    ],
)
def test_a_rank_must_be_within_reach_of_some_model(states, weight):
    setting, step = Case("u->h; h->w", "P(w|u)", states).built()
    u, _, w = setting.graph.bit.values()
    assert setting.ranks.weight(Matrix(step.term, w, u, u)) == weight


def test_dependence_gives_rank_two_exactly_where_a_model_does():
    random, seen = Random(0), set()
    for keys in generate("sources", 4, 150):
        setting = Setting(problem_from_dict(keys), frozenset())
        graph, parts = setting.graph, singletons(setting.graph.everything)
        random.shuffle(parts)
        cut = random.randint(1, 3)
        term = canon(graph, sum(parts[:cut]), sum(parts[cut : random.randint(cut, 4)]), graph.everything)
        for rows, columns in permutations(singletons(free(graph, term)), 2):
            rank = rank_of(exact_table(graph, term, (rows, columns), setting.ranks.sizes, 2))
            assert setting.ranks.is_plain(Matrix(term, rows, columns, rows)) == (rank == 2), keys
            seen.add(rank)
    assert seen == {1, 2}


@pytest.mark.parametrize(
    ("graph", "kept"),
    [
        ("x -> y; y -> a; a -> b", "xy"),
        ("x -> y; a -> b; b -> y", "xy"),
        ("x -> y; a -> x; a -> y", "axy"),
        ("x -> y; a -> y; a <-> x", "axy"),
        ("x -> a; a -> y", "axy"),
        ("x -> y; a -> y; a -> b; a <-> b", "xy"),
    ],
)
def test_only_inert_variables_leave_the_graph(graph, kept):
    setting = Setting(make_problem(graph, ["P(x,y)"], EFFECT), frozenset())
    assert sorted(setting.without(0).graph.names) == list(kept)


def test_a_narrower_setting_keeps_the_sources_that_do_not_fix_what_is_omitted():
    problem = make_problem("a -> y; x -> y", ["P(a,x,y)", "P(y|a)", "P(a=1,y)", "P(y|x)"], EFFECT, {"x": 3})
    narrower = Setting(problem, frozenset()).without(problem.graph.bit["a"])
    assert [view.source for view in narrower.views] == [0, 3] and narrower.ranks.sizes == [3, 2]


def test_a_narrower_setting_shows_only_what_its_sources_show():
    for keys in generate("mixed", 4, 40):
        whole = Setting(problem_from_dict(keys), frozenset())
        for omitted in subsets(whole.graph.everything, 1):
            narrower = whole.without(0, [1]).without(0) if not omitted else whole.without(omitted)
            for source_number, *sets, pins in narrower.views:
                outcomes, *others = (whole.graph.mask(narrower.graph.named(each)) for each in sets)
                assert outcomes and (omitted or source_number != 1)
                assert not omitted & (outcomes | sum(others) | whole.graph.mask(dict(pins)))
                shown = [view.outcomes & ~omitted for view in whole.views if view[2:] == (*others, pins)]
                assert outcomes in shown


def test_a_verifier_that_remembers_a_step_still_checks_each_claim():
    setting, step = CHAIN.built(EFFECT)
    verifier = Verifier(setting)
    assert verifier.verify(step).last is verifier.verify(CHAIN.built(EFFECT)[1]).last
    with pytest.raises(Refusal, match="claim what its rule gives"):
        verifier.verify(step._replace(pins=(("x", "1"),)))


def test_a_proportion_is_over_the_variables_that_the_outcome_ignores_given_all_the_rest():
    setting, step = Case("a->c; c->b; d<->a; e<->b; d<->e", "P(a,b,c|d,e)").built()
    a, b = (setting.graph.bit[name] for name in "ab")
    assert setting.graph.named(idle_in_ratio(setting.graph, step.term, b)) == ()
    setting, step = Case("a->c; c->b", "P(a,b,c)").built()
    a, c, b = setting.graph.bit.values()
    assert [idle_in_ratio(setting.graph, step.term, each) for each in (a, b, c)] == [b, a, 0]


def test_steps_name_the_independences_that_their_checks_do_not_get_from_terms():
    def uses(case, query):
        return [str(claim) for claim in independences_used(verify(*case.built(query)))]

    step = ("adjust", ("P(z|c,do(e))", "P(y|x,w,z,c,do(e))"), ("y", "xw", "c", "cmwxyzv"))
    assert uses(Case("c->z; e->z; z->x; z->y; x->m; m->y; x->v; w->v", step), "P(y|do(x,w,e),c)")[0] == (
        "y independent of x,w given c,e,z, without the edges into e and those out of x towards m "
        "(adjustment criterion)"
    )
    table = unknown("P(a,b,c)")
    known = [(("margin", (table,), pair, ""), f"P({','.join(pair)})") for pair in ("ac", "bc")]
    system = linear(table, *known, (times(table, "P(y|a,b,c)", "ab"), "P(c,y)"), (table, "b"))
    case = Case("a->c; c->b; a->y; b->y; c->y", system)
    assert "b independent of a given c (do-calculus rule 1)" in uses(case, "P(a,b,c)")


def test_two_continuous_causes_of_a_discrete_variable_can_have_any_rank():
    setting, step = Case("u->h; z->h; h->w", "P(w|u,z)", "u=continuous z=continuous").built()
    u, z = (setting.graph.bit[name] for name in "uz")
    assert setting.ranks.is_plain(Matrix(step.term, z, u, u))
