"""Computes a printed formula from its text alone, as docs/formulas.md says to read it.

It shares no code with the printer or the evaluator, and fails where a symbol is unbound or shadows another.
"""

import itertools
import re

import numpy as np
import pytest

from idme_asp.models.random import RandomModel

NAME = r'(?:[\w.]+|"(?:[^"\\]|\\.)+")'
SYMBOL = rf"(?:<{NAME}>|{NAME}'*)\*?"
SYMBOLS = rf"{SYMBOL}(?:,{SYMBOL})*"
ITEM = rf"{SYMBOL}(?:={SYMBOL})?"
ITEMS = rf"{ITEM}(?:,{ITEM})*"


def unquote(name):
    return re.sub(r"\\(.)", r"\1", name[1:-1]) if name.startswith('"') else name


def items(text):
    return re.findall(ITEM, text or "")


def split_item(item):
    return re.fullmatch(rf"({SYMBOL})(?:=({SYMBOL}))?", item).groups()


def unwrapped(text):
    text = re.sub(r"(?<=[,|])\n {6}(?=\S)(?!for any|that |each |with |columns )", "", text)
    return re.sub(r"\n {6}", " ", text)


def unbundled(text):
    """Writes out each list that a symbol stands for."""
    for line, symbol, listed in re.findall(r"(\n  (\w+) stands for (.*))", text):
        members = re.findall(NAME, listed)

        def written(found, members=members, symbol=symbol):
            if found[2]:
                return ",".join(f"{name.upper()}={name}{found[2][len(symbol) + 1 :]}" for name in members)
            return ",".join((name if found[1] == symbol else name.upper()) + found[3] for name in members)

        text = text.replace(line, "").replace(f"Σ_{symbol} ", f"Σ_{{{symbol}}} ")
        text = re.sub(rf"(?<![\w.])({symbol}|{symbol.upper()})(={symbol}'*)?('*)(?![\w.(])", written, text)
    return text


class Reader:
    def __init__(self, text, sources, tables, sizes, missing):
        self.sources, self.tables, self.sizes, self.missing = sources, tables, sizes, missing
        first, *rest = unbundled(unwrapped(text)).split("\n")
        self.parts, self.equations, self.remembered = {}, {}, {}
        self.source_of = {"P": 0, "E": 0} if len(sources) == 1 else {}
        for line in rest:
            if found := re.fullmatch(r"  (f\d+)\((.*?)\) = (.*)", line):
                self.parts[found[1]] = items(found[2]), self.parsed(found[3])
            elif found := re.fullmatch(r"  [EP](\d+) (?:is|and P\1 are) from (.*)", line):
                number = self.source_of[f"P{found[1]}"] = self.source_of[f"E{found[1]}"] = int(found[1]) - 1
                assert sorted(items(found[2])) == sorted(items(str(sources[number])))
            elif found := re.fullmatch(r"  (T\d+)\((.*)\) is a table that solves, at all values,", line):
                system = self.equations[found[1]] = items(found[2]), []
            elif line.startswith("    "):
                system[1].append([self.parsed(side) for side in line.strip().split(" = ")])
            else:
                assert re.fullmatch(r"where|  eig_\{v\} gives .*|  \S+\* is read at the value of \S+", line)
        self.root = self.parsed(first.split(" = ", 1)[1])

    def value(self, states):
        spelled = {
            n: n
            if re.fullmatch(r"[\w.]+", n) or n not in self.sizes
            else '"' + re.sub(r'(["\\])', r"\\\1", n) + '"'
            for n in states
        }
        return self.root({spelled[name]: state for name, state in states.items()})

    def variable(self, symbol):
        name = unquote(symbol.rstrip("*").rstrip("'").removeprefix("<").removesuffix(">"))
        return name if name in self.sizes else name.lower()

    def is_index(self, symbol):
        return symbol.startswith("<") or unquote(symbol.rstrip("*'")) not in self.sizes

    def assignments(self, symbols, at):
        assert not at.keys() & set(symbols), f"one of {symbols} shadows another"
        ranges = [range(self.sizes[self.variable(symbol)]) for symbol in symbols]
        return [at | dict(zip(symbols, states, strict=True)) for states in itertools.product(*ranges)]

    def state(self, item, at):
        symbol, pin = split_item(item)
        return at[symbol.rstrip("*")] if pin is None else int(pin)

    # Parsing gives a function from the values of the symbols in scope to a number.

    def take(self, pattern):
        found = re.compile(pattern).match(self.text, self.position)
        self.position = found.end() if found else self.position
        return found

    def parsed(self, text):
        if found := re.fullmatch(rf"(.*), for any value of ({SYMBOLS})", text):
            return self.mean(self.parsed(found[1]), items(found[2]))
        self.text, self.position = text, 0
        function = self.expression()
        assert self.position == len(text), text[self.position :]
        return function

    def mean(self, body, symbols):
        return lambda at: np.mean([body(inner) for inner in self.assignments(symbols, at)])

    def expression(self):
        terms = [(1, self.product())]
        while found := self.take(" ([+-]) "):
            terms.append((1 if found[1] == "+" else -1, self.product()))
        return terms[0][1] if len(terms) == 1 else lambda at: sum(sign * term(at) for sign, term in terms)

    def product(self):
        factors = [self.factor()]
        while self.take(" (?![/+-])"):
            factors.append(self.factor())
        if any(hasattr(factor, "shape") for factor in factors):
            return self.matrix_product(factors)
        below = self.factor() if self.take(" / ") else lambda at: 1.0
        return lambda at: np.prod([factor(at) for factor in factors]) / below(at)

    def factor(self):
        if found := self.take(rf"Σ_(?:\{{({SYMBOLS})\}}|(.)) "):
            symbols, body = items(found[1] or found[2]), self.product()
            return lambda at: sum(body(inner) for inner in self.assignments(symbols, at))
        if found := self.take("[01]"):
            return lambda at: float(found[0])
        if found := self.take(r"I\(([^)]*)\)"):
            return lambda at: (
                len({int(side) if side.isdigit() else at[side] for side in found[1].split("=")}) == 1
            )
        if found := self.take(r"[a-z]\w*+'*+(?![(\[])"):
            return lambda at: at[found[0]]
        if found := self.take(rf"\[eig_\{{({SYMBOLS})?\}} "):
            return self.eigenvectors(items(found[1]))
        if self.take(r"\["):
            return self.bracket()
        return self.term()

    def bracket(self):
        body = self.expression()
        assert self.take(r"\]")
        if found := self.take(rf"_\{{any ({SYMBOLS})\}}"):
            return self.mean(body, items(found[1]))
        if found := self.take(rf"_\{{({ITEMS})\}}"):
            picks = dict(map(split_item, items(found[1])))
            return lambda at: body(at, {i: int(s) if s.isdigit() else at[s] for i, s in picks.items()})
        return body

    def term(self):
        found = self.take(rf"([PEfT]\d*)[(\[]({ITEMS})?(?:\|(?:do\(({ITEMS})\),?)?({ITEMS})?)?[)\]]")
        letter, outcomes, given = found[1], items(found[2]), items(found[3]) + items(found[4])

        def function(at):
            if letter[0] == "E":
                (outcome,), states = outcomes, {item: self.state(item, at) for item in given}
                return sum(
                    value * self.probability(self.source_of[letter], outcomes, states | {outcome: value})
                    for value in range(self.sizes[self.variable(outcome)])
                )
            states = {item: self.state(item, at) for item in outcomes + given}
            key = letter, len(outcomes), *states.items()
            if letter[0] == "T":
                return self.unknown(letter)[tuple(states.values())]
            if key not in self.remembered and letter[0] == "P":
                self.remembered[key] = self.probability(self.source_of[letter], outcomes, states)
            elif key not in self.remembered:
                parameters, body = self.parts[letter]
                self.remembered[key] = body(dict(zip(parameters, states.values(), strict=True)))
            return self.remembered[key]

        def indices(listed):
            return [
                item.rstrip("*") for item in listed if split_item(item)[1] is None and self.is_index(item)
            ]

        function.indices = indices(outcomes + given)
        if found := self.take(rf"(_\{{({SYMBOLS})?×({SYMBOLS})?\}})?\^\+"):
            function.shape = (
                (items(found[2]), items(found[3])) if found[1] else (indices(outcomes), indices(given))
            )
        return function

    def array(self, function, rows, columns, at):
        assert set(function.indices) <= {*rows, *columns}
        return np.array(
            [[function(c) for c in self.assignments(columns, r)] for r in self.assignments(rows, at)]
        )

    def inverse(self, matrix, at):
        return np.linalg.pinv(self.array(matrix, *matrix.shape, at), rcond=1e-11)

    def matrix_product(self, factors):
        (place,) = [place for place, factor in enumerate(factors) if hasattr(factor, "shape")]
        rows, columns = factors[place].shape

        def side(operands, indices, at, picks):
            if not operands:
                return np.array(
                    [all(a[i] == picks[i] for i in indices) for a in self.assignments(indices, {})]
                )
            (operand,) = operands
            if not hasattr(operand, "indices"):
                operand.indices = []
            return self.array(operand, indices, [], at)[:, 0]

        return lambda at, picks=None: (
            side(factors[:place], columns, at, picks)
            @ self.inverse(factors[place], at)
            @ side(factors[place + 1 :], rows, at, picks)
        )

    def eigenvectors(self, probes):
        joint, _, matrix = self.term(), self.take(" "), self.term()
        found = self.take(rf"\]_\{{({ITEMS});({SYMBOL})\}}")
        picks, (rows, columns) = dict(map(split_item, items(found[1]))), matrix.shape

        def entry(at):
            each = [
                self.array(joint, rows, columns, a) @ self.inverse(matrix, a)
                for a in self.assignments(probes, at)
            ]
            values, vectors = np.linalg.eig(sum(operator * 1.7**n for n, operator in enumerate(each)))
            vector = vectors[:, np.argsort(-values.real)[at[found[2]]]].real
            return vector[self.assignments(rows, {}).index({i: at[picks[i]] for i in rows})] / vector.sum()

        return entry

    def unknown(self, letter):
        """Solves the equations by trying the zero table and each unit table."""
        if letter not in self.remembered:
            parameters, equations = self.equations[letter]
            shape = [self.sizes[self.variable(symbol)] for symbol in parameters]
            gaps = []
            for table in np.eye(np.prod(shape) + 1, np.prod(shape), -1):
                self.remembered[letter] = table.reshape(shape)
                gaps.append([gap for left, right in equations for gap in self.gaps(left, right, [])])
            gaps = np.array(gaps)
            self.remembered[letter] = np.linalg.lstsq((gaps[1:] - gaps[0]).T, -gaps[0], rcond=1e-10)[
                0
            ].reshape(shape)
        return self.remembered[letter]

    def gaps(self, left, right, symbols):
        try:
            return [left(at) - right(at) for at in self.assignments(symbols, {})]
        except KeyError as unbound:
            return self.gaps(left, right, [*symbols, unbound.args[0]])

    def probability(self, number, outcomes, states):
        source = self.sources[number]
        table = self.tables[source.text]
        named = {}
        for item, state in states.items():
            symbol = split_item(item)[0]
            named[self.variable(symbol) + "*" * symbol.endswith("*")] = state, item in outcomes
        assert set(source.conditions + source.interventions) <= named.keys()
        assert all(named[name][0] == int(state) for name, state in source.pins)
        assert all(name in source.variables or name in self.missing for name in named)
        above = below = 0.0
        for cell in np.ndindex(table.values.shape):
            shown = dict(zip(table.variables, cell, strict=True))
            for indicator, name in self.missing.items():
                if f"{name}*" in shown and f"{name}*" in source.outcomes:
                    shown.setdefault(indicator, int(shown[f"{name}*"] < self.sizes[name]))
            differing = [
                is_outcome for name, (state, is_outcome) in named.items() if shown.get(name, state) != state
            ]
            above += table.values[cell] * (not differing)
            below += table.values[cell] * all(differing)
        is_conditional = any(
            not own
            and n not in source.conditions + source.interventions
            and (n in source.outcomes or f"{self.missing[n]}*" in source.outcomes)
            for n, (_, own) in named.items()
        )
        return above / below if is_conditional else above


def assert_text_means_value(formula, tables, sizes):
    answer = formula.evaluate(tables)
    assert max(map(len, str(formula).splitlines())) <= 100
    reader = Reader(str(formula), formula.sources, tables, sizes, formula.missing)
    for cell in np.ndindex(answer.values.shape):
        read = reader.value(dict(zip(answer.variables, cell, strict=True)))
        assert read == pytest.approx(answer.values[cell], rel=1e-6, abs=1e-8), str(formula)


def assert_text_means_value_in_a_model(problem, formula):
    model = RandomModel(problem, 1)
    assert_text_means_value(formula, model.tables(), {n: len(each) for n, each in model.labels.items()})
