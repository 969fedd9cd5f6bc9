"""CPU time and memory of an adjustment for 20 numeric covariates, beside DoubleML if that is installed.

Usage: python benchmarks/regression_speed.py [ROWS [peer|alone]]. The true effect is 1.
"""

import resource
import sys
import time
from importlib.util import find_spec

import numpy as np
import pandas as pd

import idme_asp

COVARIATES = [f"c{number}" for number in range(20)]


def study(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    c = rng.normal(size=(len(COVARIATES), rows))
    score = c[:10].sum(axis=0) / 4 + 0.4 * np.abs(c[10]) + 0.3 * c[11] * np.tanh(c[12]) + 0.4 * (c[13] > 1)
    x = 1 * (rng.logistic(size=rows) < score - 0.4)
    y = x * (1 + 0.5 * c[0]) + 1.5 * score + np.sin(2 * c[14]) + 0.3 * c[15] ** 2 + rng.normal(size=rows)
    return pd.DataFrame({**dict(zip(COVARIATES, c, strict=True)), "x": x, "y": y})


def by_idme(data: pd.DataFrame) -> tuple[float, ...]:
    graph = "; ".join(["x -> y", *(f"{name} -> {effect}" for name in COVARIATES for effect in "xy")])
    row = idme_asp.estimate(graph, data, "E[y|do(x)]").to_dict()["contrasts"][0]
    return row["estimate"], row["lower"], row["upper"]


def by_doubleml(data: pd.DataFrame) -> tuple[float, ...]:
    from doubleml import DoubleMLData, DoubleMLIRM
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    learners = HistGradientBoostingRegressor(), HistGradientBoostingClassifier()
    fitted = DoubleMLIRM(DoubleMLData(data, "y", "x", COVARIATES), *learners).fit()
    return fitted.coef[0], *fitted.confint().to_numpy()[0]


def main(rows: str = "100000", company: str = "peer") -> None:
    tools = {"idme": by_idme}
    if company == "peer" and find_spec("doubleml"):
        tools["DoubleML"] = by_doubleml
    data, seconds = study(int(rows)), {}
    for name, estimate in tools.items():
        estimate(data[:300])  # loads the libraries
        start = time.process_time()
        effect, lower, upper = estimate(data)
        seconds[name] = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
            30 if sys.platform == "darwin" else 20
        )
        print(
            f"{name:9} {effect:.3f} ({lower:.3f} to {upper:.3f}), {seconds[name]:.1f} s, peak {peak:.2f} GB"
        )
    if len(seconds) > 1:
        print(f"idme takes {seconds['idme'] / seconds['DoubleML']:.2f} of DoubleML's time")


if __name__ == "__main__":
    main(*sys.argv[1:])
