/* What stands for <<<...>>> in plain C and C++, as the first argument of a launch_ function:

       oclcOver(n), oclcOver(width, height)            exactly these work-items
       oclcGrid(oclcSize(4, 4), oclcSize(16, 16))      a grid of blocks

   Each gives an oclcLaunch, whose `local_bytes` and `stream` can then be set. */
#ifndef OPENCLC_CALLERS_H
#define OPENCLC_CALLERS_H

#include <stdbool.h>

#include "openclc_rt.h"

typedef oclc_config oclcLaunch;

#ifdef __cplusplus
#define OCLC_EXTERN extern "C"
#define OCLC_STATIC_ASSERT static_assert
#else
#define OCLC_EXTERN extern
#define OCLC_STATIC_ASSERT __extension__ _Static_assert
#endif

static __inline__ oclc_extent oclc_extent_of(long long x, long long y, long long z, int is_given)
{
    oclc_extent extent;
    extent.size[0] = x;
    extent.size[1] = y;
    extent.size[2] = z;
    extent.is_given = is_given;
    return extent;
}

#define OCLC_EXTENT(x, y, z, ...) oclc_extent_of((long long)(x), (long long)(y), (long long)(z), 1)
#define oclcSize(...) OCLC_EXTENT(__VA_ARGS__, 1, 1, 1)
#define oclcGrid(grid, block) oclc_configure(__FILE__, __LINE__, grid, block, 0, 0)
#define oclcOver(...) oclcGrid(oclcSize(__VA_ARGS__), oclc_extent_of(1, 1, 1, 0))

#endif
