"""Finds terms that a fit lacks: products of what it has, and the branches of small trees.

A term joins only if its score is far beyond what the best of that many useless terms would reach.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from idme_asp.learning.basis import Basis, Step, Term, design, stepped
from idme_asp.learning.ridge import Ridge
from idme_asp.learning.sample import Array, spread_out

MOST_PRODUCTS, MOST_ADDED, MOST_ATOMS = 24, 10, 4
MOST_PARENTS = 200
MOST_LEVELS = 40  # a category with more has too few people a level to branch on
TREE_ROWS, LEAVES = 6000, 10
RULE_BAR, STEP_BAR = 12.0, 3.5  # for a squared score; a tree tries many thresholds at each step

Rule = tuple[Step, ...]


def new_terms(fit: Ridge, basis: Basis, atoms: Array, found: Sequence[Term], first: bool) -> list[Term]:
    """`found` are the terms of earlier rounds. The `first` round also grows a tree on the target itself."""
    tame = [atom for group in basis.tame if len(group) <= MOST_LEVELS for atom in group]
    if not tame:
        return []
    products, bar = _products(fit, basis, atoms, [(atom,) for atom in tame[:MOST_PARENTS]] + list(found))
    targets = [fit.residuals / fit.information, *([fit.target] if first else [])]
    rules = list(dict.fromkeys(rule for target in targets for rule in _rules(fit, atoms, tame, target)))
    steps = {step: stepped(atoms, step) for rule in rules for step in rule}
    lines = np.empty((len(products) + len(rules), atoms.shape[1]))
    lines[: len(products)] = design(atoms, products)
    for line, rule in zip(lines[len(products) :], rules, strict=True):
        line[:] = np.logical_and.reduce([steps[step] for step in rule])
    chosen = _forward(
        fit, lines, np.array([bar] * len(products) + [RULE_BAR + STEP_BAR * len(r) for r in rules])
    )
    return [
        products[at] if at < len(products) else tuple(map(basis.atom_of, rules[at - len(products)]))
        for at in chosen
    ]


def _products(fit: Ridge, basis: Basis, atoms: Array, parents: Sequence[Term]) -> tuple[list[Term], float]:
    """The products with the largest rough scores, and the bar for them."""
    partners = [
        0,
        *(atom for tame, curved in zip(basis.tame, basis.curved, strict=True) for atom in tame + curved[:2]),
    ]
    partners += range(basis.starts[-1], len(atoms))
    parents = [term for term in parents if len(term) < MOST_ATOMS]
    left, right = design(atoms, parents).astype(np.float32), atoms[partners].astype(np.float32)
    scores = (left * fit.residuals.astype(np.float32)) @ right.T
    variances = (left * left * fit.weights.astype(np.float32)) @ (right * right).T
    best = np.argsort(-(scores**2 / (variances + 1e-6)), axis=None, kind="stable")[: 2 * MOST_PRODUCTS]
    pairs = zip(*np.unravel_index(best, scores.shape), strict=True)
    terms = dict.fromkeys(tuple(sorted(filter(None, (*parents[a], partners[b])))) for a, b in pairs)
    return list(terms)[:MOST_PRODUCTS], max(7.0, 2 * math.log(scores.size + 1))


def _rules(fit: Ridge, atoms: Array, tame: Sequence[int], target: Array) -> Iterator[Rule]:
    """The branches of one tree, and their parts: a step's effect is often the same beside a split."""
    from sklearn.tree import DecisionTreeRegressor

    rows = spread_out(len(target), TREE_ROWS)
    learner = DecisionTreeRegressor(max_depth=4, max_leaf_nodes=LEAVES, min_samples_leaf=10, random_state=0)
    features = np.ascontiguousarray(atoms[np.ix_(np.array(tame), rows)], np.float32).T
    tree = learner.fit(features, target[rows], fit.information[rows], check_input=False).tree_
    paths: list[tuple[int, Rule]] = [(0, ())]
    for node, path in paths:
        if tree.children_left[node] >= 0:
            for child, above in ((tree.children_left[node], False), (tree.children_right[node], True)):
                step = Step(tame[tree.feature[node]], float(tree.threshold[node]), above)
                paths.append((child, (*path, step)))
                for others in (path, *combinations(path, 1), *([()] if above else [])):
                    yield tuple(sorted({*others, step})) if others or above else (step._replace(above=True),)


def _forward(fit: Ridge, lines: Array, bars: Array) -> list[int]:
    """Forward selection by score tests, each against the larger of its modelled and its observed variance."""
    weighted = lines * fit.weights
    overlap = weighted @ fit.design.T
    explained = overlap @ fit.covariance
    gram = weighted @ lines.T
    least = 1e-4 * gram.diagonal() + 1e-9
    gram -= explained @ overlap.T
    scores = lines @ fit.residuals
    modelled = fit.noise * np.maximum(gram.diagonal(), least)
    hopeful = np.flatnonzero(scores**2 > bars * modelled / 4)
    if not len(hopeful):
        return []
    novel = lines[hopeful] - explained[hopeful] @ fit.design
    observed = fit.score_variance(novel * fit.residuals)
    bars = bars[hopeful] * fit.noise * np.maximum(observed / modelled[hopeful], fit.inflation_of(novel))
    gram, scores, least = gram[np.ix_(hopeful, hopeful)], scores[hopeful], least[hopeful]
    chosen: list[int] = []
    while len(chosen) < MOST_ADDED:
        merit = np.where(gram.diagonal() > least, scores**2 / np.maximum(gram.diagonal(), least), 0)
        best = int(np.argmax(np.where(merit > bars, merit - bars, 0)))
        if merit[best] <= bars[best]:
            break
        chosen.append(int(hopeful[best]))
        share = gram[best] / gram[best, best]
        scores, gram = scores - share * scores[best], gram - np.outer(share, gram[best])
    return chosen
