"""Each guard of each rule refuses some step, and says why. `step_cases` explains the notation."""

import ast
import traceback
from pathlib import Path

import pytest
from step_cases import PROXIES, SIDES, SPANNED, Case, linear, times, unknown

from idme_asp.kernel import rules
from idme_asp.kernel.step import Refusal

PINNED = "a pinned variable cannot be summed over"
CHAIN, BACK_DOOR, VIEWS = "x->m; m->y", "z->x; z->y; x->y", "u->a; u->b; u->c"
PAIRS, SELECTED, MEDIATED = "x->a; a->b; b->y", "x->y; y->s", "x->m; m->y; n->y; z->m; m->w"
CYCLE = "u->x; u->y; x->y; u->a; x->a; u->b; y->b"
STRATA = "u->x; u->y; x->y; u->w; x->w; i->x"
INSTRUMENT = "u->x; u->y; x->y; z->u; z->x; i->x"
STACKED = "a->x; b->x; x->y"
EFFECT, RATES = unknown("P(y|x)"), unknown("P(w|a)")


def margin(whole, outcomes, given=""):
    return ("margin", (whole,), outcomes, given)


def adjust(weights="P(z)", strata="P(y|x,z)", given="", active="xyz"):
    return ("adjust", (weights, strata), ("y", "x", given, active))


def intermediary(outer="P(y|a)", middle="P(b|a)", last="P(b|x)", left="P(y|b)", tail="P(a|x)", columns="a"):
    return ("intermediary", (outer, middle, last), left, tail, "b", columns)


def proxy(outer="P(y|z,x)", middle="P(w|z,x)", last="P(w)", sides=SIDES):
    return ("proxy", (outer, middle, last), sides, "u")


def bridge(outer="P(y|z,x,n)", weights="P(n)", left="P(y|m,n)"):
    return ("bridge", (outer, "P(w|z,x)", "P(w|x)", weights), (left, "P(m|z,x)", "P(w|m)", "P(m|x)"), "m")


def cases(*premises, variable="x"):
    return ("cases", premises, variable)


def rake(odds="P(y|x,s=1)", first="P(x)", second="P(y)"):
    return ("rake", (odds, first, second))


def eigen(joint="P(a,b|c)", margin="P(a|c)", link="u"):
    return ("eigen", (joint, margin), link)


def cycle(whole="P(a,b|x,y)", rows="a", columns="b"):
    return ("cycle", (whole,), "u", rows, columns)


def match(whole="P(x,y,w|i)"):
    return ("match", (whole,), "u", "y", "w")


def instrument(whole="P(x,y|i,z)", left="P(y|u,x)", right="P(u,x|i,z)", strata="x"):
    return ("instrument", (whole,), left, right, "u", strata)


def confine(known="P(a|b)", cause="u"):
    return ("confine", ("P(x,y,a,b)", known), "P(y|u,x)", "P(u,x,a,b)", "u", "x", cause)


def carry(whole="P(a|c)", other="P(b|c)", side=None):
    return ("carry", (side or unknown("P(a|u)"), whole, other), "P(u|c)", "P(b|u)", "u")


def through(weights, known):
    return times(weights, EFFECT, "x"), known


def bridged(outer="P(y|z)", middle="P(w|z)", last=RATES):
    return ("proxy", (outer, middle, last), ("P(y|u)", "P(u|z)", "P(w|u)", "P(u|a)"), "u")


REFUSED = {
    "there must be outcomes": [
        Case(CHAIN, margin("P(x,m)", "")),
        Case(CHAIN, margin("P(x,m)", "xm", "x")),
    ],
    "must be outcomes of the whole": [
        Case(CHAIN, margin("P(x,m)", "y")),
        Case(CHAIN, ("source", (), "P(x,m)", "m", "y")),
    ],
    PINNED: [
        Case(CHAIN, margin("P(x=1,m)", "m")),
        Case(CHAIN, margin("P(x,m=1)", "m", "x")),
        Case(CHAIN, margin("P(x=1,m,y)", "y", "m")),
        Case(CHAIN, ("source", (), "P(x=1,m)", "m", "")),
        Case(CHAIN, times("P(m|x)", "P(y|m=1)", "m")),
        Case(CHAIN, ("normalise", ("P(x=0|m)", "P(m|x)"))),
        Case(BACK_DOOR, adjust(strata="P(y|x,z=0)")),
        Case(PAIRS, intermediary(last="P(b=1|x)")),
        Case(PAIRS, intermediary(outer="P(y|a=1)")),
        Case(CHAIN, ("invert", ("P(y|x)", "P(y|m=0)"), "P(m|x)", "m")),
        Case(MEDIATED, bridge(weights="P(n=1)")),
        Case(SELECTED, rake("P(y|x=0,s=1)")),
        Case(VIEWS, eigen("P(a=0,b|c)", "P(a=0|c)")),
        Case(INSTRUMENT, instrument("P(x=0,y|i,z)")),
    ],
    "pins must agree": [
        Case(CHAIN, times("P(m=0|x)", "P(y|m=1)")),
        Case(STACKED, linear(EFFECT, through("P(x|a=0)", "P(y|a=1)"))),
    ],
    "a chain, or c-factors": [
        Case(f"{CHAIN}; x->y", times("P(m|x)", "P(y|m)", "m")),
        Case(f"{CHAIN}; m<->y", times("P(m|do(x))", "P(y|do(m))")),
        Case(CHAIN, times("P(m|x)", "P(m,y|x)")),
        Case(CHAIN, times("P(m|x)", "P(y|m)", "x")),
        Case(CHAIN, times("P(m|x)", "P(y|m)", "my")),
        Case("u->a; u->b", times("P(a)", "P(b)")),
    ],
    "the divisor times the result": [
        Case(CHAIN, ("divide", ("P(x,m)", "P(m)"), "P(x)")),
        Case(CHAIN, ("bayes", ("P(x)", "P(m|x)", "P(m)"), "P(x)")),
    ],
    "the first two premises must have a product": [
        Case(CHAIN, ("bayes", ("P(x)", "P(m)", "P(m)"), "P(x|m)")),
    ],
    "share no outcome": [Case(CHAIN, ("normalise", ("P(x,m|y)", "P(y,m|x)")))],
    "must be P(a|b,C)": [Case(CHAIN, ("normalise", ("P(x)", "P(m|x)")))],
    "must be P(b|a,C)": [Case(CHAIN, ("normalise", ("P(x|m)", "P(m)")))],
    "each premise must be a source": [Case(BACK_DOOR, adjust(margin("P(x,z)", "z")))],
    "leave the treatments and outcomes alone": [
        Case(BACK_DOOR, adjust(active="yz")),
        Case(BACK_DOOR, adjust(active="xz")),
    ],
    "a condition cannot be summed over": [Case(BACK_DOOR, adjust(given="z"))],
    "the adjustment criterion": [
        Case(f"{BACK_DOOR}; x<->y", adjust()),
        Case("x->z; z->y", adjust()),
        Case("x->y", adjust("P(x)", "P(y|x)", active="xy")),
        Case("x; y", adjust("P(y)", "P(y|x)", active="xy")),
        Case(BACK_DOOR, adjust(active="xy")),
        Case("x->y; x<->c; c<->y; z", adjust("P(z)", "P(y|x,c)", "c", "cxyz")),
        Case("x->y; y->z", adjust()),
        Case("x->y; x<->z; z<->y", adjust()),
        Case(f"{BACK_DOOR}; c->x; c->y", adjust(active="cxyz")),
        Case(f"{BACK_DOOR}; x->c", adjust("P(z|c)", "P(y|x,z,c)", "c", "cxyz")),
    ],
    "must be P(z|c)": [Case(BACK_DOOR, adjust("P(z|x)"))],
    "must be P(y|x,z,c)": [Case(BACK_DOOR, adjust(strata="P(y|x)"))],
    "R' must have rows and columns": [
        Case("x->a; b->y", intermediary()),
        Case("x->a; a->b; y", ("intermediary", ("P(y,b|a)", "P(b|a)", "P(b|x)"), "P(y)", "P(a|x)", "", "a")),
    ],
    "L must not depend on the columns": [Case(f"{PAIRS}; a->y", intermediary(left="P(y|a,b)"))],
    "T must not depend on the link": [Case(PAIRS, intermediary(tail="P(a|x,b)"))],
    "the first premise must be L·R'": [
        Case(PAIRS, intermediary("P(y|x)")),
        Case(f"{PROXIES}; z->y", proxy()),
    ],
    "the third premise must be R'·T": [Case(f"{PAIRS}; x->b", intermediary())],
    "L·R must be a split": [
        Case("a->b; b->y; x<->a; x<->y", intermediary()),
        Case(f"{PROXIES}; x<->y", proxy()),
    ],
    "depend on all of the link": [Case("x->m; y", ("invert", ("P(y|x)", "P(m|x)"), "P(y|m)", "m"))],
    "the product of its sides": [
        Case(f"{CHAIN}; x->y", ("invert", ("P(y|x)", "P(y|m)"), "P(m|x)", "m")),
        Case(VIEWS, carry("P(a)")),
        Case(VIEWS, carry(other="P(b|a,c)")),
    ],
    "give the matrix its rank": [
        Case(CHAIN, ("invert", ("P(y|x)", "P(y|m)"), "P(m|x)", "m"), "m=3"),
        Case(PROXIES, proxy(), "u=3 w=3"),
        Case(PROXIES, proxy(), "u=continuous w=continuous"),
        Case(PROXIES, proxy(), "u=continuous z=0"),
        Case(PROXIES.replace("u->w", "u->h; h->w"), proxy(), "u=continuous w=continuous z=continuous"),
        Case(PROXIES, proxy(middle="P(w|z=1,x)")),
        Case(VIEWS, eigen("P(a,b)", "P(a)")),
        Case(VIEWS, eigen("P(a,b|c=1)", "P(a|c=1)")),
    ],
    "the same pins in both its splits": [Case(PROXIES, proxy("P(y|z,x=0)", "P(w|z,x=1)"))],
    "the second premise must be L'·R'": [Case(f"{PROXIES}; z->w", proxy())],
    "the third premise must be L'·R": [Case(PROXIES, proxy(last="P(w|x)"))],
    "K must not depend on the link or the rows": [
        Case(f"{MEDIATED}; w->n", bridge("P(y|z,x,do(n))", "P(n|w)")),
        Case(f"{MEDIATED}; m->n", bridge("P(y|z,x,do(n))", "P(n|m)")),
    ],
    "L must not depend on the rows": [Case(MEDIATED, bridge("P(y,w|z,x,n)", left="P(y,w|m,n)"))],
    "L' must not depend on the outcomes of K": [
        Case(
            f"{MEDIATED}; n->w; n->m",
            (
                "bridge",
                ("P(y|z,x,n)", "P(w|z,x,n)", "P(w|x,n)", "P(n)"),
                ("P(y|m,n)", "P(m|z,x,n)", "P(w|m,n)", "P(m|x,n)"),
                "m",
            ),
        )
    ],
    "Σ K L must be a split": [Case(MEDIATED, bridge("P(y|z,x)", left="P(y|m)"))],
    "(Σ K L)·R must be a split": [Case(f"{MEDIATED}; x->n", bridge())],
    "all give one term": [Case(CHAIN, cases()), Case(CHAIN, cases("P(m|x=0)", "P(y|x=1)"))],
    "those of one variable": [Case(CHAIN, cases("P(x=0,m=0)", variable=each)) for each in ("", "xm")],
    "must be declared": [Case(CHAIN, cases("P(m|x=0)", "P(m|x=1)"), "x=0")],
    "must pin the variable": [Case(CHAIN, cases("P(m|x=0)", "P(m|x)"))],
    "at different states": [Case(CHAIN, cases("P(m|x=0)", "P(m|x=0)"))],
    "cover the variable's states": [
        Case(CHAIN, cases("P(m|x=0)")),
        Case(CHAIN, cases("P(m,x=0)")),
        Case(CHAIN, cases("P(x=0)"), "x=3"),
    ],
    "other pins must agree": [Case(CHAIN, cases("P(m=0|x=0)", "P(m=1|x=1)"))],
    "cannot be continuous": [Case(INSTRUMENT, instrument(), f"{name}=continuous y=0 z=0") for name in "ux"],
    "a continuous variable of the unknown": [
        Case(STACKED, linear(EFFECT, through("P(x|a)", "P(y|a)")), "x=continuous"),
        Case("a; b", linear(unknown("P(a,b)"), (unknown("P(a,b)"), "a")), "b=continuous"),
    ],
    "two different variables": [
        Case(SELECTED, rake(first="P(x,y)")),
        Case(SELECTED, rake(first="P(x,s)")),
    ],
    "conditioned on the other": [Case(SELECTED, rake(first="P(x|y)"))],
    "must be P(a|C)": [Case(SELECTED, rake(second="P(y|s)"))],
    "must be P(b|C)": [Case(SELECTED, rake(second="P(y|x)"))],
    "just a, or just b": [Case(SELECTED, rake("P(x,y|s=1)"))],
    "must be associated": [Case("x; y->s", rake())],
    "the odds ratios of a and b": [Case(f"{SELECTED}; x->s", rake())],
    "one variable that is summed out": [
        Case(f"{VIEWS}; v->a; v->b; v->c", eigen(link="uv")),
        Case(f"{VIEWS}; a->v", eigen(link="v")),
    ],
    "may mention the link": [Case(VIEWS, eigen(margin=margin("P(a,u|c)", "a")))],
    "W must be among the outcomes": [
        Case(VIEWS, eigen("P(b|c)")),
        Case(CYCLE, cycle(rows="")),
    ],
    "must have the same pins": [Case(VIEWS, eigen(margin="P(a|c=1)"))],
    "W must depend on U alone": [
        Case(f"{VIEWS}; c->a", eigen()),
        Case(f"{VIEWS}; a<->b", eigen()),
    ],
    "Y must depend on U": [
        Case("u->a; u->c; c->b", eigen()),
        Case(VIEWS, eigen("P(a|c)")),
    ],
    "must be P(W|Z)": [Case(VIEWS, eigen(margin="P(a|b,c)"))],
    "W must depend on U": [Case(CYCLE.replace("u->a; ", ""), cycle())],
    "Z must be free in the premise": [
        Case(f"{STRATA}; w->y", match()),
        Case(CYCLE, cycle(columns="u")),
    ],
    "must join U, S and T": [
        Case(CYCLE.replace("u->y; ", ""), cycle(whole)) for whole in ("P(a,b|x,y)", "P(a,b,y|x)")
    ],
    "may join Z and S": [Case(f"{CYCLE}; x->b", cycle())],
    "the outcomes must be W, S and Z": [Case(f"{STRATA}; u->e", match("P(x,y,w,e|i)"))],
    "U must ignore T": [Case(f"{STRATA}; i->u", match())],
    "may join Z and T": [Case(f"{STRATA}; i->w", match())],
    "just one matching": [
        Case(f"{STRATA}; e->x; e->y", match("P(x,y,w,e|i)")),
        Case(STRATA, match(), "x=12"),
        Case(STRATA, match(), "x=continuous"),
        Case(f"{STRATA}; j->x", match("P(x,y,w|i,j)"), "i=900 j=900"),
    ],
    "further outcomes of R": [
        Case(INSTRUMENT, instrument(strata="")),
        Case(INSTRUMENT, instrument(strata="ux")),
        Case(INSTRUMENT, instrument(strata="z")),
    ],
    "depend on the link and the strata": [
        Case(INSTRUMENT.replace("x->y; ", ""), instrument()),
        Case(INSTRUMENT.replace("u->y; ", ""), instrument()),
    ],
    "the premise must be L·R": [Case(INSTRUMENT, instrument("P(x|i,z,y)"))],
    "L·R' must be a split": [Case("u->y; x->y; z->u; z->x; i->x; x->u", instrument())],
    "ignore some of the columns": [Case(f"{INSTRUMENT}; i->u", instrument())],
    "K must have no pins": [Case(SPANNED, confine("P(a|b=1)"), "a=3")],
    "A must be among the columns": [
        Case(SPANNED, confine(known), "a=3") for known in ("P(y|b)", "P(x|b)", "P(u|b)")
    ],
    "the cause must be in the link": [Case(SPANNED, confine(cause="b"), "a=3")],
    "on the cause alone": [Case(f"{SPANNED}; {edge}", confine(), "a=3") for edge in ("b->a", "a<->b")],
    "a split over the cause": [Case(SPANNED, confine("P(a|x)"), "a=3")],
    "the rank of the cause": [Case(SPANNED, confine("P(a)"), "a=3")],
    "tie all the strata together": [
        Case(SPANNED, confine()),
        Case(SPANNED, confine(), "a=3 x=3"),
        Case("u->x; u->y; x->y; i->x", instrument("P(x,y|i)", right="P(u,x|i)")),
        Case(INSTRUMENT, instrument(), "x=3"),
        Case(INSTRUMENT, instrument(), "i=900 z=900"),
    ],
    "must have no pins": [Case(VIEWS, carry(other="P(b=1|c)"))],
    "undeclared variables binary": [Case(VIEWS, carry(), "u=3 a=3 c=0")],
    "two sides for each equation": [Case(STACKED, ("linear", (EFFECT, EFFECT), ()))],
    "linear in one unknown": [
        Case(STACKED, linear("P(y|x)")),
        Case(STACKED, linear(times(unknown("P(x|a)"), EFFECT))),
        Case(STACKED, linear(margin(times("P(x|a)", EFFECT), "x", "y"))),
        Case(STACKED, linear(("divide", (times("P(x|a)", EFFECT), "P(y|a)"), "P(x|y,a)"))),
        Case(VIEWS, linear(carry(unknown("P(a|c)"), side="P(a|u)"))),
        Case("z->u; a->u; u->w; u->y", linear(bridged(middle=unknown("P(w|z)"), last="P(w|a)"))),
        Case("z->u; a->u; u->w; u->y", linear(bridged("P(y=1|z)"))),
    ],
    "each left side": [Case(STACKED, linear(EFFECT, (unknown("P(y|a)"), "P(y|a)")))],
    "each right side": [
        Case(STACKED, linear(EFFECT, through("P(x|a)", unknown("P(y|a)")))),
    ],
    "can have no pins": [Case(STACKED, linear(EFFECT, (times("P(x|a=1)", EFFECT), "y")))],
    "must have one term": [Case(STACKED, linear(EFFECT, through("P(x|a)", "P(y|b)")))],
    "within one route": [
        Case(STACKED, linear(EFFECT, (EFFECT, "x"))),
        Case(STACKED, ("linear", (EFFECT, *through("P(x|a)", "P(y|a)")), ("y",))),
    ],
    "must fix the result": [
        Case(STACKED, linear(EFFECT)),
        Case("x->y", linear(EFFECT, (EFFECT, "P(y=1|x)")), "y=continuous"),
        Case(STACKED, linear(EFFECT, through("P(x|a)", "P(y|a)")), "x=3"),
        Case(STACKED, linear(EFFECT, through("P(x|a)", "P(y|a=1)"))),
        Case(STACKED, linear(EFFECT, (EFFECT, "P(y=1|x)")), "y=3"),
        Case("a; b", linear(unknown("P(a,b)"), (unknown("P(a,b)"), "a"))),
        Case("a->b", linear(unknown("P(a,b)")), "a=900 b=900"),
    ],
}
EACH = [(need, case) for need, cases in REFUSED.items() for case in cases]


def refusal_of(case):
    with pytest.raises(Refusal) as caught:
        case.built()
    return caught.value


@pytest.mark.parametrize(("need", "case"), EACH, ids=[f"{case.step[0]}: {need}" for need, case in EACH])
def test_the_step_is_refused_for_its_reason(need, case):
    assert need in str(refusal_of(case))


def test_no_guard_of_a_rule_lacks_a_case():
    guards = {
        (path.name, node.lineno): node.args[1].value
        for path in Path(rules.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "require"
    }
    for _, case in EACH:
        frame = traceback.extract_tb(refusal_of(case).__traceback__)[-2]
        guards.pop((Path(frame.filename).name, frame.lineno), None)
    # No case can even name a source that its problem lacks, so test_verify.py has that one.
    assert list(guards.values()) == ["the source must be one of the problem's"]
