"""Puts a variant's guards into words, for `--explain`."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from openclc_py.runtime.table import ARGUMENT_QUERY, VALUE_QUERY, Param
from openclc_py.transform.entry import ELSEWHERE, ON_CPU, ON_GPU, ON_NVIDIA, ON_POCL, Entry
from openclc_py.transform.optimizer import cpu_model, gpu_model
from openclc_py.transform.optimizer.item import INT_LIMIT

_DEVICES = {ON_GPU: "on a GPU", ON_CPU: "on a CPU"}
_PHRASES = {
    ON_POCL: "the driver is PoCL",
    cpu_model.OFF_POCL: "the driver is not PoCL",
    f"{ON_GPU} or {ON_POCL}": "the device is a GPU or the driver is PoCL",
    ON_NVIDIA: "the driver is NVIDIA's",
    "nvidia == 1": "the driver is NVIDIA's",
    ELSEWHERE: "the driver is not NVIDIA's",
}
_TERMS = {
    "size_x * size_y * size_z": "work-items",
    "block_x * block_y * block_z": "block size",
    "size_x // block_x * block_x": "size_x",
}
_ALIGNMENT = re.compile(r"offset\((\d+)\) % (\d+) == 0")
_LOWER_BOUND = re.compile(r"([\w *()+-]+) >= (\d+)")


def device_of(entry: Entry) -> str:
    return next((_DEVICES[each] for each in entry.guards if each in _DEVICES), "on any device")


def conditions_of(entry: Entry, params: tuple[Param, ...]) -> list[str] | None:
    """None if they cannot hold. The limits that only keep integers from wrapping are left out."""
    names = [param.name for param in params]
    guards = [each for each in entry.guards if each not in _DEVICES and str(INT_LIMIT) not in each]
    poor_block = [each for each in guards if gpu_model.BLOCK_IS_POOR in each]
    tests = [test for each in guards if each not in poor_block for test in _simplified(each)]
    if "False" in tests:
        return None
    shown, aligned = [], defaultdict(list)
    for test in _without_implied(tests):
        if found := _ALIGNMENT.fullmatch(test):
            aligned[found[2]].append(names[int(found[1])])
        else:
            shown.append(_PHRASES.get(test) or _named(test, names))
    shown += ["a larger block should pay"] * bool(poor_block)
    for size, own in aligned.items():
        shown.append(f"{_listed(own)} {'are' if own[1:] else 'is'} aligned to {size} bytes")
    return [*shown, *_apart(entry, params)]


def _apart(entry: Entry, params: tuple[Param, ...]) -> Iterator[str]:
    # The user cannot choose where an implied argument is.
    pairs = [pair for pair in sorted(entry.apart) if not any(params[i].is_implied for i in pair)]
    counts, others = Counter(i for pair in pairs for i in pair), defaultdict(list)
    for pair in pairs:
        common, other = sorted(pair, key=lambda position: -counts[position])
        others[params[common].name].append(params[other].name)
    return (f"{name} is apart from {_listed(own)}" for name, own in others.items())


class _Folder(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        node = self.generic_visit(node)
        match node:
            case ast.Call(ast.Name("max"), [ast.Constant(1), count]):
                # A loop with no trips is given one work-item, which no reader needs to know.
                return count
            case ast.BinOp() | ast.Compare() if ast.Name not in map(type, ast.walk(node)):
                return ast.Constant(eval(ast.unparse(node)))
            case ast.Compare(ast.Constant() as bound, [ast.LtE()], [value]):
                return ast.Compare(value, [ast.GtE()], [bound])
        return node


def _simplified(guard: str) -> Iterator[str]:
    """The parts that must all hold, with their constants worked out."""
    match _Folder().visit(ast.parse(guard, mode="eval").body):
        case ast.BoolOp(ast.And(), parts):
            yield from map(ast.unparse, parts)
        case whole:
            yield ast.unparse(whole)


def _without_implied(tests: list[str]) -> Iterable[str]:
    """Of two lower bounds on one value, only the greater says anything."""
    bounds = [found for found in map(_LOWER_BOUND.fullmatch, tests) if found]
    implied = {a[0] for a in bounds for b in bounds if a[1] == b[1] and int(a[2]) < int(b[2])}
    return dict.fromkeys(test for test in tests if test != "True" and test not in implied)


def _named(test: str, names: list[str]) -> str:
    for term, word in _TERMS.items():
        test = test.replace(term, word)
    test = VALUE_QUERY.sub(lambda query: names[int(query[1])], test)
    return ARGUMENT_QUERY.sub(lambda query: f"{query[1]}({names[int(query[2])]})", test)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
