"""`openclc devices`: what there is, what a program would pick, and why the rest does not work."""

import json
import os
import textwrap
from dataclasses import fields

from openclc_py.runtime.backends.opencl_devices import driver_problems
from openclc_py.runtime.discovery import devices, matching
from openclc_py.runtime.installation import cpu_driver
from openclc_py.runtime.probe import problem_of
from openclc_py.runtime.properties import Properties


def list_devices(*, as_json: bool) -> int:
    """Fails if a program would find no device."""
    wish = os.environ.get("OPENCLC_DEVICE", "")
    problems = {device: problem_of(device, trust_record=False) for device in devices()}
    picked = next((device for device in matching(wish) if not problems[device]), None)
    drivers = list(driver_problems())
    if as_json:
        entries = [
            {
                "index": index,
                "selected": device is picked,
                "works": not problem,
                "problem": problem or None,
            }
            | {field.name: getattr(device, field.name) for field in fields(Properties)}
            for index, (device, problem) in enumerate(problems.items())
        ]
        entries += [
            {"index": None, "selected": False, "works": False, "problem": why, "name": name}
            for name, why in drivers
        ]
        print(json.dumps(entries, indent=2))
        return 0 if picked else 1
    for index, (device, problem) in enumerate(problems.items()):
        features = [f"{device.compute_units} units", f"{device.memory / 2**30:.1f} GiB"]
        features += ["double"] * device.has_double + ["SPIR-V"] * bool(device.spirv_versions)
        print(f"{'*' if device is picked else ' '} {index}  {device.kind}  {device.name}")
        print(f"     {device.platform}, driver {device.driver}: {', '.join(features)}")
        if problem:
            print(textwrap.indent(f"does not work: {problem}", "     "))
        if problem and "Intel" in device.platform and " " in os.path.realpath(cpu_driver()):
            print(f"     Intel's CPU driver cannot start from a path with a space: {cpu_driver()}")
    for name, why in drivers:
        print(f"  -  {name} does not work: {why}")
    if picked:
        print("* is what a program picks; OPENCLC_DEVICE takes an index, a kind or part of a name.")
    elif wish and problems:
        print(f"No working device matches OPENCLC_DEVICE={wish}.")
    else:
        print("No device works. Install your GPU's OpenCL driver, or run install.sh for the CPU's.")
    return 0 if picked else 1
