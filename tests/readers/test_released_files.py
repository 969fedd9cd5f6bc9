"""Problem files for version 0.1.0 mean what they meant. That version wrote the expected values."""

import json
import shutil
from pathlib import Path

import pytest

from idme_asp import estimate
from idme_asp.problem.files import read_problem

TESTS = Path(__file__).parents[1]
LINES = (TESTS / "fixtures" / "problem-files-0.1.0.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["name"])
def test_a_released_problem_file_opens_whole(tmp_path, case):
    (path := tmp_path / case["name"]).write_text(case["text"], encoding="utf-8")
    assert read_problem(path).as_dict() == case["problem"]
    if "estimates" in case:
        shutil.copy(TESTS.parent / "instances" / "data" / f"{path.stem}.csv", tmp_path)
        found = [row["estimate"] for row in estimate(path).to_dict()["rows"]]
        assert found == pytest.approx(case["estimates"])
