import json
from xml.etree import ElementTree

import networkx as nx
import pytest
from formula_samples import CHAIN, FRONT_DOOR, PROXIES, listed_results

from idme_asp import EvaluationError, Formula, InputError, draw, identify
from idme_asp.cli.main import main
from idme_asp.explanation.independences import Independence
from idme_asp.explanation.steps import explained_steps, explanation
from idme_asp.expression.tree import Probability, walk
from idme_asp.kernel.rulebook import checked_rules
from idme_asp.kernel.rules import calculus, linear, relabelled, routes
from idme_asp.kernel.setting import Setting
from idme_asp.kernel.verify import Derivation, verify
from idme_asp.models.random import RandomModel
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.problem import make_problem
from idme_asp.problem.term import Term


def is_true(graph, claim):
    edges = [*graph.directed, *((pair, end) for pair in graph.bidirected for end in pair)]
    cut = nx.DiGraph(
        (cause, effect)
        for cause, effect in edges
        if effect not in claim.no_edges_into
        and not (cause in claim.no_edges_out_of and effect in (claim.only_towards or graph.names))
    )
    cut.add_nodes_from(graph.names)
    everyone = {name for group in claim.groups for name in group}
    return all(nx.is_d_separator(cut, set(g), everyone - set(g), set(claim.given)) for g in claim.groups)


def test_every_independence_of_every_explanation_is_a_d_separation():
    uses = set()
    for result in listed_results(60):
        for step in explained_steps(result.derivation):
            for claim in step.independences:
                assert is_true(result.problem.graph, claim), f"{claim} in {result.problem.graph}"
                uses.add(claim.use)
    assert len(uses) == 5
    assert not is_true(identify(**PROXIES).problem.graph, Independence("", (("y",), ("z",)), ("x",), ()))


def with_true_leaves(formula, model):
    """The step's formula and tables, with each leaf as a source of its own, taken from the model."""
    leaves = [node for node in walk(formula.expression) if isinstance(node, Probability)]
    sources = tuple(Distribution(*node.arguments[1:], str(number)) for number, node in enumerate(leaves))

    def renumbered(node):
        if isinstance(node, Probability):
            return Probability(leaves.index(node), *node.arguments[1:])
        return node.with_children(renumbered)

    states = {name: len(labels) for name, labels in model.labels.items() if name in model.problem.graph.index}
    rebuilt = Formula(formula.query, renumbered(formula.expression), sources, states, {})
    return rebuilt, {source.text: model.table(source) for source in sources}


def test_the_equation_of_every_step_holds_in_a_model():
    rules = set()
    for result in listed_results(60):
        model = RandomModel(result.problem, 0)
        steps = explained_steps(result.derivation)
        assert set(steps[-1].formula.query.variables) == set(result.problem.query.variables)
        for number, step in enumerate(steps, 1):
            assert all(premise < number for premise in step.premises)
            formula, tables = with_true_leaves(step.formula, model)
            truth = model.table(formula.query)
            if step.rule == "eigen":
                continue  # holds only up to the order of the hidden states
            try:
                assert formula.evaluate(tables).along(truth.variables) == pytest.approx(
                    truth.values, abs=1e-6
                )
            except EvaluationError:
                assert formula.conditions
            rules.add(step.rule)
    assert rules >= {"source", "product", "adjust", "proxy", "invert", "intermediary"}


def test_the_proxy_step_cites_the_paper_and_its_conditions_c2_and_c3():
    text = identify(**PROXIES).explain()
    assert "4. P(y|do(x)) = P(y|Z,x) P(W|Z,x)^+ P(W)\n   by proxy, from steps 1, 2, 3 (paper: Eq. 1" in text
    assert "y independent of z given u,x" in text and "w independent of z,x given u" in text


def test_eigenvectors_are_explained_by_three_independent_views():
    setting = Setting(make_problem(**PROXIES), checked_rules(None))
    mask = setting.graph.mask
    premises = tuple(calculus.source(setting, (), setting.views[0], mask(n), mask("zx")) for n in ("wy", "w"))
    last = relabelled.eigen(setting, premises, mask("u"))
    step = explained_steps(Derivation(setting, last, None, True))[2]
    assert all(is_true(setting.graph, claim) for claim in step.independences)
    text = "\n".join(step.lines())
    assert "w independent of z,x,y given u" in text and "y independent of z given u,x" in text
    assert "up to the order of the hidden states" in text


def test_a_linear_system_is_one_step_that_cites_only_known_terms():
    problem = make_problem("x -> y", ["P(y|x)", "P(y)"], "P(x)", {"x": 2, "y": 2})
    setting, (x, y) = Setting(problem, checked_rules(None)), problem.graph.bit.values()
    channel, margin = (calculus.source(setting, (), view, y, 0) for view in setting.views)
    unknown = routes.unknown(setting, (), Term(x, 0, 0))
    last = linear.linear(setting, (unknown, calculus.product(setting, (unknown, channel), x), margin), (0,))
    *_, step = explained_steps(verify(setting, last))
    assert (step.rule, step.premises) == ("linear", (1, 2))
    assert step.independences and all(is_true(problem.graph, claim) for claim in step.independences)
    model = RandomModel(problem, 0)
    formula, tables = with_true_leaves(step.formula, model)
    assert formula.evaluate(tables).values == pytest.approx(model.table(problem.query).values)
    assert "T1(x) is a table that solves" in explanation(verify(setting, last))


def texts_by_node(svg):
    nodes = [g for g in ElementTree.fromstring(svg).iterfind(".//{*}g") if g.get("class") == "node"]
    return [[text.text for text in node.iterfind("{*}text")] for node in nodes]


def test_the_drawing_marks_hidden_variables_factors_and_proxies_without_graphviz_installed(monkeypatch):
    monkeypatch.setenv("PATH", "")
    nodes = texts_by_node(draw(identify(**PROXIES)))
    assert all(node in nodes for node in (["u", "hidden, link U"], ["w", "proxy W"], ["z", "proxy Z"]))
    front_door = draw(identify(**FRONT_DOOR))
    assert "factor P(m|do(x))" in front_door and "factor P(y|do(m))" in front_door


@pytest.mark.parametrize("name", ["<b>&amp;", "a\\Nb", 'say "]];', "größe 年", "--> x"])
def test_names_stay_text_in_drawings(name):
    written = '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
    result = identify(f"{written} -> y", [f"P({written},y)"], f"P(y|do({written}))")
    assert [name, "treatment"] in texts_by_node(draw(result))
    assert written in texts_by_node(draw(result, "derivation"))[0][0]


def test_the_derivation_has_a_box_for_each_step():
    result = identify(**CHAIN)
    assert len(texts_by_node(draw(result, "derivation"))) == len(explained_steps(result.derivation))
    with pytest.raises(InputError, match="no derivation"):
        draw(identify("x -> y; x <-> y", ["P(x,y)"], "P(y|do(x))"), "derivation")


def test_the_command_writes_the_format_that_the_name_asks_for_and_spares_its_input(tmp_path):
    problem = tmp_path / "problem.json"
    problem.write_text(json.dumps(PROXIES))
    for name, start in ("a.dot", "digraph"), ("a.SVG", "<?xml"):
        assert main(["draw", str(problem), "-o", str(tmp_path / name)]) == 0
        assert (tmp_path / name).read_text().startswith(start)
    assert main(["draw", str(problem), "-o", str(tmp_path / "a.bmp")]) == 2
    assert main(["draw", str(problem), "-o", str(problem), "--format", "dot"]) == 2
    assert json.loads(problem.read_text()) == PROXIES
