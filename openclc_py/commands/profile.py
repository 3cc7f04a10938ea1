"""`openclc run --profile`: runs a program, and sums up the trace of its kernels and copies."""

import json
import os
import platform
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from openclc_py.commands.children import Event, events_in, own_command, run_child, tracing_into
from openclc_py.runtime.profile import COPIES_VARIABLE, VARIABLE, own_path
from openclc_py.runtime.ranking import LOCAL_RANK_VARIABLES, local_rank


def profile_program(source: str, arguments: list[str]) -> int:
    """`arguments` are those of this `openclc run`, less the option."""
    with tempfile.TemporaryDirectory(prefix="openclc-") as folder:
        variables = tracing_into(folder) | {COPIES_VARIABLE: "1"}
        status = run_child([*own_command(), *arguments], variables)
        events = list(events_in(folder))
    if events:
        print(*_table(events), sep="\n", file=sys.stderr)
        Path(trace := _trace_for(source)).write_text(json.dumps({"traceEvents": events}))
        print(f"Open {trace} at ui.perfetto.dev", file=sys.stderr)
    elif not status:
        print("openclc: the program launched and copied nothing", file=sys.stderr)
    return status


def _trace_for(source: str) -> str:
    is_rank = any(name in os.environ for name in LOCAL_RANK_VARIABLES)
    rank = f".{platform.node()}.{local_rank()}" * is_rank
    return own_path(os.environ.get(VARIABLE, "")) or f"{Path(source).stem}{rank}.trace.json"


def _table(events: list[Event]) -> Iterator[str]:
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
