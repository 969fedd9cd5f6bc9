"""How often `check` refutes a true graph, how often it catches a missing arrow, and how long it takes.

python benchmarks/checking.py [--studies 52] [--rows 2000] [--only smooth,rough] [--seed 0]
"""

import argparse
import time
from typing import Any

import numpy as np
import pandas as pd

from idme_asp.checks.api import check
from idme_asp.checks.reliance import review
from idme_asp.data.opening import open_dataset
from idme_asp.identification import solve

SHAPES: dict[str, Any] = {
    "linear": lambda x: x,
    "levelling": lambda x: np.tanh(1.5 * x),
    "bowl": lambda x: np.minimum(x**2, 6),
    "wave": lambda x: np.sin(2 * x),
    "kink": np.abs,
    "growth": lambda x: np.exp(np.minimum(x, 3) / 1.5),
    "step": lambda x: 1.0 * (x > 0.4),
}
# Each family: the shapes of its arrows, their greatest strength, the most parents, and what else is hard.
FAMILIES: dict[str, tuple[list[str], float, int, set[str]]] = {
    "binary": (["linear"], 0.8, 3, {"binary"}),
    "smooth": (["linear", "levelling", "bowl", "wave"], 0.8, 3, set()),
    "rough": (list(SHAPES), 1.0, 4, {"interactions", "skew", "spread", "rare"}),
    "strong": (list(SHAPES), 2.5, 3, {"interactions", "spread"}),
    "crowded": (list(SHAPES), 0.8, 8, {"interactions", "skew"}),
    "hidden": (list(SHAPES), 1.0, 3, {"interactions", "hidden"}),
    "clustered": (["linear", "levelling", "bowl", "wave"], 0.8, 3, {"clusters", "weights"}),
}
MODERATE = 0.4  # standard deviations of the noise, or of the logistic noise, for one of the arrow's term
CLUSTERS = 50


def standard(values: Any) -> Any:
    return (values - values.mean()) / (values.std() or 1)


class Study:
    """A random graph and data from it. One arrow, `moderate`, has a fixed strength."""

    def __init__(self, family: str, size: int, rows: int, seed: Any) -> None:
        self.shapes, self.strength, most_parents, self.traits = FAMILIES[family]
        self.rng = rng = np.random.default_rng(seed)
        self.rows, self.names = rows, [f"v{number}" for number in rng.permutation(size)]
        self.arrows = [
            (self.names[cause], effect)
            for number, effect in enumerate(self.names)
            for cause in rng.choice(
                number, min(number, int(rng.integers(number == 1, most_parents + 1))), False
            )
        ]
        self.moderate = self.arrows[rng.integers(len(self.arrows))]
        self.cluster = np.arange(rows) % CLUSTERS
        self.signals: dict[str, Any] = {}
        self.frame = pd.DataFrame({name: self.column(name) for name in self.names})
        self.options: dict[str, Any] = {}
        if "hidden" in self.traits:
            hideable = [name for name in self.names if name not in self.moderate]
            self.frame = self.frame.drop(columns=rng.choice(hideable, size // 5, False))
        if "clusters" in self.traits:
            self.frame = self.frame.assign(school=self.cluster, sampling=rng.lognormal(0, 0.4, rows))
            self.options = {"clusters": "school", "weights": "sampling"}

    def term(self, cause: str) -> Any:
        signal = self.signals[cause]
        shaped = SHAPES[self.rng.choice(self.shapes)](signal)
        return standard(shaped if len(np.unique(signal)) > 8 else signal) * self.rng.choice([-1, 1])

    def column(self, name: str) -> Any:
        rng, rows, traits = self.rng, self.rows, self.traits
        causes = [cause for cause, effect in self.arrows if effect == name and (cause, name) != self.moderate]
        mean = np.zeros(rows) + sum(self.term(cause) * rng.uniform(0.3, self.strength) for cause in causes)
        if "interactions" in traits and len(causes) > 1:
            first, second = (self.signals[cause].clip(-3, 3) for cause in rng.choice(causes, 2, False))
            both = first * second if rng.random() < 0.5 else (first > 0) & (second < 0.5)
            mean += standard(1.0 * both) * rng.uniform(0, self.strength)
        if name == self.moderate[1]:
            mean += MODERATE * self.term(self.moderate[0])
        if "clusters" in traits:
            mean += 0.4 * rng.normal(size=CLUSTERS)[self.cluster]
        kind = (
            "binary"
            if "binary" in traits
            else rng.choice(["binary", "category", "count", "number", "number"])
        )
        noise = standard(rng.logistic(size=rows))
        if "skew" in traits and kind == "number":
            noise = standard([rng.exponential(size=rows), rng.standard_t(4, rows), noise][rng.integers(3)])
        if "spread" in traits and causes:
            noise = noise * np.exp(0.3 * self.signals[causes[0]].clip(-2, 2))
        latent = standard(mean + noise)
        if kind == "number":
            self.signals[name] = latent
            return np.exp(latent) if "skew" in traits and rng.random() < 0.4 else latent
        if kind == "count":
            self.signals[name] = standard(counts := np.floor(np.exp(1.2 + 0.5 * latent.clip(-4, 4))))
            return counts.astype(int)
        least = 0.01 if "rare" in traits and name not in self.moderate else 0.2
        cuts = np.quantile(
            latent, np.sort(rng.uniform(least, 0.8, 1 if kind == "binary" else rng.integers(2, 5)))
        )
        self.signals[name] = standard(levels := np.searchsorted(cuts, latent))
        return levels if kind == "binary" else rng.permutation(list("abcde"))[levels]

    def graph(self, without: object = None) -> str:
        arrows = [f"{cause} -> {effect}" for cause, effect in self.arrows if (cause, effect) != without]
        return "; ".join(arrows + self.names)

    def check(self, without: object = None) -> Any:
        return check(self.graph(without), self.frame, **self.options)

    def raises_alarm(self) -> bool:
        """Whether `estimate` would doubt the true graph, for the effect along the moderate arrow."""
        query = "P({1}|do({0}))".format(*self.moderate)
        dataset = open_dataset(self.graph(), self.frame, query, **self.options)
        return bool(review(dataset, solve(dataset.problem, rules=[])).misfits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=52)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--only", default=",".join(FAMILIES))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(
        "| Family | True graph refuted | Doubted in `estimate` | Missing arrow caught | And named | Seconds |"
    )
    print("|---|---|---|---|---|---|")
    for family in options.only.split(","):
        outcomes, seconds = [], []
        for number in range(options.studies):
            study = Study(family, 5 + number * 7 % 26, options.rows, [options.seed, number])
            start = time.process_time()
            true = study.check()
            seconds.append(time.process_time() - start)
            false = study.check(without=study.moderate)
            named = any(set(mend.arrow) == set(study.moderate) for mend in false.mends)
            outcomes.append((true.refuted, study.raises_alarm(), false.refuted, named))
        shares = " | ".join(f"{share:.0%}" for share in np.mean(outcomes, axis=0))
        print(f"| {family} | {shares} | {np.median(seconds):.2f}, worst {max(seconds):.2f} |", flush=True)
    study = Study("binary", 30, options.rows, options.seed)
    start = time.process_time()
    tests = len(study.check().tests)
    print(f"Thirty binary variables: {tests} tests in {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main()
