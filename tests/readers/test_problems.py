"""From text, files and options to a checked problem."""

import argparse
import contextlib
import json
import random

import pytest
from test_graph_formats import GML, STUDY, TETRAD

from idme_asp import InputError, identify
from idme_asp.cli.options import add_problem_arguments, add_search_arguments, problem_from
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.files import problem_from_dict, read_problem, to_toml
from idme_asp.problem.graph import Graph
from idme_asp.problem.problem import make_problem

BASE = {"graph": "dose -> y; u -> y; y -> r", "data": ["P(dose,y)"], "query": "P(y|do(dose))"}
MISSING = {"missing": {"r": "y"}}


def changed(**keys):
    return problem_from_dict(BASE | keys)


@pytest.mark.parametrize(
    "text", ["P(y|do(dose,u),r)", " p ( y | r , do( dose ) , do(u) ) ", "Pr(y ∣ Do(dose), r, do(u))"]
)
def test_distribution_as_people_type_it_keeps_its_text(text):
    assert changed(data=[text]).sources == (Distribution(("y",), ("r",), ("dose", "u"), (), text),)


@pytest.mark.parametrize(
    "data", ["\n P(y|u)\r\n\n p(u) # outside\n", "P(y|u); p(u)", "P(y|u), p(u)", ["P(y|u)\np(u)"]]
)
def test_several_distributions_in_one_string(data):
    assert [source.text for source in changed(data=data).sources] == ["P(y|u)", "p(u)"]


def test_missing_data_in_the_words_of_dosearch():
    problem = changed(data="p(y*,r)", missing="r : y")
    assert (problem.missing, problem.states) == ({"r": "y"}, {"r": 2})
    assert "y*" not in problem.graph.names


def test_an_accent_is_the_same_however_it_is_encoded():
    problem = make_problem("\u00e9 -> y; e\u0301 <-> y", "P(e\u0301,y)", "P(y)", {"e\u0301": 3.0})
    assert (problem.graph.names, problem.states) == (("\u00e9", "y"), {"\u00e9": 3})


def test_a_pin_may_be_a_label():
    assert changed(query="P(y=-1|do(dose=high))", states="dose=2").query.pins == (
        ("y", "-1"),
        ("dose", "high"),
    )
    assert changed(query="P(y|do(dose=20))", states="dose=2", tables={}).query.pins == (("dose", "20"),)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": ["P(Dose,y)"]}, "unknown variable 'Dose'; did you mean 'dose'"),
        ({"query": "P(y|do(y))"}, "both an outcome and intervened on"),
        ({"data": ["P(y,y)"]}, "named twice"),
        ({"data": ["P(y|"]}, "expected a variable but found the end"),
        ({"data": "P(y)\nP(u"}, r"'P\(u'"),
        ({"data": ["P(y) * P(u)"]}, "expected 'P"),
        ({"data": [["y"]]}, "list of strings"),
        ({"query": ["P(y)"]}, "one string"),
        ({"query": None}, "no query"),
        ({"graph": None}, "no graph"),
        ({"states": {"U": 2}}, "did you mean 'u'"),
        *(({"states": {"u": count}}, "2 or more") for count in (1, 2.5, "3", True, None)),
        ({"states": {"u": 10**9}}, "more than 10,000 states"),
        ({"states": [3]}, "such as u=3"),
        ({"states": "u=2,u=3"}, "two values"),
        ({"states": {"u": 2}, "data": ["P(y|u=2)"]}, "numbered 0 to 1"),
        ({"states": {"u": 2}, "data": "P(y|u=a) P(y|u=b) P(y|u=c)"}, "has 2 states, but pins name a, b, c"),
        ({"data": ["P(y*)"]}, "declare its indicator"),
        ({"missing": {"r_y": "y"}}, "must be in the graph"),
        ({"missing": {"r": "r"}}, "always recorded"),
        ({"missing": {"r": "y", "u": "y"}}, "two indicators"),
        (MISSING | {"graph": "dose -> y -> y* <- r"}, "cannot be in the graph"),
        (MISSING | {"states": {"r": 3}}, "has 2 states"),
        (MISSING | {"query": "P(y*)"}, "only data"),
        (MISSING | {"data": "P(u|do(y*))"}, "cannot be intervened on"),
        (MISSING | {"data": "P(y*,y)"}, "write r in its place"),
        (MISSING | {"data": "P(y*=1)"}, "cannot be pinned"),
        (MISSING | {"data": "P(y*|r=0)"}, "holds nothing"),
        (MISSING | {"data": "P(r|y*)"}, "already fixes"),
        (MISSING | {"data": "P(u|r=yes)"}, "an indicator is 1"),
    ],
)
def test_bad_problem_is_refused_with_its_cause(keys, message):
    with pytest.raises(InputError, match=message):
        changed(**keys)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.toml", b'querry = "P(y)"', "did you mean 'query'"),
        ("p.toml", b"graph = x -> y", "not valid TOML.*line 1"),
        ("p.toml", b"version = 2", "reads version 1"),
        ("p.toml", bytes(range(256)), "no text in UTF-8"),
        ("p.json", b'{"data": [], "data": []}', "given twice"),
        ("p.json", b"[]", "one object"),
        ("p.json", b"[" * 5000, "nested too deeply"),
        ("p.jsonl", b"{}", "idme batch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_problem(tmp_path / name)


def test_graph_file_is_found_beside_its_problem_file(tmp_path):
    (tmp_path / "study.dagitty").write_text(STUDY, encoding="utf-8-sig")
    (tmp_path / "p.json").write_text('{"graph": "study.dagitty"}')
    for name in ("p.json", "study.dagitty"):
        assert read_problem(tmp_path / name).as_dict() == make_problem(STUDY).as_dict()


def test_options_are_laid_over_the_file(tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(BASE | {"states": {"u": 2, "y": 5}}))
    parser = argparse.ArgumentParser()
    add_problem_arguments(parser)
    add_search_arguments(parser)
    flags = "--data P(y*) --data P(u) --states u=3,dose=4 --missing r=y --rules none"
    options = parser.parse_args([str(tmp_path / "p.json"), *flags.split()])
    wanted = {"data": ["P(y*)", "P(u)"], "states": {"u": 3, "y": 5, "dose": 4, "r": 2}}
    assert problem_from(options).as_dict() == BASE | MISSING | wanted
    assert options.rules == []


def test_any_names_survive_a_problem_file(tmp_path):
    rng = random.Random(0)
    pieces = [*"Pab.1ö😀 #;,|=(){}[]\"\\/'", "do", "->", "dag", "Graph Nodes:", "bb=", ".dot"]
    for _ in range(300):
        names = sorted({"".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(9)})
        a, b, c = rng.sample(names, 3)
        graph = Graph(names, [(a, b)], [(b, c)])
        query = Distribution((a,), (b,), (c,), ((b, "one"),))
        (tmp_path / "p.toml").write_text(
            to_toml(make_problem(str(graph), [str(query)], str(query), {c: 3}), "A\ncomment"),
            encoding="utf-8",
        )
        problem = read_problem(tmp_path / "p.toml")
        assert (set(problem.graph.names), problem.graph.directed) == (set(names), ((a, b),))
        assert (problem.query[:4], problem.sources[0][:4], problem.states) == (query[:4], query[:4], {c: 3})


SAMPLES = [
    {"graph": STUDY},
    {"graph": GML.format('edge [source 0 target 1 dir "both"]'), "data": "P(a)", "query": "P(größe|do(a))"},
    {"graph": TETRAD.format("a --> b dd"), "query": "P(b|do(a))"},
    {"graph": "digraph g { edge [dir=both]; a:e -> {b c} a [label=<x>] }", "data": "P(a,b)", "query": "P(b)"},
    BASE | {"data": "P(y*,r|do(dose=1))\np(u)", "states": "dose=3,u=2", "missing": "r:y"},
]


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        patch = rng.choice(["", text[other : other + 8], rng.choice('{}[]()"\\<->;:,=*#|@&\n\0 ²1o\ud800')])
        text = text[:start] + patch + text[start + rng.randint(0, 4) :]
    return text


def test_damaged_text_is_read_or_refused_but_never_crashes(rounds=3000, seed=0):
    rng, read = random.Random(seed), 0
    for _ in range(rounds):
        sample = rng.choice(SAMPLES)
        key = rng.choice(list(sample))
        with contextlib.suppress(InputError):
            problem_from_dict(sample | {key: damaged(sample[key], rng)})
            read += 1
    assert 0 < read < rounds


@pytest.mark.parametrize("slip", ["aeg", "Age", "agee", "aje"])
def test_a_misspelled_confounder_gets_a_note(slip):
    result = identify(f"age -> smoke -> mi; {slip} -> mi", ["P(age,smoke,mi)"], "P(mi|do(smoke))")
    assert f"{slip!r}, so it is hidden; did you mean 'age'?" in str(result)
    assert result.to_dict()["notes"] == result.notes


@pytest.mark.parametrize("edges", ["ses -> x; ses -> sex", "sex2 -> y", "u -> y", "diet -> y"])
def test_other_hidden_variables_get_no_note(edges):
    assert "notes" not in identify(f"sex -> x -> y; {edges}", ["P(sex,x,y)"], "P(y|do(x))").to_dict()


def test_a_state_with_signs_is_told_to_take_quotes():
    with pytest.raises(InputError, match='age="65\\+"'):
        identify("z -> x -> y", ["P(x,y,z)"], "P(y|do(x),z=18-39)")
