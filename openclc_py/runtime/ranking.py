"""Which device is best. The C library gets the same data."""

import os
from typing import NamedTuple


class Rank(NamedTuple):
    """A device has the score of the first rank that it matches. An empty field matches any."""

    score: int
    kind: str = ""
    platform: str = ""
    """Part of the platform's name."""
    own_memory: bool = False


CUDA_PLATFORM = "NVIDIA CUDA driver"
VULKAN_PLATFORM = "Vulkan"
OLDEST_CUDA = 70
"""The PTX needs this compute capability. An older GPU is left to OpenCL."""
OLDEST_OVERLAP = 90
"""From this one, a launch can be set up while the one before it runs."""

RANKS = (
    Rank(55, "gpu", CUDA_PLATFORM),
    Rank(0, platform="Oclgrind"),
    Rank(0, platform="Emulation"),
    # PoCL can drive a GPU too, though less well than its maker's driver.
    Rank(45, "gpu", "Portable Computing Language", own_memory=True),
    Rank(50, "gpu", own_memory=True),
    Rank(40, "gpu"),
    Rank(30, "accelerator"),
    Rank(21, "cpu", "Intel"),
    Rank(20, "cpu"),
    Rank(10),
)

LOCAL_RANK_VARIABLES = (
    *("OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"),
    *("PALS_LOCAL_RANKID", "SLURM_LOCALID"),
)
"""Slurm's comes last, since an `mpirun` inside a job passes it on unchanged."""


def local_rank() -> int:
    """This process's number among those that mpirun or Slurm started on this machine."""
    ranks = (os.environ.get(name, "") for name in LOCAL_RANK_VARIABLES)
    return next((int(rank) for rank in ranks if rank.isdecimal()), 0)


def score(kind: str, platform: str, own_memory: bool) -> int:
    return next(
        rank.score
        for rank in RANKS
        if rank.kind in ("", kind) and rank.platform in platform and own_memory >= rank.own_memory
    )
