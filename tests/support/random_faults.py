"""Tries refusals, `--check` and assertions on the random kernels and on random loops.

`python random_faults.py FIRST STOP` does so for those seeds.
"""

import random
import re
import warnings
from collections import Counter

import numpy as np
from differential import compare, compare_seeds, results, suits_device, unit_of
from random_kernels import View, make_case

import openclc_py as oc
from openclc_py.options import ACCESSES
from openclc_py.runtime.launcher import Launcher, Programs

# Unlike those of the random kernels, these indices go wherever they like.
RULES = {
    "block": "$step $step | $step $step $step | $step",
    "step": "$access | $access | $access | $variable = $number; | $change; | if ($test) { $block } | if ($test) { $block } else { $block } | if ($test) return; | $loop | $loop",
    "loop": "for ($variable = $number; ($test) && FUEL; $change) { $inside } | for (int k = $small; k < $small; k++) { a += k; $access $inside } | for (int k = $small; k < $small; k += 2) { TOUCH(k + $number); } | while (($test) && FUEL) { $inside $change; } | for (a = $small; a < n; a += 3) { TOUCH(a); } | for (b = 1; b < 40; b *= 2) { TOUCH(b); } | for (int k = n; k > $small; k--, b++) { TOUCH(b - k); }",
    "inside": "$block | $block | if ($test) break; $block | $access if ($test) continue; $block",
    "access": "TOUCH($number); | TOUCH($number); | ($test) && TOUCH($number); | ($test) ? TOUCH($number) : 0; | TOUCH($variable++);",
    "change": "$variable++ | $variable-- | $variable += $small | $variable *= 2 | $variable >>= 1 | a++, b = a",
    "test": "$number < $number | $number >= $number | $number == $small | $number != $small | !($test) | $number <= $small && $small > 1 | $number > $small || $small < 3",
    "number": "$small | $variable | $variable | $variable + $small | $small * $small | $variable - $small | ($number) / 2 | ($number) % 5 | min((int)($number), n) | (uint)($number) | pick($number, $small)",
    "small": "0 | 1 | 3 | n | m | i | i | (int)get_local_id(0) | (int)get_group_id(0)",
    "variable": "a | b | u | l",
}
PRELUDE = """
#define FUEL fuel++ < 9
int pick(int a, int b) { if (a > b) return b; return a + 1; }
int note(global int *ends, long at) { atomic_min(ends, (int)max(at, -99L)); atomic_max(ends + 1, (int)min(at, 9999L)); return 1; }
"""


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


def expanded(text, chance, depth=0):
    def choose(name):
        choices = RULES[name[1]].split(" | ")
        return expanded(chance.choice(choices if depth < 6 else choices[:1]), chance, depth + 1)

    return re.sub(r"\$(\w+)", choose, text)


def try_loops(seed, count=12):
    """A twin of each kernel notes its indices, and a refusal must agree with those."""
    chance, seen = random.Random(seed), Counter()
    head = "kernel void k{}(global int *x, int n, int m) {{ int i = get_global_id(0), a = i, b = 1, fuel = 0; uint u = n; long l = m; "
    bodies = (expanded("$access $block $block", chance) for _ in range(count))
    text = PRELUDE + "".join(f"{head.format(k)}{body} }}\n" for k, body in enumerate(bodies))
    with warnings.catch_warnings(action="ignore"):
        real = oc.compile("#define TOUCH(at) x[at]++\n" + text, optimize=False)
        twin = oc.compile("#define TOUCH(at) note(x, at)\n" + text, optimize=False)
    for name in (f"k{k}" for k in range(count)):
        for _ in range(12):
            n, m, length = chance.randrange(12), chance.randrange(-3, 9), chance.randrange(1, 24)
            ends = np.zeros(2, np.int32)
            getattr(twin, name)[3, 4](ends, n, m)
            is_correct = ends[0] >= 0 and ends[1] < length
            try:
                with oc.Graph():
                    getattr(real, name)[3, 4](oc.empty(length, np.int32), n, m)
                seen["correct" if is_correct else "missed"] += 1
            except oc.LaunchError as error:
                assert not is_correct, f"{error}, with {n=} and {m=}"
                seen["refused"] += 1
    return seen


if __name__ == "__main__":
    compare_seeds(lambda seed: try_checks(seed) + try_assertion(seed) + try_loops(seed))
