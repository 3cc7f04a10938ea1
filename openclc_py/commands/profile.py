"""`openclc run --profile`: runs a program, and sums up the trace of its kernels and copies."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from openclc_py.runtime.profile import COPIES_VARIABLE, VARIABLE


def profile_program(source: str, arguments: list[str]) -> int:
    """`arguments` are those of this `openclc run`, less the option."""
    trace = Path(os.environ.get(VARIABLE) or f"{Path(source).stem}.trace.json")
    earlier = _version_of(trace)
    settings = {VARIABLE: str(trace.absolute()), COPIES_VARIABLE: "1"}
    command = [sys.executable, "-m", "openclc_py", *arguments]
    status = subprocess.run(command, env=os.environ | settings, check=False).returncode
    events = []
    if _version_of(trace) != earlier:
        # A program that was killed may have left half an event.
        with suppress(ValueError):
            events = json.loads(trace.read_bytes())["traceEvents"]
    if events:
        print(*_table(events), f"Open {trace} at ui.perfetto.dev", sep="\n", file=sys.stderr)
    elif not status:
        print("openclc: the program launched and copied nothing", file=sys.stderr)
    return status if status >= 0 else 128 - status


def _version_of(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _table(events: list[dict[str, Any]]) -> Iterator[str]:
    groups = defaultdict(list)
    for event in events:
        groups[event["name"], event["args"].get("variant")].append(event)
    times = {key: sum(event["dur"] for event in own) for key, own in groups.items()}
    whole, width = sum(times.values()) or 1, max(len(name) for name, _ in groups)
    yield f"{'':{width}} {'Calls':>9} {'Device time':>14} {'Share':>7}  Variant or rate"
    for key in sorted(times, key=times.__getitem__, reverse=True):
        (name, variant), own, microseconds = key, groups[key], times[key]
        moved = sum(event["args"].get("bytes", 0) for event in own)
        rate = f"{moved / microseconds / 1e3:.2f} GB/s" if microseconds > 0 else "-"
        cells = f"{len(own):9} {microseconds / 1e3:11.3f} ms {microseconds / whole:7.1%}"
        yield f"{name:{width}} {cells}  {variant or rate}"
