/* Lists the devices, best first, and takes the first that works. runtime/devices.py is its twin. */
#include "internal.h"

#include <ctype.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

oclc_device_info oclc_device;

#define OCLC_ASK(what, answer) oclc_cl.GetDeviceInfo(id, what, sizeof answer, &answer, NULL)

static void describe(oclc_device_info *device, cl_platform_id platform, cl_device_id id)
{
    const oclc_rank *rank = oclc_ranks;
    uint64_t type = 0, double_support = 0;
    uint32_t shares_memory = 0;
    memset(device, 0, sizeof *device);
    device->id = id;
    oclc_cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof device->platform, device->platform,
                            NULL);
    oclc_cl.GetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof device->version, device->version,
                            NULL);
    OCLC_ASK(CL_DEVICE_NAME, device->name);
    OCLC_ASK(CL_DRIVER_VERSION, device->driver);
    OCLC_ASK(CL_DEVICE_IL_VERSION, device->spirv_versions);
    OCLC_ASK(CL_DEVICE_MAX_COMPUTE_UNITS, device->units);
    OCLC_ASK(CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_block);
    OCLC_ASK(CL_DEVICE_MAX_WORK_ITEM_SIZES, device->max_block_sizes);
    OCLC_ASK(CL_DEVICE_GLOBAL_MEM_SIZE, device->memory);
    OCLC_ASK(CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_allocation);
    OCLC_ASK(CL_DEVICE_LOCAL_MEM_SIZE, device->local_memory);
    OCLC_ASK(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, device->constant_memory);
    OCLC_ASK(CL_DEVICE_TYPE, type);
    OCLC_ASK(CL_DEVICE_DOUBLE_FP_CONFIG, double_support);
    OCLC_ASK(CL_DEVICE_HOST_UNIFIED_MEMORY, shares_memory);
    device->has_double = double_support != 0;
    device->is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    device->is_gpu = !device->is_cpu && (type & CL_DEVICE_TYPE_GPU);
    device->kind = device->is_cpu ? "cpu" : device->is_gpu ? "gpu" : "accelerator";
    while ((*rank->kind && strcmp(rank->kind, device->kind)) || (rank->own_memory && shares_memory)
           || !strstr(device->platform, rank->platform))
        rank++;
    device->score = rank->score;
}

static int compare_models(const oclc_device_info *a, const oclc_device_info *b)
{
    int by_name = strcmp(a->name, b->name);
    if (a->score != b->score) return b->score - a->score;
    if (a->units != b->units) return a->units > b->units ? -1 : 1;
    return by_name ? by_name : strcmp(b->version, a->version);
}

static int compare_devices(const void *first, const void *second)
{
    const oclc_device_info *a = (const oclc_device_info *)first,
                           *b = (const oclc_device_info *)second;
    int by_model = compare_models(a, b);
    return by_model ? by_model : a->position - b->position;
}

static size_t list_devices(oclc_device_info *devices)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    uint32_t platform_count = 0;
    size_t count = 0;
    if (oclc_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count)) return 0;
    for (uint32_t p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        cl_device_id ids[MOST_DEVICES];
        uint32_t id_count = 0;
        size_t earlier = count;
        if (oclc_cl.GetDeviceIDs(platforms[p], 0xFFFFFFFF, MOST_DEVICES, ids, &id_count)) continue;
        for (uint32_t d = 0; d < id_count && d < MOST_DEVICES && count < MOST_DEVICES; d++) {
            int is_repeat = 0; /* A driver can be listed twice. */
            describe(&devices[count], platforms[p], ids[d]);
            devices[count].position = (int)count;
            for (size_t i = 0; i < earlier; i++)
                is_repeat |= !compare_models(&devices[i], &devices[count]);
            count += !is_repeat;
        }
    }
    qsort(devices, count, sizeof *devices, compare_devices);
    return count;
}

static void lower(char *text)
{
    for (; *text; text++) *text = (char)tolower((unsigned char)*text);
}

static int is_wanted(const oclc_device_info *device, size_t index, const char *wish)
{
    char names[800];
    size_t length = strlen(wish);
    if (!length || !strcmp(wish, "opencl")) return 1;
    if (length <= 2 && strspn(wish, "0123456789") == length) return index == (size_t)atoi(wish);
    if (!strcmp(wish, "cpu") || !strcmp(wish, "gpu") || !strcmp(wish, "accelerator"))
        return !strcmp(wish, device->kind);
    snprintf(names, sizeof names, "%s\n%s\n%s", device->name, device->platform, device->version);
    lower(names);
    return strstr(names, wish) != NULL;
}

static void append(char *list, size_t size, size_t index, const oclc_device_info *device,
                   const char *note)
{
    size_t used = strlen(list);
    snprintf(list + used, size - used, "\n  %zu: %.200s (%s)%s%.1000s", index, device->name,
             device->kind, *note ? ": " : "", note);
}

static int choose_among(oclc_device_info *devices, size_t count)
{
    const char *given = getenv("OPENCLC_DEVICE");
    char wish[256], list[3072] = "";
    size_t remaining = 0;
    snprintf(wish, sizeof wish, "%s", given ? given : "");
    lower(wish);
    if (!count) return oclc_error("no device: no OpenCL driver offers one; see `openclc devices`");
    for (size_t i = 0; i < count; i++) remaining += (size_t)is_wanted(&devices[i], i, wish);
    if (!remaining) {
        for (size_t i = 0; i < count; i++) append(list, sizeof list, i, &devices[i], "");
        return oclc_error("no device matches OPENCLC_DEVICE=%s; there are:%s", given, list);
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_wanted(&devices[i], i, wish)) continue;
        /* With no other left to take, the program's own first kernel is test enough. */
        if (!oclc_open_device(&devices[i], --remaining > 0)) {
            oclc_device = devices[i];
            return 0;
        }
        append(list, sizeof list, i, &devices[i], oclc_cause());
    }
    return oclc_error("no device works:%s", list);
}

int oclc_choose_device(void)
{
    oclc_device_info *devices;
    int failed;
    if (oclc_device.context) return 0;
    devices = (oclc_device_info *)oclc_grow(NULL, 0, MOST_DEVICES * sizeof *devices);
    failed = choose_among(devices, list_devices(devices));
    free(devices);
    return failed;
}

const char *oclcDeviceName(void)
{
    return oclc_leave("oclcDeviceName", oclc_enter()) ? "" : oclc_device.name;
}
cl_device_id oclcDevice(void)
{
    return oclc_leave("oclcDevice", oclc_enter()) ? NULL : oclc_device.id;
}
cl_context oclcContext(void)
{
    return oclc_leave("oclcContext", oclc_enter()) ? NULL : oclc_device.context;
}
