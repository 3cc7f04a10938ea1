"""What the benchmarks share."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent
OPENCLC = [sys.executable, "-m", "openclc_py"]
NVCC = ["nvcc", "-O3", "-arch=native"]
CACHE_VARIABLES = "OPENCLC_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"


def output_of(*command: object, **options: object) -> str:
    arguments = [str(part) for part in command]
    return subprocess.run(
        arguments, check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def medians(rivals: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Takes the rivals in turn, so that a noisy moment hits all alike. The first round warms up."""
    samples = [{name: measure() for name, measure in rivals.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(sample[name] for sample in samples[1:]) for name in rivals}
