"""`openclc run --check=races`: runs a program under Oclgrind, and reports at the user's lines."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator

from openclc_py.commands.children import own_command, run_child
from openclc_py.diagnostics import Diagnostic, Location, refuse, render
from openclc_py.parser.source import read_text
from openclc_py.runtime.table import CHECK_VARIABLE, RACES

_PLACE = re.compile(r"^\tAt line (\d+) .*?of (.*):$", re.MULTILINE)
_WORK_ITEM = re.compile(r"Global\((\d+),(\d+),(\d+)\)")
_KERNEL = re.compile(r"Kernel: +(\w+?)__(?:as_written|lockstep)")
_RACE = re.compile(r"(\S+) data race at (\w+) memory.*")
_MOST_REPORTS = 100_000
_LOCAL_BYTES = 96 << 10


def look_for_races(arguments: list[str]) -> int:
    """`arguments` are those of this `openclc run`, which it repeats in the simulator."""
    if not (simulator := shutil.which("oclgrind")):
        raise refuse(
            "--check=races needs Oclgrind; install it with `sudo apt-get install oclgrind`,"
            " `brew install oclgrind` or `conda install -c conda-forge oclgrind`"
        )
    settings = {CHECK_VARIABLE: RACES, "OPENCLC_DEVICE": "oclgrind", "OPENCLC_CPU_DRIVER": ""}
    with tempfile.TemporaryDirectory(prefix="openclc-") as scratch:
        log = os.path.join(scratch, "log")
        limits = f"--max-errors {_MOST_REPORTS} --local-mem-size {_LOCAL_BYTES}".split()
        command = [simulator, "--data-races", *limits, "--log", log, *own_command(), *arguments]
        status = run_child(command, settings)
        text = read_text(log) if os.path.exists(log) else ""
    # Many work-items report the same lines.
    found: dict[tuple[object, ...], str] = {}
    for report in re.split(r"\n(?=\S)", text.strip()) if text.strip() else ():
        places = sorted(_PLACE.findall(report))
        found.setdefault((*places, report.split(maxsplit=1)[0] * (not places)), report)
    for report in found.values():
        print(render(_diagnostics(report)), file=sys.stderr)
    return 1 if found else status


def _diagnostics(report: str) -> Iterator[Diagnostic]:
    heading, kernel = report.partition("\n")[0], _KERNEL.search(report)
    places = [Location(file, int(line), 1) for line, file in _PLACE.findall(report)]
    items = [f"work-item ({', '.join(each)})" for each in _WORK_ITEM.findall(report)]
    what = re.sub(r" address 0x\w+", "", heading[0].lower() + heading[1:])
    if race := _RACE.fullmatch(heading):
        what = f"{race[1].lower()} race in {race[2]} memory"
    details = re.findall(r"\t(Only .*)", report)
    message = ": ".join([*([f"kernel {kernel[1]}"] if kernel else []), *items[:1], what, *details])
    yield _quoted(Diagnostic(message, next(iter(places), None)))
    if len(places) > 1:
        other = items[1] if len(items) > 1 else "another work-item"
        yield _quoted(Diagnostic(f"{other} makes the other access here", places[1], "note"))


def _quoted(diagnostic: Diagnostic) -> Diagnostic:
    """The simulator's columns are those of generated text."""
    place = diagnostic.location
    if not place or not os.path.isfile(place.file):
        return diagnostic
    line = "".join(read_text(place.file).split("\n")[place.line - 1 : place.line])
    column = len(line) - len(line.lstrip()) + 1
    return diagnostic._replace(location=place._replace(column=column), quote=line)
