/* Lists the devices, best first, and takes the first that works, as runtime/discovery.py does. */
#include "internal.h"

#include <ctype.h>

enum { MOST_LISTED = 64 };

oclc_device_info *oclc_device;
static oclc_device_info usable[OCLC_MOST_DEVICES]; /* The best one, and then its equals. */
static int usable_count, default_number;
static _Thread_local int chosen_number = -1;

static int current_number(void) { return chosen_number < 0 ? default_number : chosen_number; }

static size_t local_rank(void)
{
    for (const char *const *name = oclc_local_rank_variables; *name; name++) {
        const char *rank = getenv(*name);
        if (rank && *rank && !rank[strspn(rank, "0123456789")]) return strtoul(rank, NULL, 10);
    }
    return 0;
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

static size_t list_ranked(const oclc_backend *backend, oclc_device_info *devices, size_t room)
{
    size_t count = backend->list(devices, room);
    for (size_t i = 0; i < count; i++) {
        oclc_device_info *device = &devices[i];
        const oclc_rank *rank = oclc_ranks;
        device->kind = device->is_cpu ? "cpu" : device->is_gpu ? "gpu" : "accelerator";
        while ((*rank->kind && strcmp(rank->kind, device->kind))
               || rank->own_memory > device->has_own_memory
               || !strstr(device->platform, rank->platform))
            rank++;
        device->backend = backend;
        device->score = rank->score;
        device->position = (int)i;
    }
    qsort(devices, count, sizeof *devices, compare_devices);
    return count;
}

static void lower(char *text)
{
    for (; *text; text++) *text = (char)tolower((unsigned char)*text);
}

static int is_index(const char *wish)
{
    return *wish && strlen(wish) <= 2 && strspn(wish, "0123456789") == strlen(wish);
}

static int is_wanted(const oclc_device_info *device, size_t index, const char *wish)
{
    char names[800];
    if (is_index(wish)) return index == (size_t)atoi(wish);
    if (!strcmp(wish, "opencl") || !strcmp(wish, "cuda"))
        return !strcmp(wish, device->backend->name);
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

/* The device to try at this turn. Each local rank starts at another of the same model. */
static size_t at_turn(const oclc_device_info *devices, size_t count, size_t turn)
{
    size_t start = turn, end = turn;
    while (start && !compare_models(&devices[start - 1], &devices[turn])) start--;
    while (end < count && !compare_models(&devices[end], &devices[turn])) end++;
    return start + (turn - start + local_rank()) % (end - start);
}

/* Among those from `first` on. Adds to `problems` why each that is wanted does not work. */
static int takes_one(oclc_device_info *devices, size_t first, size_t count, const char *wish,
                     char *problems, size_t room)
{
    size_t remaining = 0;
    char has_failed[MOST_LISTED] = { 0 };
    for (size_t i = first; i < count; i++) remaining += (size_t)is_wanted(&devices[i], i, wish);
    for (size_t turn = first; turn < count; turn++) {
        size_t i = is_index(wish) ? turn : at_turn(devices, count, turn);
        oclc_device_info *best = &devices[i];
        if (!is_wanted(best, i, wish)) continue;
        /* With no other left to take, the program's own first kernel is test enough. */
        if (best->backend->open(best, --remaining > 0)) {
            append(problems, room, i, best, oclc_cause());
            has_failed[i] = 1;
            continue;
        }
        for (size_t j = first; j < count && usable_count < OCLC_MOST_DEVICES; j++)
            if (!has_failed[j] && is_wanted(&devices[j], j, wish) && devices[j].score == best->score
                && !strcmp(devices[j].version, best->version)) {
                if (j == i) default_number = usable_count;
                devices[j].number = usable_count;
                usable[usable_count++] = devices[j];
            }
        return 1;
    }
    return 0;
}

static int choose_among(oclc_device_info *devices)
{
    const char *given = getenv("OPENCLC_DEVICE");
    char wish[256], list[3072] = "";
    size_t count = 0, first;
    snprintf(wish, sizeof wish, "%s", given ? given : "");
    lower(wish);
    /* CUDA's devices come first, and each driver takes long to start. */
    if (oclc_lists_cuda && strcmp(wish, "cpu") && strcmp(wish, "opencl")
        && (!oclc_needs_opencl || is_index(wish) || !strcmp(wish, "cuda")))
        count = list_ranked(&oclc_cuda_backend, devices, MOST_LISTED);
    if (takes_one(devices, 0, count, wish, list, sizeof list)) return 0;
    first = count;
    if (!oclc_load_opencl())
        count += list_ranked(&oclc_opencl_backend, devices + first, MOST_LISTED - first);
    else if (!count)
        return 1;
    if (takes_one(devices, first, count, wish, list, sizeof list)) return 0;
    if (!count)
        return oclc_error_as(OCLC_NO_DEVICE,
                             "no device: no OpenCL driver offers one; see `openclc devices`");
    if (*list) return oclc_error_as(OCLC_NO_DEVICE, "no device works:%s", list);
    for (size_t i = 0; i < count; i++) append(list, sizeof list, i, &devices[i], "");
    return oclc_error_as(OCLC_NO_DEVICE, "no device matches OPENCLC_DEVICE=%s; there are:%s", given,
                         list);
}

int oclc_start_device(void)
{
    if (!usable_count) {
        oclc_device_info *devices
            = (oclc_device_info *)oclc_grow(NULL, 0, MOST_LISTED * sizeof *devices);
        int failed = choose_among(devices);
        free(devices);
        if (failed) return 1;
    }
    oclc_device_info *device = &usable[current_number()];
    if (!device->context && device->backend->open(device, 0)) return 1;
    oclc_device = device;
    return !device->default_stream && (oclc_start_profile() || oclc_start_streams());
}

oclc_device_info *oclc_started_device(int number)
{
    return usable[number].default_stream ? &usable[number] : NULL;
}

static int check_number(int number)
{
    return (number < 0 || number >= usable_count)
           && oclc_error_as(OCLC_INVALID_DEVICE, "there is no device %d; the program has %d",
                            number, usable_count);
}

static int describe_usable(OclcDeviceProperties *properties, const oclc_device_info *device)
{
    if (!properties) return oclc_error("the pointer for the result is null");
    properties->name = device->name;
    properties->memory = device->memory;
    properties->free_memory = device->memory - device->bytes_in_use;
    properties->local_memory = device->local_memory;
    properties->constant_memory = device->constant_memory;
    properties->max_block = device->max_block;
    properties->compute_units = (int)device->units;
    properties->megahertz = (int)device->megahertz;
    properties->capability = device->capability;
    properties->has_own_memory = device->has_own_memory;
    properties->has_managed_memory = device->has_managed;
    return 0;
}

int oclcDeviceProperties(OclcDeviceProperties *properties, int number)
{
    return oclc_leave("oclcDeviceProperties", oclc_enter() || check_number(number)
                                                  || describe_usable(properties, &usable[number]));
}

int oclcDeviceCount(void) { return oclc_leave("oclcDeviceCount", oclc_enter()) ? 0 : usable_count; }

int oclcGetDevice(void)
{
    /* Only the list of devices tells which is a rank's own. */
    if (local_rank()) oclc_leave("oclcGetDevice", oclc_enter());
    return current_number();
}

int oclcSetDevice(int number)
{
    int failed = oclc_enter() || check_number(number);
    if (!failed) chosen_number = number;
    return oclc_leave("oclcSetDevice", failed);
}

const char *oclcDeviceName(void)
{
    return oclc_leave("oclcDeviceName", oclc_enter()) ? "" : usable[current_number()].name;
}

int oclc_require_opencl(void)
{
    return oclc_device->backend != &oclc_opencl_backend
           && oclc_error("it needs OpenCL, and this runs on CUDA; set OPENCLC_DEVICE=opencl");
}

cl_device_id oclcDevice(void)
{
    int failed = oclc_leave("oclcDevice", oclc_enter() || oclc_require_opencl());
    return failed ? NULL : (cl_device_id)usable[current_number()].id;
}

cl_context oclcContext(void)
{
    int failed = oclc_leave("oclcContext", oclc_enter() || oclc_require_opencl());
    return failed ? NULL : (cl_context)usable[current_number()].context;
}
