import json
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sympy
from formula_samples import (
    FRONT_DOOR,
    ONE_PROXY,
    PROXIES,
    arbitrary_tables,
    dyadic_model,
    exact_table,
    formula_for,
    leaf,
    listed_results,
    tangled_formula,
    with_eigenvectors,
    with_linear_system,
)

from idme_asp import EvaluationError, Formula, InputError, Result, Status, generate, identify
from idme_asp.expression import tree
from idme_asp.kernel.step import in_order
from idme_asp.models.check import formula_fault
from idme_asp.models.random import RandomModel
from idme_asp.problem.problem import make_problem

STORED = Path(__file__).parents[1] / "fixtures" / "formula-version-1.json"


def samples(count):
    found = [(result.problem, result.formula) for result in listed_results(count)]
    return [*found, with_eigenvectors(), with_linear_system()]


def deep_formula():
    problem, expression = make_problem("x -> y", ["P(x,y)"], "P(x,y)"), leaf("P(y|x)")
    for _ in range(2000):
        expression = tree.Quotient(tree.Product((expression, expression)), expression)
    return problem, formula_for(problem, expression)


def test_every_listed_formula_loads_back_from_json_and_gives_the_truth():
    evaluated = 0
    for problem, formula in samples(60):
        loaded, model = Formula.from_json(formula.to_json()), RandomModel(problem, 3)
        assert loaded == formula
        try:
            answer, truth = loaded.evaluate(model.tables()), model.table(problem.query)
        except EvaluationError:
            assert formula.conditions
            continue
        assert answer.along(truth.variables) == pytest.approx(truth.values, abs=1e-6)
        evaluated += 1
    assert evaluated > 90


def test_a_stored_formula_of_version_1_still_evaluates():
    model = RandomModel(make_problem(**PROXIES), 0)
    formula = Formula.from_json(STORED.read_bytes())
    assert len({type(node) for node in tree.walk(formula.expression)}) == 11
    truth = model.table(formula.query)
    assert formula.evaluate(model.tables()).along(truth.variables) == pytest.approx(truth.values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=3), "reads versions 1 and 2, not 3"),
        (lambda d: d.pop("format"), '"format": "idme-formula"'),
        (lambda d: d.update(nodes=[]), "a list of nodes"),
        (lambda d: d.update(states={"u": "2"}), "numbers of states"),
        (lambda d: d.update(query=None), "query or source: expected an object"),
        (lambda d: d["nodes"][0].update(kind=["sum"]), "node 0: expected a 'kind' among"),
        (lambda d: d["nodes"][0].update(source=1), "node 0: expected the number of one of the sources"),
        (lambda d: d["nodes"][0].update(outcomes=["u"]), "node 0: expected a margin or conditional"),
        (lambda d: d["nodes"][3].update(matrix=3), "node 3: expected the number of an earlier node"),
        (lambda d: d["nodes"][3].update(rows=["y"]), "free in the matrix"),
        (lambda d: d["nodes"].pop(), "free variables are those of"),
        (lambda d: d["nodes"].append({"kind": "unknown", "variables": ["y"]}), "part of a solution"),
    ],
)
def test_a_damaged_document_is_refused_with_the_place(change, message):
    document = json.loads(identify(**PROXIES).formula.to_json())
    change(document)
    with pytest.raises(InputError, match=message):
        Formula.from_json(json.dumps(document))


@pytest.mark.parametrize("text", ["", "P(y|x)", "[1]", None])
def test_what_is_no_document_is_refused(text):
    with pytest.raises(InputError, match="expected"):
        Formula.from_json(text)


def test_deep_formulas_and_derivations_pickle_and_load():
    problem, formula = deep_formula()
    derivation = identify(**FRONT_DOOR).derivation
    step = derivation.last
    for _ in range(2000):
        step = step._replace(premises=(step,))
    copy = pickle.loads(
        pickle.dumps(Result(problem, Status.IDENTIFIED, formula, derivation._replace(last=step)))
    )
    assert copy.formula == formula == Formula.from_json(formula.to_json())
    assert len(list(in_order(copy.derivation.last))) == len(list(in_order(step)))


def test_a_pickled_result_prints_and_explains_as_before():
    result = identify(**ONE_PROXY)
    text, copy = str(result), pickle.loads(pickle.dumps(result))
    assert (str(copy), copy.explain()) == (text, result.explain())


def at_cell(expression, names, cell):
    return expression.subs(
        {sympy.Symbol(name): state for name, state in zip(names, cell, strict=True)}
    ).doit()


def test_the_sympy_form_of_every_listed_formula_gives_the_exact_truth():
    exact = 0
    for seed, (problem, formula) in enumerate(samples(10)):
        model = dyadic_model(problem, seed)
        expression = formula.to_sympy({source.text: exact_table(model, source) for source in problem.sources})
        truth = np.asarray(exact_table(model, problem.query))
        cell = tuple(np.random.default_rng(seed).integers(truth.shape))
        value = at_cell(expression, problem.query.axes, cell)
        assert value == truth[cell] or (value is sympy.nan and formula.conditions), str(formula)
        exact += value.is_Rational
    assert exact > 20


@pytest.mark.parametrize("sample", [with_eigenvectors, with_linear_system])
def test_sympy_solves_for_eigenvectors_and_tables_exactly(sample):
    problem, formula = sample()
    model = dyadic_model(problem, 1)
    expression = formula.to_sympy({source.text: exact_table(model, source) for source in problem.sources})
    cell = (1,) * len(problem.query.axes)
    assert at_cell(expression, problem.query.axes, cell) == exact_table(model, problem.query)[cell]
    assert str(expression) and sympy.latex(expression)


def test_the_sympy_form_of_tangled_formulas_agrees_with_evaluate():
    sizes = {"E": 2, "I": 2, "E'": 2}
    for seed in range(25):
        formula = tangled_formula(seed, tuple(sizes), steps=3)
        exact, tables = arbitrary_tables(formula, sizes, seed)
        value = at_cell(formula.to_sympy(exact), sizes, (1, 0, 1))
        assert value.is_Rational
        assert float(value) == pytest.approx(formula.evaluate(tables).along(list(sizes))[1, 0, 1])


def test_tables_and_sizes_can_be_substituted_later():
    result = identify(**PROXIES)
    model = dyadic_model(result.problem, 1)
    expression = pickle.loads(pickle.dumps(result.formula.to_sympy()))
    table = sympy.Array(exact_table(model, result.problem.sources[0]))
    filled = expression.subs({sympy.Symbol(f"|{name}|"): 2 for name in "xyzw"})
    filled = filled.subs(sympy.IndexedBase("P(x,y,z,w)"), table)
    assert at_cell(filled, "yx", (1, 0)) == exact_table(model, result.problem.query)[1, 0]


def test_sympy_gives_nan_where_the_rank_condition_fails():
    expression = identify(**PROXIES).formula.to_sympy({"P(x,y,z,w)": np.full((2, 2, 2, 2), 0.0625)})
    assert at_cell(expression, "yx", (1, 0)) is sympy.nan


def test_sympy_refuses_wrong_tables_and_formulas_that_it_cannot_hold():
    formula = identify(**FRONT_DOOR).formula
    for tables, message in [({"P(x)": [1]}, "not a source"), ({"P(x,m,y)": [1, 0]}, "axes x, m, y")]:
        with pytest.raises(InputError, match=message):
            formula.to_sympy(tables)
    with pytest.raises(InputError, match="what sympy can hold"):
        deep_formula()[1].to_sympy()


AWKWARD_NAMES = [
    ("do_x", "EDN1.3", "größe", "x12"),
    ("50% & #1", "a^b~c", r"\end{aligned}", "$x$"),
    ("年齢", "возраст", "αλΩο", "é, 'q' \"r\""),
    ("[a]", "<b>", "tab\there", "🙂|{"),
]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_for_any_names(tmp_path):
    formulas = [tangled_formula(seed, names, 12) for names in AWKWARD_NAMES for seed in range(8)]
    formulas += [formula for _, formula in samples(10)]
    problem = make_problem("x -> y", ["P(x,y)"], "P(x,y)")
    formulas.append(formula_for(problem, tree.Product((leaf("P(y|x)"),) * 600)))
    compiled(tmp_path, [f"${formula.to_latex()}$\n{formula.with_conditions()}\n" for formula in formulas])


def compiled(folder, body):
    """The log of a document that must compile."""
    lines = [r"\documentclass{article}\usepackage{amsmath}\begin{document}", *body, r"\end{document}"]
    (folder / "all.tex").write_text("\n".join(lines), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    log = (folder / "all.log").read_text(errors="replace")
    assert done.returncode == 0 and "Missing character" not in log, done.stdout[-1500:]
    return log


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_long_formulas_fit_a_page(tmp_path):
    names = ("NeuromuscularFatigue", "WarmUp_WMW", "body mass index", "x12")
    formulas = [tangled_formula(seed, names, 12) for seed in range(12)]
    for family, size in ("proxied", 30), ("studies", 40), ("pieces", 60), ("classic", 60):
        results = (identify(case["graph"], case["data"], case["query"]) for case in generate(family, size, 2))
        formulas += [result.formula for result in results if result.formula]
    assert "Overfull" not in compiled(
        tmp_path, [f"Then\n{formula.with_conditions()}\n" for formula in formulas]
    )
    assert all(len(line) <= 100 for formula in formulas for line in str(formula).splitlines())


def test_jupyter_shows_the_conditions_and_keeps_names_as_text():
    assert "provided that" in identify(**PROXIES)._repr_latex_()
    shown = identify('"<b>$" -> 年', ['P("<b>$",年)'], 'P(年|do("<b>$"))')._repr_latex_()
    assert "年" in shown and "<b>" not in shown and "$" not in shown[2:-2].replace(r"\$", "")
    assert identify("x -> y; x <-> y", ["P(x,y)"], "P(y|do(x))")._repr_latex_() is None


def test_sympy_refuses_counts():
    formula = identify("x -> y", ["P(x,y)"], "P(y)").formula
    with pytest.raises(InputError, match="look like counts"):
        formula.to_sympy({"P(x,y)": [[10, 20], [30, 40]]})


RELEASED = [
    json.loads(line) for line in STORED.with_name("formulas-0.1.0.jsonl").read_text("utf-8").splitlines()
]


@pytest.mark.parametrize("case", RELEASED, ids=lambda case: case["problem"]["query"])
def test_formulas_of_the_first_release_open_whole(case):
    formula = Formula.from_json(json.dumps(case["stored"]))
    assert json.loads(formula.to_json()) == case["stored"]
    assert formula_fault(make_problem(**case["problem"]), formula) is None
    assert str(formula) and formula.with_conditions() and formula.to_sympy() is not None


def test_those_formulas_hold_all_16_kinds_of_node_of_version_1():
    assert len({node["kind"] for case in RELEASED for node in case["stored"]["nodes"]}) == 16
