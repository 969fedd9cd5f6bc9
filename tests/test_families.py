"""Families are seeded, valid, and of the kind that they say."""

import gzip
import json
from itertools import permutations

import pytest

from idme_asp import InputError, generate
from idme_asp.cli.main import main
from idme_asp.experiments.families import FAMILIES
from idme_asp.identification import solve
from idme_asp.problem.files import problem_from_dict

RANDOM = [name for name, family in FAMILIES.items() if family.draw]


@pytest.mark.parametrize("family", RANDOM)
def test_a_seed_fixes_valid_problems_of_the_size_asked_for(family):
    problems = list(generate(family, 6, 12, seed=1))
    assert problems[:5] == list(generate(family, 6, 5, seed=1))
    assert [p["graph"] for p in problems] != [p["graph"] for p in generate(family, 6, 12, seed=2)]
    assert {len(problem_from_dict(keys).graph.names) for keys in problems} == {6}
    smallest = FAMILIES[family].sizes[0]
    assert {len(problem_from_dict(keys).graph.names) for keys in generate(family, smallest, 40)} == {smallest}


@pytest.mark.parametrize("family", ["classic", "studies", "pieces", "proxied", "selected"])
def test_large_families_reach_3000_variables(family):
    assert len(problem_from_dict(next(generate(family, 3000))).graph.names) == 3000


def test_random_sources_lie_on_the_border_of_do_calculus():
    def identified(keys):
        return solve(problem_from_dict(keys), rules=[]).formula is not None

    inside = [keys for keys in generate("sources", 4, 60) if identified(keys)]
    assert 15 < len(inside) < 45
    assert not any(identified(keys | {"data": keys["data"][:-1]}) for keys in inside)


def test_the_mixed_family_is_valid_and_mixed():
    problems = [problem_from_dict(keys) for keys in generate("mixed", 5, 400)]
    assert any(p.missing for p in problems) and any(3 in p.states.values() for p in problems)
    assert any(p.query.pins for p in problems) and any(p.query.conditions for p in problems)


def test_every_problem_comes_once_up_to_isomorphism():
    def shape(problem, renaming):
        def renamed(names):
            return [renaming.get(name, name) for name in names]

        return (
            frozenset(tuple(renamed(edge)) for edge in problem.graph.directed),
            frozenset(frozenset(renamed(edge)) for edge in problem.graph.bidirected),
            tuple(frozenset(renamed(names)) for names in problem.sources[0][:3]),
        )

    # There are 3 and 25 acyclic graphs on 2 and 3 variables, and 4**n - 3**n distributions.
    up_to_three = 3 * 2 * 7 + 25 * 8 * 37
    assert sum(1 for _ in generate("every", 3)) == up_to_three
    assert sum(1 for _ in generate("every", 2, most_sources=2)) == 3 * 2 * (7 + 21)

    # The 64 graphs without arrows come first among those on 4 variables; swapping z and w gives the rest.
    larger = map(problem_from_dict, list(generate("every", 4, up_to_three + 6000))[up_to_three:])
    swaps = [dict(zip("zw", order, strict=True)) for order in permutations("zw")]
    classes = [{shape(p, swap) for swap in swaps} for p in larger if not p.graph.directed]
    assert sum(map(len, classes)) == len(set().union(*classes)) == 64 * 175


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["hiden"], "did you mean 'hidden'"),
        (["hidden", 99], "from 3 to 12"),
        (["hidden", 4, 0], "at least 1"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, message):
    with pytest.raises(InputError, match=message):
        generate(*arguments)


def test_the_command_writes_json_lines(tmp_path, capsys):
    assert main(["generate", "hidden", "--count", "3"]) == 0
    assert main(["generate", "hidden", "--count", "3", "-o", str(tmp_path / "p.jsonl.gz")]) == 0
    printed = capsys.readouterr().out
    assert printed == gzip.decompress((tmp_path / "p.jsonl.gz").read_bytes()).decode()
    assert list(map(json.loads, printed.splitlines())) == list(generate("hidden", count=3))
