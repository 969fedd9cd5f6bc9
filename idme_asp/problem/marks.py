"""What a graph file's marks (exposure, outcome, latent, selected) say about the query and the data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from idme_asp.errors import InputError
from idme_asp.problem.distribution import Distribution
from idme_asp.problem.names import excerpt, quoted
from idme_asp.problem.readers.sketch import Sketch


class Marks(NamedTuple):
    """What a graph file says beside its edges."""

    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    latent: tuple[str, ...] = ()
    adjusted: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()
    positions: Mapping[str, tuple[float, float]] = {}  # as in dagitty: to the right, and downwards


def marks_of(sketch: Sketch) -> Marks:
    return Marks(
        sketch.marked("exposure"),
        sketch.marked("outcome"),
        sketch.marked("latent"),
        sketch.marked("adjusted"),
        sketch.marked("selected"),
        sketch.positions,
    )


def default_query(sketch: Sketch) -> str:
    """The effect of all the exposures on all the outcomes, in the whole population."""
    exposures, outcomes = sketch.marked("exposure"), sketch.marked("outcome")
    if not exposures or not outcomes:
        raise InputError(
            "there is no query; give one such as P(y|do(x)), or mark an exposure and an outcome in the graph"
        )
    return str(Distribution(outcomes, interventions=exposures))


def default_data(sketch: Sketch) -> str:
    """One study of all that is not latent, among the selected."""
    selected = sketch.marked("selected")
    unseen = {*selected, *sketch.marked("latent")}
    observed = tuple(name for name in sketch.names if name not in unseen)
    if not observed or not sketch.marks_all_hidden:
        raise InputError("there are no data; list the distributions that you have, such as P(x,y,z)")
    return str(Distribution(observed, selected, pins=tuple((name, "1") for name in selected)))


def check_selection(sketch: Sketch, sources: Sequence[Distribution]) -> None:
    """Refuses data that pass over a `selected` mark: they would be taken for the whole population's."""
    for name in sketch.marked("selected"):
        naming = [source for source in sources if name in source.variables]
        unpinned = [source for source in naming if name in source.conditions and name in source.axes]
        if unpinned or not naming:
            fault = (
                f"{excerpt(unpinned[0].text)} is given at all its states" if unpinned else "no data name it"
            )
            raise sketch.error(
                f"{name!r} is marked as selected, but {fault}; put {quoted(name)}=1 among the conditions of "
                "each distribution that comes from the selected sample, or remove the mark"
            )
