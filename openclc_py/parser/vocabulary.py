"""The names that C and OpenCL C define."""

import difflib
import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _both_spellings(text: str) -> frozenset[str]:
    return frozenset(prefix + word for word in text.split() for prefix in ("", "__"))


LIBRARY_FILE = "<library>"
"""Where device code is that the user did not write."""
KERNEL_WORDS = _both_spellings("kernel")
ADDRESS_SPACES = _both_spellings("global local constant private generic")
IMAGE_ACCESS = _both_spellings("read_only write_only read_write")
TAG_WORDS = words("struct union enum class")
ATTRIBUTE_WORDS = words("__attribute__ __attribute alignas _Alignas __declspec")
ASSEMBLY_WORDS = words("asm __asm __asm__")
TYPEOF_WORDS = words("typeof __typeof __typeof__")
C_TYPE_WORDS = words("void char short int long float double signed unsigned _Bool bool")
C_QUALIFIERS = words(
    """const volatile restrict __restrict __restrict__ __volatile__ static extern inline __inline
    __inline__ typedef register auto constexpr _Noreturn _Thread_local thread_local __thread
    __extension__ _Atomic _Complex"""
)
C_STATEMENT_WORDS = TYPEOF_WORDS | words(
    """if else for while do switch case default break continue return goto sizeof _Alignof
    __alignof__ _Generic _Static_assert static_assert true false"""
)

ELEMENT_TYPES = words("char uchar short ushort int uint long ulong half float double")
VECTOR_SIZES = (2, 3, 4, 8, 16)
VECTOR_TYPES = frozenset(f"{element}{size}" for element in ELEMENT_TYPES for size in VECTOR_SIZES)
IMAGE_TYPES = words(
    """image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image2d_depth_t
    image2d_array_depth_t image3d_t"""
)
OPAQUE_TYPES = IMAGE_TYPES | words(
    """sampler_t event_t queue_t ndrange_t clk_event_t reserve_id_t cl_mem_fence_flags
    memory_order memory_scope atomic_int atomic_uint atomic_long atomic_ulong atomic_float
    atomic_double atomic_flag atomic_size_t atomic_intptr_t atomic_uintptr_t atomic_ptrdiff_t"""
)
PORTABLE_TYPES = words("uchar ushort uint ulong size_t ptrdiff_t intptr_t uintptr_t")
BUILT_IN_TYPES = VECTOR_TYPES | OPAQUE_TYPES | PORTABLE_TYPES | {"half"}

GLOBAL_IDS = words("get_global_id get_global_offset get_work_dim")
GROUP_IDS = words(
    """get_local_id get_local_size get_group_id get_num_groups get_enqueued_local_size
    get_local_linear_id"""
)
WORK_ITEM_FUNCTIONS = GLOBAL_IDS | GROUP_IDS | {"get_global_size", "get_global_linear_id"}
CUDA_IDS = {
    "threadIdx": "get_local_id",
    "blockIdx": "get_group_id",
    "blockDim": "get_local_size",
    "gridDim": "get_num_groups",
}
BARRIERS = words("barrier work_group_barrier __syncthreads")
FENCES = words(
    """mem_fence read_mem_fence write_mem_fence atomic_work_item_fence __threadfence
    __threadfence_block __threadfence_system"""
)
SHUFFLES = frozenset(
    f"__shfl{way}{sync}" for way in ("", "_up", "_down", "_xor") for sync in ("", "_sync")
)
COLLECTIVES = SHUFFLES | words(
    """__syncwarp __activemask __ballot __ballot_sync __any __any_sync __all __all_sync
    __syncthreads_count __syncthreads_and __syncthreads_or"""
)
"""CUDA's functions of a warp or a block, which OpenCL has nothing like."""

UNARY_MATHS = words(
    """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs
    floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sqrt tan tanh tgamma trunc"""
)
BINARY_MATHS = words("atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder")
FLOAT_FUNCTIONS = (UNARY_MATHS | BINARY_MATHS) | words(
    """acospi asinpi atanpi atan2pi cospi sinpi tanpi fma mad maxmag minmag powr degrees radians
    mix sign step smoothstep cross normalize fast_normalize"""
)
FIRST_ARGUMENT_FUNCTIONS = words(
    "fract frexp ldexp lgamma_r modf pown remquo rootn sincos select bitselect"
)
NUMBER_FUNCTIONS = words(
    """min max clamp add_sat sub_sat hadd rhadd clz ctz mad_hi mad_sat mul_hi rotate popcount
    mad24 mul24"""
)
REDUCTIONS = words("dot length distance fast_length fast_distance")
RELATIONS = words(
    """isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite
    isinf isnan isnormal isordered isunordered signbit"""
)
_OTHER_FUNCTIONS = words(
    """abs abs_diff upsample ilogb nan any all shuffle shuffle2 printf prefetch vec_step to_global
    to_local to_private get_fence oclc_generic_address oclc_reversed __ldg"""
)
FAILED_ASSERTION, REPORT = "oclc_assertion_failed", "oclc_report"
"""What `assert` calls, and what that becomes in a kernel that has a mailbox."""
RAISE, BAD_INDEX = "oclc_raise", "oclc_bad_index"
"""What a Python kernel calls: with a message, and the second also with an array's name, the index
and the length."""
FAILURES = frozenset({FAILED_ASSERTION, RAISE, BAD_INDEX})
_OTHER_FUNCTIONS |= {*FAILURES, REPORT}
_NAMED_FUNCTIONS = (
    WORK_ITEM_FUNCTIONS | BARRIERS | FENCES | FLOAT_FUNCTIONS | FIRST_ARGUMENT_FUNCTIONS
) | (NUMBER_FUNCTIONS | REDUCTIONS | RELATIONS | COLLECTIVES | _OTHER_FUNCTIONS)

_TYPE = rf"(?:{'|'.join(sorted(ELEMENT_TYPES))})(?:2|3|4|8|16)?"
CONVERSION = re.compile(rf"(?:convert|as)_({_TYPE})(?:_sat)?(?:_rt[ezpn])?")
VECTOR_ACCESS = re.compile(r"v(load|store)(a?_half)?(2|3|4|8|16)?(?:_rt[ezpn])?")
APPROXIMATION = re.compile(
    r"(?:native|half|oclc_quick)_(?:cos|sin|tan|divide|recip|powr|r?sqrt|(?:exp|log)\d*)"
)
ATOMIC = re.compile(
    r"atom(?:ic)?_(?:(?:fetch_)?(?:add|sub|min|max|and|or|xor)|xchg|inc|dec|cmpxchg|init|load"
    r"|store|exchange|compare_exchange_(?:weak|strong)|flag_(?:clear|test_and_set))(?:_explicit)?"
    r"|atomic(?:Add|Sub|Min|Max|And|Or|Xor|Exch|Inc|Dec|CAS)(?:_block|_system)?"
)
IMAGE_FUNCTION = re.compile(
    r"(?:read|write)_image(?:f|i|ui|h)|get_image_(?:width|height|depth|dim|array_size|channel_\w+)"
)
GROUP_FUNCTION = re.compile(
    r"(?:intel_)?(?:sub|work)_group_\w+|get_\w*sub_group\w*|async_work_group_\w+|wait_group_events"
    r"|oclc_lockstep_\w+"
)
_FAMILIES = (CONVERSION, VECTOR_ACCESS, APPROXIMATION, ATOMIC, IMAGE_FUNCTION, GROUP_FUNCTION)

BUILT_IN_CONSTANT = re.compile(
    r"CLK_[A-Za-z0-9_]+|M_(?:E|LOG2E|LOG10E|LN2|LN10|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2)(?:_F)?"
    r"|(?:FLT|DBL)_(?:MAX|MIN|EPSILON)|MAXFLOAT|HUGE_VALF?|INFINITY|NAN|FP_ILOGB(?:0|NAN)"
    r"|memory_(?:order|scope)_\w+"
)


def is_built_in_function(name: str) -> bool:
    return name in _NAMED_FUNCTIONS or any(family.fullmatch(name) for family in _FAMILIES)


def similar_function(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name, _NAMED_FUNCTIONS, 1, 0.9)), None)


def is_built_in(name: str) -> bool:
    return (
        name in BUILT_IN_TYPES
        or is_built_in_function(name)
        or bool(BUILT_IN_CONSTANT.fullmatch(name))
    )
