"""What an estimate says, in the order that a reader needs it: the answer, then how it was reached."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from idme_asp.data.labels import listed
from idme_asp.estimation.contents import ComparisonContents, EstimateContents
from idme_asp.estimation.headline import headline
from idme_asp.estimation.numbers import Inverse
from idme_asp.explanation.words import joined
from idme_asp.inference.document import Block, Grid, Paragraph, Section, Verbatim
from idme_asp.inference.text import assignments, cell_name, compared, interval_text, sample_line
from idme_asp.problem.names import quoted

MOST_INVERSES, MOST_SINGULAR_VALUES, MOST_STATES, MOST_MISFITS, FORMULAS_A_TABLE = 12, 6, 12, 6, 2
BOUNDS = "BOUNDS, not an estimate: there is no formula, so here is the range that the data allow."
WITHHELD = "UNRELIABLE: where a row says withheld, the data do not support a number"


def estimate_report(estimate: EstimateContents) -> list[Block]:
    bounds: list[Block] = []
    if estimate.bounds:
        from idme_asp.bounding.report import report as bounds_report

        noted = replace(estimate.bounds, notes=(*estimate.notes, *estimate.bounds.notes))
        bounds = [Paragraph("" if estimate.bounds.refuted else BOUNDS), *bounds_report(noted)]
    result = Verbatim(str(estimate.result))
    method = [f"by {estimate.method}: {estimate.description}"] if estimate.method else []
    return [
        Paragraph(headline(estimate)),
        Section(WITHHELD if estimate.rows else "NO ESTIMATE", estimate.causes),
        Section("The data contradict the graph", _misfits(estimate)),
        *([] if estimate.result.formula else [result]),
        _table([estimate], ["estimate"]),
        *([result] if estimate.result.formula else []),
        *bounds,
        Section("Method", [*method, *(f"assumed: {each}" for each in estimate.assumptions)]),
        Section("Data", [] if bounds else data_lines(estimate)),
        Section("Inverses", list(_inverses(estimate.inverses))),
        Section("Notes", [] if bounds else estimate.notes),
    ]


def comparison_report(comparison: ComparisonContents) -> list[Block]:
    estimates = comparison.estimates
    if not estimates[0].result.formula:
        return estimate_report(estimates[0])
    blocks: list[Block] = []
    for count, estimate in enumerate(estimates, 1):
        blocks += [
            Verbatim(f"{count}. {estimate.result}"),
            Section("Inverses", list(_inverses(estimate.inverses))),
            Section("UNRELIABLE", estimate.causes),
        ]
    shown = [(count, each) for count, each in enumerate(estimates, 1) if each.rows]
    for start in range(0, len(shown), FORMULAS_A_TABLE):
        counts, group = zip(*shown[start : start + FORMULAS_A_TABLE], strict=True)
        errors = (comparison.standard_errors[count - 1] for count in counts)
        footer = ["standard error", *("" if error is None else f"{error:.3g}" for error in errors)]
        blocks.append(_table(group, [f"formula {count}" for count in counts], [footer]))
    methods = (f"by {each.method}: {each.description}" for each in estimates if each.description)
    assumptions = (f"assumed: {text}" for each in estimates for text in each.assumptions)
    notes = [*(note for estimate in estimates for note in estimate.notes), comparison.note]
    return [
        *blocks,
        Verbatim("\n".join(_verdicts(comparison))),
        Section("Method", list(dict.fromkeys([*methods, *assumptions]))),
        Section("Data", data_lines(estimates[0])),
        Section("Notes", list(dict.fromkeys(notes))),
    ]


def _verdicts(comparison: ComparisonContents) -> Iterator[str]:
    if comparison.most_precise:
        yield f"Most precise: formula {comparison.most_precise}."
    if (gap := comparison.disagreement) and gap.flagged:
        yield (
            f"DISAGREEMENT: formulas {gap.first} and {gap.second} differ by {abs(gap.difference):.3g} in the "
            f"{gap.measure} at {assignments(gap.cell)}, beyond sampling error (p = {gap.p_value:.2g}). "
            "This is evidence against the graph."
        )
    elif gap:
        yield f"The formulas agree within sampling error (p = {gap.p_value:.2g})."


def _misfits(estimate: EstimateContents) -> list[str]:
    misfits = estimate.misfits
    lines = list(map(str, misfits[:MOST_MISFITS]))
    if len(misfits) > MOST_MISFITS:
        return [
            *lines,
            f"and {len(misfits) - MOST_MISFITS} more, which the JSON output lists with their arrows",
        ]
    arrows = joined(dict.fromkeys(" -> ".join(map(quoted, m.arrow)) for m in misfits if m.arrow))
    if lines and estimate.method:
        return [*lines, f"so the formula below was chosen for the graph with {arrows} added"]
    if not all(misfit.arrow for misfit in misfits):
        return lines
    return lines + [f"adding {arrows} to the graph would explain that"] * bool(arrows)


def _table(
    estimates: Sequence[EstimateContents], titles: Sequence[str], footer: Iterable[list[str]] = ()
) -> Grid:
    first, query = estimates[0], estimates[0].result.problem.query
    if not first.rows and not first.contrasts:
        return Grid([])
    lines = [["", *(f"{title} ({first.settings.level * 100:g}% interval)" for title in titles)]]
    for rows in zip(*(estimate.rows for estimate in estimates), strict=True):
        lines.append([cell_name(query, rows[0].cell), *(interval_text(row.value) for row in rows)])
    lines += footer
    heading, gaps = "", ["withheld" if estimate.causes else "undefined" for estimate in estimates]
    for contrasts in zip(*(estimate.contrasts for estimate in estimates), strict=True):
        if heading != (heading := compared(query, contrasts[0])):
            lines.append([f"For {heading}"])
        values = (each.value for each in contrasts)
        lines.append([f"  {contrasts[0].measure}", *map(interval_text, values, gaps)])
    return Grid(lines)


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


def data_lines(estimate: EstimateContents) -> list[str]:
    lines = [sample_line(*each) for each in estimate.samples.items()]
    query = estimate.result.problem.query.named_variables
    states = sorted(estimate.states.items(), key=lambda each: each[0] not in query)
    texts = [f"{name} is {listed(labels)}" for name, labels in states[:MOST_STATES]]
    texts += ["the JSON output lists the rest"] * (len(states) > MOST_STATES)
    return [*lines, f"states: {'; '.join(texts)}"] if texts else lines
