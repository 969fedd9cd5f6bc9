"""Time each feature at its usual size and at ten times that. See docs/benchmarks.md."""

import argparse
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from comparison.tables import duration, figure, markdown
from comparison.worker import peak_megabytes
from workloads import FEATURES


def work(name, size, folder, pipe):
    """Sends the seconds of the first call, imports included, of a later one, and the peak MB."""
    os.setpgrp()
    try:
        seconds = []
        # Each call gets a new input, so that no cached layout or result is timed.
        while len(seconds) < 2 and sum(seconds) < 3:
            job = FEATURES[name].prepare(size, Path(tempfile.mkdtemp(dir=folder)))
            start = time.perf_counter()
            job()
            seconds.append(time.perf_counter() - start)
        pipe.send((seconds[0], seconds[-1], peak_megabytes()))
    except Exception as error:
        pipe.send(f"{type(error).__name__}: {error!s:.90}")


def measure(name, size, limit):
    """The figures of `work`, or text that says why there are none."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        process = context.Process(target=work, args=(name, size, folder, theirs))
        process.start()
        try:
            return ours.recv() if ours.poll(limit) else f"stopped after {limit:g} s"
        finally:
            process.join(1)
            if process.is_alive():
                os.killpg(process.pid, signal.SIGKILL)  # with any workers that it started


def line(name, limit):
    print(name, file=sys.stderr)
    feature = FEATURES[name]
    usual, large = (measure(name, size, limit) for size in feature.sizes)
    cells = [name, "{:,} and {:,} {}".format(*feature.sizes, feature.unit)]
    cells += [usual, ""] if isinstance(usual, str) else [duration(usual[0]), duration(usual[1])]
    if isinstance(large, str):
        return [*cells, large, "", ""]
    growth = "" if isinstance(usual, str) else figure(large[1] / usual[1])
    return [*cells, duration(large[1]), growth, f"{large[2]:.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"any of {', '.join(FEATURES)}")
    parser.add_argument("--limit", type=float, default=60, metavar="SECONDS", help="for one size of one")
    options = parser.parse_args()
    if unknown := set(options.features) - set(FEATURES):
        parser.error(f"unknown feature {min(unknown)!r}; the features are {', '.join(FEATURES)}")
    header = ["Feature", "Sizes", "First call", "Usual", "Ten times", "Growth", "Peak MB"]
    print(markdown(header, [line(name, options.limit) for name in options.features or FEATURES]))


if __name__ == "__main__":
    main()
