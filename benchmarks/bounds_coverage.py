"""How often the intervals of `bounds` hold the whole range, and how often a true graph is refuted.

python benchmarks/bounds_coverage.py --studies 200
"""

import argparse
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas

from idme_asp import Table, bounds

TRIAL = "z -> x; x -> y; x <-> y"
Rng = np.random.Generator
Study = tuple[dict[str, Table], dict[str, Any]]  # the population's tables, and a sample


class Design(NamedTuple):
    graph: str
    draw: Callable[[Rng], Study]
    query: str = "P(y=1|do(x))"
    increasing: tuple[str, ...] = ()


def trial(types: Any) -> Any:
    """P(z,x,y) from the shares of types, whose axes are x[z=0], x[z=1], y[x=0] and y[x=1]."""
    joint = np.zeros((2, 2, 2))
    for kind in np.ndindex(types.shape):
        for z in (0, 1):
            joint[z, kind[z], kind[2 + kind[z]]] += types[kind] / types.sum() / 2
    return joint


def types(rng: Rng, defiers: float = 1, always: float = 1, risk: float = 1) -> Any:
    shares = rng.gamma(1, size=(2, 2, 2, 2))
    shares[0, 1] *= 4
    shares[1, 0] *= defiers
    shares[1, 1] *= always
    shares[:, :, 1] *= risk
    shares[:, :, :, 1] *= risk
    return shares


def counted(rng: Rng, people: int, **joints: Any) -> Study:
    """Each keyword spells the axes of a joint distribution."""
    tables = {f"P({','.join(axes)})": Table(list(axes), joint) for axes, joint in joints.items()}
    counts = (rng.multinomial(people, joint.ravel()).reshape(joint.shape) for joint in joints.values())
    return tables, {
        key: Table(each.variables, own) for (key, each), own in zip(tables.items(), counts, strict=True)
    }


def tied(rng: Rng) -> Study:
    """An instrument that does nothing, so that many formulas for a bound tie."""
    return counted(rng, 2000, zxy=np.stack([rng.dirichlet([3] * 4).reshape(2, 2) / 2] * 2))


def on_the_edge(rng: Rng) -> Study:
    """No complier has the outcome untreated, so half of all samples break the inequalities."""
    shares = types(rng, defiers=0)
    shares[0, 1, 1] = 0
    return counted(rng, 2000, zxy=trial(shares))


def strata(rng: Rng) -> Study:
    return counted(rng, 2000, czxy=np.stack([trial(types(rng)) for _ in range(20)]) / 20)


def two_studies(rng: Rng) -> Study:
    shares = rng.dirichlet([2] * 8).reshape(2, 2, 2)  # x, y[x=0], y[x=1]
    tables, sample = counted(rng, 1000, xy=np.stack([shares[0].sum(1), shares[1].sum(0)]))
    arms = np.stack([shares.sum((0, 2)), shares.sum((0, 1))])
    sample["P(y|do(x))"] = Table(["x", "y"], [rng.multinomial(500, arm) for arm in arms])
    return tables | {"P(y|do(x))": Table(["x", "y"], arms)}, sample


def selected(rng: Rng) -> Study:
    joint = rng.dirichlet([3] * 4).reshape(2, 2) * rng.uniform(0.5, 0.95, 2)
    tables, sample = counted(rng, 2000, xy=joint / joint.sum(), s=np.array([1 - joint.sum(), joint.sum()]))
    for each in (tables, sample):
        each["P(x,y|s=1)"] = each.pop("P(x,y)")
    return tables, sample


def rows(joint: Any, people: int, rng: Rng) -> pandas.DataFrame:
    cells = rng.choice(joint.size, people, p=joint.ravel() / joint.sum())
    return pandas.DataFrame(dict(zip("zxy", np.unravel_index(cells, joint.shape), strict=True)))


def weighted(rng: Rng) -> Study:
    joint, rates = trial(types(rng)), rng.uniform(0.2, 1, (2, 2, 2))
    frame = rows(joint * rates, 2000, rng)
    frame["w"] = rng.uniform(0.5, 1.5, len(frame)) / rates[frame.z, frame.x, frame.y]
    return {"P(z,x,y)": Table(list("zxy"), joint)}, {"P(z,x,y)": {"data": frame, "weights": "w"}}


def clustered(rng: Rng) -> Study:
    """Sixty schools, each in one arm, and each with its own mix of types."""
    shares, schools = types(rng), []
    shares /= shares.sum()
    for school in range(60):
        joint = trial(rng.gamma(10 * shares))
        joint[rng.integers(2)] = 0
        schools.append(rows(joint, 40, rng).assign(school=school))
    sample = {"data": pandas.concat(schools), "clusters": "school"}
    return {"P(z,x,y)": Table(list("zxy"), trial(shares))}, {"P(z,x,y)": sample}


DESIGNS = {
    "instrument": Design(TRIAL, lambda rng: counted(rng, 2000, zxy=trial(types(rng)))),
    "200 people": Design(TRIAL, lambda rng: counted(rng, 200, zxy=trial(types(rng)))),
    "useless instrument": Design(TRIAL, tied),
    "no treated controls": Design(TRIAL, lambda rng: counted(rng, 2000, zxy=trial(types(rng, 0, 0)))),
    "rare outcome": Design(TRIAL, lambda rng: counted(rng, 2000, zxy=trial(types(rng, 0, 0, 0.01)))),
    "on an inequality": Design(TRIAL, on_the_edge, increasing=("z -> x",)),
    "compliers": Design(
        TRIAL,
        lambda rng: counted(rng, 2000, zxy=trial(types(rng, 0))),
        "P(y[x]=1|x[z=1]=1,x[z=0]=0)",
        ("z -> x",),
    ),
    "20 strata": Design(f"{TRIAL}; c -> x; c -> y", strata),
    "necessity": Design("x -> y; x <-> y", two_studies, "P(y[x=0]=0|x=1,y=1)"),
    "selection on the outcome": Design("x -> y; x <-> y; y -> s", selected),
    "survey weights": Design(TRIAL, weighted),
    "60 clusters": Design(TRIAL, clustered),
}


def results(design: Design, studies: int, seed: int) -> Iterator[list[bool] | None]:
    """For each study: whether the intervals hold the last row and each contrast. None if it is refuted."""
    for study in range(studies):
        true, found = (
            bounds(design.graph, tables, design.query, increasing=design.increasing, seed=study)
            for tables in design.draw(np.random.default_rng([seed, study]))
        )
        pairs = zip((true.rows[-1], *true.contrasts), (found.rows[-1], *found.contrasts), strict=True)
        held = [
            not a.value
            or not b.value
            or b.value.lower - 1e-9 <= a.value.least <= a.value.most <= b.value.upper + 1e-9
            for a, b in pairs
        ]
        yield None if found.refuted else held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern for the names of designs")
    options = parser.parse_args()
    print(
        "| Design | Refuted | Risk | Risk difference | Risk ratio | Odds ratio |\n|---|---|---|---|---|---|"
    )
    for name, design in DESIGNS.items():
        if re.search(options.only, name):
            given = [each for each in results(design, options.studies, options.seed) if each]
            shares = [f"{share:.1%}" for share in np.mean(given, axis=0)]
            print(
                f"| {name} | {options.studies - len(given)} | {' | '.join([*shares, '', '', ''][:4])} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
