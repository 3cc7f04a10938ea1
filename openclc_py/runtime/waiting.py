"""Waits for a device in a way that Ctrl-C can end."""

import _thread
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from openclc_py.runtime import lifetime

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device

SPINNING_SECONDS = {"cpu": 20e-6, "gpu": 1e-3, "accelerator": 1e-3}
"""Waking from a wait takes longer than a short kernel, but a CPU needs the core for that kernel."""


def wait_for(device: "Device", event: Any) -> None:
    """Python cannot handle Ctrl-C inside the driver, so a long wait goes to another thread.

    Polling would not do: Intel's CPU driver counts on the waiting thread as one of its workers.
    """
    lifetime.refuse_after_fork()
    api, deadline = device.driver_api, time.perf_counter() + SPINNING_SECONDS[device.kind]
    while not api.is_done(event):
        if time.perf_counter() > deadline:
            device.awaited = event
            _block_interruptibly(lambda: api.block_until(event))
            device.awaited = None


def _block_interruptibly(block: Callable[[], None]) -> None:
    def block_and_tell() -> None:
        block()
        is_blocked.release()

    is_blocked = threading.Lock()
    is_blocked.acquire()
    try:
        # Unlike a `threading.Thread`, this is not waited for at its start or at exit.
        _thread.start_new_thread(block_and_tell, ())
    except RuntimeError:
        # No thread can start once the interpreter is shutting down.
        block_and_tell()
    is_blocked.acquire()
