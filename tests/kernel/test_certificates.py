"""A certificate gives its formula back, and a changed one is refused unless its steps still hold."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import pytest

from idme_asp import InputError, identify, identify_all, verify
from idme_asp.cli.main import main
from idme_asp.expression.build import fraction
from idme_asp.kernel.certificates.reading import verified
from idme_asp.kernel.rulebook import RULEBOOK
from idme_asp.kernel.verify import Verifier

ROOT = Path(__file__).parent.parent.parent
FILES = [
    path for folder in ("paper", "proxies", "beyond") for path in (ROOT / "instances" / folder).glob("*.toml")
]
FRONT_DOOR = ("x -> m; m -> y; x <-> y", ["P(x,m,y)"], "P(y|do(x))")
SELECTED = ("z -> x; z -> y; x -> y; z -> s", ["P(x,y,z|s=1)", "P(z)"], "P(y|do(x))")
MISSING = ("x -> y; x -> r", ["P(x,y*,r)"], "P(y)", None, None, 60, {"r": "y"})
TREATED = ("z -> x; z -> y; x -> y", ["P(z,x,y)"], "P(y[x=1]|x=0)")
CHANGES = int(os.environ.get("IDME_PROBLEMS", 1500))


@cache
def results():
    found = [identify(path) for path in sorted(FILES)] + [
        identify(*each) for each in (SELECTED, MISSING, TREATED)
    ]
    return [result for result in found if result.formula]


def document(*arguments):
    return json.loads(identify(*arguments).certificate())


def test_each_instance_gets_its_formula_back():
    for result in results():
        assert verify(result.certificate()) == result.formula
    assert len(results()) > 20


def test_the_first_version_still_verifies():
    formula = verify((ROOT / "tests" / "fixtures" / "certificate-version-1.json").read_bytes())
    assert str(formula.query) == "P(y|do(x))" and formula.conditions


def test_listed_formulas_and_those_that_avoid_something_have_certificates():
    problem = (
        "a -> x; a -> b; b -> y; x -> m; m -> y; c -> y",
        ["P(a,b,c,x,m,y)", "P(y|do(x))"],
        "P(y|do(x))",
    )
    listed = [
        *identify_all(*problem, limit=6),
        *identify_all(*problem, avoid=["a", "c", "P(y|do(x))"], limit=2),
    ]
    assert len(listed) > 6
    assert [verify(result.certificate()) for result in listed] == [result.formula for result in listed]


@pytest.mark.parametrize(
    "arguments",
    [
        ('"a b" -> "é.csv"; "x/y" -> "a b"', ['P("é.csv" , "a b")'], 'P("é.csv"|do("a b"="65+"))'),
        ('"graph.txt"', ['P("graph.txt")'], 'P("graph.txt")'),
        ("y; z; x; x -> y; z -> y", ["P(z,x,y)"], "E[y|do(x)]", {"y": "continuous"}),
    ],
)
def test_odd_names_orders_and_means_survive(arguments):
    result = identify(*arguments)
    assert verify(result.certificate()) == result.formula


def test_without_a_formula_there_is_no_certificate():
    with pytest.raises(InputError, match="no formula to certify"):
        identify("x -> y; x <-> y", ["P(x,y)"], "P(y|do(x))").certificate()


@pytest.mark.parametrize(
    ("problem", "key", "value", "message"),
    [
        (FRONT_DOOR, "graph", "x -> m; m -> y; x <-> y; x -> y", r"step \d.* does not hold"),
        (FRONT_DOOR, "graph", "x -> m; m -> y; x <-> y; m <-> y", r"step \d.* does not hold"),
        (FRONT_DOOR, "data", ["P(x,y)"], "must be outcomes of the whole"),
        (FRONT_DOOR, "data", ["P(x,m,y=1)"], "gives no table with the pins"),
        (FRONT_DOOR, "query", "P(y|x)", "must give the query"),
        (SELECTED, "data", ["P(x,y,z|s=0)", "P(z)"], "gives no table with the pins"),
        (SELECTED, "data", ["P(x,y,z|s=1)"], "no source with the number 2"),
        (SELECTED, "graph", "z -> x; z -> y; x -> y; y -> s", "does not hold"),
        (MISSING, "graph", "x -> y; y -> r", "does not hold"),
        (FRONT_DOOR, "graph", "instances/paper/fig1c.toml", "certificate, problem"),
        (FRONT_DOOR, "state", {}, "unknown key 'state'"),
    ],
)
def test_a_changed_problem_is_refused(problem, key, value, message):
    changed = document(*problem)
    changed["problem"][key] = value
    with pytest.raises(InputError, match=message):
        verify(json.dumps(changed))


def test_a_change_that_the_steps_do_not_rest_on_is_accepted():
    changed = document(*FRONT_DOOR)
    changed["problem"] |= {"graph": FRONT_DOOR[0] + "; y -> w", "data": ["P(w,y,m,x)", "P(w)"]}
    assert verify(json.dumps(changed)).sources[0].text == "P(w,y,m,x)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected the JSON text"),
        (b"\xff\x00\xfe", "expected the JSON text"),
        (None, "expected the JSON text"),
        ("[" * 100_000, "expected the JSON text"),
        ('{"format": "idme-formula"}', '"format": "idme-certificate"'),
        ('{"format": "idme-certificate", "version": 2}', "reads version 1, not 2"),
        ('{"format": "idme-certificate", "version": 1}', "expected an object as 'problem' but found nothing"),
    ],
    ids=range(7),
)
def test_what_is_no_certificate_gets_a_message(text, message):
    with pytest.raises(InputError, match=message):
        verify(text)


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def mutated(original, random):
    copy = json.loads(original)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        spots = list(places(copy))
        holder, key = random.choice(spots)
        old, kind = holder[key], random.random()
        alike = [other[at] for other, at in spots if at == key or type(other[at]) is type(old)]
        if kind < 0.1:
            del holder[key]
        elif kind < 0.2:
            holder[key] = random.choice([None, True, -1, 0, 10**30, 1.5, "", "é\0", [], [[]], {}, {"a": {}}])
        elif kind < 0.3 and isinstance(holder, list):
            holder.insert(key, json.loads(json.dumps(random.choice(alike))))
        elif kind < 0.55 and isinstance(old, str):
            at, piece = (
                random.randrange(len(old) + 1),
                random.choice([*'xyuz,|()[]*"=1', "=1", ",u", "do(", ""]),
            )
            edge = f"; {random.choice('xyuzw')} {random.choice(['->', '<->'])} {random.choice('xyuzw')}"
            holder[key] = old + edge if "->" in old else old[:at] + piece + old[at + random.randrange(2) :]
        else:
            holder[key] = json.loads(json.dumps(random.choice([*RULEBOOK] if key == "rule" else alike)))
    return json.dumps(copy)


def test_a_changed_certificate_is_refused_or_its_formula_is_right():
    random, accepted = Random(os.environ.get("IDME_SEED", 0)), 0
    originals = [result.certificate() for result in results()]
    for _ in range(CHANGES):
        text = mutated(random.choice(originals), random)
        try:
            accepted += bool(verified(text))
        except InputError as error:
            assert str(error).startswith("certificate") and "fault in idme" not in str(error), text
    assert 0 < accepted < CHANGES / 2


def test_a_fault_in_simplification_is_caught_by_value(monkeypatch):
    text, honest = identify(*FRONT_DOOR).certificate(), Verifier.verify

    def faulty(*arguments, **options):
        derivation = honest(*arguments, **options)
        squared = fraction([derivation.formula.expression] * 2)
        return derivation._replace(formula=replace(derivation.formula, expression=squared))

    monkeypatch.setattr(Verifier, "verify", faulty)
    with pytest.raises(InputError, match="fault in idme: off by"):
        verify(text)


def test_the_command_prints_the_problem_and_the_formula_or_fails(tmp_path, capsys):
    file = tmp_path / "proof.json"
    assert main(["identify", str(ROOT / "instances/paper/fig1c.toml"), "--certificate", str(file)]) == 0
    text, _ = file.read_text(encoding="utf-8"), capsys.readouterr()
    for encoding in ("utf-8-sig", "utf-16"):
        file.write_text(text, encoding=encoding)
        assert main(["verify", str(file)]) == 0
        printed = capsys.readouterr().out
        assert all(
            part in printed for part in ("data: P(x,y,z,w)", "P(W|Z,x)^+", "provided that", "random models")
        )
    file.write_text(text.replace("u -> w", "u -> w; z -> w"), encoding="utf-8")
    assert main(["verify", str(file)]) != 0
    assert "step 4, 'P(y|do(x))' by proxy, does not hold" in capsys.readouterr().err


def test_verifying_imports_no_search_and_no_clingo():
    script = (
        "import sys; from idme_asp.cli.main import main; status = main(['verify', '-']);"
        "sys.exit(status or any(name.startswith(('clingo', 'idme_asp.search')) for name in sys.modules))"
    )
    text = identify(ROOT / "instances/beyond/stacked-instruments.toml").certificate()
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, input=text.encode(), capture_output=True)
    assert run.returncode == 0, run.stderr
