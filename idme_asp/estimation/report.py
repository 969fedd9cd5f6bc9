"""Estimates as text and as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from idme_asp.data.labels import listed, number
from idme_asp.estimation.cells.diagnosis import Inverse
from idme_asp.estimation.effects import Contrast, Interval
from idme_asp.estimation.results import Comparison, Estimate, assignments

MOST_INVERSES, MOST_SINGULAR_VALUES = 12, 6


def estimate_text(estimate: Estimate) -> str:
    return _joined(
        [str(estimate.result)],
        _data(estimate),
        _section("UNRELIABLE: where a row says withheld, the data do not support a number", estimate.causes),
        _table([estimate], ["estimate"]),
        _section("Inverses", _inverses(estimate.inverses)),
        _section("Notes", estimate.notes),
    )


def comparison_text(comparison: Comparison) -> str:
    estimates = comparison.estimates
    if not estimates[0].result.formula:
        return estimate_text(estimates[0])
    formulas = [
        [
            f"{count}. {estimate.result}",
            *_section("Inverses", _inverses(estimate.inverses)),
            *_section("UNRELIABLE", estimate.causes),
        ]
        for count, estimate in enumerate(estimates, 1)
    ]
    titles = [f"formula {count}" for count in range(1, len(estimates) + 1)]
    errors = [
        "standard error",
        *("" if error is None else f"{error:.3g}" for error in comparison.standard_errors),
    ]
    verdicts = [f"Most precise: formula {comparison.most_precise}."] if comparison.most_precise else []
    if gap := comparison.disagreement:
        verdicts.append(
            f"DISAGREEMENT: formulas {gap.first} and {gap.second} differ by {abs(gap.difference):.3g} at "
            f"{assignments(gap.cell)}, beyond sampling error (p = {gap.p_value:.2g}). "
            "This is evidence against the graph."
            if gap.flagged
            else f"The formulas agree within sampling error (p = {gap.p_value:.2g})."
        )
    notes = dict.fromkeys([*(note for estimate in estimates for note in estimate.notes), comparison.note])
    return _joined(
        *formulas,
        _data(estimates[0]),
        _table(estimates, titles, [errors]),
        verdicts,
        _section("Notes", notes),
    )


def csv_text(estimated: Estimate | Comparison) -> str:
    def as_text(cell: object) -> object:
        """A spreadsheet would run a label such as `=A1` as a formula."""
        risky = isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@" and number(cell) is None
        return f"'{cell}" if risky else cell

    records, text = estimated.records(), io.StringIO()
    lines = [records[0] if records else Interval._fields, *(record.values() for record in records)]
    csv.writer(text, lineterminator="\n").writerows(map(as_text, line) for line in lines)
    return text.getvalue().removesuffix("\n")


def compared(contrast: Contrast) -> str:
    within = f", where {assignments(contrast.stratum)}" if contrast.stratum else ""
    outcome, treatment, reference = map(
        assignments, (contrast.outcome, contrast.treatment, contrast.reference)
    )
    return f"{outcome}, {treatment} against {reference}{within}"


def cell_name(estimate: Estimate, cell: dict[str, str]) -> str:
    return str(estimate.result.problem.query._replace(pins=tuple(cell.items())))


def _table(
    estimates: Sequence[Estimate], titles: Sequence[str], footer: Iterable[list[str]] = ()
) -> list[str]:
    first = estimates[0]
    if not first.rows and not first.contrasts:
        return []
    lines: list[list[str]] = [
        ["", *(f"{title} ({first.settings.level * 100:g}% interval)" for title in titles)]
    ]
    for rows in zip(*(estimate.rows for estimate in estimates), strict=True):
        lines.append([cell_name(first, rows[0].cell), *(_shown(row.value, "withheld") for row in rows)])
    lines += footer
    heading = ""
    for contrasts in zip(*(estimate.contrasts for estimate in estimates), strict=True):
        if heading != (heading := compared(contrasts[0])):
            lines.append([f"For {heading}"])
        gaps = ["withheld" if estimate.causes else "undefined" for estimate in estimates]
        lines.append([f"  {contrasts[0].measure}", *map(_shown, (each.value for each in contrasts), gaps)])
    widths = [
        max(map(len, column)) for column in zip(*(line for line in lines if len(line) > 1), strict=True)
    ]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def _shown(value: Interval | None, otherwise: str) -> str:
    if value is None:
        return otherwise
    # Three decimals would print the risk of a rare disease as zero.
    form = ".3g" if 1e-12 < abs(value.estimate) < 0.01 else ".3f"
    estimate, lower, upper = (format(end, "z" + (".3g" if abs(end) >= 1e6 else form)) for end in value)
    return f"{estimate} ({lower} to {upper})"


def _inverses(inverses: Sequence[Inverse]) -> Iterator[str]:
    shown = sorted(inverses, key=lambda each: each.distinct) if len(inverses) > MOST_INVERSES else inverses
    for each in shown[:MOST_INVERSES]:
        values = [f"{value:.3g}" for value in each.singular_values]
        if len(values) > MOST_SINGULAR_VALUES:
            values = [values[0], "...", *values[max(each.rank - 2, 1) : each.rank + 1]]
        noise = f"noise {each.noise:.2g}" if each.noise else "no noise"
        gap = each.eigenvalue_gap
        yield (
            f"{each.name}: singular values {', '.join(values)}; {noise}; "
            f"rank {each.rank} is {'' if each.distinct else 'NOT '}established"
            + ("" if gap is None else f"; eigenvalues differ by {gap:.2g}, noise {each.eigenvalue_noise:.2g}")
        )
    if len(inverses) > MOST_INVERSES:
        yield f"and {len(inverses) - MOST_INVERSES} more, which the JSON output lists"


def _data(estimate: Estimate) -> list[str]:
    lines = [f"{source}: {sample}" for source, sample in estimate.samples.items()]
    states = "; ".join(f"{name} is {listed(labels)}" for name, labels in estimate.states.items())
    return _section("Data", [*lines, f"states: {states}"] if states else lines)


def _section(title: str, lines: Iterable[str]) -> list[str]:
    items = [f"  - {line}" for line in lines]
    return [title, *items] if items else []


def _joined(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)
