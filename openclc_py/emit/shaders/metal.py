"""Compiles Slang to Metal's language, and adds what Slang has no way to say."""

import re

from openclc_py.emit.shaders.program import Shader
from openclc_py.parser import vocabulary
from openclc_py.parser.settled.unsupported import Unsupported
from openclc_py.toolchain.slang import compile_slang

_HEAD = """using namespace metal;
#pragma clang fp contract(off)

// Metal's only compare-and-swap may fail though the values are equal.
template <typename Pointer, typename T>
void compare_exchange(Pointer object, thread T *expected, T value, memory_order, memory_order)
{
    T wanted = *expected;
    constexpr memory_order order = memory_order_relaxed;
    while (!atomic_compare_exchange_weak_explicit(object, expected, value, order, order)
           && *expected == wanted) {}
}
"""
_LOCAL_ARRAY = re.compile(r"^ *threadgroup (array<uint, int\(\d+\)>) (local_memory_\d+);\n", re.M)
_KERNEL = re.compile(r"(?ms)^\[\[kernel]] void entry(\d+)\(([^\n]*)\)\n(\{\n.*?^\}\n)")
_BARE_REAL = re.compile(r"(?<![\w.])\d+\.\d+(?:e[-+]?\d+)?(?![\w.])")
_RESERVED = vocabulary.words(
    """main class template typename namespace using new delete this operator private public
    protected virtual friend explicit export try catch throw and or not xor compl bitand bitor
    mutable thread device threadgroup vertex fragment metal array atomic texture sampler access"""
)


def metal_name(name: str) -> str:
    return f"{name}_" if name in _RESERVED else name


def compile_for_metal(shader: Shader) -> str:
    code, problem = compile_slang(shader.source, len(shader.entries), "metal")
    if not code:
        raise Unsupported(f"code that Slang rejects ({problem.strip()[:600]})")

    def adapted(kernel: re.Match[str]) -> str:
        """Local memory becomes a parameter, so that the host sets its size."""
        parameters, body = kernel[2], kernel[3]
        if array := _LOCAL_ARRAY.search(body):
            parameters += f", threadgroup {array[1]}& {array[2]} [[threadgroup(0)]]"
        name = metal_name(shader.entries[int(kernel[1])].name)
        return f"[[kernel]] void {name}({parameters})\n{_LOCAL_ARRAY.sub('', body)}"

    text = _BARE_REAL.sub(r"\g<0>f", code.decode().rstrip("\0"))
    text = text.replace("atomic_compare_exchange_weak_explicit(", "compare_exchange(")
    return _KERNEL.sub(adapted, text.replace("using namespace metal;\n", _HEAD, 1))
