"""Single steps written as text, a valid one for each rule, and random changes to them.

A step is `(rule, premises, *arguments)`, or the text of a source. Variables are single letters, so a set of
them is a string. An argument that starts with `P(` is a term.
"""

from functools import cache
from itertools import permutations
from typing import NamedTuple, get_args, get_origin

import numpy as np

from idme_asp.errors import RankError
from idme_asp.expression.restriction import restricted
from idme_asp.formula import Formula
from idme_asp.kernel.rulebook import RULEBOOK, RULES
from idme_asp.kernel.rules.calculus import leaf_of, source
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.verify import verify
from idme_asp.kernel.views import View
from idme_asp.models.check import Agreement, compared
from idme_asp.models.random import RandomModel
from idme_asp.problem.distribution import parse_distribution
from idme_asp.problem.problem import make_problem
from idme_asp.problem.term import Term, distribution_of, term_of


class Case(NamedTuple):
    graph: str
    step: tuple
    states: str = ""  # as in "u=3"; a variable that is left out has two, and one with "u=0" is undeclared

    def built(self, query=None):
        """The setting and the step. Raises the kernel's `Refusal`."""
        letters = sorted({letter for letter in self.graph if letter.isalpha()})
        counts = dict.fromkeys(letters, 2) | dict(pair.split("=") for pair in self.states.split())
        sources = list(dict.fromkeys(_sources_in(self.step)))
        states = " ".join(f"{name}={count}" for name, count in counts.items() if count != "0")
        problem = make_problem(self.graph, sources, query or [*sources, f"P({letters[0]})"][0], states)
        setting = Setting(problem, frozenset(RULES))

        def argument(kind, written):
            if kind is int:
                return problem.graph.mask(set(written))
            if kind is Term:
                return term_of(problem.graph, make_problem(self.graph, [], written).query)
            if kind is View:
                return setting.views[sources.index(written)]
            if get_origin(kind) is tuple:
                return tuple(argument(get_args(kind)[0], part) for part in written)
            return kind(*(argument(int, part) for part in written))

        @cache
        def step(written):
            if isinstance(written, str):
                view = argument(View, written)
                return source.apply(setting, (), (view, view.outcomes, 0))[0]
            name, premises, *rest = written
            arguments = tuple(map(argument, RULEBOOK[name].parameters.values(), rest))
            return RULEBOOK[name].apply(setting, tuple(map(step, premises)), arguments)[0]

        return setting, step(self.step)

    def compared(self):
        """The step's formula against its term, in random models."""
        setting, step = self.built()
        result = distribution_of(setting.graph, step.term)._replace(pins=step.pins)
        if step.rule.relabels:
            return _compared_in_any_order(setting, step, result)
        derivation = verify(*self.built(str(result)))
        return compared(derivation.setting.problem, derivation.formula)


def _sources_in(step):
    if isinstance(step, str):
        return [step]
    return [step[2]] if step[0] == "source" else [text for each in step[1] for text in _sources_in(each)]


def _compared_in_any_order(setting, step, result):
    problem, (link,) = setting.problem, setting.graph.named(step.matrix.link)
    leaves = [leaf_of(setting.graph, *premise.arguments) for premise in step.premises]
    idle = {name: "0" for leaf in leaves for name in leaf.free}
    for premise in step.premises:
        for name in distribution_of(setting.graph, premise.term).variables:
            idle.pop(name, None)
    _, conclusion = step.rule.apply(setting, step.premises, step.arguments)
    expression = conclusion.formula(*(restricted(leaf, idle) for leaf in leaves))
    formula = Formula(result, expression, problem.sources, problem.states, {})
    for seed in range(6):
        model = RandomModel(problem, seed)
        truth = model.table(result)
        try:
            value = formula.evaluate(model.tables()).along(truth.variables)
        except RankError:
            continue
        axis = truth.variables.index(link)
        orders = permutations(range(truth.values.shape[axis]))
        if min(np.abs(value.take(order, axis) - truth.values).max() for order in orders) > 1e-4:
            return Agreement(f"wrong in every order, in the model with seed {seed}", False)
        return Agreement(None, True)
    return Agreement(None, False)


def unknown(term):
    return ("unknown", (), term)


def times(first, second, link=""):
    return ("product", (first, second), link)


def linear(target, *equations):
    """Each equation is two sides, or a route and the outcome of a proportion."""
    sides = [side for left, right in equations for side in (left, left if len(right) == 1 else right)]
    return ("linear", (target, *sides), tuple(right if len(right) == 1 else "" for _, right in equations))


PROXIES = "u->x; u->y; x->y; u->w; u->z"
SPANNED = "u->a; u->b; u->x; u->y; a->x; b->x; x->y"
SIDES = ("P(y|u,x)", "P(u|z,x)", "P(w|u)", "P(u)")
_EFFECT, _POSTERIOR, _PAIR, _MARGIN = map(unknown, ("P(y|x)", "P(u|a,b)", "P(a,b)", "P(w|a)"))
_BRIDGED = ("proxy", ("P(y|z)", "P(w|z)", _MARGIN), ("P(y|u)", "P(u|z)", "P(w|u)", "P(u|a)"), "u")
_WEIGHTS = unknown("P(u|a)")
_CARRIED = ("carry", (_WEIGHTS, "P(y|a)", "P(y|b)"), "P(y|u)", "P(u|b)", "u")
VALID = [
    Case("x->y; z->x; z->y", ("source", (), "P(x,y,z)", "y", "x")),
    Case("x->y; z->x; z->y; x->s", ("source", (), "P(x,y,s=1|do(z))", "y", "xs")),
    Case("x->m; m->y; x<->y", ("margin", ("P(x,m,y)",), "y", "m")),
    Case("x->m; m->y", times("P(m|x)", "P(y|m)", "m")),
    Case("x->m; m->y", times("P(m|x)", "P(y|m=1)")),
    Case("x->m; m->y; x<->y", times("P(m|do(x))", "P(x,y|do(m))", "x")),
    Case("x->m; m->y", ("divide", ("P(x,m,y)", "P(m|x)"), "P(x,y|do(m))")),
    Case("x->m; m->y", ("divide", ("P(x,m,y)", "P(x=1,m)"), "P(y|m)")),
    Case("c->m; m->y", ("bayes", ("P(m|c)", "P(y|m)", "P(y|c)"), "P(m|y,c)")),
    Case("c<->a; a->b", ("normalise", ("P(a|b,c)", "P(b|a,c)"))),
    Case("z->x; z->y; x->y; x->w", ("adjust", ("P(z)", "P(y|x,z)"), ("y", "x", "", "xyzw"))),
    Case("c->z; z->x; z->y; x->m; m->y", ("adjust", ("P(z|c)", "P(y|x,z,c)"), ("y", "x", "c", "cxyzm"))),
    Case(
        "x->m; m->y; m->w; w->z; v->y; x->c; c->v",
        ("adjust", ("P(z,c|do(w))", "P(y|x,v,z,c,do(w))"), ("y", "xv", "", "xmyzvc")),
    ),
    Case("x->a; a->b; b->y", ("intermediary", ("P(y|a)", "P(b|a)", "P(b|x)"), "P(y|b)", "P(a|x)", "b", "a")),
    Case("x->u; u->w", ("invert", ("P(w|x)", "P(w|u)"), "P(u|x)", "u")),
    Case("z->u; u->y", ("invert", ("P(y|z)", "P(u|z)"), "P(y|u)", "u")),
    Case(PROXIES, ("proxy", ("P(y|z,x)", "P(w|z,x=1)", "P(w)"), SIDES, "u")),
    Case(PROXIES, ("proxy", ("P(y|z,x)", "P(w|z,x)", "P(w)"), SIDES, "u")),
    Case(
        "x->m; m->y; n->y; z->m; m->w",
        (
            "bridge",
            ("P(y|z,x,n)", "P(w|z,x)", "P(w|x)", "P(n)"),
            ("P(y|m,n)", "P(m|z,x)", "P(w|m)", "P(m|x)"),
            "m",
        ),
    ),
    Case("z->y; x->y", ("cases", ("P(y|x=0,z)", "P(y|x=1,z=1)"), "x")),
    Case("x->y", ("cases", ("P(y=0|x)", "P(y=2|x)"), "y"), "y=3"),
    Case("x->y; y->s", ("rake", ("P(y|x,s=1)", "P(x)", "P(y)"))),
    Case("u->a; u->b; u->c", ("eigen", ("P(a,b|c)", "P(a|c)"), "u")),
    Case("u->x; u->y; x->y; u->a; x->a; u->b; y->b", ("cycle", ("P(a,b|x,y)",), "u", "a", "b")),
    Case("u->x; u->y; x->y; u->w; x->w; i->x", ("match", ("P(x,y,w|i)",), "u", "y", "w")),
    Case(
        "u->x; u->y; x->y; z->u; z->x; i->x",
        ("instrument", ("P(x,y|i,z)",), "P(y|u,x)", "P(u,x|i,z)", "u", "x"),
    ),
    Case(
        SPANNED.replace("u->a", "u->v; v->a; v->b"),
        ("confine", ("P(x,y,a,b)", "P(a|do(u))"), "P(y|u,x)", "P(u,x,a,b)", "u", "x", "v"),
        "a=3",
    ),
    Case(SPANNED, ("confine", ("P(x,y,a,b)", "P(a|b)"), "P(y|u,x)", "P(u,x,a,b)", "u", "x", "u"), "a=3"),
    Case(
        "a->x; b->x; x->y",
        linear(_EFFECT, (times("P(x|a)", _EFFECT, "x"), "P(y|a)"), (times("P(x|b)", _EFFECT, "x"), "P(y|b)")),
        "x=3",
    ),
    Case(
        "u->x; u->y; x->y; u->a; u->b",
        linear(
            _POSTERIOR,
            (("carry", (_POSTERIOR, "P(x,y|a,b)", "P(x,y|a,b)"), "P(x,y|u)", "P(u|a,b)", "u"), _POSTERIOR),
            (times(times("P(b|a)", _POSTERIOR, "b"), "P(b|u)"), times("P(b|a)", _POSTERIOR)),
        ),
        "u=3",
    ),
    Case("z->u; a->u; u->w; u->y", linear(_MARGIN, (_BRIDGED, "P(y|a)"))),
    Case("z->u; a->u; u->w; u->y", linear(_BRIDGED, (_MARGIN, "P(w|a)")), "w=3"),
    Case("a->u; b->u; u->y", linear(_WEIGHTS, (_CARRIED, "P(u|b)"))),
    Case("x->y; y->r", linear(_EFFECT, (times(_EFFECT, "P(r=1|y)", "y"), "P(r=1|x)"))),
    Case("x->y", linear(_EFFECT, (_EFFECT, "P(y=1|x)"))),
    Case("a->y; b->y", linear(_PAIR, (times(_PAIR, "P(y|a,b)", "ab"), "P(y)"), (_PAIR, "a")), "b=3 y=5"),
]


def changed(case, random):
    """The case with one small change, which may well make it invalid, or no problem at all."""
    letters = sorted({letter for letter in case.graph if letter.isalpha()})
    a, b = random.sample(letters, 2)
    edges, kind = case.graph.split("; "), random.random()
    if kind < 0.3:
        edge = a + random.choice(["->", "->", "<->"]) + b
        return case._replace(graph="; ".join([*edges, edge]))
    if kind < 0.38:
        gone = edges.pop(random.randrange(len(edges)))
        return case._replace(graph="; ".join(dict.fromkeys([*edges, gone[0], gone[-1]])))
    if kind < 0.44:
        others = [pair for pair in case.states.split() if pair[0] != a]
        return case._replace(states=" ".join([*others, f"{a}={random.choice([0, 2, 3, 3])}"]))
    if kind < 0.56 and len(letters) < 7:
        new = next(letter for letter in "efghjkl" if letter not in letters)
        twins = [edge.replace(a, new) for edge in edges if a in edge and random.random() < 0.7]
        case = case._replace(graph="; ".join([*edges, *(twins or [new])]))
        a, b = new, a
    role, share = (
        random.choice([b, b, "outcome", "given", "do", "=0", "=1", ""]),
        random.choice([0.2, 0.5, 1]),
    )
    return case._replace(step=_recast(case.step, a, role, lambda: random.random() < share))


def _recast(step, name, role, is_chosen):
    """In some terms and sets the variable takes the role, or the role of another variable, or none."""

    @cache
    def in_step(step):
        if isinstance(step, str):
            return in_argument(step)
        rule, premises, *arguments = step
        return (rule, tuple(map(in_step, premises)), *map(in_argument, arguments))

    def in_argument(written):
        if isinstance(written, tuple):
            return tuple(map(in_argument, written))
        if not is_chosen():
            return written
        if not written.startswith("P("):
            is_in = role in written if len(role) == 1 else role == "outcome"
            return written if role[:1] == "=" else written.replace(name, "") + name * is_in
        old = parse_distribution(written)
        if role[:1] == "=":
            return str(old._replace(pins=tuple({**dict(old.pins), name: role[1]}.items())))
        parts = [
            (*(other for other in part if other != name), *[name] * (role == own or role in part))
            for own, part in zip(("outcome", "given", "do"), old[:3], strict=True)
        ]
        new = old._replace(outcomes=parts[0], conditions=parts[1], interventions=parts[2])
        return str(new) if new.outcomes else written

    return in_step(step)
