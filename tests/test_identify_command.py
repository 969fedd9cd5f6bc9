import json

import pytest
from formula_samples import ONE_PROXY, PROXIES

from idme_asp import Formula, identify
from idme_asp.cli.main import main

THREE_WAYS = {
    "graph": "a -> x; a -> b; b -> y; x -> m; m -> y",
    "data": ["P(a,b,x,m,y)"],
    "query": "P(y|do(x))",
}
BOW = {"graph": "x -> y; x <-> y", "data": ["P(x,y)"], "query": "P(y|do(x))"}


@pytest.fixture
def run(capsys):
    def status_and_output(problem, *flags):
        data = [word for source in problem["data"] for word in ("--data", source)]
        status = main(["identify", "--graph", problem["graph"], *data, "--query", problem["query"], *flags])
        return status, capsys.readouterr().out

    return status_and_output


def test_text_has_the_status_the_formula_and_the_condition(run):
    status, text = run(PROXIES)
    assert status == 0
    assert text.startswith("identified-if\nYou have to assume that\n")
    assert "\nP(y|do(x)) = P(y|Z,x) P(W|Z,x)^+ P(W)\nprovided that\n" in text


def test_json_holds_a_formula_that_loads_back(run):
    _, text = run(PROXIES, "--format", "json", "--explain")
    result = identify(**PROXIES)
    assert json.loads(text).items() >= (result.to_dict() | {"explanation": result.explain()}).items()
    assert Formula.from_json(text) == result.formula


def test_in_latex_all_but_the_formula_and_its_conditions_is_a_comment(run):
    _, text = run(PROXIES, "--format", "latex", "--explain")
    uncommented = "\n".join(line for line in text.splitlines() if line and not line.startswith("% "))
    assert uncommented == identify(**PROXIES).formula.with_conditions()


@pytest.mark.parametrize("flags", [[], ["--all"], ["--avoid", "z"]])
def test_without_a_formula_the_exit_status_is_1_and_a_proof_is_reported_as_one(run, flags):
    problem = BOW | {"graph": "x -> y; x <-> y; z", "data": ["P(x,y,z)"]}
    status, text = run(problem, "--format", "json", *flags)
    assert status == 1
    assert (
        json.loads(text).items() >= {"status": "not-identifiable", "formula": None, "conditions": []}.items()
    )


@pytest.mark.parametrize("flags", [["--limit", "0"], ["--sufficient-sources", "--explain"], ["--avoid", "q"]])
def test_bad_flags_exit_with_2(run, flags):
    assert run(PROXIES, *flags) == (2, "")


def test_a_listing_says_whether_it_is_complete(run):
    whole, cut = (json.loads(run(THREE_WAYS, "--format=json", *f)[1]) for f in (["--all"], ["--limit", "2"]))
    assert whole["complete"] and not cut["complete"]
    assert cut["formulas"] == whole["formulas"][:2]
    assert run(THREE_WAYS, "--all", "--limit", "2")[1].endswith(cut["note"] + "\n")


def test_avoided_variables_are_in_no_formula(run):
    status, text = run(THREE_WAYS, "--avoid", "a", "--avoid", "b")
    assert (status, text) == (0, "identified\nP(y|do(x)) = Σ_m P(m|x) Σ_{x'} P(y|x',m) P(x')\n")


def test_sufficient_sources_are_listed_one_set_a_line(run):
    problem = ONE_PROXY | {"data": [*ONE_PROXY["data"], "P(y|do(x))"]}
    status, text = run(problem, "--sufficient-sources")
    assert (status, set(text.splitlines())) == (0, {"P(y|do(x))", "P(x,y,w); P(w|u)"})
