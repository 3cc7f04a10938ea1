"""Device time of the programs in programs/, optimized and not.

On an NVIDIA GPU the baseline is nvcc, and on any other device `openclc -O0`. Every run must pass the
program's own check, and every openclc build must give the same bits.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CACHE_VARIABLES, HERE, NVCC, OPENCLC, output_of

GROUPS = ("plain", "held_out", "tuned")


def with_restrict(source):
    """As its author could have: on every pointer parameter of a kernel."""
    pointer = re.compile(r"(?<=\w) \*(?!__restrict__)(?=\w)")
    return re.sub(r"__global__[^{]*", lambda head: pointer.sub(" *__restrict__ ", head[0]), source)


class Program:
    def __init__(self, path, kind):
        self.path = path
        self.sizes = re.search(rf"{kind} (\d+) (\d+)", path.read_text()).groups()

    def executable(self, build):
        return self.path.with_suffix(f".{build.replace(' ', '_')}")

    def build(self, name):
        source = self.path
        if name == "nvcc restrict":
            source = self.path.with_name(f"restrict_{self.path.name}")
            source.write_text(with_restrict(self.path.read_text()))
        compiler = NVCC if "nvcc" in name else OPENCLC
        # The host code is optimized all the same.
        environment = os.environ | {"OPENCLC_TRIAL": "none" * (name == "as written")}
        flags = ["--check"] * (name == "checked")
        output_of(*compiler, *flags, source, "-o", self.executable(name), env=environment)

    def run(self, build, size, **variables):
        """Device and whole-process milliseconds, and the checksum."""
        started = time.perf_counter()
        # A run at the small size is over in a moment, which any noise can fill.
        runs = 15 if size == self.sizes[0] else 3
        printed = output_of(self.executable(build), size, runs, env=os.environ | variables)
        _, device, _, checksum, verdict = printed.split()
        assert verdict == "ok"
        return float(device), 1e3 * (time.perf_counter() - started), checksum

    def first_run(self, size):
        """Whole-process milliseconds, with nothing in any cache."""
        with tempfile.TemporaryDirectory() as cache:
            empty = dict.fromkeys(CACHE_VARIABLES, cache)
            return self.run("openclc", size, **empty)[1]

    def tune(self):
        output_of(*OPENCLC, "tune", self.path, "--", self.sizes[-1], stderr=subprocess.DEVNULL)
        self.build("tuned")

    def measure(self, builds, size, rounds):
        runs = [{build: self.run(build, size) for build in builds} for _ in range(rounds)]
        own = {run[build][2] for run in runs for build in builds if "nvcc" not in build}
        assert len(own) == 1, f"{self.path.name} gives other bits once it is optimized"
        times = {b: [min(run[b][part] for run in runs) for part in (0, 1)] for b in builds}
        return {"program": self.path.stem, "group": self.path.parent.name, "size": size} | times


def selected_device():
    devices = json.loads(output_of(*OPENCLC, "devices", "--json"))
    return next(each for each in devices if each["selected"])


def programs_in(folder, names, device):
    """Copies of them, so that they can be built and tuned there."""
    root = Path(shutil.copytree(HERE / "programs", Path(folder, "programs")))
    return [
        Program(path, "gpu" if device["kind"] == "gpu" else "cpu")
        for group in GROUPS
        for path in sorted((root / group).glob("*.cu"))
        if not names or {group, path.stem} & {*names}
    ]


def print_row(row, builds):
    base, *others = builds
    cells = (f"{b} {row[base][0] / row[b][0]:6.2f}x" for b in others if b in row)
    whole = f"whole program {row[base][1]:4.0f} ms {row[base][1] / row['openclc'][1]:5.2f}x"
    whole += f", first run +{row['first'] - row['openclc'][1]:.0f} ms" if "first" in row else ""
    print(f"{row['program']:22} {row['size']:>9} {row[base][0]:9.3f} ms", *cells, whole, sep="   ")


def print_means(rows, builds):
    base, *others = builds
    for group, members in (*((g, {g}) for g in GROUPS), ("plain and held_out", set(GROUPS[:2]))):
        for build in others:
            own = [row for row in rows if row["group"] in members and build in row]
            ratios = [row[base][0] / row[build][0] for row in own]
            if ratios:
                mean = statistics.geometric_mean(ratios)
                print(f"{group}, {build}: {mean:.2f}x over {len(ratios)}, worst {min(ratios):.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="programs or groups; all, if none is given")
    parser.add_argument("--rounds", type=int, default=3, help="the best of these is taken")
    parser.add_argument(
        "--tune", action="store_true", help="measure tuning, at the large size alone"
    )
    parser.add_argument("--save", type=Path, help="write the times as JSON, for chart.py")
    given = parser.parse_args()
    device = selected_device()
    has_nvcc = "NVIDIA" in device["name"] and shutil.which("nvcc")
    builds = ["nvcc", "nvcc restrict", "openclc"] if has_nvcc else ["as written", "openclc"]
    builds = [builds[0], "openclc"] if given.tune else builds
    rows = []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = programs_in(folder, given.names, device)
        list(
            pool.map(Program.build, *zip(*((p, b) for p in programs for b in builds), strict=True))
        )
        # A driver compiles a kernel once, and keeps the result.
        list(
            pool.map(
                lambda p: [p.run(b, size) for b in builds if "nvcc" not in b for size in p.sizes],
                programs,
            )
        )
        print(f"{device['name']}: time under {builds[0]}, and speed relative to that", flush=True)
        for program in programs:
            if given.tune:
                program.tune()
            for size in program.sizes[given.tune :]:
                rows.append(program.measure(builds + ["tuned"] * given.tune, size, given.rounds))
                if size == program.sizes[-1] and not given.tune:
                    rows[-1]["first"] = program.first_run(size)
                print_row(rows[-1], [*builds, "tuned"])
            if given.save:
                given.save.write_text(json.dumps(rows))
    print_means(rows, [*builds, "tuned"])


if __name__ == "__main__":
    main()
