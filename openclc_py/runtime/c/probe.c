/* A listed device is not yet a working one. Runs a kernel on it, and remembers a success. */
#include "internal.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The same file as in runtime/devices.py. */
static void find_record(const oclc_device_info *device, char *path, size_t size)
{
    const char *own = getenv("OPENCLC_CACHE_DIR"), *shared = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    char name[200];
    snprintf(name, sizeof name, "%.60s %.60s %.70s", device->name, device->driver, device->version);
    for (char *c = name; *c; c++) *c = *c > 0 && isalnum((unsigned char)*c) ? *c : '_';
    if (own && *own)
        snprintf(path, size, "%s/working/%s", own, name);
    else if (shared && *shared)
        snprintf(path, size, "%s/openclc/working/%s", shared, name);
    else
        snprintf(path, size, "%s/.cache/openclc/working/%s", home ? home : "/dev/null", name);
}

static void create_record(char *path)
{
    int file;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    if ((file = open(path, O_WRONLY | O_CREAT, 0600)) >= 0) close(file);
}

static int run_probe(const oclc_device_info *device, cl_program program)
{
    const size_t one = 1;
    int status = 0, answer = 0;
    cl_command_queue queue = oclc_cl.CreateCommandQueue(device->context, device->id, 0, &status);
    cl_kernel kernel = status ? NULL : oclc_cl.CreateKernel(program, "probe", &status);
    cl_mem buffer = status ? NULL
                           : oclc_cl.CreateBuffer(device->context, CL_MEM_READ_WRITE, sizeof answer,
                                                  NULL, &status);
    if (!status) status = oclc_cl.SetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (!status)
        status = oclc_cl.EnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    if (!status)
        status
            = oclc_cl.EnqueueReadBuffer(queue, buffer, 1, 0, sizeof answer, &answer, 0, NULL, NULL);
    if (buffer) oclc_cl.ReleaseMemObject(buffer);
    if (kernel) oclc_cl.ReleaseKernel(kernel);
    if (queue) oclc_cl.ReleaseCommandQueue(queue);
    return oclc_status(status)
           || (answer != oclc_probe_answer && oclc_error("a test kernel gave a wrong result"));
}

static int probe(const oclc_device_info *device)
{
    const char *source = oclc_probe_source;
    char record[4352];
    int status, failed;
    cl_program program;
    find_record(device, record, sizeof record);
    if (!access(record, F_OK)) return 0;
    program = oclc_cl.CreateProgramWithSource(device->context, 1, &source, NULL, &status);
    if (oclc_status(status)) return 1;
    failed = oclc_build_program(device, program, "") || run_probe(device, program);
    oclc_cl.ReleaseProgram(program);
    if (!failed) create_record(record);
    return failed;
}

int oclc_open_device(oclc_device_info *device, int must_run)
{
    int status;
    device->context = oclc_cl.CreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (oclc_status(status)) return 1;
    if (!must_run || !probe(device)) return 0;
    oclc_cl.ReleaseContext(device->context);
    return 1;
}
