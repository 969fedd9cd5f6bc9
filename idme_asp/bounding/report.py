"""What bounds say, in the order that a reader needs: the range, what it rests on, and its formulas."""

import math
from collections.abc import Iterator

from idme_asp.bounding.findings import Findings
from idme_asp.bounding.ranges import Range, Ranges
from idme_asp.inference.document import Block, Grid, Paragraph, Section
from idme_asp.inference.text import cell_name, compared, numbers

MOST_TERMS, MOST_SHOWN = 12, 4  # in a formula, and differences or rows, unless all formulas are asked for


def report(found: Findings, all_formulas: bool = False) -> list[Block]:
    if found.refuted:
        head: list[Block] = [Paragraph(refusal(found))]
    else:
        head = [Paragraph(_headline(found)), _table(found, found.ranges)]
    if found.compliers and not found.refuted:
        instrument, treatment, _ = next(e for e in found.assumptions if e.effect in found.query.interventions)
        head += [
            Paragraph(f"Among compliers, in whom {treatment} follows {instrument}:"),
            _table(found, found.compliers.ranges),
        ]
    return [
        *head,
        Section(
            "Assumed of everyone", [_in_words(found, number) for number in range(len(found.assumptions))]
        ),
        _gains(found),
        Section("Formulas", [] if found.refuted else list(_formulas(found, all_formulas))),
        Section("Data", [f"{source}: {sample}" for source, sample in found.samples.items()]),
        Section("Notes", found.notes),
    ]


def refusal(found: Findings) -> str:
    size, p_value = found.ranges.misfit
    chance = (
        f", which is beyond chance (p {f'= {p_value:.2g}' if p_value > 1e-6 else '< 1e-06'})"
        * found.is_sampled
    )
    harmless = [given_up for given_up, ranges in found.without.items() if not ranges.misfit.refutes]
    cause = (
        f"They do fit without assuming that {' and '.join(map(str, harmless[0]))}."
        if harmless
        else "An arrow may be missing, as from an instrument to the outcome, or the sources may disagree; "
        "`idme check` looks for the cause."
    )
    return (
        f"NO BOUNDS: no model of the graph{' and the assumptions' * bool(found.assumptions)} can give these "
        f"data. A probability is {size:.2g} away from the nearest data that fit{chance}. {cause}"
    )


def range_text(value: Range | None) -> str:
    return _from_to(value.least, value.most) if value else "undefined"


def _from_to(least: float, most: float) -> str:
    """Both with the decimals that the smaller needs, and more if that would make them look the same."""
    sizes = [abs(end) for end in (least, most, most - least) if 1e-12 < abs(end) < math.inf]
    decimals = min(
        max(
            3, 1 + (least == most) - math.floor(math.log10(min(sizes))) if sizes and min(sizes) < 0.01 else 0
        ),
        8,
    )
    first, second = (f"{end:z.{decimals}f}" if abs(end) < 1e4 else numbers(end)[0] for end in (least, most))
    return first if least == most else f"{first} to {second}"


def _headline(found: Findings) -> str:
    (name, value), *others = found.main_ranges(found.ranges)
    provided = "If the graph is right" + " and the assumptions hold" * bool(found.assumptions)
    if not found.informative:
        is_proved = all(row.value.sharp for row in found.rows if row.value)
        return f"{'These data set no limit' if is_proved else 'No limit was found'} on {found.query}."
    if others or not value:
        return f"Bounds on {found.query}, {provided[0].lower()}{provided[1:]}:"
    name = name if name[:2] in ("P(", "E[") else f"the {name}{',' * (', ' in name)}"
    limits = (
        f" ({found.settings.level * 100:g}% interval {_from_to(value.lower, value.upper)})" * found.is_sampled
    )
    if value.least == value.most:
        return f"{provided}, the bounds meet: {name} is {range_text(value)}{limits}."
    sharp = " These bounds are sharp: the data cannot rule out either end." * value.sharp
    return f"{provided}, {name} lies between {range_text(value).replace(' to ', ' and ')}{limits}.{sharp}"


def _table(found: Findings, ranges: Ranges) -> Grid:
    """The ranges among compliers get the names that they have in everyone."""

    def line(name: str, value: Range | None) -> list[str]:
        interval = [_from_to(value.lower, value.upper) if value else ""] * found.is_sampled
        return [
            name,
            range_text(value),
            *interval,
            "" if not value else "yes" if value.sharp else "not proved",
        ]

    lines = [["", "bounds", *[f"{found.settings.level * 100:g}% interval"] * found.is_sampled, "sharp"]]
    lines += [line(cell_name(found.query, row.cell), row.value) for row in ranges.rows]
    heading = ""
    for named, contrast in zip(found.contrasts, ranges.contrasts, strict=True):
        if heading != (heading := compared(found.query, named)):
            lines.append([f"For {heading}"])
        lines.append(line(f"  {contrast.measure}", contrast.value))
    return Grid(lines)


def _in_words(found: Findings, number: int) -> str:
    cause, effect, sign = edge = found.assumptions[number]
    orders = "; ".join(f"{name}: {' < '.join(found.states[name])}" for name in (cause, effect))
    return f"{edge}: raising {cause} never {'lowers' if sign > 0 else 'raises'} {effect} ({orders})"


def _gains(found: Findings) -> Grid:
    """Each line gives up some assumptions."""
    if not found.assumptions:
        return Grid([])
    cases = {"with all of them" if len(found.assumptions) > 1 else "with it": found.ranges}
    for given_up, ranges in found.without.items():
        name = (
            "it"
            if len(found.assumptions) == 1
            else "any"
            if len(given_up) > 1
            else " -> ".join(given_up[0][:2])
        )
        cases[f"without {name}"] = ranges
    lines = [[f"What the assumption{'s buy' if len(found.assumptions) > 1 else ' buys'}", "bounds"]]
    for place, (name, _) in enumerate(found.main_ranges(found.ranges)[:MOST_SHOWN]):
        lines.append([name[0].upper() + name[1:]])
        for case, ranges in cases.items():
            value = found.main_ranges(ranges)[place][1]
            lines.append([f"  {case}", "refuted" if ranges.misfit.refutes else range_text(value)])
    return Grid(lines)


def _formulas(found: Findings, shows_all: bool) -> Iterator[str]:
    if formula := found.ranges.formula:
        yield str(formula)
        return
    named = found.main_ranges(found.ranges)
    if shows_all:
        named = list(
            (dict(named) | {cell_name(found.query, row.cell): row.value for row in found.rows}).items()
        )
    shown, is_cut = [], False
    for place, (name, value) in enumerate(named):
        words = ["value"] if value and value.least == value.most else ["least", "most"]
        for word, each in zip(words, value.formulas if value else (), strict=False):
            if each and (shows_all or each.terms <= MOST_TERMS and place < MOST_SHOWN):
                shown.append(each)
                yield f"{word if len(named) == 1 else f'{name}, {word}'} = {each.text}"
            else:
                is_cut |= bool(each)
    yield from (
        f"where {text}" for text in dict.fromkeys(text for each in shown for text in each.definitions)
    )
    if not all(each.is_general for each in shown):
        yield "the numbers in these hold other probabilities at their values in these data"
    if is_cut:
        yield f"{'others' if shown else 'they'} are long or many; `idme bounds --formulas` prints them all"
