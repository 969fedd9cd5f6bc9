"""The lines below a formula that say what its symbols stand for."""

from idme_asp.expression.tree import (
    CycleRates,
    ErrorRates,
    Expression,
    InvariantBasis,
    MatchedRates,
    Probability,
    Raked,
)
from idme_asp.printing.means import Mean
from idme_asp.printing.symbols import Symbols

# What the legend says of each operator: its name, its subscript, and its meaning.
OPERATORS: dict[type[Expression], tuple[str, str, str]] = {
    ErrorRates: (
        "eig",
        "v",
        "gives the eigenvectors, each scaled to sum to 1, that are shared at all values of v",
    ),
    CycleRates: (
        "cycle",
        "s;t",
        "gives the B(s), columns summing to 1, that make the matrix B(s) diag(s,t) G(t)",
    ),
    MatchedRates: (
        "match",
        "s;t",
        "gives the B(s), columns summing to 1, that make the matrix B(s) diag(s,t) G(s), with the hidden "
        "states ordered so that their shares do not vary with t",
    ),
    InvariantBasis: (
        "basis",
        "s;i",
        "gives bases B(s) in which the matrix, summed over s, does not vary with i",
    ),
    Raked: ("rake", "a;b", "gives the table with the odds ratios of the first and the other two as margins"),
}


def bundle_lines(symbols: Symbols) -> list[str]:
    notation = symbols.notation
    return [
        notation.sentence(
            "%s stands for %s", symbols.symbol(members[0]), ", ".join(map(notation.name, members))
        )
        for members in symbols.bundles.values()
    ]


def legend(symbols: Symbols) -> list[str]:
    """Operators, stars and sources. Stars and dots are known only once the formula has been written."""
    notation, sources = symbols.notation, symbols.formula.sources
    sentence, lines = notation.sentence, []
    for kind, (name, roles, meaning) in OPERATORS.items() if symbols.indexed else ():
        if any(isinstance(node, kind) for node in symbols.indexed):
            lines.append(sentence(f"%s {meaning}", notation.operator % (name, roles)))
    for symbol in map(symbols.symbol, symbols.ordered(symbols.starred)) if symbols.starred else ():
        lines.append(sentence("%s is read at the value of %s", notation.starred % symbol, symbol))
    if symbols.has_ellipsis:
        lines.append(sentence("%s stands for the arguments that are not shown", notation.ellipsis))
    if len(sources) > 1:
        used = {
            (node.source, "E" if isinstance(node, Mean) else "P")
            for node in symbols.nodes
            if isinstance(node, Probability)
        }
        for number in sorted({number for number, _ in used}):
            letters = [symbols.letter(letter, number) for letter in "EP" if (number, letter) in used]
            words = "%s is from %s" if len(letters) == 1 else "%s and %s are from %s"
            lines.append(sentence(words, *letters, symbols.distribution(sources[number])))
    return lines
