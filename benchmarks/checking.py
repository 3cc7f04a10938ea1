"""What `--check` costs on the programs in programs/, none of which may raise an alarm.

On an NVIDIA GPU it also times the nvcc build under compute-sanitizer.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from common import output_of
from optimizer import programs_in, selected_device


def sanitized_time(program, size):
    """Nothing, if it takes too long."""
    command = "timeout", "-k", 1, 9, "compute-sanitizer", program.executable("nvcc"), size
    with suppress(subprocess.CalledProcessError):
        return float(re.search(r"milliseconds (\S+)", output_of(*command))[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="programs or groups; all, if none is given")
    parser.add_argument("--rounds", type=int, default=2, help="the best of these is taken")
    parser.add_argument("--small", action="store_true", help="the small size, not the large")
    given, device = parser.parse_args(), selected_device()
    has_sanitizer = "NVIDIA" in device["name"] and shutil.which("compute-sanitizer")
    builds, costs, gains = ["as written", "checked"], [], []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = programs_in(folder, given.names, device)
        names = builds + ["nvcc"] * bool(has_sanitizer)
        list(pool.map(lambda program: [*map(program.build, names)], programs))
        print(f"{device['name']}: device time as written, and that of --check relative to it")
        for program in programs:
            size = program.sizes[not given.small]
            row = program.measure(builds, size, given.rounds)
            costs.append(row["checked"][0] / row["as written"][0])
            line = f"{row['program']:22} {size:>9} {row['as written'][0]:9.3f} ms {costs[-1]:6.2f}x"
            if has_sanitizer and (sanitized := sanitized_time(program, size)):
                gains.append(sanitized / row["checked"][0])
                line += f"   {gains[-1]:6.1f}x faster than compute-sanitizer"
            print(line, flush=True)
    print(f"cost {statistics.geometric_mean(costs):.2f}x, worst {max(costs):.2f}x")
    if gains:
        print(
            f"{statistics.geometric_mean(gains):.1f}x faster than compute-sanitizer, on {len(gains)}"
        )


if __name__ == "__main__":
    main()
