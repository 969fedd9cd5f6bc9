"""Times one Python tool on each JSON line of standard input, and prints CPU seconds, verdict and peak MB.

python worker.py TOOL SECONDS
"""

import json
import re
import resource
import signal
import sys
import time
from functools import partial
from pathlib import Path

EDGE = re.compile(r"([\w.]+)\s*(<?->)\s*([\w.]+)")
NAME = re.compile(r"[\w.]+")
# idme stops by itself at the limit. The alarm is for the peers, and for work that the limit does not cover.
IDME_GRACE = 3


def effect(query):
    """The outcomes and the treatments of P(outcomes|do(treatments))."""
    parts = re.fullmatch(r"P\((.+)\|do\(([^)]+)\)\)", query.replace(" ", "")).groups()
    return [set(part.split(",")) for part in parts]


def with_idme(case, limit, rules=None):
    from idme_asp import identify

    result = identify(
        case["graph"], case["data"], case["query"], case.get("states"), rules, limit, case.get("missing")
    )
    if result.formula is None:
        return "timeout" if result.status == "timeout" else "none"
    str(result.formula)
    return "formula"


def with_y0(case, _limit):
    from y0.algorithm.identify import identify_outcomes
    from y0.dsl import Variable
    from y0.graph import NxMixedGraph

    edges = EDGE.findall(case["graph"])
    graph = NxMixedGraph.from_str_edges(
        dict.fromkeys(NAME.findall(case["graph"])),
        directed=[(a, b) for a, arrow, b in edges if arrow == "->"],
        undirected=[(a, b) for a, arrow, b in edges if arrow == "<->"],
    )
    outcomes, treatments = (set(map(Variable, names)) for names in effect(case["query"]))
    return "none" if identify_outcomes(graph, treatments, outcomes) is None else "formula"


def with_causaleffect(case, _limit):
    from causaleffect import ID, createGraph

    graph = createGraph([item for item in case["graph"].split(";") if "->" in item])
    return "formula" if ID(*effect(case["query"]), graph).identifiable else "none"


TOOLS = {
    "idme": with_idme,
    "idme rules=[]": partial(with_idme, rules=[]),
    "y0": with_y0,
    "causaleffect": with_causaleffect,
}


class Overrun(BaseException):
    """Not an Exception, so that no tool can catch it."""


def overrun(*_):
    raise Overrun


def peak_megabytes():
    # On Linux, getrusage would count the memory of the parent too.
    if sys.platform == "linux":
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main(tool, limit):
    signal.signal(signal.SIGALRM, overrun)
    for number, line in enumerate(sys.stdin):
        case = json.loads(line)
        if number:  # the first problem is a warm-up, which also imports the tool
            signal.setitimer(signal.ITIMER_REAL, limit * (IDME_GRACE if tool.startswith("idme") else 1))
        start = time.process_time()
        try:
            verdict = TOOLS[tool](case, limit)
        except Overrun:
            verdict = "timeout"
        except Exception as error:
            print(f"{tool}, {case['id']}: {error!r:.200}", file=sys.stderr)
            verdict = "error"
        seconds = time.process_time() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(seconds, verdict, peak_megabytes(), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
