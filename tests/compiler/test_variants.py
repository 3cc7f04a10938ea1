"""Which rewrites each kernel is given, and what the analyses conclude about it."""

import pytest

from openclc_py.compiler import compile_device_code
from openclc_py.options import Options
from openclc_py.parser.preprocess import make_input
from openclc_py.parser.source import source_of

HELPERS = """
int lane(void) { return get_local_id(0); }
void wait_for_all(void) { barrier(CLK_GLOBAL_MEM_FENCE); }
void store(global int *to, int value) { *to = value; }
global int *pick(global int *p, global int *q, int first) { return first ? p : q; }
typedef struct { global int *p; } Holder;
"""


@pytest.fixture
def table_of(tmp_path):
    def compile_body(body, params="global int *a, global int *b, int n", options=None):
        text = f"{HELPERS}kernel void k({params}) {{ size_t i = get_global_id(0); {body} }}"
        given = make_input(source_of("k.cl", text), str(tmp_path))
        return compile_device_code(given, options or Options(), without_host=True).table

    return compile_body


@pytest.mark.parametrize(
    ("body", "rewrites"),
    [
        ("a[i] += b[i];", "reblocked items"),
        ("a[i] = 0; a[i] += b[i];", "restrict reblocked items"),
        ("store(a + i, 0); store(a + i, b[i]);", "restrict reblocked items"),
        ("a[i] = 0; a[i] = b[lane()];", "restrict reblocked items"),
        ("atomic_add(a, b[i]);", "reblocked privatised"),
        ("b[i] = atomic_inc(a);", "reblocked"),
        ("Holder h = { a }; h.p[i] = 0; h.p[i] = b[i];", "reblocked items"),
        ("a[i] = 0; a[i] = b[i] + *(global int *)(size_t)n;", "reblocked items"),
        ("a[i] = 0; if (n) goto end; a[i] = b[i]; end:;", "restrict reblocked"),
        ("for (int j = 0; j < n; j++) if (b[j] == i) { a[i] = j; return; }", "restrict reblocked"),
        ('printf("%d", b[i]);', "reblocked"),
        ("a[i] = 0; a[i] = b[get_local_id(n)];", "restrict"),
        ("a[i] = 0; a[i] = b[i] + get_work_dim();", "restrict"),
        ("local int t[4]; a[i] = 0; t[0] = b[i]; a[i] = t[0];", "restrict"),
        ("a[i] = 0; a[i] = b[i]; barrier(CLK_GLOBAL_MEM_FENCE);", ""),
        ("a[i] = 0; a[i] = b[i]; wait_for_all();", ""),
        ("a[i] = 0; a[i] = b[i]; mem_fence(CLK_GLOBAL_MEM_FENCE);", ""),
        ("a[i] = 0; a[i] = ((volatile global int *)b)[i];", ""),
        ('a[i] = 0; a[i] = b[i]; __asm__ volatile("");', ""),
        ("local int t[4]; a[i] = 0; async_work_group_copy(t, b, 4, 0);", ""),
    ],
)
def test_what_stops_a_rewrite(table_of, body, rewrites):
    variants = table_of(body).kernels[0].variants
    names = " ".join(each.name for each in variants)
    kinds = ("restrict", "reblocked", "items", "privatised")
    assert " ".join(kind for kind in kinds if kind in names) == rewrites
    assert (variants[-1].name, variants[-1].guards) == ("as-written", ())


def test_level_zero_has_only_the_kernel_as_written(table_of):
    (variant,) = table_of("a[i] = b[i];", options=Options(level="0")).kernels[0].variants
    assert variant.name == "as-written"


@pytest.mark.parametrize(
    ("body", "pairs"),
    [
        ("for (int j = 0; j < 9; j++) c[i] += a[j] * b[j];", ["apart(0, 2)", "apart(1, 2)"]),
        ("int s = b[i]; for (int j = 0; j < 9; j++) s += a[j]; c[i] = s;", ["apart(0, 2)"]),
    ],
)
def test_only_the_arguments_that_gain_must_be_apart(table_of, body, pairs):
    table = table_of(body, "global int *a, global int *b, global int *c, global int *unused")
    restricted = next(each for each in table.kernels[0].variants if each.name == "restrict")
    assert [guard for guard in restricted.guards if "apart" in guard] == pairs


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("n = a[i] + *b;", ""),
        ("a[i]++;", "a"),
        ("global int *p = b; p++; p = n ? p : 0; *p = a[i];", "b"),
        ("b = a; b[i] = 1;", "ab"),
        ("store(&b[i], a[i]);", "b"),
        ("*pick(a, b, n) = 1;", "ab"),
        ("vstore2(vload2(0, a), 0, b);", "b"),
        ("((global int2 *)a)->x = sizeof(b[0] = 1);", "a"),
        ("global int **pp = 0; global int *p = a; pp = &p; *pp = b; *p = 1;", "ab"),
        ("fract(1.5f, (global float *)a);", "a"),
        ("__typeof__(a) p = a;", "ab"),
    ],
)
def test_what_may_be_written(table_of, body, written):
    assert "".join(p.name for p in table_of(body).kernels[0].params if p.written) == written


@pytest.mark.parametrize(
    ("body", "marked"),
    [
        ("a[i] = b[i] + b[i + 1];", ""),
        ("a[3 * i] = 1; a[3 * i + 1] = 2; a[3 * i + 2] += 3;", ""),
        ("a[i] = 0; for (int j = 0; j < n; j++) a[i] += b[j];", "as-written"),
        ("a[2 * i + 1] = 5; a[2 * i] = b[2 * i + 1];", "as-written"),
        ("a[2 * i + 1] = 5; a[2 * i] = a[2 * i + n] + *b;", "restrict as-written"),
        ("a[2 * i + 1] = 5; i += n; a[2 * i] = b[0];", "restrict as-written"),
        ("local int t[8]; t[i] = b[i]; barrier(CLK_LOCAL_MEM_FENCE); a[i] = t[n] + t[0];", ""),
    ],
)
def test_pocl_is_slowed_down_only_where_it_could_go_wrong(table_of, body, marked):
    table = table_of(body)
    variants = [each for each in table.kernels[0].variants if not each.block]
    assert " ".join(v.name for v in variants if table.programs[v.program].pocl_options) == marked


@pytest.mark.parametrize(
    ("statement", "printed"),
    [
        ("x = x * y + z;", "x = fma(x, y, z);"),
        ("x -= y * n;", "x = fma(-y, (float)n, x);"),
        ("x = x * y - z * z;", "x = fma(x, y, -(z * z));"),
        ("v[i] += v[1] * (&x)[0];", "v[i] = fma(v[1], (float4)((&x)[0]), v[i]);"),
        ("v[i++].x += x * y;", "v[i++].x += x * y;"),
        ("x = x * 0.5 + 1;", "x = x * 0.5 + 1;"),
        ("x = 2.0f * 3.0f + x;", "x = 2.0f * 3.0f + x;"),
        ("x = n * n + x;", "x = n * n + x;"),
        ("{\n#pragma OPENCL FP_CONTRACT OFF\nx = x * y + z; }", "x = x * y + z;"),
    ],
)
def test_multiply_adds_are_settled_for_every_variant(table_of, statement, printed):
    table = table_of(
        f"{statement} v[n].y = x;", "global float4 *v, float x, float y, float z, int n"
    )
    assert printed in table.programs[-1].sources[-1]
    for program in table.programs:
        assert program.sources[0] == "#pragma OPENCL FP_CONTRACT OFF\n"
        assert ("fma(" in program.sources[-1]) == ("fma(" in printed)
