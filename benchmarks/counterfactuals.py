"""Time counterfactual queries beside y0's ID*, which is skipped if absent. See docs/counterfactuals.md."""

import argparse
import importlib.util
import signal
import statistics
import time
from random import Random

from comparison.tables import duration, figure, markdown
from comparison.worker import Overrun, overrun

from idme_asp import generate, identify
from idme_asp.problem.files import problem_from_dict

# ID* takes neither nested queries nor, without IDC*, conditions. So it is asked the first two kinds only.
KINDS = ("treated", "two worlds", "direct")


def cases(size, count, seed):
    """Sparse graphs with one observational study. The events are (variable, settings, state)."""
    for keys in generate("classic", size, count, seed):
        problem, random = problem_from_dict(keys), Random(keys["id"])
        graph, (y,), (x,) = problem.graph, problem.query.outcomes, problem.query.interventions
        causes = graph.parents.reach(graph.bit[y], graph.everything) & ~graph.mask([x, y])
        between = graph.named(causes & graph.children.reach(graph.bit[x], graph.everything))
        m = random.choice(between or graph.named(causes) or [x])
        yield "treated", keys | {"query": f"P({y}[{x}=1]=1,{x}=0)"}, graph, [(y, {x: 1}, 1), (x, {}, 0)]
        if m != x:
            events = [(y, {m: 1}, 1), (m, {x: 0}, 0)]
            yield "two worlds", keys | {"query": f"P({y}[{m}=1]=1,{m}[{x}=0]=0)"}, graph, events
            yield "direct", keys | {"query": f"P({y}[{x}=1,{m}[{x}=0]]=1)"}, graph, None


def with_idme(keys, _graph, _events):
    return identify(keys["graph"], keys["data"], keys["query"], keys["states"]).status


def with_y0(_keys, graph, events):
    from y0.algorithm.identify import Unidentifiable, id_star
    from y0.dsl import Variable
    from y0.graph import NxMixedGraph

    def value(name, state):
        return +Variable(name) if state else -Variable(name)

    def variable(name, settings):
        return Variable(name) @ [value(*each) for each in settings.items()] if settings else Variable(name)

    mixed = NxMixedGraph.from_str_edges(graph.names, directed=graph.directed, undirected=graph.bidirected)
    try:
        id_star(mixed, {variable(name, settings): value(name, state) for name, settings, state in events})
    except Unidentifiable:
        return "not-identifiable"
    return "identified"


def timed(tool, case, limit):
    """Seconds of processor time, and the verdict."""
    signal.setitimer(signal.ITIMER_REAL, limit)
    start = time.process_time()
    try:
        verdict = tool(*case)
    except Overrun:
        verdict = "timeout"
    except Exception:
        if tool is with_idme:
            raise
        verdict = "error"
    signal.setitimer(signal.ITIMER_REAL, 0)
    return time.process_time() - start, verdict


def line(size, kind, chosen, has_peer, limit):
    ours = [timed(with_idme, case, limit) for case in chosen]
    seconds = [each for each, _ in ours]
    decided = sum(verdict in ("identified", "not-identifiable") for _, verdict in ours)
    cells = [
        str(size),
        kind,
        f"{decided} of {len(ours)}",
        *map(duration, (statistics.median(seconds), max(seconds))),
    ]
    if not has_peer or kind == "direct":
        return [*cells, "", "", ""]
    theirs = [timed(with_y0, case, limit)[0] for case in chosen]
    ratios = [peer / own for peer, own in zip(theirs, seconds, strict=True)]
    totals = figure(sum(theirs) / sum(seconds))
    return [*cells, duration(statistics.median(theirs)), figure(statistics.median(ratios)), totals]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 300], metavar="VARIABLES")
    parser.add_argument("--count", type=int, default=40, help="graphs of each size")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer-up-to", type=int, default=100, metavar="VARIABLES", help="default: 100")
    parser.add_argument("--limit", type=float, default=20, metavar="SECONDS", help="for one query")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, overrun)
    has_peer = importlib.util.find_spec("y0") is not None
    for _, *case in cases(8, 10, options.seed):  # imports, untimed
        for tool in [with_idme, with_y0][: 1 + (has_peer and bool(case[2]))]:
            timed(tool, case, options.limit)
    lines = []
    for size in options.sizes:
        drawn = list(cases(size, options.count, options.seed))
        for kind in KINDS:
            if chosen := [case for own, *case in drawn if own == kind]:
                lines.append(line(size, kind, chosen, has_peer and size <= options.peer_up_to, options.limit))
    header = ["Variables", "Query", "Decided", "idme, median", "idme, worst", "y0, median"]
    print(markdown([*header, "Times as fast: median", "In total"], lines))
    print("" if has_peer else "\ny0 skipped: not installed")


if __name__ == "__main__":
    main()
