import re
import shutil
import subprocess
from itertools import combinations

import pytest
from formula_samples import FRONT_DOOR, PROXIES

from idme_asp import draw, identify
from idme_asp.cli.main import main
from idme_asp.drawing.graphs import graph_picture
from idme_asp.problem.marks import marks_of
from idme_asp.problem.readers.formats import read_graph

DAGITTY = """dag {
"Smoking at entry" [exposure,pos="-2,1"] Cancer [outcome,pos="2,1"] Tar [pos="-1,1.1"]
Age [adjusted,pos="0.3,-1"] Gene [latent]
"Smoking at entry" -> Tar -> Cancer  Age -> "Smoking at entry"  Age -> Cancer  Gene -> Cancer  Gene -> Tar
Age <-> Cancer
}"""
LEFT_TO_RIGHT = ["Smoking at entry", "Tar", "Age", "Cancer"]


@pytest.mark.parametrize("subject", [lambda: DAGITTY, lambda: identify(DAGITTY)])
def test_a_drawing_keeps_the_positions_and_marks_of_dagitty(subject):
    texts = re.findall(r'<text [^>]* x="(.*?)" y="(.*?)"[^>]*>(.*?)</text>', draw(subject()))
    at = {name: (float(x), float(y)) for x, y, name in texts}
    assert at["Age"][1] < at["Cancer"][1] < at["Tar"][1]
    assert sorted(LEFT_TO_RIGHT, key=at.get) == LEFT_TO_RIGHT
    marks = marks_of(read_graph(draw(subject(), format="dot")))
    assert (marks.exposure, marks.outcome, marks.latent) == (("Smoking at entry",), ("Cancer",), ("Gene",))


@pytest.mark.parametrize(
    "change", [("", ""), ("-1,1.1", "-2,1"), ("-1,1.1", "-2.001,1"), ("0.3,-1", "1.7e308,-1.7e308")]
)
def test_boxes_without_a_place_of_their_own_get_a_free_one(change):
    sketch = read_graph(DAGITTY.replace(*change))
    picture = graph_picture(sketch.graph(), marks_of(sketch))
    assert picture.positions.keys() == sketch.names.keys()
    for first, second in combinations(picture.boxes, 2):
        sides = zip(
            picture.positions[first.name],
            picture.positions[second.name],
            first.size,
            second.size,
            strict=True,
        )
        assert any(abs(a - b) > (one + other) / 2 for a, b, one, other in sides)


def test_jupyter_shows_pictures():
    svg, png = draw("a -> b"), draw("a -> b", format="png")
    assert "<svg" in svg._repr_svg_() and png._repr_png_().startswith(b"\x89PNG")


def test_the_command_writes_pdf_and_tikz_and_can_leave_out_the_search(tmp_path):
    (graph := tmp_path / "study.dagitty").write_text(DAGITTY)
    for name, start in ("a.pdf", b"%PDF"), ("a.tex", rb"\begin{tikzpicture}"):
        assert main(["draw", str(graph), "-o", str(tmp_path / name)]) == 0
        assert (tmp_path / name).read_bytes().startswith(start)
    assert main(["draw", str(graph), "--plain", "-o", str(tmp_path / "b.tex")]) == 0
    assert "identif" in (tmp_path / "a.tex").read_text() and "identif" not in (tmp_path / "b.tex").read_text()
    assert main(["draw", str(graph), "--format", "pdf"]) == 2


def has_tikz():
    return shutil.which("kpsewhich") and subprocess.run(["kpsewhich", "tikz.sty"], capture_output=True).stdout


@pytest.mark.skipif(not has_tikz(), reason="needs pdflatex and TikZ")
def test_tikz_compiles_for_any_names_and_fits_the_page(tmp_path):
    awkward = r'"50% & #1" -> "\\end{tikzpicture}"; "年_$" <-> "a;b (c)"; größe -> "a;b (c)"'
    wide = "; ".join(f"covariate{number} -> y" for number in range(30))
    pictures = [
        draw(subject, format="tikz") for subject in (awkward, wide, "a", DAGITTY, identify(**FRONT_DOOR))
    ]
    pictures.append(draw(identify(**PROXIES), "derivation", "tikz"))
    lines = [r"\documentclass{article}\usepackage{amsmath,tikz}\parindent0pt\begin{document}", *pictures]
    (tmp_path / "all.tex").write_text("\n\n".join([*lines, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout[-1500:]


@pytest.mark.parametrize("query", ["E[y[x=1,m[x=0]]]", "P(y[x]|x)"])
def test_counterfactual_queries_mark_the_variables_of_the_graph(query):
    result = identify("c -> x; c -> y; x -> m; m -> y; x -> y", ["P(c,x,m,y)"], query)
    marks = marks_of(read_graph(draw(result, format="dot")))
    assert (marks.exposure, marks.outcome) == (("x",), ("y",))
    drawn = draw(result, "derivation")
    assert "source P(c,x,m,y)" in drawn and "the reduction to these parts" in drawn
