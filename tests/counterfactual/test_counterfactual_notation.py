import pytest

from idme_asp import InputError
from idme_asp.problem.distribution import parse_distribution
from idme_asp.problem.problem import make_problem

GRAPH = "c -> x; x -> m; m -> y; x -> y"


@pytest.mark.parametrize(
    ("text", "axes", "treatments"),
    [
        ("P(y[x=1])", ("y",), ()),
        ("P(y[x=0]=0|x=1,y=1)", (), ()),
        ("E[y[x]|x=1]", ("y", "x"), ("x",)),
        ("P(y[x]|x)", ("y", "x'", "x"), ("x",)),
        ("E[y[x=1,m[x]]]", ("y", "x"), ("x",)),
        ("P(y[x=1]=1,y[x=0],y[x,m[]])", ("y", "y'", "x"), ("x",)),
        ('P("b w"[x="65+"]=1.5|x=no)', (), ()),
    ],
)
def test_a_query_prints_as_it_was_read_and_names_its_axes(text, axes, treatments):
    query = parse_distribution(text)
    assert (str(query), query.axes, query.interventions) == (text, axes, treatments)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("P(y | do(x=0), x=1)", "P(y[x=0]|x=1)"),
        ("E(y | x=1, do(x), c)", "E[y[x]|x=1,c]"),
        ("P(y=0 | do(x=0), x=1, y=1)", "P(y[x=0]=0|x=1,y=1)"),
    ],
)
def test_setting_a_variable_that_is_also_a_condition_is_a_counterfactual(text, meant):
    assert str(make_problem(GRAPH, "P(c,x,m,y)", text).query) == meant


def test_a_pin_on_a_free_setting_is_written_in_the_brackets():
    query = parse_distribution("E[y[x, m[x=0]] | x=1]")
    assert str(query._replace(pins=(*query.pins, ("x", "2")))) == "E[y[x=2,m[x=0]]|x=1]"
    assert query.named_states == (("x", "1"), ("x", "0"))
    assert query.named_variables == ("y", "x", "m")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"query": "P(y[x=1)"}, "expected ',' or ']'"),
        ({"query": "P(y[x=1,])"}, "a variable to set"),
        ({"query": "P(y["}, "a variable to set"),
        ({"query": "P(y[m=m[x=0]])"}, r"as y\[m\[x=0\]\]"),
        ({"query": "P(y[m[x=0]=1])"}, "expected ',' or ']'"),
        ({"query": "P(y[x=1,x=0])"}, "sets a variable twice"),
        ({"query": "P(y[m[q=1]])"}, "unknown variable 'q'"),
        ({"query": "P(y[x=2])", "states": {"x": 2}}, "x=2 is no state"),
        ({"query": "E[y[x=1]=1]"}, "a mean has one outcome"),
        ({"query": "P(y[m=1]|do(x))"}, "put all settings in brackets"),
        ({"query": "P(y|do(x=0),x=1,m)"}, r"put m\[x=0\] in place of m"),
        ({"query": "P(" + "y[" * 400 + "x" + "]" * 400 + ")"}, "levels of brackets"),
        ({"data": "P(y[x=1])"}, "only a query can be"),
        ({"graph": 'x -> y; "x\'"; c; m', "query": "P(y[x]|x)"}, "second value"),
    ],
)
def test_a_faulty_query_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        make_problem(**{"graph": GRAPH, "data": "P(c,x,m,y)", "query": "P(y[x=1])"} | change)
