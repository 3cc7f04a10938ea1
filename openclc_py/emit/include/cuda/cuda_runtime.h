/* CUDA's runtime API and language, over openclc_rt.h. A .cu file gets it without asking. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__
#pragma GCC system_header

#define __DRIVER_TYPES_H__
#define CUDART_VERSION 12000
#define CUDA_VERSION CUDART_VERSION
#define CUDART_CB

#if defined(__CUDA__)
/* The device side, as clang reads it. */
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device, annotate("managed")))
#define __launch_bounds__(...) OCLC_BOUNDS(__VA_ARGS__)
#define OCLC_BOUNDS(...) __attribute__((launch_bounds(__VA_ARGS__), annotate("bounds " #__VA_ARGS__)))
#elif defined(__CUDACC__)
/* The host side. openclc finds these words in the preprocessed text, and takes them out. */
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __launch_bounds__(...)
#define __noinline__
#else
#define __global__
#define __device__
#define __host__
#define __shared__
#define __constant__
#endif
#define __forceinline__ __inline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __grid_constant__

#ifdef __CUDA__
/* Before the C++ library, which then finds these where it looks for the C library's. */
#include "openclc_cuda_device.h"
#endif

#include <limits.h>
#include <string.h>
#ifdef __CUDACC__
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <time.h>
#endif

/* A .cl or .clpp file has OpenCL's vectors already. */
#ifndef OPENCLC_LAUNCH_H
#define OCLC_CUDA
#include "openclc_cuda_vectors.h"
#endif
#include "../openclc_rt.h"
#include "openclc_cuda_api.h"
#ifdef __CUDACC__
#include "openclc_cuda_language.h"
#include "openclc_cuda_kernels.h"
#endif

#endif
