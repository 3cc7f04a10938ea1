"""The tree is checked against clang: what it prints, and the types that it gives."""

import re

import pytest
from clang import cindex
from helpers import TESTS, run

from openclc_py.compiler import compile_device_code
from openclc_py.emit.printer import print_nodes
from openclc_py.options import Options
from openclc_py.parser.nodes import Verbatim, walk
from openclc_py.parser.preprocess import make_input
from openclc_py.parser.source import read_source, source_of
from openclc_py.parser.tree import build_tree
from openclc_py.parser.typer import Typer
from openclc_py.parser.types import Number, Pointer
from openclc_py.toolchain import clang

DECLARATIONS = """
typedef struct { float3 p; global int *link; short grid[2][3]; union { uint bits; float real; }; } S;
typedef float4 Colour; typedef global Colour *Colours; enum E { ONE = 1 };
constant double table[2] = { 1, 2 };
uchar small(int x) { return x; }
kernel void k(global S *s, Colours c, local uchar8 *l, read_only image2d_t image, int i, uint u, long n, float f)
{ char2 v; ushort h; double d; enum E e; int own[4];
"""
EXPRESSIONS = """
h + h; h << n; -h; ~v; v + v; i + u; u + n; n + (ulong)i; f * n; f * 2.0; d + 1; e + 1; ONE; 'a'; !f; !c[0]
1u; 0x80000000; 2147483648; 0xFFFFFFFFFFFFFFFF; 017L; 1e3f; 0x1p3; sizeof(S); M_PI; M_PI_F; FLT_MAX; h++; h += 1
c[0] > 0; v == v; (double2)(d) < 1; l[0] && l[1]; i < f; c[0] * f; 2 * c[1].xy; c->s012; l->hi.even; s->p.lo; l[0].s7
(Colour)(f, f, f, f).w; (float4)(c[0].xy, f, 1); (int)f; i ? h : f; i ? v : v; (i, f); c[0] > 0 ? c[1] : 0.0f
s->grid[1][2]; s[1].real; *s->link; &s->bits; s->grid[1] + 1; i[own]; &own[1]; table + 1; c - c; &l[2]; i ? c : 0
small(i); get_global_id(0); get_work_dim(); convert_uchar4_sat(c[0]); as_int(f); vload4(0, own); vload_half2(0, (global half *)c)
dot(c[0], c[1]); length(s->p); abs(v); abs(i); min(u, u); max(c[0], f); clamp(d, 0.0, 1.0); step(f, c[0]); mix(c[0], c[1], f)
pow(f, 2); sqrt(d); native_sin(f); isnan(c[0]); isless(d, d); ilogb(c[0]); ldexp(f, i); select(f, f, i); any(v); upsample(h, h)
shuffle(c[0], (uint2)(0, 1)); atomic_add(s->link, 1); read_imageui(image, (int2)(0)); get_image_width(image); mad24(i, i, i)
"""


def unit_of(source, scratch):
    return compile_device_code(make_input(source, str(scratch)), Options(), without_host=True)


def llvm_ir(text):
    command = [clang.zig(), "clang", *clang.libclang_flags(Options()), "-S", "-emit-llvm", "-O0"]
    return run(*command, "-o", "-", "-", input=text).stdout


@pytest.mark.parametrize(
    "name", ["support/language.cl", "programs/sharing.cl", "programs/images.cl"]
)
def test_the_printed_tree_compiles_to_the_same_ir(name, tmp_path):
    side = unit_of(read_source(str(TESTS / name)), tmp_path).side
    build_tree(side, is_cpp=False)
    functions = [node for each in side.declarations if each.chunk.has_body for node in each.nodes]
    assert not any(isinstance(node, Verbatim) for function in functions for node in walk(function))
    written = "\n".join(each.text for each in side.declarations)
    printed = "".join(print_nodes(each.nodes) for each in side.declarations)
    assert llvm_ir(printed) == llvm_ir(written)


def spelled(value_type):
    if isinstance(value_type, Pointer):
        return f"{value_type.space} {spelled(value_type.target)} *"
    return value_type.name if isinstance(value_type, Number) else repr(value_type)


def spelled_by_clang(value_type):
    value_type = value_type.get_canonical()
    if value_type.kind == cindex.TypeKind.POINTER:
        target = value_type.get_pointee()
        return f"{re.search('__(global|local|constant|private)', target.spelling)[1]} {spelled_by_clang(target)} *"
    if value_type.kind == cindex.TypeKind.EXTVECTOR:
        return f"{spelled_by_clang(value_type.element_type)}{value_type.element_count}"
    return re.sub(r"__\w+ ", "", value_type.spelling).replace("unsigned ", "u")


def test_expressions_have_clangs_types(tmp_path):
    expressions = [each.strip() for each in re.split("[;\n]", EXPRESSIONS) if each.strip()]
    body = "".join(f"(void)({expression});\n" for expression in expressions)
    text = f"#pragma OPENCL FP_CONTRACT OFF\n{DECLARATIONS}{body}}}"
    side = unit_of(source_of("types.cl", text), tmp_path).side
    typer = Typer(generic_pointers=False)
    for declaration in side.declarations:
        for node in declaration.nodes:
            typer.add(node)
    casts = side.declarations[-1].nodes[0].body.block_items[-len(expressions) :]
    ours = [spelled(typer.type_of(cast.expr)) for cast in casts]

    unit = cindex.Index.create().parse(
        "types.cl", clang.libclang_flags(Options()), [("types.cl", text)]
    )
    *_, kernel = unit.cursor.get_children()
    *_, block = kernel.get_children()
    statements = list(block.get_children())[-len(expressions) :]
    theirs = [spelled_by_clang(next(cast.get_children()).type) for cast in statements]
    assert dict(zip(expressions, ours, strict=True)) == dict(zip(expressions, theirs, strict=True))
    assert all(cast.expr.coord.file == "types.cl" for cast in casts)
