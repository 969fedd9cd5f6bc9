import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)


def test_the_comparison_runs_without_its_peers(tmp_path):
    cases = tmp_path / "cases.jsonl"
    graphs = {"own-bow": "x -> y; x <-> y", "own-door": "x -> m; m -> y; x <-> y"}
    data = {"own-bow": "P(x,y)", "own-door": "P(x,m,y)"}
    lines = [{"id": id, "graph": graphs[id], "data": [data[id]], "query": "P(y|do(x))"} for id in graphs]
    cases.write_text("\n".join(map(json.dumps, lines)))
    command = [sys.executable, BENCHMARKS / "peers.py", "dosearch", "-o", tmp_path, "--small", cases]
    # R cannot be found on this path.
    subprocess.run([*command, "--sizes", "2:1", "3:1"], env={"PATH": str(tmp_path)}, check=True)

    assert "dosearch skipped: not installed" in (tmp_path / "table.md").read_text(encoding="utf-8")
    assert (tmp_path / "times.png").read_bytes().startswith(b"\x89PNG")
    raw = list(csv.DictReader((tmp_path / "dosearch.csv").read_text().splitlines()))
    assert len(raw) == 4
    assert {(line["id"], line["verdict"]) for line in raw} == {("own-bow", "none"), ("own-door", "formula")}


def records(tool, *answers):
    from comparison.records import Record

    return [Record("f", 4, tool, f"p{number}", *answer, 0, 40) for number, answer in enumerate(answers)]


def test_a_peers_time_out_is_a_lower_bound_and_no_verdict():
    from comparison.records import faults
    from comparison.tables import ratio_table

    found = records("idme rules=[]", (1, "formula"), (2, "none"), (5, "formula"))
    found += records("dosearch", (30, "formula"), (10, "none"), (40, "timeout"))
    assert ratio_table(found).endswith("| ≥ 10.0 | ≥ 8.00 | ≥ 15.0 |")
    assert faults(found) == []


@pytest.mark.parametrize(("tool", "faulty"), [("idme rules=[]", ["p0", "p1"]), ("idme", ["p1"])])
def test_only_further_rules_may_find_more_than_a_peer(tool, faulty):
    from comparison.records import faults

    found = records(tool, (1, "formula"), (1, "none")) + records("y0", (1, "none"), (1, "formula"))
    assert [fault.partition(":")[0] for fault in faults(found)] == faulty


def test_a_feature_is_timed_at_both_sizes():
    command = [sys.executable, BENCHMARKS / "features.py", "read-tetrad"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert float(table.splitlines()[-1].split("|")[6]) > 0
