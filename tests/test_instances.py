"""Every problem file gives the status that it states, and its formula is right in every form."""

import re
from pathlib import Path

import pytest
from test_explanation import is_true

from idme_asp import Formula, Status, counterexample
from idme_asp.explanation.steps import explained_steps
from idme_asp.identification import solve
from idme_asp.kernel.rulebook import RULES
from idme_asp.models.check import formula_fault
from idme_asp.problem.files import read_problem, read_problem_file
from idme_asp.refutation.jacobian import jacobian_verdict

ROOT = Path(__file__).parent.parent
FILES = sorted(path for path in (ROOT / "instances").glob("*/*.toml") if path.parent.name != "data")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_instance_has_its_stated_answer(path):
    problem = read_problem(path)
    result = solve(problem)
    assert result.status == read_problem_file(path)["expect"]
    assert path.read_text(encoding="utf-8").startswith("# ")
    if result.formula:
        assert formula_fault(problem, result.formula) is None
        assert Formula.from_json(result.formula.to_json()).expression is result.formula.expression
        assert result.formula.to_latex() and result.explain()
        for derivation in result.derivations:
            graph, steps = derivation.setting.problem.graph, explained_steps(derivation)
            assert all(is_true(graph, claim) for step in steps for claim in step.independences)
    elif result.status == Status.NOT_FOUND:
        assert jacobian_verdict(problem).allows_formula


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("proxies/two-conditionals", "normalise"),
        ("paper/proposition1-wide", "intermediary"),
        ("beyond/rake", "rake"),
        ("paper/fig1b", "invert"),
        ("paper/fig1c", "proxy"),
        ("proxies/hidden-mediator", "bridge"),
        ("beyond/three-state-confounder", "eigen"),
        ("beyond/differential-proxies", "eigen"),
        ("beyond/matched-strata", "eigen"),
        ("beyond/unhelpful-study", "eigen"),
        ("beyond/instrument-within-c-factor", "instrument"),
        ("beyond/instrument-and-proxy", "instrument"),
        ("beyond/narrow-error-rates", "linear"),
        ("beyond/stacked-instruments", "linear"),
    ],
)
def test_each_rule_can_be_switched_on_alone(name, rule):
    problem = read_problem(ROOT / "instances" / f"{name}.toml")
    helpers = ["invert"] if rule == "eigen" or name.endswith("rates") else []
    assert solve(problem, rules=helpers).formula is None
    assert formula_fault(problem, solve(problem, rules=[rule, *helpers]).formula) is None


def test_the_docs_name_only_files_that_exist_and_every_rule():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
    assert all(f"`{rule}`" in (ROOT / "docs" / "rules.md").read_text(encoding="utf-8") for rule in RULES)


@pytest.mark.parametrize("name", ["two-roots", "unmatched-strata"])
def test_the_open_problems_that_claim_two_models_have_them(name):
    found = counterexample(**read_problem(ROOT / "instances" / "open" / f"{name}.toml").as_dict())
    assert found.source_gap < 1e-9 and found.query_gap > 1e-3
