/* What surrounds every public call: the lock, starting up, and reporting a failure. */
#include "internal.h"

#include <stdarg.h>

#include "system.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int returns_failures;
static _Thread_local char cause[4096], message[4608];
static _Thread_local const char *caller_file, *cuda_function, *blamed_kernel;
static _Thread_local int caller_line, cause_failure, cuda_error;

void oclc_lock(void) { pthread_mutex_lock(&lock); }
void oclc_unlock(void) { pthread_mutex_unlock(&lock); }
void oclc_return_failures(void) { returns_failures = 1; }
const char *oclcLastError(void) { return message; }
const char *oclc_cause(void) { return cause; }
const char *oclc_allocator_name(void) { return cuda_function ? "cudaMalloc" : "oclcMalloc"; }
int oclc_is_cuda_call(void) { return cuda_function != NULL; }
void oclc_called_as(const char *function) { cuda_function = function; }
int *oclc_cuda_error(void) { return &cuda_error; }

void oclc_called_from(const char *file, int line)
{
    caller_file = file;
    caller_line = line;
}

void oclc_blame(const char *file, int line, const char *kernel)
{
    oclc_called_from(file, line);
    blamed_kernel = kernel;
}

void oclcCrash(void)
{
    if (!returns_failures) exit(1);
}

int oclc_enter(void)
{
    oclc_lock();
    return oclc_start_device();
}

static void write_message(const char *file, int line, const char *prefix, const char *name)
{
    if (file)
        snprintf(message, sizeof message, "%s:%d: error: %s%s: %s", file, line, prefix, name,
                 cause);
    else
        snprintf(message, sizeof message, "openclc: error: %s%s: %s", prefix, name, cause);
}

static void print_message(void)
{
    fflush(stdout);
    fprintf(stderr, "%s\n", message);
}

static int report(const char *file, int line, const char *prefix, const char *name)
{
    /* A program can expect CUDA to refuse an argument or an allocation, and hardly anything else.
     */
    int is_expected = cuda_function && !*prefix && cause_failure != OCLC_NO_DEVICE
                      && cause_failure < OCLC_DEVICE_FAULT;
    write_message(file, line, prefix, name);
    if (!is_expected) print_message();
    if (cuda_function)
        cuda_error = cause_failure;
    else
        oclcCrash();
    return 1;
}

int oclc_print_fault(void)
{
    if (!blamed_kernel) return 0;
    write_message(caller_file, caller_line, "kernel ", blamed_kernel);
    print_message();
    caller_file = blamed_kernel = NULL;
    return 1;
}

int oclc_leave(const char *function, int failed)
{
    const char *file = caller_file, *kernel = blamed_kernel;
    caller_file = blamed_kernel = NULL;
    oclc_unlock();
    if (failed && kernel)
        report(file, caller_line, "kernel ", kernel);
    else if (failed)
        report(file, caller_line, "", cuda_function ? cuda_function : function);
    else
        oclc_keep_pace();
    cuda_function = NULL;
    return failed != 0;
}

int oclc_leave_launch(const oclc_kernel *kernel, const oclc_config *config, int failed)
{
    oclc_unlock();
    if (failed)
        report(config->file, config->line, "kernel ", kernel->name);
    else
        oclc_keep_pace();
    cuda_function = NULL;
    return failed != 0;
}

int oclc_check_status(const char *file, int line, int status)
{
    return oclc_status(status) ? report(file, line, "", "OpenCL") : 0;
}

int oclc_error_as(int failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    cause_failure = failure;
    return 1;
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
