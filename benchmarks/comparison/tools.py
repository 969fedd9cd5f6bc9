"""Run each tool in a process of its own, one at a time."""

import importlib.metadata
import json
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from comparison.problems import warm_up
from comparison.worker import EDGE

IDME, IDME_PLAIN, COMMAND = "idme", "idme rules=[]", "idme identify"
PEERS = ("dosearch", "y0", "causaleffect")
HERE = Path(__file__).parent


@cache
def version(tool):
    """None if the tool is not installed."""
    if tool != "dosearch":
        return next((found.version for found in importlib.metadata.distributions(name=tool)), None)
    if not shutil.which("Rscript"):
        return None
    asked = ["Rscript", "-e", 'cat(format(packageVersion("dosearch")))']
    return subprocess.run(asked, capture_output=True, text=True).stdout or None


def timed(tool, cases, limit):
    """For each case: the seconds, the verdict, and the peak MB of the process so far (0 if unknown)."""
    if tool == COMMAND:
        yield from map(_whole_process, cases)
        return
    if tool == "dosearch":
        command, encode = ["Rscript", HERE / "dosearch.R", str(limit)], _for_dosearch
    else:
        command, encode = [sys.executable, HERE / "worker.py", tool, str(limit)], json.dumps
    untimed = warm_up(tool in PEERS)
    with tempfile.TemporaryFile("w+") as problems:
        problems.writelines(encode(case) + "\n" for case in [*untimed, *cases])
        problems.seek(0)
        # Read at the end, so that this process sleeps while the tool is timed.
        with tempfile.TemporaryFile("w+") as answers:
            subprocess.run(command, stdin=problems, stdout=answers, check=True)
            answers.seek(0)
            for seconds, verdict, megabytes in map(str.split, answers.readlines()[len(untimed) :]):
                yield float(seconds), verdict, float(megabytes)


def _for_dosearch(case):
    """dosearch wants spaces round each arrow, and no lone variables."""
    edges = ";".join(map(" ".join, EDGE.findall(case["graph"])))
    return "\t".join([edges, ";".join(case["data"]), case["query"]])


def _whole_process(case):
    command = [Path(sys.executable).with_name("idme"), "identify", "--graph", case["graph"]]
    command += ["--query", case["query"], *(f"--data={source}" for source in case["data"])]
    start = time.perf_counter()
    failed = subprocess.run(command, stdout=subprocess.DEVNULL).returncode
    return time.perf_counter() - start, "error" if failed else "formula", 0.0
