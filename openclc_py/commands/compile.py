"""`openclc FILE -o OUTPUT`: decides what goes where, and writes it."""

import argparse
import os
import re
import sys

from openclc_py.builds import DEVICE_ONLY
from openclc_py.diagnostics import refuse, render
from openclc_py.files import write_whole
from openclc_py.inputs import SUFFIXES, InputKind, kind_of, suffix_of
from openclc_py.model import Product
from openclc_py.options import Options
from openclc_py.parser.source import read_source
from openclc_py.targets import target_named

_SUFFIXES = {
    "object": ".o",
    "shared": ".so",
    "c": ".c",
    "header": ".h",
    "python": ".py",
    "archive": ".a",
    "spirv": ".spv",
    "ptx": ".ptx",
    "metal": ".metal",
}
_KINDS = {suffix: kind for kind, suffix in _SUFFIXES.items()} | {
    ".cpp": "c",
    ".dll": "shared",
    ".dylib": "shared",
    ".hpp": "header",
    ".pyi": "stubs",
}
_LINKED = {"exe": "a.out", "shared": "a.out", "archive": "a.a", "runtime": "a_dlink.o"}
"""What is made from all the inputs together, and its usual name."""
_NEVER_EXECUTABLE = (".cuh", ".pycl")


def compile_files(given: argparse.Namespace, options: Options) -> None:
    if given.list_only or given.list_only_own:
        _list_dependencies(given, options)
        return
    kind = _kind_of_output(given)
    if given.run and kind != "exe":
        raise refuse("-run needs an executable for the output")
    is_one_each = kind == "object" and not given.output and not given.list_to
    jobs = [[path] for path in given.inputs] if is_one_each else [given.inputs]
    for inputs in jobs:
        output = given.output or _default_output(inputs[0], kind, given.odir)
        if not given.output and kind == "exe" and target_named(options.target).system == "windows":
            output = os.path.join(given.odir, "a.exe")
        wants_list = given.list_files or given.list_own
        listing = given.list_to or (os.path.splitext(output)[0] + ".d" if wants_list else None)
        _protect(given.inputs, output, listing)
        product = _build(inputs, kind, options)
        layout = f"{output}.json" if product.layout and output != "-" else None
        _protect(product.files, output, listing, layout)
        if product.warnings:
            print(render(product.warnings), file=sys.stderr)
        _write(output, product.data, 0o777 if kind in ("exe", "shared") else 0o666)
        if layout:
            _write(layout, product.layout)
        if listing:
            _write(listing, _make_rule(output, product, given))
    if given.run:
        from openclc_py.commands.run import become

        become(output, [output, *filter(None, given.run_args.split(","))])


def _list_dependencies(given: argparse.Namespace, options: Options) -> None:
    output, rules = given.list_to or given.output or "-", []
    for path in given.inputs:
        product = _build([path], "object", options)
        _protect(product.files, output)
        rules.append(_make_rule(_default_output(path, "object", given.odir), product, given))
    _write(output, b"".join(rules))


def _build(inputs: list[str], kind: str, options: Options) -> Product:
    first, kinds = inputs[0], {kind_of(path) for path in inputs}
    if kind not in _LINKED and len(inputs) > 1:
        raise refuse(f"{kind} output is made from one source file, and {len(inputs)} were given")
    if kind not in _LINKED and InputKind.OBJECT in kinds:
        raise refuse(f"'{first}' is compiled already, and can only be linked")
    if kind in ("python", "stubs", *DEVICE_ONLY):
        from openclc_py.builds.hostless import build_hostless

        return build_hostless(read_source(first, as_cuda=options.all_cuda), kind, options)
    if InputKind.PYTHON in kinds:
        raise refuse("this file has Python for its host: use openclc run, or -o with a .py file")
    if kind == "header":
        from openclc_py.builds.header import build_header

        return build_header(read_source(first, as_cuda=options.all_cuda), options)
    if kind == "shared" and options.target and target_named(options.target).system != "linux":
        raise refuse(f"for {options.target} a library can only be static: use -o with a .a file")
    from openclc_py.builds.native import build_native

    return build_native(inputs, kind, options)


def _kind_of_output(given: argparse.Namespace) -> str:
    asked = [given.emit, given.compile_only and "object", given.shared and "shared"]
    asked += [given.lib and "archive", given.dlink and "runtime"]
    kinds: list[str] = list(filter(None, asked))
    if len(kinds) > 1:
        raise refuse("give only one of --emit, -c, -shared, -lib and -dlink")
    suffix = suffix_of(given.output or "")
    is_source = SUFFIXES.get(suffix) is InputKind.MIXED or suffix in _NEVER_EXECUTABLE
    is_source |= _KINDS.get(suffix) == "header" and kinds not in ([], ["header"])
    if is_source and kinds != ["opencl"]:
        _protect(given.inputs, given.output)
        known = ", ".join(_SUFFIXES.values())
        raise refuse(
            f"cannot make a '{suffix}' file; -o takes {known}, or a name for an executable"
        )
    return kinds[0] if kinds else _KINDS.get(suffix, "exe")


def _default_output(first_input: str, kind: str, folder: str) -> str:
    if kind in _LINKED:
        return os.path.join(folder, _LINKED[kind])
    stem = os.path.splitext(os.path.basename(first_input))[0]
    # Text goes to stdout, since `app.c` or `app.py` beside `app.cl` may be the user's own.
    suffix = _SUFFIXES.get("spirv" if kind == "vulkan" else kind, "")
    return (
        os.path.join(folder, stem + suffix) if suffix in (".o", ".spv", ".ptx", ".metal") else "-"
    )


def _protect(inputs: list[str], *outputs: str | None) -> None:
    for output in outputs:
        if output and output != "-" and os.path.exists(output):
            for path in inputs:
                if os.path.exists(path) and os.path.samefile(path, output):
                    raise refuse(f"the output '{output}' would overwrite the input '{path}'")


def _write(path: str, data: bytes, mode: int = 0o666) -> None:
    if path == "-":
        sys.stdout.buffer.write(data)
        return
    try:
        write_whole(path, data, mode)
    except OSError as error:
        raise refuse(f"cannot write '{path}': {error.strerror}") from None


def _make_rule(output: str, product: Product, given: argparse.Namespace) -> bytes:
    """Headers get empty rules of their own, so that make goes on when one is deleted."""
    left_out = product.system_files if given.list_own or given.list_only_own else ()
    # clang has `./` before a header where gcc has nothing.
    listed = dict.fromkeys(p.removeprefix("./") for p in product.files if p not in left_out)
    target, *files = (
        re.sub(r"([ #:])", r"\\\1", path).replace("$", "$$")
        for path in [given.list_target or output, *listed]
    )
    rule = " \\\n  ".join([f"{target}:", *files])
    return os.fsencode(f"{rule}\n" + "".join(f"{path}:\n" for path in files[1:]))
