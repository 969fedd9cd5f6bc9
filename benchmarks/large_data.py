"""Time and peak memory of `idme estimate`, with 1,000 resamples, on large files. Needs Linux.

Usage: python benchmarks/large_data.py [ROWS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROXIES = "u -> x; u -> y; x -> y; u -> w; u -> z; z -> x; w -> y"
OTHERS = [f"v{number}" for number in range(46)]
# Run apart, because a process starts out with the peak memory of its parent.
WRITE = "import duckdb, sys; duckdb.sql('SET enable_progress_bar = false'); duckdb.sql(sys.argv[1])"
READ = (
    "import sys; from idme_asp.data.opening import open_dataset; _, path, *names = sys.argv; "
    "open_dataset(';'.join(names), path, needs_query=False).records(0, names)"
)


def write(path: Path, rows: int, others: list[str]) -> None:
    def coin(name: str, chance: str) -> str:
        return f"(hash(hash(i) // 3 + hash('{name}') // 3) % 1000 < 1000 * ({chance}))::INT AS {name}"

    chances = {"u": "0.4", "z": "0.2 + 0.6 * u", "w": "0.1 + 0.7 * u", "x": "0.2 + 0.3 * u + 0.2 * z"}
    chances |= {"y": "0.1 + 0.2 * x + 0.3 * u + 0.1 * w"} | dict.fromkeys(others, "0.5")
    people = f"SELECT i AS id, {', '.join(map(coin, chances, chances.values()))} FROM range({rows}) AS t(i)"
    subprocess.run(
        [sys.executable, "-c", WRITE, f"COPY (SELECT * EXCLUDE (u) FROM ({people})) TO '{path}'"], check=True
    )


def measure(title: str, path: Path, graph: str, others: list[str]) -> None:
    source = f"P({','.join(['x', 'y', 'z', 'w', *others])})"
    problem = ["--graph", graph, "--query", "P(y|do(x))", "--states", "u=2", "--table", source, str(path)]
    timed(title, path, ["-m", "idme_asp", "estimate", *problem])


def measure_numbers(path: Path, rows: int) -> None:
    """Reading alone, as for a regression."""
    names = [f"v{number}" for number in range(22)]
    columns = ", ".join(f"round(100 * random(), 4) AS {name}" for name in names)
    copy = f"COPY (SELECT {columns} FROM range({rows})) TO '{path}'"
    subprocess.run([sys.executable, "-c", WRITE, copy], check=True)
    timed(f"CSV, reading {rows:,} x 22 numbers", path, ["-c", READ, str(path), *names])


def timed(title: str, path: Path, arguments: list[str]) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-P", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{title}: no estimate")
    processor = usage.ru_utime + usage.ru_stime
    size, peak = path.stat().st_size / 1e6, usage.ru_maxrss / 1024
    print(f"{title:36} {size:7.0f} {seconds:7.1f} {processor:11.1f} {peak:7.0f}", flush=True)


def main(rows: int = 10_000_000) -> None:
    print(f"{f'{rows:,} rows':36} file MB seconds CPU seconds peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for title, name in (("CSV", "narrow.csv"), ("Parquet", "narrow.parquet")):
            write(path := Path(folder, name), rows, [])
            measure(f"{title}, 4 variables", path, PROXIES, [])
        write(path := Path(folder, "wide.csv"), rows, OTHERS)
        measure(
            "CSV, 50 variables, 4 needed", path, "; ".join([PROXIES, *(f"y -> {v}" for v in OTHERS)]), OTHERS
        )
        measure_numbers(Path(folder, "numbers.csv"), rows // 10)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
