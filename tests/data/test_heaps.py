"""A code for missing values stops the estimate; caps, zeros and scales that look a little like one do not."""

import shlex

import numpy as np
import pandas as pd
import pytest

from idme_asp import InputError, estimate
from idme_asp.cli.main import main
from idme_asp.data.opening import open_dataset

GRAPH = "dag { x [exposure]; y [outcome]; c -> x; c -> y; x -> y }"
ROWS = 2000


def pressure(rng):
    return rng.normal(120, 11, ROWS).round()


def score(rng):
    return rng.integers(11, size=ROWS)


def flag(rng):
    return rng.integers(2, size=ROWS)


def mixed(rng, values, others, share=0.1):
    return np.where(rng.random(ROWS) < share, rng.choice(others, ROWS), values)


CODED = {
    "score": (score, [88]),
    "score, three codes": (score, [77, 88, 99]),
    "pressure": (pressure, [0]),
    "pressure, both ends": (pressure, [0, 998]),
    "height": (lambda rng: rng.normal(1.7, 0.1, ROWS), [0]),
    "age": (lambda rng: rng.integers(20, 80, ROWS), [99]),
    "body mass": (lambda rng: rng.normal(27, 4, ROWS).round(1), [99.9]),
    "count": (lambda rng: rng.poisson(3, ROWS), [-1]),
    "count with many zeros": (lambda rng: rng.geometric(0.4, ROWS) - 1, [-1]),
    "cost": (lambda rng: rng.lognormal(6, 1, ROWS), [-1]),
    "scale, negative codes": (lambda rng: rng.integers(1, 6, ROWS), [-9, -8]),
    "score, both ends": (score, [-99, 99]),
    "flag": (flag, [9]),
    "yes is 1, no is 2": (lambda rng: 1 + flag(rng), [7, 9]),
}
HONEST = {
    "costs": lambda rng: mixed(rng, 500 + rng.gamma(2, 300, ROWS), [0]),
    "doses": lambda rng: mixed(rng, rng.integers(50, 101, ROWS), [0]),
    "mostly untreated": lambda rng: mixed(rng, rng.normal(100, 10, ROWS), [0], 0.5),
    "weights with zeros": lambda rng: mixed(rng, rng.lognormal(4.3, 0.3, ROWS), [0]),
    "top-coded ages": lambda rng: rng.integers(20, 105, ROWS).clip(max=99),
    "ages over 85 as 90": lambda rng: mixed(rng, rng.integers(20, 86, ROWS), [90]),
    "counts": lambda rng: rng.poisson(1.5, ROWS),
    "long-tailed counts": lambda rng: rng.negative_binomial(0.2, 0.1, ROWS),
    "days survived": lambda rng: mixed(rng, rng.integers(1, 9, ROWS), [30], 0.7),
    "balanced scale": lambda rng: rng.integers(-1, 2, ROWS),
    "change": lambda rng: rng.normal(4, 1.6, ROWS).round(),
    "nine points": lambda rng: rng.integers(1, 10, ROWS),
    "four doses": lambda rng: rng.choice([0, 10, 50, 100], ROWS),
    "tripled doses": lambda rng: rng.choice([0, 1, 3, 9], ROWS),
    "days of treatment": lambda rng: rng.choice([0, 1, 7], ROWS),
}


def study(rng, **columns):
    return pd.DataFrame({name: flag(rng) for name in "cxy"} | columns)


@pytest.mark.parametrize("name", ["y", "c"])
@pytest.mark.parametrize("kind", CODED)
def test_a_code_is_named_with_its_rows_and_both_ways_on_work(kind, name):
    rng, (draw, codes) = np.random.default_rng(0), CODED[kind]
    frame = study(rng, **{name: mixed(rng, draw(rng), codes)})
    with pytest.raises(InputError) as caught:
        open_dataset(GRAPH, frame).records(0, [name])
    said, rows = str(caught.value), frame[name].isin(codes).sum()
    assert f"{name!r} has {' or '.join(map(str, codes))} in {rows} of 2,000 rows" in said
    where, states = (
        shlex.split(said.partition(option)[2])[0].rstrip(";") for option in ("--where", "--states")
    )
    assert len(open_dataset(GRAPH, frame, where=where).records(0, [name]).rows) == ROWS - rows
    assert len(open_dataset(GRAPH, frame, states=states).records(0, [name]).rows) == ROWS


@pytest.mark.parametrize("kind", HONEST)
def test_honest_columns_pass(kind):
    for seed, rows in enumerate([40, 200, ROWS] * 4):
        rng = np.random.default_rng(seed)
        assert not open_dataset(GRAPH, study(rng, y=HONEST[kind](rng))[:rows]).kinds(["y"])["y"].fault


def test_a_dose_may_be_zero():
    rng = np.random.default_rng(0)
    assert not open_dataset(GRAPH, study(rng, x=mixed(rng, pressure(rng), [0]))).kinds(["x"])["x"].fault


def test_one_code_among_scores_stops_and_a_table_of_counts_is_judged_by_its_people():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="has 88 in 1 of"):
        estimate(GRAPH, study(rng, y=[88, *score(rng)[1:]]))
    frame = study(rng, y=mixed(rng, flag(rng), [9]))
    with pytest.raises(InputError, match=f"has 9 in {(frame.y == 9).sum()} of"):
        estimate(GRAPH, frame.value_counts().reset_index())


def test_a_heap_that_may_be_true_is_shown_with_the_range(tmp_path, capsys):
    rng = np.random.default_rng(0)
    frame = study(rng, y=HONEST["days survived"](rng))
    frame.to_csv(tmp_path / "days.csv", index=False)
    assert main(["estimate", "--graph", GRAPH, str(tmp_path / "days.csv")]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "ranges: y 1 to 30" in printed
    assert f"y is 30 in {(frame.y == 30).sum():,} rows, apart from its other values (1 to 8)" in printed
