"""Every example in the README and the docs prints what it shows."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import idme_asp

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run_console(block):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        run = subprocess.run(
            command,
            shell=True,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert "Traceback" not in run.stdout, run.stdout
        # Graphviz may remark on the machine's font settings.
        printed = re.sub(r"(?m)^Fontconfig .*\n", "", run.stdout)
        # A full stop before a line of dots must not run into them.
        pattern = re.sub(r"(?m)(\.?)\s*^\.\.\.$\s*", lambda end: ". ..." if end[1] else "...", shown)
        assert doctest.OutputChecker().check_output(pattern, printed, FLAGS), f"$ {command}\n{printed}"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"console", "pycon"} & dict(blocks(page)).keys()],
    ids=lambda page: page.name,
)
def test_the_examples_print_what_they_show(page, tmp_path, monkeypatch):
    for folder in ("instances", "asp"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in blocks(page):
        if language == "console":
            run_console(block)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(examples, clear_globs=False).failed
            names = examples.globs
        elif named := re.match(r"# (\S+\.\w+)\n", block):
            Path(named[1]).write_text(block[named.end() :], encoding="utf-8")


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in idme_asp.__all__ if not re.search(rf"`{name}[`(]", reference)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles
        ]
