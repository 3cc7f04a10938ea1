// What the self-checking programs share.
#pragma once
#include <openclc_rt.h>
#include <stdio.h>
#include <string.h>

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : (printf("line %d: %s\n", __LINE__, #__VA_ARGS__), exit(1)))
#define FETCH(array, device) oclcMemcpy(&(array), device, sizeof(array), oclcMemcpyDeviceToHost)

static inline void *to_device(const void *host, size_t size)
{
    void *device = oclcMalloc(size);
    oclcMemcpy(device, host, size, oclcMemcpyHostToDevice);
    return device;
}

static inline void *zeroed(size_t size)
{
    void *device = oclcMalloc(size);
    oclcMemset(device, 0, size);
    return device;
}
