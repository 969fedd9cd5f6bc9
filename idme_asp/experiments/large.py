"""Families of sparse problems that scale to thousands of variables."""

from random import Random

from idme_asp.experiments.draft import Draft, some
from idme_asp.problem.distribution import Distribution


def _sparse_graph(random: Random, size: int, span: int) -> Draft:
    """One to three parents and perhaps a confounded partner for each variable, up to `span` places back."""
    names = [f"v{number}" for number in range(size)]
    draft = Draft(names)
    for number in range(1, size):
        earlier = range(max(0, number - span), number)
        parents = random.sample(earlier, min(len(earlier), random.randint(1, 3)))
        draft.directed += [(names[parent], names[number]) for parent in parents]
        draft.bidirected += some(random, [(names[random.choice(earlier)], names[number])], 0.35)
    return draft


def _effect_on_last(random: Random, draft: Draft, treatments: int) -> Distribution:
    graph = draft.graph()
    outcome = graph.bit[draft.names[-1]]
    causes = graph.named(graph.parents.reach(outcome, graph.everything) & ~outcome)
    return Distribution((draft.names[-1],), (), tuple(random.sample(causes, min(treatments, len(causes)))))


def classic(random: Random, size: int) -> Draft:
    """One observational study of every variable: the setting of the ID algorithm."""
    draft = _sparse_graph(random, size, size)
    draft.sources = [Distribution(tuple(draft.names))]
    draft.query = _effect_on_last(random, draft, 1)
    return draft


def studies(random: Random, size: int) -> Draft:
    """Four to twelve experiments, each of which intervenes on a few variables and leaves some unmeasured."""
    draft = _sparse_graph(random, size, 12)
    for _ in range(random.randint(4, 12)):
        treated = random.sample(draft.names, random.randint(0, min(3, size - 1)))
        rest = [name for name in draft.names if name not in treated]
        measured = some(random, rest, random.uniform(0.7, 1)) or rest
        draft.sources.append(Distribution(tuple(measured), (), tuple(treated)))
    draft.query = _effect_on_last(random, draft, 3)
    return draft


def pieces(random: Random, size: int) -> Draft:
    """Such studies, each reported only as up to three conditionals that the chain rule joins."""
    draft = studies(random, size)
    wholes, draft.sources = draft.sources, []
    for whole in wholes:
        order = tuple(random.sample(whole.outcomes, len(whole.outcomes)))
        cuts = sorted({0, len(order), *random.choices(range(len(order)), k=2)})
        for start, stop in zip(cuts, cuts[1:], strict=False):
            draft.sources.append(whole._replace(outcomes=order[start:stop], conditions=order[:start]))
    random.shuffle(draft.sources)
    return draft


def proxied(random: Random, size: int) -> Draft:
    """A period for each six variables, with a hidden confounder u, its proxies z and w, and a covariate c."""
    draft, periods = Draft([]), range(max(1, size // 6))
    for period in periods:
        c, u, z, w, x, y = names = [f"{letter}{period}" for letter in "cuzwxy"]
        draft.names += names
        draft.directed += [(u, z), (u, w), (u, x), (u, y), (x, y), (c, y), random.choice([(z, x), (x, z)])]
        draft.directed += some(random, [(c, u), (c, z), (c, w), (c, x), (w, y)], 0.5)
        draft.directed += [(f"y{period - 1}", y)] if period else []
    draft.sources = [Distribution(tuple(name for name in draft.names if name[0] != "u"))]
    draft.query = Distribution((f"y{periods[-1]}",), (), tuple(f"x{period}" for period in periods))
    return draft


def selected(random: Random, size: int) -> Draft:
    """A study that selects on the treatment, and a census of its many covariates."""
    draft = _sparse_graph(random, max(1, size - 3), size)
    covariates = tuple(draft.names)
    draft.names += ["x", "y", "s"]
    draft.directed += [("x", "y"), ("x", "s")]
    draft.directed += some(random, [(name, end) for name in covariates for end in "xy"], 0.7)
    draft.sources = [
        Distribution((*covariates, "x", "y"), ("s",), (), (("s", "1"),)),
        Distribution(covariates),
    ]
    return draft
