"""Why a problem has no formula, and what to do next, in plain words.

Each sentence is a fact about the graph and the sources. To choose among the facts, a source is taken as if it
were complete: unselected, without gaps, and joint. If that gave a formula, the fault is in how the data were
gathered. If not, something is unmeasured.
"""

from collections.abc import Iterator
from math import prod

from idme_asp.explanation.paths import Edges, Path
from idme_asp.explanation.sampling import Cause, sampling_causes, source_name
from idme_asp.explanation.words import joined, spoken
from idme_asp.problem.bits import singletons
from idme_asp.problem.distribution import Distribution, named_in
from idme_asp.problem.problem import Problem
from idme_asp.problem.term import Term, canon, free, term_of
from idme_asp.refutation.hedges import Obstacle, obstacle

MOST_CAUSES = 3
MOST_TO_MEASURE = 8


def causes_of_refusal(problem: Problem) -> list[Cause]:
    """The main one first. There may be none, if the search ended early."""
    return list(dict.fromkeys(_Diagnosis(problem).causes()))[:MOST_CAUSES]


class _Diagnosis:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.graph, self.edges = problem, problem.graph, Edges.of(problem.graph)
        graph, goal = problem.graph, term_of(problem.graph, problem.query)
        self.joint = Term(goal.outcomes | goal.conditions, 0, goal.summed)
        self.outcomes, self.asked = goal.outcomes, free(graph, goal)
        self.treatments = self.asked & ~goal.variables
        self.held = {source: self._variables_of(source) for source in problem.sources}
        self.mentioned = graph.mask(named_in(problem.sources).keys() | problem.missing.keys())

    def causes(self) -> Iterator[Cause]:
        if absent := self.asked & ~self.mentioned:
            yield self._never_measured(absent)
            return
        together = [source for source, held in self.held.items() if not self.asked & ~held]
        together.sort(key=lambda source: (len(source.interventions), -self.held[source].bit_count()))
        if ample := [source for source in together if not self._obstacle([source], self.held[source])]:
            for source in ample:
                yield from sampling_causes(self.problem, source)
            return
        found = self._obstacle(list(self.held), self.mentioned)
        if found and (path := self._confounding(found)):
            source = list(self.held)[min(found.hedges)]
            yield self._confounded(path, source, self.mentioned)
        elif together:
            yield self._fault_of(together[0])
        else:
            names = self._spoken(self.asked)
            yield Cause(f"No source measures {names} together.", (f"Measure {names} in the same people.",))
        if not found:
            # Joining the sources may have failed on one of these.
            for source in self.held:
                yield from sampling_causes(self.problem, source, on_conditions=False)

    def _variables_of(self, source: Distribution) -> int:
        indicators = {r for r, name in self.problem.missing.items() if f"{name}*" in source.variables}
        return self.graph.mask(named_in([source]).keys() | indicators)

    def _obstacle(self, sources: list[Distribution], measured: int) -> Obstacle | None:
        graph, spans = self.graph, []
        for source in sources:
            active = graph.everything & ~graph.mask(source.interventions)
            # What would be measured as well joins a lone source.
            held = measured if len(sources) == 1 else self.held[source]
            spans.append(canon(graph, held & active, 0, active).variables)
        return obstacle(graph, self.joint, spans, graph.everything & ~measured, lambda: None)

    def _confounding(self, found: Obstacle) -> Path | None:
        """A path of hidden causes within a hedge, from a treatment to the factor that it spoils."""
        if not (hedge := next(iter(found.hedges.values()), 0)):
            return None
        seen, factor = hedge & ~found.hidden, found.factor.variables
        edges = self.edges.cut(into=self.graph.everything & ~hedge, out_of=~(hedge & found.hidden))
        return edges.open_path(seen & self.treatments or seen & ~factor, seen & factor, seen)

    def _never_measured(self, absent: int) -> Cause:
        name = self._spoken(first := singletons(absent)[0])
        text = f"No source measures {self._spoken(absent, 'or')}, which the query is about."
        steps = [f"Measure {self._spoken(absent)}."]
        if proxies := self._proxies(first):
            proxy = self._spoken(singletons(proxies)[0])
            steps.append(f"If {proxy} is a reading of {name}, add its error rates: P({proxy}|{name}).")
        return Cause(text, tuple(steps))

    def _fault_of(self, source: Distribution) -> Cause:
        found = self._obstacle([source], self.held[source])
        if found and (path := self._confounding(found)):
            return self._confounded(path, source, self.held[source])
        names = self._spoken(self.graph.mask(source.interventions) & self.joint.variables)
        return Cause(
            f"{source_name(self.problem, source)} sets {names} by experiment, and the query needs the "
            f"natural course of {names}.",
            (f"Add a study that measures {self._spoken(self.asked)} without setting {names}.",),
        )

    def _confounded(self, path: Path, source: Distribution, measured: int) -> Cause:
        first, last = map(self._spoken, (path.variables[0], path.variables[-1]))
        shown, inner = path.text(self.graph), sum(path.variables[1:-1])
        hidden, elsewhere = inner & ~measured, inner & ~measured & self.mentioned
        if colliders := path.colliders & measured:
            text = (
                f"Unmeasured causes tie {first} to {last}, and no adjustment removes that: adjusting for "
                f"{self._spoken(colliders)} opens the path {shown}."
            )
        elif elsewhere:
            text = (
                f"The path {shown} is open, and {source_name(self.problem, source)} lacks "
                f"{self._spoken(elsewhere)}, which would block it."
            )
        else:
            text = f"{first} and {last} share a cause that is not measured: the path {shown} is open."
        if not path.variables[-1] & self.asked:
            affected = self.edges.children.reach(path.variables[-1], self.joint.variables)
            ends = self._spoken(affected & self.outcomes or affected & self.joint.outcomes)
            text += f" The answer depends on {last}, which is a cause of {ends}."
        return Cause(
            " ".join([text, *self._on_proxies(hidden)]),
            tuple(self._remedies(path, source, measured)),
            self.graph.named(hidden),
        )

    def _proxies(self, hidden: int) -> int:
        return self.edges.children[hidden] & self.mentioned & ~self.asked & ~self.joint.variables

    def _on_proxies(self, hidden: int) -> Iterator[str]:
        states = self.problem.states
        for variable in singletons(hidden)[:2]:
            if not (proxies := self.graph.named(self._proxies(variable))):
                continue
            (name,) = self.graph.named(variable)
            sizes = [states.get(proxy, 0) for proxy in proxies]
            one, shown = len(proxies) == 1, spoken(proxies, most=5)
            if all(sizes) and prod(sizes) < states.get(name, 0):
                yield (
                    f"With {prod(sizes)} {'states' if one else 'joint states'}, {shown} cannot tell the "
                    f"{states[name]} states of {self._spoken(variable)} apart."
                )
            else:
                role = "is a proxy" if one else "are proxies"
                yield f"{shown} {role} of {self._spoken(variable)}, but that gave no formula."

    def _remedies(self, path: Path, source: Distribution, measured: int) -> Iterator[str]:
        if instruments := self._instruments(self.held[source]):
            names = self._spoken(instruments, "or")
            yield f"With {names} as an instrument, `idme bounds` narrows the effect down."
        ends = f"{self._spoken(path.variables[0])} and {self._spoken(path.variables[-1])}"
        if enough := self._to_measure(source, self.held[source] | measured & self.joint.variables):
            yield f"Measure {self._spoken(enough)} in the same people as {ends}."
        elif "<->" in path.arrows:
            place = path.arrows.index("<->")
            pair = joined(map(self._spoken, path.variables[place : place + 2]))
            yield f"Name the common causes of {pair} in the graph, and measure them."
        for variable in singletons(sum(path.variables[1:-1]) & ~self.mentioned)[:1]:
            if (
                proxies := self.edges.children[variable]
                & self.mentioned
                & ~self.asked
                & ~self.joint.variables
            ):
                proxy, name = self._spoken(singletons(proxies)[0]), self._spoken(variable)
                yield f"Add a further proxy of {name}, or a validation study: P({proxy}|{name})."

    def _to_measure(self, source: Distribution, measured: int) -> int:
        """Variables of the graph with which the source would have no confounding left; none if that fails."""
        added = measured & ~self.held[source]
        for _ in range(MOST_TO_MEASURE):
            if not (found := self._obstacle([source], measured | added)):
                needless = 0
                for variable in singletons(added):
                    if not self._obstacle([source], self.held[source] | added & ~needless & ~variable):
                        needless |= variable
                return added & ~needless
            path = self._confounding(found)
            if not path or not (blockers := sum(path.variables[1:-1]) & found.hidden & ~path.colliders):
                break
            added |= singletons(blockers)[0]
        return 0

    def _instruments(self, measured: int) -> int:
        tied = self.edges.cut(into=self.treatments).reached(self.outcomes, self.treatments)
        return self.edges.parents[self.treatments] & measured & ~tied & ~self.asked

    def _spoken(self, variables: int, conjunction: str = "and") -> str:
        return spoken(self.graph.named(variables), conjunction, most=MOST_TO_MEASURE)
