"""`idme facts`: what Python hands to clingo."""

import argparse
import json
from contextlib import suppress

from idme_asp.cli.options import add_problem_arguments, add_search_arguments, problem_from
from idme_asp.identification import clock_for
from idme_asp.kernel.rulebook import checked_rules
from idme_asp.kernel.setting import Setting
from idme_asp.search.aimed import lacking
from idme_asp.search.clock import Clock, OutOfTime
from idme_asp.search.cover import Cover
from idme_asp.search.driver import Search
from idme_asp.search.pool import Pool
from idme_asp.search.proxies import double_proxy_facts, single_proxy_facts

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
    setting, clock = (
        Setting(problem_from(options), checked_rules(options.rules)),
        clock_for(options.time_limit),
    )
    facts = (
        _cover_facts(setting, clock)
        if options.encoding == "cover"
        else _proxy_facts(setting, options.encoding)
    )
    files = " ".join(f"asp/{name}.lp" for name in FILES[options.encoding])
    print(f"% Solve with: python -m clingo --heuristic=Domain {files} THIS_FILE")
    for number, name in enumerate(setting.graph.names):
        print(f"% {number} is {json.dumps(name, ensure_ascii=False)}")
    print(facts or "% No source sums out a variable that this encoding could use as a link.")
    return 0


def _cover_facts(setting: Setting, clock: Clock) -> str:
    """After the search, so that the factors which proxies give are among them."""
    search = Search(setting, clock)
    with suppress(OutOfTime):
        search.run()
    search.pool.clock = Clock(float("inf"))
    search.cover.update()
    return search.cover.facts()


def _proxy_facts(setting: Setting, encoding: str) -> str | None:
    """For the first lacking factor, or the first study, that has any."""
    pool, goal, everything = Pool(setting, Clock(float("inf"))), setting.goal, setting.graph.everything
    if encoding == "double-proxy":
        programs = (
            double_proxy_facts(pool, factor, goal, everything) for factor in lacking(Cover(pool, goal))
        )
    else:
        programs = (single_proxy_facts(pool, study, everything) for study in pool.studies)
    return next(filter(None, programs), None)
