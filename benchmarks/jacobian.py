"""The time of the Jacobian test on generated problems that do-calculus does not solve."""

import statistics
import time

from idme_asp import generate
from idme_asp.identification import solve
from idme_asp.problem.files import problem_from_dict
from idme_asp.refutation.jacobian import jacobian_verdict


def main():
    print("variables  problems  too large  median ms  worst ms")
    for size in (4, 6, 7, 8, 10):
        times, refused = [], 0
        for problem in map(problem_from_dict, generate("sources", size, 200)):
            if solve(problem, rules=[]).formula is None:
                start = time.process_time()
                refused += jacobian_verdict(problem) is None
                times.append(1000 * (time.process_time() - start))
        print(f"{size:9}  {len(times):8}  {refused:9}  {statistics.median(times):9.1f}  {max(times):8.0f}")


if __name__ == "__main__":
    main()
