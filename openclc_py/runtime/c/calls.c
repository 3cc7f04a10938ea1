/* What surrounds every public call: the lock, starting up, and reporting a failure. */
#include "internal.h"

#include <pthread.h>
#include <stdarg.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_started, returns_failures;
static _Thread_local char cause[4096], message[4608];
static _Thread_local const char *caller_file;
static _Thread_local int caller_line;

void oclc_lock(void) { pthread_mutex_lock(&lock); }
void oclc_unlock(void) { pthread_mutex_unlock(&lock); }
void oclc_return_failures(void) { returns_failures = 1; }
const char *oclcLastError(void) { return message; }
const char *oclc_cause(void) { return cause; }

void oclc_called_from(const char *file, int line)
{
    caller_file = file;
    caller_line = line;
}

void oclcCrash(void)
{
    if (!returns_failures) exit(1);
}

int oclc_enter(void)
{
    oclc_lock();
    if (is_started) return 0;
    if (oclc_load_drivers() || oclc_choose_device() || oclc_start_profile() || oclc_start_streams())
        return 1;
    is_started = 1;
    return 0;
}

static int report(const char *file, int line, const char *prefix, const char *name)
{
    if (file)
        snprintf(message, sizeof message, "%s:%d: error: %s%s: %s", file, line, prefix, name,
                 cause);
    else
        snprintf(message, sizeof message, "openclc: error: %s%s: %s", prefix, name, cause);
    fflush(stdout);
    fprintf(stderr, "%s\n", message);
    oclcCrash();
    return 1;
}

int oclc_leave(const char *function, int failed)
{
    const char *file = caller_file;
    caller_file = NULL;
    oclc_unlock();
    return failed ? report(file, caller_line, "", function) : 0;
}

int oclc_leave_launch(const oclc_kernel *kernel, const oclc_config *config, int failed)
{
    oclc_unlock();
    return failed ? report(config->file, config->line, "kernel ", kernel->name) : 0;
}

int oclc_check_status(const char *file, int line, int status)
{
    return oclc_status(status) ? report(file, line, "", "OpenCL") : 0;
}

int oclc_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return 1;
}

int oclc_status(int status)
{
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
        return oclc_error("out of memory (%s)", opencl_errstr(status));
    return status ? oclc_error("the driver reports %s (%d)", opencl_errstr(status), status) : 0;
}

void *oclc_grow(void *memory, size_t old_size, size_t new_size)
{
    char *grown = (char *)realloc(memory, new_size);
    if (!grown) {
        fputs("openclc: error: the host is out of memory\n", stderr);
        abort();
    }
    memset(grown + old_size, 0, new_size - old_size);
    return grown;
}

int oclcInit(void) { return oclc_leave("oclcInit", oclc_enter()); }
