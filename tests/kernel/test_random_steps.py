"""Whatever step a rule accepts gives its term in random models.

Each walk starts at a valid step, and goes on from each changed one that the kernel accepts. So proposals
are near misses. For a long run, set IDME_PROBLEMS to the number of proposals and IDME_SEED to a fresh seed.
"""

import os
from random import Random

import pytest
from step_cases import VALID, changed

from idme_asp import InputError
from idme_asp.kernel.rulebook import RULEBOOK
from idme_asp.kernel.step import Refusal, in_order

PROPOSALS = int(os.environ.get("IDME_PROBLEMS", 1500)) // len(VALID)
SEED = int(os.environ.get("IDME_SEED", 0))


def test_the_walks_start_from_every_rule():
    assert {step.rule.name for case in VALID for step in in_order(case.built()[1])} == RULEBOOK.keys()


@pytest.mark.parametrize("start", VALID, ids=lambda case: case.step[0])
def test_accepted_steps_hold_in_random_models(start):
    assert start.compared() == (None, True)
    random, accepted, refused = Random(f"{SEED} {start}"), {start: None}, 0
    for _ in range(PROPOSALS):
        case = changed(random.choice(list(accepted)), random)
        while random.random() < 0.4:
            case = changed(case, random)
        try:
            if case not in accepted:
                assert case.compared().fault is None, case
                accepted[case] = None
        except Refusal:
            refused += 1
        except InputError:
            continue
    assert refused and len(accepted) > 1
