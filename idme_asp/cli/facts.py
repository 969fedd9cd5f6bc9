"""`idme facts`: what Python hands to clingo."""

import argparse
import json
from contextlib import suppress

from idme_asp.cli.options import add_problem_arguments, add_search_arguments, problem_from
from idme_asp.errors import InputError
from idme_asp.kernel.rulebook import checked_rules
from idme_asp.kernel.setting import Setting
from idme_asp.problem.bits import members
from idme_asp.search.budget import Budget, OutOfTime
from idme_asp.search.engine import proposals
from idme_asp.search.state import Search
from idme_asp.search.strategies import STRATEGIES
from idme_asp.search.studies.cover import Cover
from idme_asp.search.studies.gaps import lacking
from idme_asp.search.studies.pool import Pool
from idme_asp.search.studies.proxies import Facts, double_proxy_facts, single_proxy_facts

FILES = {
    "cover": ("factorization", "cover"),
    "double-proxy": ("term", "split", "double_proxy"),
    "single-proxy": ("term", "split", "single_proxy"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_arguments(parser)
    add_search_arguments(parser)
    parser.add_argument(
        "--encoding", choices=list(FILES), default="cover", help="whose facts; default: cover"
    )


def run(options: argparse.Namespace) -> int:
    problem, budget = problem_from(options), Budget(options.time_limit, options.effort)
    if problem.query.counterfactuals:
        raise InputError(
            "facts are those of an ordinary query; `idme identify --explain` lists this one's parts"
        )
    setting = Setting(problem, checked_rules(options.rules))
    facts = (
        _cover_facts(setting, budget)
        if options.encoding == "cover"
        else _proxy_facts(setting, options.encoding)
    )
    files = " ".join(f"asp/{name}.lp" for name in FILES[options.encoding])
    print(f"% Solve with: python -m clingo --heuristic=Domain {files} THIS_FILE")
    for number, variable in enumerate(facts.variables if facts else ()):
        print(f"% {number} is {json.dumps(setting.graph.names[variable], ensure_ascii=False)}")
    print(facts.text if facts else "% No source sums out a variable that this encoding could use as a link.")
    return 0


def _cover_facts(setting: Setting, budget: Budget) -> Facts:
    """After the search, so that the factors which proxies give are among them."""
    search = Search(setting, budget)
    with suppress(OutOfTime):
        next(proposals(search, STRATEGIES), None)
    search.pool.budget = Budget()
    search.cover.update()
    return Facts(search.cover.facts(), members(setting.graph.everything))


def _proxy_facts(setting: Setting, encoding: str) -> Facts | None:
    """For the first lacking factor, or the first study, that has any."""
    pool, goal, everything = Pool(setting, Budget()), setting.goal, setting.graph.everything
    if encoding == "double-proxy":
        programs = (
            double_proxy_facts(pool, factor, goal, everything) for factor in lacking(Cover(pool, goal))
        )
    else:
        programs = (single_proxy_facts(pool, study, everything) for study in pool.studies)
    return next(filter(None, programs), None)
