/* The POSIX functions that the library uses, and Windows's stand-ins for them. */
#ifndef OCLC_SYSTEM_H
#define OCLC_SYSTEM_H

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <windows.h>

#define OCLC_OPENCL_LIBRARY "OpenCL.dll"
#define OCLC_CUDA_LIBRARY "nvcuda.dll"
#define OCLC_HOME_VARIABLE "LOCALAPPDATA"
#define OCLC_CACHE_IN_HOME "/openclc"
#define OCLC_NOWHERE "?" /* No folder can have this name. */

/* These places leave out the working folder, where anyone may have put a library. */
#define dlopen(name, flags) ((void *)LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS))
#define dlsym(library, name) ((void *)GetProcAddress((HMODULE)(library), name))
#define setenv(name, value, replaces) ((replaces) || !getenv(name) ? _putenv_s(name, value) : 0)
#define unsetenv(name) _putenv_s(name, "")
#define mkdir(path, mode) mkdir(path)
/* Windows's own does not replace a file. */
#define rename(from, to) !MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING)
#else
#include <dlfcn.h>

#ifdef __APPLE__
#define OCLC_OPENCL_LIBRARY "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#else
#define OCLC_OPENCL_LIBRARY "libOpenCL.so.1"
#endif
#define OCLC_CUDA_LIBRARY "libcuda.so.1"
#define OCLC_HOME_VARIABLE "HOME"
#define OCLC_CACHE_IN_HOME "/.cache/openclc"
#define OCLC_NOWHERE "/dev/null"
#endif

#endif
