"""Tries refusals, `--check` and assertions on the random kernels, whose launches are all correct.

`python random_faults.py FIRST STOP` does so for those seeds.
"""

import random
import re
from collections import Counter

from differential import compare, compare_seeds, results, suits_device, unit_of
from random_kernels import View, make_case

import openclc_py as oc
from openclc_py.options import ACCESSES
from openclc_py.runtime.launcher import Launcher, Programs


def launcher_of(source, **options):
    unit = unit_of(source, level="0", **options)
    return Launcher(unit.table.kernels[0], unit.interface.structs, Programs(unit.table))


def shortened(launch, chance):
    """One view loses elements. Its buffer does not, so the launch stays harmless."""
    arguments = [*launch.arguments]
    position = chance.choice([i for i, each in enumerate(arguments) if isinstance(each, View)])
    view = arguments[position]
    lost = chance.choice([1, 2, (view.stop - view.start + 1) // 2])
    arguments[position] = view._replace(stop=max(view.start, view.stop - lost))
    return launch._replace(arguments=arguments)


def with_assertion(source, chance):
    """Some work-items fail it, wherever it is."""
    ends = [each.end() for each in re.finditer(r"(?m)[^:];$|^kernel .*\{$", source)]
    place = chance.choice([end for end in ends if end > source.index("kernel void")])
    axis = chance.choice(re.findall(r"get_\w+_id\((\d)\)", source) or ["0"])
    return f"{source[:place]} assert(get_global_id({axis}) % 7 != 3);{source[place:]}"


def try_checks(seed):
    case, chance, seen = make_case(seed), random.Random(seed), Counter()
    plain, checked = launcher_of(case.source), launcher_of(case.source, check=ACCESSES)
    for launch in case.launches:
        expected = results(plain, launch)
        assert results(checked, launch) == expected, "the check changes a correct launch"
        seen["correct"] += 1
        for short in (shortened(launch, chance) for _ in range(4)):
            found = results(checked, short)
            try:
                results(plain, short)
                seen["found" if found[1] else "harmless"] += 1
                assert found[1] or found == expected
            except oc.LaunchError as error:
                assert found[1], f"the check finds no fault, and yet: {error}"
                seen["refused"] += 1
    return seen


def try_assertion(seed):
    case = make_case(seed)
    return compare(with_assertion(case.source, random.Random(seed)), case.launches, suits_device)


if __name__ == "__main__":
    compare_seeds(lambda seed: try_checks(seed) + try_assertion(seed))
