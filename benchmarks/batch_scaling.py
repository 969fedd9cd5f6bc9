"""How `idme batch --rules none` scales: its time with 1 and 2 jobs, and its memory with more problems.

python benchmarks/batch_scaling.py [PROBLEMS.jsonl[.gz]]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

IDME = str(Path(sys.executable).with_name("idme"))


def generated(folder, family, size, count):
    path = folder / f"{family}-{count}.jsonl"
    subprocess.run(
        [IDME, "generate", family, "--size", str(size), "--count", str(count), "-o", path], check=True
    )
    return path


def measure(folder, problems, jobs):
    """Seconds, and the peak resident MB of the largest process."""
    output = folder / "results.jsonl"
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    command = [IDME, "batch", problems, "-o", output, "--rules", "none", "--jobs", str(jobs)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("the batch failed")
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        problems = sys.argv[1] if sys.argv[1:] else generated(folder, "sources", 7, 5000)
        one, two = (min(measure(folder, problems, jobs)[0] for _ in range(3)) for jobs in (1, 2))
        print(f"1 job {one:.2f} s, 2 jobs {two:.2f} s, ratio {one / two:.2f} (best of 3)\n")
        print("problems  seconds  peak MB")
        for count in (1000, 10_000, 100_000):
            seconds, megabytes = measure(folder, generated(folder, "hidden", 4, count), 2)
            print(f"{count:8}  {seconds:7.1f}  {megabytes:7.1f}")


if __name__ == "__main__":
    main()
