"""`bounds` beside autobounds, on the same exact tables.

python benchmarks/bounds_peer.py --python PYTHON_THAT_HAS_AUTOBOUNDS

autobounds sleeps between looks at its solver, so both tools are timed in CPU seconds, with child processes
and without imports. It is asked for the one difference, and idme gives its whole table. Exits with 1 if
idme's bounds are wider anywhere.
"""

import argparse
import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from typing import Any

TRIAL, SELECTED = "Z -> X; X -> Y; X <-> Y", "X -> Y; X <-> Y; Y -> S"
PROBLEMS: dict[str, tuple[str, list[str], dict[str, int]]] = {
    "no assumptions": ("X -> Y; X <-> Y", ["P(X,Y)"], {}),
    "instrument": (TRIAL, ["P(Z,X,Y)"], {}),
    "instrument of 3 states": (TRIAL, ["P(Z,X,Y)"], {"Z": 3}),
    "3 states each": (TRIAL, ["P(Z,X,Y)"], dict.fromkeys("ZXY", 3)),
    "4 states each": (TRIAL, ["P(Z,X,Y)"], dict.fromkeys("ZXY", 4)),
    "two instruments": (f"V -> X; {TRIAL}", ["P(V,Z,X,Y)"], {}),
    "instrument and covariate": (f"C -> X; C -> Y; {TRIAL}", ["P(C,Z,X,Y)"], {}),
    "leaky front door": ("X -> M; M -> Y; X -> Y; X <-> Y", ["P(X,M,Y)"], {}),
    "five variables": (f"W -> Z; W -> X; X -> M; M -> Y; {TRIAL}", ["P(W,Z,X,M,Y)"], {}),
    "selection on the outcome": (SELECTED, ["P(X,Y,S=1)"], {}),
    "selection, no confounding": ("X -> Y; Y -> S", ["P(X,Y,S=1)"], {}),
    "selection on both": (f"{SELECTED}; X -> S", ["P(X,Y,S=1)"], {}),
    "selection, instrument": (f"Z -> X; {SELECTED}", ["P(Z,X,Y,S=1)"], {}),
    "dropout by outcome": ("X -> Y; Y -> R; X -> R", ["P(X,R)", "P(X,Y,R=1)"], {}),
}
TOLERANCE = 1e-4


def by_autobounds(case: dict[str, Any]) -> dict[str, Any]:
    """Runs in the peer's Python, which need not have idme."""
    import multiprocessing

    import pandas
    from autobounds import DAG, causalProblem

    def seconds() -> float:
        for child in multiprocessing.active_children():
            child.join()
        return sum(os.times()[:4])

    start, hidden = seconds(), [f"U{number}" for number in range(len(case["confounded"]))]
    edges = [
        *case["edges"],
        *((u, name) for u, pair in zip(hidden, case["confounded"], strict=True) for name in pair),
    ]
    with contextlib.redirect_stdout(sys.stderr):
        graph = DAG(", ".join(map(" -> ".join, edges)), unob=", ".join(hidden))
        problem = causalProblem(graph, number_values=case["states"])
        for rows in case["tables"]:
            problem.load_data(
                pandas.DataFrame(rows), optimize=math.isclose(sum(row["prob"] for row in rows), 1)
            )
        problem.add_prob_constraints()
        problem.set_ate("X", "Y")
        least, most = problem.write_program().run_scip(verbose=False, theta=0)[:2]
    return {"least": least["dual"], "most": most["dual"], "seconds": seconds() - start}


def ask_peer(python: str, case: dict[str, Any], limit: float) -> dict[str, Any] | None:
    """None if it does not finish. It writes its logs where it runs, and starts processes of its own."""
    with tempfile.TemporaryDirectory() as folder:
        command, pipe = [python, os.path.abspath(__file__), "--case", json.dumps(case)], subprocess.PIPE
        peer = subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe, start_new_session=True)
        try:
            answer, errors = peer.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            os.killpg(peer.pid, signal.SIGKILL)
            peer.communicate()
            return None
    if peer.returncode:
        raise SystemExit(f"autobounds failed:\n{errors.decode()}")
    return dict(json.loads(answer))


def compare(name: str, python: str | None, limit: float) -> tuple[dict[str, Any], dict[str, Any] | None]:
    import numpy as np

    from idme_asp import bounds
    from idme_asp.models.random import RandomModel
    from idme_asp.problem.problem import make_problem

    graph, sources, states = PROBLEMS[name]
    problem = make_problem(graph, sources, "P(Y=1|do(X))", states)
    tables = RandomModel(problem, seed=1).tables()
    start = time.process_time()
    found = bounds(graph, tables, "P(Y=1|do(X))", time_limit=limit).contrasts[0].value
    assert found
    own = found._asdict() | {"seconds": time.process_time() - start}
    cells = [
        [
            dict(zip(table.variables, cell, strict=True))
            | {n: int(s) for n, s in source.pins}
            | {"prob": share}
            for cell, share in zip(np.ndindex(table.values.shape), table.values.ravel().tolist(), strict=True)
        ]
        for source, table in zip(problem.sources, tables.values(), strict=True)
    ]
    case = {
        "edges": problem.graph.directed,
        "confounded": problem.graph.bidirected,
        "states": states,
        "tables": cells,
    }
    return own, ask_peer(python, case, limit) if python else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(PROBLEMS), help="default: all problems")
    parser.add_argument("--python", default=sys.executable, help="one that can import autobounds")
    parser.add_argument(
        "--time-limit", type=float, default=60, help="for each tool and problem, by the clock"
    )
    parser.add_argument("--case", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case:
        print(json.dumps(by_autobounds(json.loads(options.case))))
        return
    is_absent = subprocess.run([options.python, "-c", "import autobounds"], capture_output=True).returncode
    python = None if is_absent else options.python
    compare("selection on the outcome", None, options.time_limit)  # loads the solvers

    def shown(answer: dict[str, Any] | None) -> str:
        if not answer:
            return f"{'unfinished' if python else 'skipped'} |"
        return f"{answer['least']:z.4f} to {answer['most']:z.4f} | {answer['seconds']:.3f}"

    print("| Problem | idme | Seconds | autobounds | Seconds |\n|---|---|---|---|---|")
    finished, wider = [], []
    for name in options.names:
        own, peer = compare(name, python, options.time_limit)
        print(f"| {name} | {shown(own)} | {shown(peer)} |", flush=True)
        if peer:
            finished.append((own["seconds"], peer["seconds"]))
            wider += [name] * bool(max(peer["least"] - own["least"], own["most"] - peer["most"]) > TOLERANCE)
    if not finished:
        print("autobounds finished nothing" if python else "autobounds skipped: not installed")
        return
    ours, theirs = map(sum, zip(*finished, strict=True))
    print(
        f"On the {len(finished)} that autobounds finishes: {ours:.2f} s against {theirs:.2f} s, "
        f"{theirs / ours:.0f} times as fast. Wider: {', '.join(wider) or 'none'}."
    )
    sys.exit(bool(wider))


if __name__ == "__main__":
    main()
