/* Evaluates the guards, blocks and hidden arguments that the compiler wrote in postfix form. */
#include "internal.h"

static long long apply(long long step, long long a, long long b, const oclc_place *places)
{
    switch ((oclc_step)step) {
    /* C allows `p[-1]`, so any two pointers into one allocation may overlap. */
    case OCLC_APART: return places[a].serial != places[b].serial || !places[a].serial;
    case OCLC_ADD: return a + b;
    case OCLC_SUBTRACT: return a - b;
    case OCLC_MULTIPLY: return a * b;
    /* Both arms of a choice are evaluated, and the one not chosen may divide by zero. */
    case OCLC_DIVIDE: return b ? a / b : 0;
    case OCLC_REMAINDER: return b ? a % b : 0;
    case OCLC_LESS: return a < b;
    case OCLC_AT_MOST: return a <= b;
    case OCLC_EQUAL: return a == b;
    case OCLC_AND: return a && b;
    case OCLC_OR: return a || b;
    case OCLC_MIN: return a < b ? a : b;
    case OCLC_MAX: return a > b ? a : b;
    default: return 0;
    }
}

long long oclc_evaluate(const long long **steps, const oclc_launch_facts *facts)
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
        } else if (step == OCLC_OFFSET) {
            *top = (long long)facts->places[*top].offset;
        } else if (step == OCLC_CHOOSE) {
            top -= 2;
            *top = *top ? top[1] : top[2];
        } else {
            top--;
            *top = apply(step, *top, top[1], facts->places);
        }
    }
    *steps = next;
    return *top;
}
