"""Families of sparse problems that scale to thousands of variables."""

from random import Random

from idme_asp.experiments.sketch import Sketch, some
from idme_asp.problem.distribution import Distribution


def _sparse_graph(random: Random, size: int, span: int) -> Sketch:
    """One to three parents and perhaps a confounded partner for each variable, up to `span` places back."""
    names = [f"v{number}" for number in range(size)]
    sketch = Sketch(names)
    for number in range(1, size):
        earlier = range(max(0, number - span), number)
        parents = random.sample(earlier, min(len(earlier), random.randint(1, 3)))
        sketch.directed += [(names[parent], names[number]) for parent in parents]
        sketch.bidirected += some(random, [(names[random.choice(earlier)], names[number])], 0.35)
    return sketch


def _effect_on_last(random: Random, sketch: Sketch, treatments: int) -> Distribution:
    graph = sketch.graph()
    outcome = graph.bit[sketch.names[-1]]
    causes = graph.named(graph.parents.reach(outcome, graph.everything) & ~outcome)
    return Distribution((sketch.names[-1],), (), tuple(random.sample(causes, min(treatments, len(causes)))))


def classic(random: Random, size: int) -> Sketch:
    """One observational study of every variable: the setting of the ID algorithm."""
    sketch = _sparse_graph(random, size, size)
    sketch.sources = [Distribution(tuple(sketch.names))]
    sketch.query = _effect_on_last(random, sketch, 1)
    return sketch


def studies(random: Random, size: int) -> Sketch:
    """Four to twelve experiments, each of which intervenes on a few variables and leaves some unmeasured."""
    sketch = _sparse_graph(random, size, 12)
    for _ in range(random.randint(4, 12)):
        treated = random.sample(sketch.names, random.randint(0, min(3, size - 1)))
        rest = [name for name in sketch.names if name not in treated]
        measured = some(random, rest, random.uniform(0.7, 1)) or rest
        sketch.sources.append(Distribution(tuple(measured), (), tuple(treated)))
    sketch.query = _effect_on_last(random, sketch, 3)
    return sketch


def pieces(random: Random, size: int) -> Sketch:
    """Such studies, each reported only as up to three conditionals that the chain rule joins."""
    sketch = studies(random, size)
    wholes, sketch.sources = sketch.sources, []
    for whole in wholes:
        order = tuple(random.sample(whole.outcomes, len(whole.outcomes)))
        cuts = sorted({0, len(order), *random.choices(range(len(order)), k=2)})
        for start, stop in zip(cuts, cuts[1:], strict=False):
            sketch.sources.append(whole._replace(outcomes=order[start:stop], conditions=order[:start]))
    random.shuffle(sketch.sources)
    return sketch


def proxied(random: Random, size: int) -> Sketch:
    """A period for each six variables, with a hidden confounder u, its proxies z and w, and a covariate c."""
    sketch, periods = Sketch([]), range(max(1, size // 6))
    for period in periods:
        c, u, z, w, x, y = names = [f"{letter}{period}" for letter in "cuzwxy"]
        sketch.names += names
        sketch.directed += [(u, z), (u, w), (u, x), (u, y), (x, y), (c, y), random.choice([(z, x), (x, z)])]
        sketch.directed += some(random, [(c, u), (c, z), (c, w), (c, x), (w, y)], 0.5)
        sketch.directed += [(f"y{period - 1}", y)] if period else []
    sketch.sources = [Distribution(tuple(name for name in sketch.names if name[0] != "u"))]
    sketch.query = Distribution((f"y{periods[-1]}",), (), tuple(f"x{period}" for period in periods))
    return sketch


def selected(random: Random, size: int) -> Sketch:
    """A study that selects on the treatment, and a census of its many covariates."""
    sketch = _sparse_graph(random, max(1, size - 3), size)
    covariates = tuple(sketch.names)
    sketch.names += ["x", "y", "s"]
    sketch.directed += [("x", "y"), ("x", "s")]
    sketch.directed += some(random, [(name, end) for name in covariates for end in "xy"], 0.7)
    sketch.sources = [
        Distribution((*covariates, "x", "y"), ("s",), (), (("s", "1"),)),
        Distribution(covariates),
    ]
    return sketch
