"""The bias and the coverage of estimates by regression, in simulated studies.

Usage: python benchmarks/regression_coverage.py [STUDIES [PATTERN]], where the pattern picks designs by name.
"""

import re
import sys
import time
from itertools import count

import numpy as np
from regression_designs import DESIGNS, Design

import idme_asp


def effect_in_study(design: Design, number: int) -> tuple[float, float, float] | None:
    draw = design.drawing(design.rows, count(100 * number + 1).__next__)
    found = idme_asp.estimate(design.graph, design.tables(draw), design.query, **design.options).to_dict()
    rows = [row for row in found["contrasts"] if row["measure"].endswith("difference")]
    if not rows or rows[-1]["estimate"] is None:
        return None
    return rows[-1]["estimate"], rows[-1]["lower"], rows[-1]["upper"]


def main(studies: str = "200", pattern: str = "") -> None:
    print(f"{'design':24} effect    bias  spread   width  coverage  withheld  seconds")
    for name, design in DESIGNS.items():
        if not re.search(pattern, name):
            continue
        truth, start = design.effect(design.drawing(10**6, lambda: 0)), time.process_time()
        found = [each for number in range(int(studies)) if (each := effect_in_study(design, number))]
        estimates, lower, upper = np.array(found or [[np.nan] * 3]).T
        print(
            f"{name:24}{truth:7.3f}{estimates.mean() - truth:+8.3f}{estimates.std():8.3f}"
            f"{np.median(upper - lower):8.3f}{np.mean((lower <= truth) & (truth <= upper)):10.1%}"
            f"{int(studies) - len(found):10}{(time.process_time() - start) / int(studies):9.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
