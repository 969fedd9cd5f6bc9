"""The encodings run by themselves on facts, agree with the core, and do the work of a default run."""

import subprocess
import sys
from pathlib import Path
from random import Random

import clingo
import pytest

from idme_asp import generate
from idme_asp.cli.main import main
from idme_asp.identification import solve
from idme_asp.problem.bits import members
from idme_asp.problem.files import problem_from_dict, read_problem
from idme_asp.problem.term import Term, c_factors, canon, free
from idme_asp.search import solver
from idme_asp.search.closure.splits import Splits
from idme_asp.search.solver import facts_about, graph_facts

ROOT = Path(__file__).parents[2]
STUDY = "measures(0,(w;z;x;y)). spans(0,(u;w;z;x;y)). bits((u;w;z;x;y),100). linkable(u)."
FIGURE_1C = f"edge(u,(w;z;x;y)). edge(z,x). edge(x,y). target(u;y). needed(y). :- wanted(_). {STUDY}"
FIGURE_1B = """edge(u,(w;x;y)). edge(x,y). bits((u;w;x;y),100). linkable(u). main(0).
    measures(0,(w;x;y)). spans(0,(u;w;x;y)). measures(1,w). spans(1,w)."""


def answers(encodings, facts, *options):
    control = clingo.Control(["0", "--project", "--warn=none", *options])
    for name in encodings.split():
        control.load(str(ROOT / "asp" / f"{name}.lp"))
    control.add(facts)
    control.ground([("base", [])])
    with control.solve(yield_=True) as handle:
        return [set(map(str, model.symbols(shown=True))) for model in handle]


def graphs(count):
    return (problem_from_dict(raw).graph for raw in generate("mixed", 7, count))


def test_the_term_encoding_agrees_with_canon():
    random = Random(0)
    for graph in graphs(150):
        outcomes = 1 << random.randrange(7) | 1 << random.randrange(7)
        conditions = random.getrandbits(7) & random.getrandbits(7) & ~outcomes
        active = random.getrandbits(7) | random.getrandbits(7) | outcomes | conditions
        sets = {"outcome": outcomes, "condition": conditions, "active": active}
        facts = " ".join(facts_about(name, variables, "t") for name, variables in sets.items())
        (found,) = answers(
            "term", f"{graph_facts(graph, graph.everything)} {facts} #show role/3. #show free/2."
        )
        term = canon(graph, outcomes, conditions, active)
        roles = zip(("outcome", "condition", "summed"), term, strict=True)
        expected = {f"role(t,{v},{role})" for role, variables in roles for v in members(variables)}
        assert found == expected | {f"free(t,{v})" for v in members(free(graph, term))}


def test_factorization_accepts_exactly_the_c_factors_of_each_projection():
    random = Random(0)
    for graph in graphs(25):
        projections = [random.getrandbits(6) & random.getrandbits(6) for _ in range(3)]
        whole = {dropped: Term(graph.everything & ~dropped, 0, dropped) for dropped in projections}
        factors = list({factor for term in whole.values() for factor in c_factors(graph, term)})
        facts = [facts_about("variable", graph.everything), graph_facts(graph, graph.everything)]
        for number, factor in enumerate(factors):
            facts += [
                facts_about("keeps", factor.outcomes, number),
                facts_about("sums", factor.summed, number),
            ]
            facts.append(f"factor({number},{members(factor.variables)[0]}).")
        for found in answers("factorization", " ".join(facts)):
            dropped = sum(1 << v for v in range(7) if f"dropped({v})" in found)
            true = c_factors(graph, Term(graph.everything & ~dropped, 0, dropped))
            assert [f"c_factor({n})" in found for n in range(len(factors))] == [f in true for f in factors]


def test_a_cover_is_exact_and_as_cheap_as_can_be():
    facts = "variable(1..3). c_factor(a;b;c;d). holds(a,(1;2)). holds(b,(2;3)). holds(c,3). holds(d,1)."
    assert sorted(map(sorted, answers("cover", facts))) == [["used(a)", "used(c)"], ["used(b)", "used(d)"]]
    assert answers("cover", f"{facts} price(a,5). price(b,1).")[-1] == {"used(b)", "used(d)"}


def test_overlapping_factors_leave_a_gap():
    facts = "variable(1..3). c_factor(a;b). holds(a,(1;2)). holds(b,(2;3))."
    assert not answers("cover", facts)
    assert answers("cover", f"{facts} partial.", "--heuristic=Domain")[0] in (
        {"used(a)", "gap(3)"},
        {"used(b)", "gap(1)"},
    )


def test_two_proxies_are_found_in_figure_1c():
    found = answers("term split double_proxy", FIGURE_1C)
    assert any({"link(u)", "part(middle,w,outcome)", "part(middle,z,condition)"} <= each for each in found)


@pytest.mark.parametrize("flaw", ["edge(z,w).", "edge(z,y).", "confounded(x,y)."])
def test_two_proxies_are_refused_when_a_condition_of_theorem_2_fails(flaw):
    assert not answers("term split double_proxy", f"{FIGURE_1C} {flaw}")


def test_proxies_need_as_many_states_as_the_link():
    facts = FIGURE_1C.replace("bits((u;w;z;x;y),100).", "bits((w;z;x;y),100). bits(u,158).")
    assert not answers("term split double_proxy", facts)
    assert answers("term split double_proxy", f"{facts} undeclared(w;z).")


def test_one_proxy_restores_as_much_of_the_study_as_its_errors_allow():
    def restored(facts):
        first = answers("term split single_proxy", facts, "--heuristic=Domain")[:1]
        return {name for each in first for name in "uwxy" if f"part(right(main),{name},outcome)" in each}

    assert restored(FIGURE_1B) == {"u", "x", "y"}
    assert restored(f"{FIGURE_1B} edge(y,w). spans(1,(x;y)).") == {"u"}


@pytest.mark.parametrize(
    ("instance", "encoding", "atom"),
    [("fig1d", "cover", "used("), ("fig1c", "double-proxy", "link(0)"), ("fig1b", "single-proxy", "link(0)")],
)
def test_the_printed_facts_solve_by_the_printed_command(instance, encoding, atom, tmp_path, capsys):
    assert (
        main(["facts", str(ROOT / "instances" / "paper" / f"{instance}.toml"), "--encoding", encoding]) == 0
    )
    facts = capsys.readouterr().out
    (tmp_path / "facts.lp").write_text(facts, encoding="utf-8")
    arguments = facts.splitlines()[0].split("python ")[1].split()[:-1]
    run = subprocess.run(
        [sys.executable, *arguments, tmp_path / "facts.lp"], cwd=ROOT, capture_output=True, text=True
    )
    assert atom in run.stdout


@pytest.mark.parametrize(
    ("instance", "proxies"),
    [("fig1b", ["single_proxy"]), ("fig1c", ["double_proxy"]), ("fig1d", ["double_proxy"] * 2)],
)
def test_the_encodings_and_no_closure_find_the_proxies_of_the_paper(instance, proxies, monkeypatch):
    used, original = [], solver.encoding
    monkeypatch.setattr(solver, "encoding", lambda name: used.append(name) or original(name))
    monkeypatch.delattr(Splits, "inverses")
    assert solve(read_problem(ROOT / "instances" / "paper" / f"{instance}.toml")).formula
    assert [name for name in used if name in proxies] == proxies
    assert used[-2:] == ["factorization", "cover"]
