/* NVTX's marks and ranges, which do nothing while none of NVIDIA's profilers listens. */
#pragma once
#pragma GCC system_header

#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_NO_PUSH_POP_TRACKING (-2)
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII };
typedef uint64_t nvtxRangeId_t;
typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType;
    union { uint64_t ullValue; int64_t llValue; double dValue; uint32_t uiValue; int32_t iValue; float fValue; } payload;
    int32_t messageType;
    union { const char *ascii; } message;
} nvtxEventAttributes_t;

#define OCLC_MARKS(form, T)                                                                        \
    static __inline__ void nvtxMark##form(const T *what) {}                                        \
    static __inline__ int nvtxRangePush##form(const T *what) { return NVTX_NO_PUSH_POP_TRACKING; } \
    static __inline__ nvtxRangeId_t nvtxRangeStart##form(const T *what) { return 0; }
OCLC_MARKS(, char)
OCLC_MARKS(A, char)
OCLC_MARKS(Ex, nvtxEventAttributes_t)
static __inline__ int nvtxRangePop(void) { return NVTX_NO_PUSH_POP_TRACKING; }
static __inline__ void nvtxRangeEnd(nvtxRangeId_t range) {}
static __inline__ void nvtxNameOsThread(uint32_t thread, const char *name) {}
static __inline__ void nvtxNameOsThreadA(uint32_t thread, const char *name) {}
