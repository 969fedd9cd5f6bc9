"""Which parts of a formula get a name and a line of their own."""

from collections import Counter
from collections.abc import Sequence

from idme_asp.expression.tree import (
    Equation,
    Expression,
    Indexed,
    Rates,
    Solution,
    Unknown,
)

# A line is split past these. The bound on depth also bounds the recursion of the layout.
MOST_TERMS, MOST_DEPTH = 14, 10


def is_atom(node: Expression) -> bool:
    return not node.children or isinstance(node, Solution) and not node.target.children


def named_parts(nodes: Sequence[Expression]) -> set[Expression]:
    """Repeated parts, operands of matrix products, and the largest parts of long lines.

    `nodes` holds each node once, children first. With the operands named, matrix products never nest, so
    each index belongs to the product that it stands in.
    """
    operands = [child for node in nodes for child in node.children]
    is_plain = len(operands) < len(nodes) <= MOST_DEPTH  # small, and nothing repeats
    if is_plain and not any(isinstance(node, Indexed) for node in nodes):
        return set()
    uses = Counter(operands)
    named = {
        child for node in nodes if isinstance(node, Indexed) for child in node.children if not is_atom(child)
    }
    # What an unknown stands for depends on the system around it, so its holders stay in place.
    in_place: set[Expression] = set()
    terms: dict[Expression, int] = {}
    depth: dict[Expression, int] = {}
    for node in nodes:
        children = (node.target,) if isinstance(node, Solution) else node.children
        holds_unknown = not isinstance(node, Solution) and not in_place.isdisjoint(children)
        if is_atom(node) or isinstance(node, Equation) or holds_unknown:
            if holds_unknown or isinstance(node, Equation | Unknown):
                in_place.add(node)
                named.discard(node)
        elif uses[node] > 1 or isinstance(node, Rates):
            named.add(node)

        total = sum(terms[child] for child in children)
        for child in sorted(children, key=terms.__getitem__, reverse=True):
            too_long = total > MOST_TERMS and terms[child] > 2
            if (too_long or depth[child] >= MOST_DEPTH) and child not in in_place:
                named.add(child)
                total -= terms[child] - 1
                terms[child], depth[child] = 1, 0
        if node in named or not children:
            terms[node], depth[node] = 1, 0
        else:
            terms[node], depth[node] = total, 1 + max(depth[child] for child in children)
    return named
