"""Slips in commands and files are refused with their cause, and no argument is passed over."""

import numpy as np
import pytest

from idme_asp import InputError, Table, draw, estimate, identify, suggest
from idme_asp.cli.main import main
from idme_asp.problem.readers.formats import read_graph

EFFECT = "P(y|do(x))"
ASKED = f"--graph x->y;x->r --query {EFFECT}"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"identify {ASKED} --data P(x) P(y|x)", "--data 'P(a)' --data"),
        (f"identify other.dagitty {ASKED} --data P(x,y)", "gives the graph already"),
        ("identify x->y", "goes after --graph"),
        (f"identify {ASKED} --data P(x,y) --graph y->x", "--graph is given twice"),
        (f"suggest {ASKED} --data P(x,y) --query P(y)", "--query is given twice"),
        (f"estimate {ASKED} --seed 1 --seed 2", "--seed is given twice"),
        (f"estimate {ASKED} --table P(x,y) a.csv --reference x=0 --reference x=1", "two values"),
        ("identify --graph study.dagity", "study.dagity: No such file"),
        (f"identify --graph study --data P(x,y) --query {EFFECT}", "no file of that name"),
        (f"identify {ASKED} --data P(x,y*,r) --missing y=r", "write r=y"),
        (f"identify {ASKED} --data P(x,y,r) --missing y=r", "write r=y"),
        (f"estimate {ASKED} --table P(x,y,r) a.csv --missing y=r", "write r=y"),
    ],
)
def test_a_slip_in_a_command_is_named(command, message, capsys):
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err


def test_functions_take_a_problem_file(tmp_path):
    (tmp_path / "s.csv").write_text("x,y,count\n0,0,8\n0,1,2\n1,0,6\n1,1,4\n")
    path = tmp_path / "p.toml"
    path.write_text(f'graph = "x -> y"\ndata = ["P(x,y)"]\nquery = "{EFFECT}"\n[tables]\n"P(x,y)" = "s.csv"')
    assert identify(str(path)).status == "identified"
    assert identify(path, data=["P(x)"]).status == "not-identifiable"
    assert suggest(path, data=["P(x)"])[0].data == ["P(x,y)"]
    assert estimate(path).risk_ratio.estimate == pytest.approx(2)


def test_evaluate_takes_any_spelling_of_a_key_and_explains_counts():
    formula = identify("x -> y", ["P(x,y)"], EFFECT).formula
    counts = np.array([[8, 2], [6, 4]])
    table = Table(["x", "y"], counts / 20)
    assert formula.evaluate({"p( y, x )": table}).along(["y", "x"])[1] == pytest.approx([0.2, 0.4])
    with pytest.raises(InputError, match="keep one"):
        formula.evaluate({"P(y,x)": table, "P(x, y)": table})
    with pytest.raises(InputError, match="look like counts"):
        formula.evaluate({"P(x,y)": Table(["x", "y"], counts)})


@pytest.mark.parametrize("graph", ['"a b" -> node -> "say \\"so\\""; edge <-> node; "a\\\\b"', "1 -> 2"])
def test_a_drawing_reads_back_as_its_graph(graph):
    assert str(read_graph(draw(graph, format="dot")).graph()) == str(read_graph(graph).graph())


def test_the_drawing_of_a_result_reads_back_too():
    result = identify("u -> x -> y; u -> y; x <-> y", ["P(x,y)"], EFFECT)
    assert str(read_graph(draw(result, format="dot")).graph()) == str(result.problem.graph)


@pytest.mark.parametrize(("name", "start"), [("t.svg", b"<?xml"), ("t.png", b"\x89PNG")])
def test_a_graph_is_drawn_without_a_query(tmp_path, name, start):
    assert main(["draw", "--graph", "a->b", "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / name).read_bytes().startswith(start)
