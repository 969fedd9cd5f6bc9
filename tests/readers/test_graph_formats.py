"""Each graph format is read with its own meaning, and an unclear edge is refused."""

from types import SimpleNamespace

import networkx
import pandas
import pytest

from idme_asp import InputError
from idme_asp.problem.problem import make_problem
from idme_asp.problem.readers.formats import read_graph

STUDY = """dag {
bb="0,0,1,1"
age [adjusted,pos="-1.2,0.3"]
"night shift" [exposure,pos="0,0"]
stress [latent]
enrolled [selected]
ulcer [outcome]
age -> "night shift" [pos="-0.5,0.1"]
"night shift" -> ulcer
stress -> { "night shift" ulcer }
age -> enrolled
}"""
GML = 'graph [ directed 1 node [ id 0 label "a" ] node [ id 1 label "größe" ] {} ]'
TETRAD = "Graph Nodes:\na;b;(u)\n\nGraph Edges:\n1. {}\n\nGraph Attributes:\nScore: 3.5\n"
FUSION = (
    '<NODES>\na "the dose" 10,-20\nb\nu latent\n\n<EDGES>\n{}\n<TASK>\ntreatment: a\noutcome: b\nadjusted:'
)
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key id="n" for="node" attr.name="name"/><key id="t" for="edge" attr.name="type"/>
<graph edgedefault="directed"><node id="n0"><data key="n">a</data></node>
<node id="n1"><data key="g"><y:ShapeNode><y:NodeLabel>b</y:NodeLabel></y:ShapeNode></data></node>
{}</graph></graphml>"""
EDGE = '<edge source="n0" target="n1">{}</edge>'
YED = '<data key="g"><y:PolyLineEdge>{}</y:PolyLineEdge></data>'


def content(graph):
    built = read_graph(graph).graph()
    return set(built.names), set(built.directed), {frozenset(edge) for edge in built.bidirected}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a->b<-c<->d # e -> f\r\n\r\n g;;", "a -> b; c -> b; c <-> d; g"),
        ("\ufeffa → b ↔ c", "a -> b; b <-> c"),
        ("dag -> graph; node # {", "dag -> graph; node"),
        ("dag { rain -> mud -> slip <- ice }", "rain -> mud; mud -> slip; ice -> slip"),
        ('dag { "night shift" -> "sleep debt" }', '"night shift" -> "sleep debt"'),
        ("h -> {exposure_lvl ill}", "h -> exposure_lvl; h -> ill"),
        ('dag { bb="0,0,1,1" latent_tb -> EDN1.3 }', "latent_tb -> EDN1.3"),
        ('bb="0,0,1,1"\na -> b', "a -> b"),
        ("dag{{a b}->{c d}}", "a -> c; a -> d; b -> c; b -> d"),
        ("dag { a -> {b -> c} }", "a -> b; a -> c; b -> c"),
        ("DAG { a -> b  a <-> b [beta=-0.3] node }", "a -> b; a <-> b; node"),
        ('dag { "a" + "b" -> "say \\"c\\"" }', 'ab -> "say \\"c\\""'),
        ("digraph { a -> b [dir=both] }", "a <-> b"),
        ("digraph { a -> b [dir=back]; c -> b [dir=both, arrowtail=none] }", "b -> a; c -> b"),
        ("digraph g { subgraph s { edge [dir=both, style=dashed]; a -> b } a -> b }", "a <-> b; a -> b"),
        ('/* c */ strict digraph "g" { rankdir=LR; node [shape=box]; a:e -> b:w // c\n}', "a -> b"),
        ("digraph { a, b [label=<x<sub>1</sub>>]; a -> b }", "a -> b"),
        ('digraph { 0 [label="a"]; 1 [label="b"]; 0 -> 1 }', "a -> b"),
        ('digraph { u [observed="no"]; u -> a [style=dashed] }', "u -> a"),
        ('digraph { a -> b [description="U"]; b -> a [description="U"] }', "a <-> b"),
        (GML.format("edge [ source 1 target 0 ]"), "größe -> a"),
        (
            GML.format('edge [source 0 target 1] edge [source 0 target 1 dir "both"]'),
            "a -> größe; a <-> größe",
        ),
        (GML.format('edge [source 0 target 1 graphics [sourceArrow "standard"]]'), "a <-> größe"),
        (TETRAD.format("a <-- b dd nl\n\n2. a <-> b [a <-> b]:0.8;"), "b -> a; a <-> b; u"),
        (GML.format('edge [source 0 target 1 graphics [arrow "both"]]'), "a <-> größe"),
        (GML.format('edge [source 0 target 1 graphics [arrow "first"]]'), "größe -> a"),
        (GML.format('edge [source 0 target 1 dir "both" graphics [width 1]]'), "a <-> größe"),
        (GML.format('edge [source 0 target 1 dir "both" graphics [targetArrow "delta"]]'), "a <-> größe"),
        (GML.format("edge [source 0 target 1 bidirected NaN weight Inf]"), "a -> größe"),
        ('strict digraph "" {\n\ta -> b;\n}', "a -> b"),
        ("digraph { 0 [name=a]; 1 [name=b]; 0 -> 1 [description=NA] }", "a -> b"),
        ("DIGRAPH { NODE [shape=box]; SubGraph s { a } a,b -> c }", "a -> c; b -> c"),
        ("digraph { -1 -> 2 -> -.5 }", '"-1" -> 2 -> "-.5"'),
        ("strict digraph { a -> b; a -> b [dir=both]; a -> c; a -> c }", "a <-> b; a -> c"),
        ('dag { graph [bb="0,0,1,1"] a -> b }', "a -> b"),
        ("Figure 2: Ann's model, v3\n\ndag {\na -> b\n}", "a -> b"),
        ("```\ndag { a -> b }\n```\n", "a -> b"),
        ("library(dagitty)\ng <- dagitty('dag {\na -> b\n}')", "a -> b"),
        ('g <- dagitty::dagitty("dag { a <-> b }")', "a <-> b"),
        (FUSION.format("a -> b\na -- b 0.3\nu->a"), "a -> b; a <-> b; u -> a"),
        (GRAPHML.format('<edge source="n1" target="n0"/>'), "b -> a"),
        (GRAPHML.format(EDGE.format('<data key="t">bidirected</data>')), "a <-> b"),
        (GRAPHML.format(EDGE.format(YED.format('<y:Arrows source="delta" target="standard"/>'))), "a <-> b"),
        (GRAPHML.format(EDGE.format(YED.format('<y:Arrows source="delta" target="none"/>'))), "b -> a"),
        ("from,to\na,b\nc,\n", "a -> b; c"),
        ('"","Target","Source","type"\n1,b,a,\n2,b,a,bidirected\n', "a -> b; a <-> b"),
        ("v\tw\te\na\tb\t<->\n", "a <-> b"),
        ("My graph,,\n,,\ncause,link,effect\na,<-,b\n", "b -> a"),
        (",a,b,c\nb,0,0,1\na,0,1,0\nc,,,\n", "a -> b -> c"),
        ("a,b\nFALSE,TRUE\nFALSE,FALSE\n", "a -> b"),
        ("a,b\na,0,1\nb,0,0\n", "a -> b"),
        ("# exported\n,A,B,\na,NA,1.00,\nb,0E+00,NA,\n", "A -> B"),
    ],
)
def test_text_means_what_it_draws(text, meaning):
    assert content(text) == content(meaning)


def test_own_notation_gives_these_names_and_edges():
    assert content('"night shift" -> "sleep debt" <- P <-> größe; आयु') == (
        {"night shift", "sleep debt", "P", "größe", "आयु"},
        {("night shift", "sleep debt"), ("P", "sleep debt")},
        {frozenset(("P", "größe"))},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a -> b\nsmoke -> birth-weight", "line 2.*double quotes"),
        ("dag {\nsmoke -> birth-weight }", "line 2.*double quotes"),
        ("dag { a -> b-1 }", "double quotes"),
        ("my var -> y", "after 'my'"),
        ("a -> b, c", "separates edges"),
        ("a ->\nb", "expected a variable"),
        ("a -- b", "'a -- b' is unclear.*dosearch"),
        ("a --> b", "'a --> b' is unclear"),
        ("a o-> b", "equivalence class"),
        ("x -> z : a = 0", "context-specific"),
        ("dag { a -- b }", "a -- b belongs to an equivalence class"),
        ("dag { a @-> b }", "a @-> b belongs"),
        ("pag { a -> b }", "a pag stands for"),
        ("dag { a -> b", "ends early"),
        ("dag { a } dag { b }", "one graph"),
        ("dag { a [selcted] }", "did you mean 'selected'"),
        ("dag { a [latent=false] }", "unclear"),
        ("dag { a -> b [latent] }", "marks belong to variables"),
        ("dag { a -> b [dir=both] }", "dagitty ignores"),
        ("graph { a -- b }", "a -- b belongs"),
        ("digraph { a -> b [dir=none] }", "a -> b belongs"),
        ("digraph { a -> b [dir=both, arrowtail=odot] }", "a -> b belongs"),
        ("digraph { a -> b [style=dashed] }", "no fixed causal meaning"),
        ("digraph { a -> b [arrowhead=tee] }", "no fixed causal meaning"),
        ("digraph { a -> b [arrowtail=normal] }", "no dir"),
        (GML.replace("directed 1", "").format(""), "directed 1"),
        (GML.format('node [ id 2 label "a" ]'), "two nodes are named 'a'"),
        (GML.format("edge [ source 0 target 7 ]"), "not valid GML"),
        (TETRAD.format("a o-> b"), "line 5.*a o-> b belongs"),
        (TETRAD.format("a --- b"), "a --- b belongs"),
        (TETRAD.format("a --> b pd pl"), "a --> b belongs"),
        (TETRAD.format("a --> c"), "'c' is not among"),
        ("a -> b -> c -> a", "a -> b -> c -> a"),
        (" # nothing", "no variables"),
        ('"a\tb"', "control character"),
        ("absent.dagitty", "absent.dagitty: No such file"),
        (GML.format('edge [source 0 target 1 graphics [arrow "none"]]'), "equivalence class"),
        (GML.format('edge [source 0 target 1 graphics [style "dashed"]]'), "no fixed causal meaning"),
        ("c -> a\ndag { a -> b }", "'c -> a' stands above the graph, which starts on line 2"),
        (FUSION.format("a - b"), "a - b belongs"),
        (FUSION.format("a -> c"), "line 7.*'c' is not among"),
        (FUSION.format("<EXPERIMENTS>\na"), "does not read the section <EXPERIMENTS>"),
        (FUSION.format("").replace("latent", "selection"), "pin it in the data"),
        (GRAPHML.format('<edge source="n0" target="n1" directed="false"/>'), "a -- b belongs"),
        (GRAPHML.format('<edge source="n0" target="n7"/>'), "ends at 'n7'"),
        (GRAPHML.format("<edge"), "not valid GraphML"),
        ("from,to,type\na,b,confounds\n", "line 2.*'confounds' is unclear"),
        ("from,to\na,b\n,c\n", "line 3.*empty 'from'"),
        ("from,to\nage,x\nAge,y\n", "both 'age' and 'Age'"),
        (",a,b\na,0,1\nb,1,0\n", "both directions"),
        (",a,b\na,0,-1\nb,1,0\n", "'-1' is unclear"),
        ("x,y\n0,1\n1,1\n0,0\n", "if it holds the data"),
        (["a -> b"], "expected text"),
        (networkx.Graph([("a", "b")]), "undirected"),
    ],
)
def test_unclear_or_broken_graph_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        content(text)


def test_networkx_and_y0_graphs():
    mixed = networkx.MultiDiGraph([("a", 1), ("a", 1, {"type": "bidirected"})])
    assert content(mixed) == content("a -> 1; a <-> 1")
    like_y0 = SimpleNamespace(
        directed=networkx.DiGraph([("a", "b")]), undirected=networkx.Graph([("b", "c")])
    )
    assert content(like_y0) == content("a -> b; b <-> c")


@pytest.mark.parametrize("write", [networkx.write_graphml, networkx.write_gml])
def test_blank_cells_of_an_edge_list_say_nothing(tmp_path, write):
    edges = pandas.DataFrame(
        {"source": ["a", "a", "b"], "target": ["b", "c", "c"], "bidirected": [None, 1, 0]}
    )
    graph = networkx.from_pandas_edgelist(edges, edge_attr=True, create_using=networkx.DiGraph)
    graph.nodes["a"]["latent"] = float("nan")
    write(graph, tmp_path / "graph")
    edges.to_csv(tmp_path / "edges.csv", sep=";", encoding="utf-16")
    for form in (graph, tmp_path / "graph", tmp_path / "edges.csv"):
        assert content(form) == content("a -> b -> c; a <-> c")
        assert not read_graph(form).marked("latent")


def test_pgmpy_and_causalfusion_marks_give_the_query_and_the_data():
    like_pgmpy = networkx.DiGraph([("u", "a"), ("a", "b")])
    like_pgmpy.latents = {"u"}
    networkx.set_node_attributes(like_pgmpy, {"a": {"exposures"}, "b": {"outcome"}}, "roles")
    for graph in (like_pgmpy, FUSION.format("u -> a\na -> b")):
        problem = make_problem(graph)
        assert (str(problem.query), str(*problem.sources)) == ("P(b|do(a))", "P(a,b)")


def test_positions_and_the_adjusted_set_are_kept():
    marks = make_problem(STUDY).marks
    assert marks.adjusted == ("age",) and marks.positions == {"age": (-1.2, 0.3), "night shift": (0, 0)}


def test_marks_give_the_query_and_the_data():
    problem = make_problem(STUDY)
    assert str(problem.query) == 'P(ulcer|do("night shift"))'
    assert [str(source) for source in problem.sources] == ['P(age,"night shift",ulcer|enrolled=1)']


def test_tetrad_brackets_give_the_data():
    problem = make_problem("Graph Nodes:\na,b,(u),[s]\nGraph Edges:\n1. a --> s", query="P(b|do(a))")
    assert [str(source) for source in problem.sources] == ["P(a,b|s=1)"]


@pytest.mark.parametrize("data", ["P(age,ulcer)", "P(age,ulcer|enrolled)"])
def test_data_may_not_pass_over_a_selected_mark(data):
    with pytest.raises(InputError, match="marked as selected.*enrolled=1"):
        make_problem(STUDY, data)


def test_population_data_may_stand_beside_selected_data():
    assert len(make_problem(STUDY, ["P(age,ulcer|enrolled=1)", "P(age)"]).sources) == 2


@pytest.mark.parametrize("graph", ["a -> b", "digraph { a -> b }"])
def test_data_are_not_guessed_where_the_graph_cannot_say_what_is_hidden(graph):
    with pytest.raises(InputError, match="no data"):
        make_problem(graph, query="P(b|do(a))")


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        (lambda: " " * 10_000_001, "characters"),
        (lambda: ";".join(f"v{n}" for n in range(20_001)), "variables"),
        (lambda: "dag {{{0} -> {0}}}".format("{" + " ".join(f"v{n}" for n in range(800)) + "}"), "edges"),
        (lambda: "dag" + "{" * 5000 + "a" + "}" * 5000, "levels of nesting"),
        (lambda: "graph [" + "a [" * 5000, "levels of nesting"),
        (lambda: "a" * 501, "characters in a name"),
    ],
)
def test_input_past_a_limit_is_refused(text, unit):
    with pytest.raises(InputError, match=f"more than [0-9,]+ {unit},"):
        content(text())
