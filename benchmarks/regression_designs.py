"""Simulated studies with numeric covariates and a known effect, for `regression_coverage.py`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


class People:
    """Draws one variable after another. Those in `fixed` take the given value, on the same random numbers."""

    def __init__(self, count: int, seed: int, fixed: Mapping[str, Any]) -> None:
        self.count, self.rng, self.fixed = count, np.random.default_rng(seed), fixed
        self.columns: dict[str, Any] = {}

    def keep(self, name: str, values: Any) -> Any:
        self.columns[name] = np.broadcast_to(self.fixed.get(name, values), self.count)
        return self.columns[name]

    def normal(self, name: str, mean: Any = 0) -> Any:
        return self.keep(name, self.rng.normal(mean, size=self.count))

    def state(self, name: str, *odds: Any) -> Any:
        """State 0, or one of the others with these log odds against it."""
        noise = self.rng.gumbel(size=(len(odds) + 1, self.count))
        return self.keep(name, np.argmax([n + o for n, o in zip(noise, (0, *odds), strict=True)], axis=0))


Draw = Callable[..., pd.DataFrame]


@dataclass(frozen=True)
class Design:
    """The effect is the query's last contrast: every treatment's last state against its first."""

    mechanism: Callable[[People], Any]
    graph: str
    query: str = "E[y|do(x)]"
    tables: Callable[[Draw], Any] = lambda draw: draw().drop(columns=["u", "v"], errors="ignore")
    effect: Callable[[Draw], Any] = lambda draw: draw(x=1).y.mean() - draw(x=0).y.mean()
    options: Mapping[str, Any] = field(default_factory=dict)
    rows: int = 2000

    def drawing(self, rows: int, seeds: Callable[[], int]) -> Draw:
        def draw(**fixed: Any) -> pd.DataFrame:
            people = People(rows, seeds(), fixed)
            self.mechanism(people)
            return pd.DataFrame(people.columns)

        return draw


def arrows(**children: str) -> str:
    return "; ".join(
        f"{cause} -> {effect}" for effect, causes in children.items() for cause in causes.split()
    )


def confounded(p: People) -> tuple[Any, Any, Any]:
    a, b = p.normal("a"), p.keep("b", p.rng.gamma(2, size=p.count))
    return a, b, p.state("x", 0.6 * a + 0.5 * np.log(b) + 0.4 * (a > 0.5) * (b > 2) - 0.4)


def curved(p: People) -> Any:
    a, b, x = confounded(p)
    return p.normal("y", x * (1 + 0.4 * a) + np.abs(a) + np.sqrt(b) * a + 1.2 * (a > 0.5) * (b > 2))


def risk(base: float) -> Callable[[People], Any]:
    def mechanism(p: People) -> Any:
        a, b, x = confounded(p)
        return p.state("y", base + 0.6 * x + 0.7 * a + 0.2 * b)

    return mechanism


def selected(p: People) -> None:
    curved(p)
    p.state("s", 0.5 - 0.6 * p.columns["a"] + 0.7 * p.columns["x"])


def unrecorded(p: People) -> None:
    y = curved(p)
    p.state("r", 1.3 - 0.6 * p.columns["x"] + 0.5 * np.tanh(y - 1))


def misread(name: str, mechanism: Callable[[People], Any]) -> Callable[[People], Any]:
    def with_reading(p: People) -> None:
        mechanism(p)
        p.state("w", 4.5 * p.columns[name] - 2.5)

    return with_reading


def validated(name: str) -> Callable[[Draw], Any]:
    kept = sorted({"a", "b", "x", "y", "w"} - {name})
    return lambda draw: {f"P({','.join(kept)})": draw()[kept], f"P(w|{name})": draw()[["w", name]][:800]}


def cases_and_controls(draw: Draw) -> Any:
    people = pd.concat([draw() for _ in range(6)])
    study = people.groupby("y").head(len(people) // 18)
    return {"P(a,b,x|y)": study, "P(y)": draw()[["y"]]}


def three_periods(p: People) -> None:
    u, marker, x, total = p.normal("u"), 0.0, 0, 0
    for t in "123":
        marker = p.normal(f"l{t}", 0.5 * marker - 0.5 * x + 0.6 * u)
        x = p.state(f"x{t}", 0.5 * marker + 0.6 * x - 0.3)
        total = total + 0.5 * x + 0.3 * marker
    p.normal("y", total + 0.2 * marker**2 + u)


def three_doses(p: People) -> None:
    a, b = p.normal("a"), p.normal("b")
    x = p.state("x", 0.4 * a, 0.7 * a - 0.4 * np.abs(b))
    p.normal("y", 0.5 * x + 0.3 * x * a + a + np.cos(2 * b))


def mediated(p: People) -> None:
    c, u = p.normal("c"), p.normal("u")
    x = p.state("x", 0.5 * c + u)
    m = p.state("m", x + 0.3 * c - 0.5, 1.6 * x - 0.4 * c - 1)
    p.state("y", 0.7 * m + 0.4 * c + u - 1)


def mediation(p: People) -> None:
    c = p.normal("c")
    x = p.state("x", 0.5 * c)
    m = p.normal("m", 0.7 * x + 0.4 * c**2)
    p.state("y", 0.4 * x + 0.6 * m - 0.3 * c - 1)


def villages(p: People) -> None:
    """Whole villages are treated, more often the high ones, and the young are undersampled."""
    village = p.keep("village", np.arange(p.count) // 25)
    height, luck, shared = p.rng.normal(size=(3, village[-1] + 1))[:, village]
    a, b = p.keep("a", height), p.normal("b")
    x = p.keep("x", 1 * (0.4 * a + luck > 0))
    p.normal("y", x * (0.5 + 0.5 * b) + 0.7 * a + b + 0.5 * shared)
    p.keep("weight", 1 + np.exp(-0.5 - 0.7 * b))


def by_weight(draw: Draw) -> Any:
    people = draw()
    return people[np.random.default_rng(0).random(len(people)) < 1 / people.weight]


def sites(p: People) -> None:
    site = p.keep("a", p.rng.integers(40, size=p.count))
    quality, b = np.sin(site**2), p.normal("b")
    p.state("y", 0.5 * p.state("x", 0.8 * quality + 0.4 * b) + quality + 0.4 * b - 2.5)


def many(p: People) -> None:
    score = sum(p.normal(f"c{number}") / (1 + number) ** 0.7 for number in range(30))
    p.normal("y", p.state("x", 0.6 * score) + score + 0.2 * score**2)


def numeric_napkin(p: People) -> None:
    u, v = p.normal("u"), p.normal("v")
    z = p.normal("z", 0.4 * p.normal("w", 0.7 * (u + v)))
    p.normal("y", p.state("x", 0.6 * z + u) + 1.5 * v)


def proxied(p: People) -> None:
    c = p.normal("c")
    u = p.state("u", 0.5 * c)
    z = p.normal("z1", 1.5 * u) + p.state("z2", 2.5 * u - 1)
    w = p.normal("w1", 1.5 * u + np.abs(c)) + p.normal("w2", u)
    p.normal("y", p.state("x", u + 0.3 * z + 0.3 * c - 1) * (1 + u) + 1.5 * u + 0.2 * w + c**2)


def skewed_proxy(p: People) -> None:
    u = p.normal("u")
    z, _ = p.normal("z", u), p.keep("w", p.rng.lognormal(u, 0.5))
    p.normal("y", p.state("x", u + 0.3 * z) + 2 * u)


def curved_in_hidden(p: People) -> None:
    """No bridge of the assumed form exists, so this design shows a limit."""
    u = p.normal("u")
    z, _ = p.normal("z", u), p.normal("w", u)
    p.normal("y", p.state("x", u + 0.3 * z) + 2 * u + 0.6 * u**2)


def proxied_mediation(p: People) -> None:
    u = p.normal("u")
    z, _ = p.normal("z", 1.2 * u), p.normal("w", 1.2 * u)
    x = p.state("x", 0.5 * u + 0.2 * z)
    p.normal("y", 0.6 * x + 0.8 * p.normal("m", 0.6 * x + 0.5 * u) + u)


def in_stratum(draw: Draw) -> Any:
    return (draw(x=1).y - draw(x=0).y)[draw().g == 1].mean()


def grouped(p: People) -> None:
    g = p.state("g", -0.7)
    a = p.normal("a", 0.6 * g)
    p.normal("y", p.state("x", 0.7 * a - 0.5 * g) * (0.5 + g + 0.5 * a) + a**2 / 2)


ADJUSTED = arrows(x="a b", y="a b x")
COVARIATES = " ".join(f"c{number}" for number in range(30))
TWO_PROXIES, CONTINUOUS = arrows(z="u", w="u", x="u z", y="u x"), {"states": {"u": "continuous"}}
RISK = "P(y|do(x))"
DESIGNS = {
    "back door": Design(curved, ADJUSTED),
    "back door, 300 rows": Design(curved, ADJUSTED, rows=300),
    "30 covariates": Design(many, arrows(x=COVARIATES, y=f"x {COVARIATES}")),
    "risk of 2%": Design(risk(-4.9), ADJUSTED, RISK),
    "40 sites": Design(sites, ADJUSTED, RISK, options={"states": {"a": 40}}),
    "three doses": Design(three_doses, ADJUSTED, effect=lambda draw: (draw(x=2).y - draw(x=0).y).mean()),
    "in a stratum": Design(grouped, arrows(a="g", x="a g", y="a g x"), "E[y|do(x),g]", effect=in_stratum),
    "weights and clusters": Design(
        villages, ADJUSTED, tables=by_weight, options={"weights": "weight", "clusters": "village"}
    ),
    "three periods": Design(
        three_periods,
        arrows(l1="u", x1="l1", l2="u l1 x1", x2="l2 x1", l3="u l2 x2", x3="l3 x2", y="u l1 l2 l3 x1 x2 x3"),
        "E[y|do(x1,x2,x3)]",
        effect=lambda draw: (draw(x1=1, x2=1, x3=1).y - draw(x1=0, x2=0, x3=0).y).mean(),
    ),
    "front door, 3 states": Design(mediated, arrows(x="c u", m="c x", y="c m u"), RISK),
    "napkin of numbers": Design(numeric_napkin, arrows(w="u v", z="w", x="z u", y="x v")),
    "selection": Design(
        selected,
        f"{ADJUSTED}; {arrows(s='a x')}",
        tables=lambda draw: {"P(a,b,x,y|s=1)": draw().query("s == 1"), "P(a,b)": draw()[["a", "b"]]},
    ),
    "case-control": Design(risk(-2.8), ADJUSTED, RISK, cases_and_controls),
    "missing covariate": Design(
        unrecorded,
        f"{ADJUSTED}; {arrows(r='x y')}",
        tables=lambda draw: {"P(a*,b,x,y,r)": draw().assign(a=lambda rows: rows.a.where(rows.r == 1))},
        options={"missing": {"r": "a"}},
    ),
    "misread exposure": Design(misread("x", risk(-1.5)), f"{ADJUSTED}; x -> w", RISK, validated("x")),
    "misread outcome": Design(misread("y", risk(-1.5)), f"{ADJUSTED}; y -> w", RISK, validated("y")),
    "four proxies": Design(
        proxied,
        arrows(u="c", z1="u", z2="u", w1="u c", w2="u", x="u c z1 z2", y="u c x w1 w2"),
        options={"states": {"u": 2}},
    ),
    "skewed proxy": Design(skewed_proxy, TWO_PROXIES, options=CONTINUOUS),
    "curved in the hidden": Design(curved_in_hidden, TWO_PROXIES, options=CONTINUOUS),
    "on the treated": Design(
        curved, ADJUSTED, "E[y[x]|x=1]", effect=lambda draw: (draw(x=1).y - draw(x=0).y)[draw().x == 1].mean()
    ),
    "indirect effect": Design(
        mediation,
        arrows(x="c", m="c x", y="c x m"),
        "P(y[x=1,m[x]])",
        effect=lambda draw: (draw(x=1).y - draw(x=1, m=draw(x=0).m).y).mean(),
    ),
    "direct effect, proxies": Design(
        proxied_mediation,
        arrows(z="u", w="u", x="u z", m="u x", y="u x m"),
        "E[y[x,m[x=0]]]",
        effect=lambda draw: (draw(x=1, m=draw(x=0).m).y - draw(x=0).y).mean(),
        options=CONTINUOUS,
    ),
}
