"""Batches answer every line once, whatever happens to a line, a worker or the run."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
from batches import behave, wait_for_results, write_problems

import idme_asp
from idme_asp.batch.dispatch import run_tasks
from idme_asp.batch.limits import Failure, Limits
from idme_asp.cli.main import main

ADJUST = {"graph": "u -> x; u -> y; x -> y", "data": ["P(u,x,y)"], "query": "P(y|do(x))"}
COMMAND = [sys.executable, "-c", "from idme_asp.cli.main import main; raise SystemExit(main())"]
FIXTURES = Path(__file__).parents[1] / "fixtures"
COUNT = 3000  # enough that a run is far from its end when a test stops it


def results_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A file of problems, and the bytes of its undisturbed results."""
    folder = tmp_path_factory.mktemp("batch")
    problems = write_problems(folder / "problems.jsonl", COUNT)
    idme_asp.run_batch(problems, folder / "results.jsonl", rules=[], jobs=2)
    return problems, (folder / "results.jsonl").read_bytes()


def test_results_are_those_of_identify_in_the_order_of_the_problems(finished):
    problems, results = finished
    for number, (keys, line) in enumerate(zip(results_in(problems), results.splitlines(), strict=True), 1):
        result = json.loads(line)
        assert (result["id"], result["line"]) == (keys.pop("id"), number)
        if number < 50:
            assert result.items() >= idme_asp.identify(**keys, rules=[]).to_dict().items()


def test_a_bad_line_costs_only_itself(tmp_path, capsys):
    good = json.dumps(ADJUST | {"note": "passed over"}).encode()
    lines = [
        b"\xef\xbb\xbf" + good,
        b"",
        b'{"graph": ',
        b"[1]",
        json.dumps(ADJUST | {"id": "typo", "query": "P(Y)"}).encode(),
        b'{"id": "caf\xe9"}',
        b"[" * 100_000,
        json.dumps(ADJUST | {"graph": "graphs/study.dot"}).encode(),
        good,
    ]
    (tmp_path / "p.jsonl.gz").write_bytes(gzip.compress(b"\r\n".join(lines)))
    assert main(["batch", str(tmp_path / "p.jsonl.gz"), "-o", str(tmp_path / "r.jsonl"), "--jobs", "1"]) == 0
    first, *bad, last = results_in(tmp_path / "r.jsonl")
    assert first["status"] == last["status"] == "identified"
    assert [result["id"] for result in bad] == [3, 4, "typo", 6, 7, 8]
    causes = [
        "not valid JSON",
        "expected an object",
        "did you mean 'y'",
        "UTF-8",
        "not valid JSON",
        "file name",
    ]
    for result, cause in zip(bad, causes, strict=True):
        assert (result["status"], result["formula"], result["conditions"]) == ("invalid", None, [])
        assert cause in result["message"]
    assert "6 invalid" in capsys.readouterr().out


def test_overruns_and_crashes_cost_only_their_own_task():
    troubles = {
        "ground for ever": "timeout",
        "allocate": "out-of-memory",
        "die": "crashed",
        "raise": "crashed",
    }
    items = [*range(200), *troubles, *range(200, 400)]
    outcomes = list(run_tasks(behave, items, Limits(0.1, 256), jobs=2))
    assert sorted(outcome for item, outcome in outcomes if item == outcome) == list(range(400))
    assert {item: outcome.status for item, outcome in outcomes if isinstance(outcome, Failure)} == troubles


def test_the_memory_limit_holds_during_grounding():
    [(_, outcome)] = run_tasks(behave, ["ground too much"], Limits(60, 80), jobs=1)
    assert outcome == Failure("out-of-memory", "stopped at the memory limit of 80 MB")


def test_input_is_read_only_as_it_is_needed():
    items = iter(range(10**9))
    outcomes = run_tasks(behave, items, Limits(60, 256), jobs=1)
    done = dict(islice(outcomes, 1000))
    assert len(done) == 1000 and all(item == outcome for item, outcome in done.items())
    outcomes.close()
    assert next(items) < 2000


def test_a_run_that_is_killed_again_and_again_ends_like_an_undisturbed_one(finished, tmp_path):
    problems, expected = finished
    output = tmp_path / "results.jsonl"
    arguments = ["batch", str(problems), "-o", str(output), "--rules", "none"]
    done = 0
    for more, how in [(0, signal.SIGKILL), (1, signal.SIGKILL), (100, signal.SIGINT), (200, signal.SIGKILL)]:
        with subprocess.Popen([*COMMAND, *arguments, "--jobs", "1"], stderr=subprocess.PIPE) as run:
            wait_for_results(output, done + more)
            run.send_signal(how)
            assert b"Traceback" not in run.stderr.read()
        done = output.read_bytes().count(b"\n")
    assert 300 < done < COUNT
    assert main(arguments) == 0
    assert output.read_bytes() == expected


@pytest.mark.parametrize("lost", [1, 40])
def test_a_torn_last_line_is_done_again(finished, tmp_path, lost):
    problems, expected = finished
    (tmp_path / "r.jsonl").write_bytes(expected[:-lost])
    assert idme_asp.run_batch(problems, tmp_path / "r.jsonl", rules=[], jobs=1).resumed == COUNT - 1
    assert (tmp_path / "r.jsonl").read_bytes() == expected


@pytest.mark.parametrize(
    "change, options, message",
    [
        (lambda results: results, {"rules": ["invert"]}, "other options"),
        (lambda results: results, {"time_limit": 5}, "other options"),
        (lambda results: results, {"effort": 5}, "other options"),
        (lambda results: results.replace(b'"line": 7,', b'"line": 8,'), {}, "another problem"),
        (lambda results: results * 2, {}, "repeats"),
        (lambda results: results.replace(b'"version": 1', b'"version": 2'), {}, "version 2"),
        (lambda results: b"my notes", {}, "not a result"),
        (lambda results: b'{"id": "a problem, not a result"}', {}, "not a result"),
    ],
)
def test_other_results_are_refused_and_left_alone(finished, tmp_path, change, options, message):
    problems, results = finished
    (tmp_path / "r.jsonl").write_bytes(change(results))
    with pytest.raises(idme_asp.InputError, match=message):
        idme_asp.run_batch(problems, tmp_path / "r.jsonl", **{"rules": []} | options)
    assert (tmp_path / "r.jsonl").read_bytes() == change(results)


def test_two_runs_cannot_share_an_output(finished, tmp_path):
    arguments = ["batch", str(finished[0]), "-o", str(tmp_path / "r.jsonl"), "--jobs", "1"]
    with subprocess.Popen([*COMMAND, *arguments]) as run:
        try:
            wait_for_results(tmp_path / "r.jsonl", 1)
            run.send_signal(signal.SIGSTOP)
            with pytest.raises(idme_asp.InputError, match="another batch"):
                idme_asp.run_batch(finished[0], tmp_path / "r.jsonl")
        finally:
            run.kill()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("absent.jsonl -o r.jsonl", "No such file"),
        ("empty.jsonl -o r.jsonl", "no problems"),
        ("p.jsonl -o p.jsonl", "this is the file of problems"),
        ("p.jsonl -o r.jsonl.gz", "plain text"),
        ("p.jsonl -o .", "regular file"),
        ("p.jsonl -o r.jsonl --jobs 0", "from 1 to"),
        ("p.jsonl -o r.jsonl --memory-limit 4", "at least 256"),
        ("p.jsonl -o r.jsonl --rules invret", "did you mean 'invert'"),
        ("indented.json -o r.jsonl --jobs 1", "no line is a problem"),
    ],
)
def test_bad_arguments_get_a_message(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.jsonl").write_text(json.dumps(ADJUST))
    (tmp_path / "indented.json").write_text(json.dumps(ADJUST, indent=1))
    (tmp_path / "empty.jsonl").write_text("\n")
    assert main(["batch", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


def test_results_of_the_first_release_are_kept_and_completed(tmp_path):
    problems, results = (
        Path(shutil.copy(FIXTURES / f"batch-0.1.0-{name}.jsonl", tmp_path))
        for name in ("problems", "results")
    )
    before = results.read_bytes()
    with problems.open("a") as file:
        file.write(json.dumps(ADJUST | {"query": "E[y[x]|x=1]"}))
    assert idme_asp.run_batch(problems, results, jobs=1).resumed == 5
    assert results.read_bytes().startswith(before)
    assert (
        results_in(results)[-1]["formula"]
        == idme_asp.identify(**ADJUST | {"query": "E[y[x]|x=1]"}).to_dict()["formula"]
    )


# It loads psutil first, whose part for Linux needs a module that its part for Windows does not.
AS_ON_WINDOWS = "import psutil, sys; sys.modules.update(fcntl=None, resource=None)"
SCRIPT = """
import json
from batches import behave
from idme_asp import *
from idme_asp.batch.dispatch import run_tasks
from idme_asp.batch.limits import Limits

print("the script runs")
print(run_batch("p.jsonl", "r.jsonl", jobs=2).statuses)
print(*(outcome.status for _, outcome in run_tasks(behave, ["ground too much"], Limits(60, 80), jobs=1)))
"""


def test_a_script_without_a_main_guard_works_without_the_posix_modules(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "sitecustomize.py").write_text(AS_ON_WINDOWS)
    (tmp_path / "code" / "script.py").write_text(SCRIPT)
    (tmp_path / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    (tmp_path / "p.jsonl").write_text(json.dumps(ADJUST))
    path = os.pathsep.join([str(tmp_path / "code"), *map(os.path.abspath, sys.path)])
    run = subprocess.run(
        [sys.executable, "code/script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert run.stdout.splitlines() == ["the script runs", "{'identified': 1}", "out-of-memory"], run.stderr
