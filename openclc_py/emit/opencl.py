"""Device code for other programs to load, as OpenCL C. Kernels keep the user's own signature."""

import re

from openclc_py.emit.library import library
from openclc_py.emit.printer import LinePrinter, print_nodes
from openclc_py.parser.device_side import Declaration, DeviceSide
from openclc_py.parser.nodes import rename
from openclc_py.parser.tokens import spell_in_place

# Compilers that are built on clang have generic pointers in any version, though not the keyword.
_GENERIC_DEFINITION = """\
#if __OPENCL_C_VERSION__ < 200
#define generic __attribute__((opencl_generic))
#endif
"""


def emit_opencl(side: DeviceSide, *, keeps_lines: bool = False) -> str:
    """With `keeps_lines`, a compiler reports the user's own."""
    texts = []
    for declaration in side.declarations:
        text = spell_in_place(declaration.tokens) if keeps_lines else declaration.text
        if declaration.portable:
            text = (
                f"#ifdef OCLC_NVIDIA\n{text}\n#else\n{_in_lockstep(declaration, keeps_lines)}#endif"
            )
        texts.append(text)
    source = "\n\n".join(texts) + "\n"
    preamble = "".join(cuda_preamble(source, side))
    # A kernel named like a built-in was renamed, but whoever loads it asks for the user's name.
    kernels = {each.chunk.declares[0] for each in side.declarations if each.defines_kernel}
    for name in kernels & side.new_names.keys():
        source = re.sub(rf"\b{side.new_names[name]}\b", name, source)
    return preamble + source


def cuda_preamble(source: str, side: DeviceSide) -> list[str]:
    """What `source` needs of CUDA's."""
    generic = [_GENERIC_DEFINITION] * bool(re.search(r"\bgeneric \w", source))
    return [*generic, *library("cuda").definitions_for(source, side.helper_names)]


def _in_lockstep(declaration: Declaration, keeps_lines: bool) -> str:
    head = declaration.portable[-1].decl
    rename(head, declaration.chunk.declares[0])
    return print_nodes(declaration.portable, LinePrinter if keeps_lines else None)
