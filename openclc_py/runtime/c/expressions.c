/* Evaluates the guards, blocks and hidden arguments that the compiler wrote as steps. */
#include "internal.h"

/* The bytes of its allocation that a launch may touch through a pointer, if the compiler knew. */
static int find_reach(long long position, oclc_launch_facts *facts, long long ends[2])
{
    const long long *steps = facts->params[position].reach;
    oclc_launch_facts own = *facts;
    if (!steps || !oclc_evaluate(&steps, &own)) return 0;
    for (int i = 0; i < 2; i++)
        ends[i] = (long long)facts->places[position].offset + oclc_evaluate(&steps, &own);
    return !own.overflowed;
}

/* C allows `p[-1]`, so two pointers into one allocation overlap unless their reach says not. */
static int are_apart(long long a, long long b, oclc_launch_facts *facts)
{
    const oclc_place *places = facts->places;
    long long first[2], second[2];
    facts->saw_arguments = 1;
    if (places[a].serial != places[b].serial || !places[a].serial) return 1;
    return places[a].offset != places[b].offset && find_reach(a, facts, first)
           && find_reach(b, facts, second) && (first[1] <= second[0] || second[1] <= first[0]);
}

long long oclc_argument(const long long step[3], oclc_launch_facts *facts)
{
    const oclc_param *param = &facts->params[step[1]];
    const char *bytes = (const char *)facts->arguments[step[1]] + step[2];
    int is_whole = *step == OCLC_ARGUMENT;
    int is_unsigned = is_whole ? param->type[0] == 'u'
                               : *step == OCLC_UINT_ARGUMENT || *step == OCLC_ULONG_ARGUMENT;
    int32_t narrow;
    long long wide;
    facts->saw_arguments = 1;
    if (is_whole ? param->size == sizeof narrow : *step < OCLC_LONG_ARGUMENT) {
        memcpy(&narrow, bytes, sizeof narrow);
        return is_unsigned ? (long long)(uint32_t)narrow : narrow;
    }
    memcpy(&wide, bytes, sizeof wide);
    facts->overflowed |= is_unsigned && wide < 0;
    return wide;
}

static long long offset_of(long long position, oclc_launch_facts *facts)
{
    facts->saw_arguments = 1;
    return (long long)facts->places[position].offset;
}

long long oclc_bytes_after(long long position, oclc_launch_facts *facts)
{
    const oclc_place *place = &facts->places[position];
    facts->saw_arguments = 1;
    if (facts->params[position].kind == OCLC_LOCAL_PARAM)
        return *(const long long *)facts->arguments[position];
    /* A pointer in a CUDA struct can be the host's own, whose end is unknown. */
    if (!place->serial && place->offset) return 1LL << 62;
    return (long long)(place->size - place->offset);
}

long long oclc_evaluate(const long long **steps, oclc_launch_facts *facts)
{
    const long long count = **steps, *step = *steps + 1;
    long long values[count];
    *steps = step + 3 * count;
#define A values[step[1]]
#define B values[step[2]]
    for (long long *value = values;; value++, step += 3) switch ((oclc_step)*step) {
        case OCLC_NUMBER: *value = step[1]; break;
        case OCLC_VALUE: *value = facts->values[step[1]]; break;
        case OCLC_OFFSET:
        case OCLC_BEFORE: *value = offset_of(step[1], facts); break;
        case OCLC_AFTER: *value = oclc_bytes_after(step[1], facts); break;
        case OCLC_INT_ARGUMENT:
        case OCLC_UINT_ARGUMENT:
        case OCLC_LONG_ARGUMENT:
        case OCLC_ULONG_ARGUMENT:
        case OCLC_ARGUMENT: *value = oclc_argument(step, facts); break;
        case OCLC_APART: *value = are_apart(step[1], step[2], facts); break;
        case OCLC_ADD: facts->overflowed |= __builtin_add_overflow(A, B, value); break;
        case OCLC_SUBTRACT: facts->overflowed |= __builtin_sub_overflow(A, B, value); break;
        case OCLC_MULTIPLY: facts->overflowed |= __builtin_mul_overflow(A, B, value); break;
        /* Both arms of a choice are evaluated, and the one not chosen may divide by zero. */
        case OCLC_DIVIDE: *value = B > 0 ? A / B : 0; break;
        case OCLC_REMAINDER: *value = B > 0 ? A % B : 0; break;
        case OCLC_LESS: *value = A < B; break;
        case OCLC_AT_MOST: *value = A <= B; break;
        case OCLC_EQUAL: *value = A == B; break;
        case OCLC_AND: *value = A ? B : 0; break;
        case OCLC_OR: *value = A || B; break;
        case OCLC_MIN: *value = A < B ? A : B; break;
        case OCLC_MAX: *value = A > B ? A : B; break;
        case OCLC_RESULT: return A;
        case OCLC_REQUIRE:
            if (!A) return 0;
        }
#undef A
#undef B
}
