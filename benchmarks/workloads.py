"""What `features.py` times. Each workload builds an input of a given size, and returns the call to time."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

import batch_scaling
import large_data

import idme_asp
from idme_asp.problem.files import problem_from_dict, read_problem, to_toml
from idme_asp.problem.readers.formats import read_graph

SAMPLE = 5
SEARCH_SECONDS = 10
MEDIATED = "z -> x -> m -> y; a -> x -> y; a -> y; b -> m; b -> y"


class Feature(NamedTuple):
    prepare: Callable
    sizes: tuple[int, int]
    unit: str = "variables"


def arguments(family, size, count):
    for case in idme_asp.generate(family, size, count):
        yield case["graph"], case["data"], case["query"], case["states"]


def with_verdict(family, size, has_formula):
    """The first few problems that do-calculus solves, or that it does not."""
    return list(
        islice(
            (
                problem
                for problem in arguments(family, size, 1000)
                if bool(idme_asp.identify(*problem, rules=[]).formula) == has_formula
            ),
            SAMPLE,
        )
    )


def on_results(action):
    """Applies `action` to a long formula of do-calculus and to one with matrices."""

    def prepare(size, _folder):
        problems = with_verdict("studies", size, True)[0], *arguments("proxied", size, 1)
        results = [idme_asp.identify(*problem) for problem in problems]
        return lambda: [action(result) for result in results]

    return Feature(prepare, (12, 120))


def listing(size, _folder):
    problem = with_verdict("classic", size, True)[0]
    return lambda: list(map(str, islice(idme_asp.identify_all(*problem, time_limit=SEARCH_SECONDS), 20)))


def suggest(size, _folder):
    problem = with_verdict("studies", size, False)[0]
    return lambda: str(idme_asp.suggest(*problem, time_limit=SEARCH_SECONDS))


def jacobian(cells, _folder):
    problems = list(arguments("hidden", cells.bit_length() - 1, SAMPLE))
    return lambda: [idme_asp.jacobian_test(*problem[:3]) for problem in problems]


def batch(count, folder):
    return partial(batch_scaling.measure, folder, batch_scaling.generated(folder, "hidden", 5, count), 1)


def experiment(count, _folder):
    return lambda: idme_asp.run_experiment("hidden", [5], count=count, jobs=1)


def estimate(rows, folder):
    large_data.write(path := folder / "study.csv", rows, [])
    return lambda: str(idme_asp.estimate(large_data.PROXIES, {"P(x,y,z,w)": path}, "P(y|do(x))"))


def counterfactual(size, _folder):
    problems = list(arguments("counterfactuals", size, SAMPLE))
    return lambda: [str(idme_asp.identify(*problem, time_limit=SEARCH_SECONDS)) for problem in problems]


def adjust(size, _folder):
    graph, _, query, _ = with_verdict("classic", size, True)[0]
    return lambda: str(idme_asp.adjust(graph, query))


def on_study(analyse, graph, columns, query, sizes):
    """On a file with an instrument z, covariates a and b, a treatment x, a mediator m and an outcome y."""

    def prepare(rows, folder):
        import numpy
        import pandas

        a, b, *noise = numpy.random.default_rng(0).normal(size=(6, rows))
        z = 1 * (noise[0] > 0)
        x = 1 * (z + 0.5 * a + noise[1] > 0.5)
        m = x + numpy.sin(b) + noise[2]
        y = 1 * (m + 0.5 * x + a * b + noise[3] > 1)
        frame = pandas.DataFrame({"a": a, "b": b, "z": z, "x": x, "m": m, "y": y})
        frame[list(columns)].to_csv(path := folder / "study.csv", index=False)
        return lambda: str(analyse(graph, path, query))

    return Feature(prepare, sizes, "rows")


def large_problem(size):
    return problem_from_dict(next(idme_asp.generate("studies", size, 1)))


def reader(whole, directed, bidirected, node="", separator=" "):
    """Reads a graph that is written with these templates."""

    def prepare(size, _folder):
        graph = large_problem(size).graph
        edges = [(directed, *edge) for edge in graph.directed]
        edges += [(bidirected, *edge) for edge in graph.bidirected]
        lines = [form.format(a, b, number=number) for number, (form, a, b) in enumerate(edges, 1)]
        text = whole.format(nodes=separator.join(map(node.format, graph.names)), edges="\n".join(lines))
        return lambda: read_graph(text).graph()

    return Feature(prepare, (100, 1000))


def read_networkx(size, _folder):
    import networkx

    graph = large_problem(size).graph
    given = networkx.MultiDiGraph(graph.directed)
    given.add_edges_from(graph.bidirected, type="bidirected")
    return lambda: read_graph(given).graph()


def read_toml(size, folder):
    (path := folder / "problem.toml").write_text(to_toml(large_problem(size)))
    return partial(read_problem, path)


FEATURES = {
    "all": Feature(listing, (8, 80)),
    "explain": on_results(lambda result: result.explain()),
    "text": on_results(str),
    "latex": on_results(lambda result: result.formula.with_conditions()),
    "json": on_results(lambda result: idme_asp.Formula.from_json(result.formula.to_json())),
    "sympy": on_results(lambda result: result.formula.to_sympy()),
    "draw-graph": on_results(lambda result: idme_asp.draw(result)),
    "draw-derivation": on_results(lambda result: idme_asp.draw(result, "derivation")),
    "jacobian": Feature(jacobian, (32, 256), "joint states"),
    "batch": Feature(batch, (100, 1000), "problems"),
    "experiment": Feature(experiment, (20, 200), "problems"),
    "estimate": Feature(estimate, (100_000, 1_000_000), "rows"),
    "regression": on_study(idme_asp.estimate, MEDIATED, "abzxmy", "P(y|do(x))", (3_000, 30_000)),
    "mediate": on_study(idme_asp.mediate, MEDIATED, "abzxmy", "P(y|do(x))", (3_000, 30_000)),
    "check": on_study(idme_asp.check, MEDIATED, "abzxmy", None, (3_000, 30_000)),
    "bounds": on_study(idme_asp.bounds, "z -> x -> y; x <-> y", "zxy", "P(y|do(x))", (30_000, 300_000)),
    "adjust": Feature(adjust, (15, 150)),
    "counterfactual": Feature(counterfactual, (5, 50)),
    "verify": on_results(lambda result: idme_asp.verify(result.certificate())),
    "suggest": Feature(suggest, (6, 60)),
    "read-text": reader("{edges}", "{} -> {}", "{} <-> {}"),
    "read-dagitty": reader("dag {{\n{nodes}\n{edges}\n}}", "{} -> {}", "{} <-> {}", '{} [pos="1,2"]'),
    "read-dot": reader("digraph {{\n{edges}\n}}", "{} -> {};", "{} -> {} [dir=both];"),
    "read-gml": reader(
        "graph [ directed 1 multigraph 1\n{nodes}\n{edges}\n]",
        'edge [ source "{}" target "{}" ]',
        'edge [ source "{}" target "{}" dir "both" ]',
        'node [ id "{0}" label "{0}" ]',
        "\n",
    ),
    "read-tetrad": reader(
        "Graph Nodes:\n{nodes}\n\nGraph Edges:\n{edges}",
        "{number}. {} --> {}",
        "{number}. {} <-> {}",
        "{}",
        ";",
    ),
    "read-networkx": Feature(read_networkx, (100, 1000)),
    "read-toml": Feature(read_toml, (100, 1000)),
}
