"""CPU time to the first 100 formulas: python benchmarks/listing.py [VARIABLES] [SEED] [PROBLEMS]."""

import statistics
import sys
import time

from idme_asp import generate
from idme_asp.listing import list_formulas
from idme_asp.problem.files import problem_from_dict

FORMULAS, TIME_LIMIT = 100, 20


def main(size: int = 30, seed: int = 0, problems: int = 20) -> None:
    print("| Family | With a formula | Reached 100 | Complete with fewer | Median s | Slowest s |")
    print("|---" * 6 + "|")
    for family in ("classic", "studies", "pieces", "proxied", "selected"):
        seconds, full, complete = [], 0, 0
        for drawn in generate(family, size, problems, seed):
            started = time.process_time()
            listing = list_formulas(problem_from_dict(drawn), time_limit=TIME_LIMIT, limit=FORMULAS)
            if printed := [str(result) for result in listing]:
                seconds.append(time.process_time() - started)
                full += len(printed) == FORMULAS
                complete += listing.complete
        times = f"{statistics.median(seconds):.2f} | {max(seconds):.2f}"
        print(f"| `{family}` | {len(seconds)} of {problems} | {full} | {complete} | {times} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
