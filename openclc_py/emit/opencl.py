"""Device code for other programs to load, as OpenCL C. Kernels keep the user's own signature."""

import re

from openclc_py.emit.library import library
from openclc_py.emit.printer import print_node
from openclc_py.parser.device_side import Declaration, DeviceSide
from openclc_py.parser.nodes import rename

# Compilers that are built on clang have generic pointers in any version, though not the keyword.
_GENERIC_DEFINITION = """\
#if __OPENCL_C_VERSION__ < 200
#define generic __attribute__((opencl_generic))
#endif
"""


def emit_opencl(side: DeviceSide) -> str:
    # A kernel named like a built-in was renamed, but whoever loads it asks for the user's name.
    kernels = {each.chunk.declares[0] for each in side.declarations if each.defines_kernel}
    texts = []
    for declaration in side.declarations:
        name, text = declaration.chunk.name, declaration.text
        if name and name.text in kernels and name.text in side.new_names:
            text = text.replace(side.new_names[name.text], name.text, 1)
        if declaration.portable:
            text = f"#ifdef OCLC_NVIDIA\n{text}\n#else\n{_in_lockstep(declaration)}#endif"
        texts.append(text)
    source = "\n\n".join(texts) + "\n"
    return "".join(cuda_preamble(source, side)) + source


def cuda_preamble(source: str, side: DeviceSide) -> list[str]:
    """What `source` needs of CUDA's."""
    generic = [_GENERIC_DEFINITION] * bool(re.search(r"\bgeneric \w", source))
    return [*generic, *library("cuda").definitions_for(source, side.helper_names)]


def _in_lockstep(declaration: Declaration) -> str:
    head = declaration.portable[-1].decl
    rename(head, declaration.chunk.declares[0])
    return "".join(map(print_node, declaration.portable))
