// With OCLC_SILENT_FAIL a failure is returned, and the next call works.
#define OCLC_SILENT_FAIL
#include "check.h"

kernel void put(global int *x) { *x = 1; }

int main(void)
{
    int host = 0, *x = oclcMalloc(sizeof host);
    CHECK(!*oclcLastError());
    CHECK(oclcMalloc((size_t)1 << 50) == MEM_FAILURE && strstr(oclcLastError(), "out of memory"));
    CHECK(put<<<1>>>(&host) != 0 && strstr(oclcLastError(), "host pointer"));
    CHECK(oclcMemcpy(&host, x, 5, oclcMemcpyDeviceToHost) != 0 && oclcFree(&host) != 0);
    CHECK(put<<<1>>>(x) == 0 && FETCH(host, x) == 0 && host == 1);
    puts("ok");
}
