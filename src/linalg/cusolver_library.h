// The entries of cuBLAS and cuSOLVER that weft calls, and their loading. A test compares each with NVIDIA's
// headers, whose types it supplies by defining CUDA_VENDOR_TYPES.
#ifndef WEFT_LINALG_CUSOLVER_LIBRARY_H
#define WEFT_LINALG_CUSOLVER_LIBRARY_H

#include "drivers/cuda/api.h"
#include "linalg/backend.h"

#ifndef CUDA_VENDOR_TYPES
typedef unsigned cublasOperation_t, cublasFillMode_t, cusolverEigMode_t;
typedef struct cublasContext *cublasHandle_t;
typedef struct cusolverDnContext *cusolverDnHandle_t;
#endif

#define CUSOLVER_CONSTANTS(X)                                                                                \
  X(CUDA_ERROR_NOT_SUPPORTED, 801)                                                                           \
  X(CUBLAS_STATUS_ALLOC_FAILED, 3)                                                                           \
  X(CUBLAS_OP_N, 0)                                                                                          \
  X(CUBLAS_OP_T, 1)                                                                                          \
  X(CUBLAS_FILL_MODE_LOWER, 0)                                                                               \
  X(CUSOLVER_STATUS_ALLOC_FAILED, 2)                                                                         \
  X(CUSOLVER_EIG_MODE_VECTOR, 1)

// X(name, parameters). All return an unsigned status, which is 0 for success.
#define CUBLAS_FUNCTIONS(X)                                                                                  \
  X(cublasCreate_v2, (cublasHandle_t *))                                                                     \
  X(cublasSetStream_v2, (cublasHandle_t, CUstream))

#define CUSOLVER_FUNCTIONS(X)                                                                                \
  X(cusolverDnCreate, (cusolverDnHandle_t *))                                                                \
  X(cusolverDnSetStream, (cusolverDnHandle_t, CUstream))

// These names follow the library's prefix and the letter of the precision.
#define CUBLAS_ROUTINES(X, real)                                                                             \
  X(gemm_v2, (cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const real *,             \
              const real *, int, const real *, int, const real *, real *, int))                              \
  X(gemv_v2, (cublasHandle_t, cublasOperation_t, int, int, const real *, const real *, int, const real *,    \
              int, const real *, real *, int))                                                               \
  X(symv_v2, (cublasHandle_t, cublasFillMode_t, int, const real *, const real *, int, const real *, int,     \
              const real *, real *, int))                                                                    \
  X(asum_v2, (cublasHandle_t, int, const real *, int, real *))

#define CUSOLVER_ROUTINES(X, real)                                                                           \
  X(geqrf_bufferSize, (cusolverDnHandle_t, int, int, real *, int, int *))                                    \
  X(geqrf, (cusolverDnHandle_t, int, int, real *, int, real *, real *, int, int *))                          \
  X(orgqr_bufferSize, (cusolverDnHandle_t, int, int, int, const real *, int, const real *, int *))           \
  X(orgqr, (cusolverDnHandle_t, int, int, int, real *, int, const real *, real *, int, int *))               \
  X(getrf_bufferSize, (cusolverDnHandle_t, int, int, real *, int, int *))                                    \
  X(getrf, (cusolverDnHandle_t, int, int, real *, int, real *, int *, int *))                                \
  X(gesvd_bufferSize, (cusolverDnHandle_t, int, int, int *))                                                 \
  X(gesvd, (cusolverDnHandle_t, signed char, signed char, int, int, real *, int, real *, real *, int,        \
            real *, int, real *, int, real *, int *))                                                        \
  X(syevd_bufferSize,                                                                                        \
    (cusolverDnHandle_t, cusolverEigMode_t, cublasFillMode_t, int, const real *, int, const real *, int *))  \
  X(syevd,                                                                                                   \
    (cusolverDnHandle_t, cusolverEigMode_t, cublasFillMode_t, int, real *, int, real *, real *, int, int *))

#ifndef CUDA_VENDOR_TYPES
enum { CUSOLVER_CONSTANTS(CUDA_CONSTANT) };

typedef struct {
  CUBLAS_ROUTINES(CUDA_POINTER, void)
  CUSOLVER_ROUTINES(CUDA_POINTER, void)
} nvidia_routines;

// It has its own entries to the driver, since XLA may call it where weft has opened no CUDA device.
typedef struct {
  CUDA_FUNCTIONS(CUDA_POINTER)
  CUBLAS_FUNCTIONS(CUDA_POINTER)
  CUSOLVER_FUNCTIONS(CUDA_POINTER)
  nvidia_routines singles, doubles;
} nvidia_api;

extern nvidia_api nvidia;

weft_status cusolver_load(linalg_needs needs);
#endif

#endif
