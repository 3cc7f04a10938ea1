"""Device code for other programs to load, as OpenCL C. Kernels keep the user's own signature."""

from openclc_py.parser.device_side import DeviceSide


def emit_opencl(side: DeviceSide) -> str:
    # A kernel named like a built-in was renamed, but whoever loads it asks for the user's name.
    kernels = {each.chunk.declares[0] for each in side.declarations if each.defines_kernel}
    texts = []
    for declaration in side.declarations:
        name, text = declaration.chunk.name, declaration.text
        if name and name.text in kernels and name.text in side.new_names:
            text = text.replace(side.new_names[name.text], name.text, 1)
        texts.append(text)
    return "\n\n".join(texts) + "\n"
