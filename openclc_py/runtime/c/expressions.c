/* Evaluates the guards, blocks and hidden arguments that the compiler wrote in postfix form. */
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

long long oclc_argument(long long position, oclc_launch_facts *facts)
{
    const oclc_param *param = &facts->params[position];
    int is_unsigned = param->type[0] == 'u';
    int32_t narrow;
    long long wide;
    facts->saw_arguments = 1;
    if (param->size == sizeof narrow) {
        memcpy(&narrow, facts->arguments[position], sizeof narrow);
        return is_unsigned ? (long long)(uint32_t)narrow : narrow;
    }
    memcpy(&wide, facts->arguments[position], sizeof wide);
    facts->overflowed |= is_unsigned && wide < 0;
    return wide;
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

static long long apply(long long step, long long a, long long b, oclc_launch_facts *facts)
{
    switch ((oclc_step)step) {
    case OCLC_APART: return are_apart(a, b, facts);
    case OCLC_ADD: facts->overflowed |= __builtin_add_overflow(a, b, &a); return a;
    case OCLC_SUBTRACT: facts->overflowed |= __builtin_sub_overflow(a, b, &a); return a;
    case OCLC_MULTIPLY: facts->overflowed |= __builtin_mul_overflow(a, b, &a); return a;
    /* Both arms of a choice are evaluated, and the one not chosen may divide by zero. */
    case OCLC_DIVIDE: return b > 0 ? a / b : 0;
    case OCLC_REMAINDER: return b > 0 ? a % b : 0;
    case OCLC_LESS: return a < b;
    case OCLC_AT_MOST: return a <= b;
    case OCLC_EQUAL: return a == b;
    case OCLC_OR: return a || b;
    case OCLC_MIN: return a < b ? a : b;
    case OCLC_MAX: return a > b ? a : b;
    default: return 0;
    }
}

long long oclc_evaluate(const long long **steps, oclc_launch_facts *facts)
{
    long long stack[32], *top = stack, step;
    const long long *next = *steps;
    *top = 0;
    while ((step = *next++) != OCLC_END) {
        if (step == OCLC_NUMBER) {
            *++top = *next++;
        } else if (step == OCLC_VALUE) {
            *++top = facts->values[*next++];
        } else if (step == OCLC_SKIP_IF_FALSE) {
            next += *top ? 1 : 1 + *next;
            top -= *top != 0;
        } else if (step == OCLC_AFTER) {
            *top = oclc_bytes_after(*top, facts);
        } else if (step == OCLC_OFFSET || step == OCLC_BEFORE) {
            facts->saw_arguments = 1;
            *top = (long long)facts->places[*top].offset;
        } else if (step == OCLC_ARGUMENT) {
            *top = oclc_argument(*top, facts);
        } else if (step == OCLC_CHOOSE) {
            top -= 2;
            *top = *top ? top[1] : top[2];
        } else {
            top--;
            *top = apply(step, *top, top[1], facts);
        }
    }
    *steps = next;
    return *top;
}
