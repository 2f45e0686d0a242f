// weft's own declarations of BLAS, LAPACK, cuBLAS and cuSOLVER, against R's headers and NVIDIA's.
#include "support/support.h"

#ifdef HAS_R_HEADERS
#define USE_FC_LEN_T
#include <R_ext/Lapack.h>
#endif

#ifdef HAS_CUDA_HEADERS
#define CUDA_VENDOR_TYPES
#include <cuda.h>
#include <cusolverDn.h>
#endif

#include "linalg/cusolver_library.h"
#include "linalg/lapack_library.h"

#define SAME_TYPE(a, b) __builtin_types_compatible_p(a, b)
#define DECLARED(name, result, parameters)                                                                   \
  if (!SAME_TYPE(__typeof__(name), result parameters)) fail_msg("%s is declared wrongly", #name);

// R declares only double precision. The routines of single precision differ in nothing else.
static void lapack_matches_rs_headers(void **state) {
  (void)state;
#ifdef HAS_R_HEADERS
#define SAME_ROUTINE(name, parameters) DECLARED(d##name##_, void, parameters)
  BLAS_ROUTINES(SAME_ROUTINE, double)
  LAPACK_ROUTINES(SAME_ROUTINE, double)
#else
  print_message("R's headers are not installed.\n");
  skip();
#endif
}

static void cuda_matches_its_headers(void **state) {
  (void)state;
#ifdef HAS_CUDA_HEADERS
#define SAME_FUNCTION(name, parameters) DECLARED(name, unsigned, parameters)
#define SAME_CUBLAS_SINGLE(name, parameters) SAME_FUNCTION(cublasS##name, parameters)
#define SAME_CUBLAS_DOUBLE(name, parameters) SAME_FUNCTION(cublasD##name, parameters)
#define SAME_CUSOLVER_SINGLE(name, parameters) SAME_FUNCTION(cusolverDnS##name, parameters)
#define SAME_CUSOLVER_DOUBLE(name, parameters) SAME_FUNCTION(cusolverDnD##name, parameters)
#define SAME_VALUE(name, value) assert_int_equal(name, value);
  CUBLAS_FUNCTIONS(SAME_FUNCTION)
  CUSOLVER_FUNCTIONS(SAME_FUNCTION)
  CUBLAS_ROUTINES(SAME_CUBLAS_SINGLE, float)
  CUBLAS_ROUTINES(SAME_CUBLAS_DOUBLE, double)
  CUSOLVER_ROUTINES(SAME_CUSOLVER_SINGLE, float)
  CUSOLVER_ROUTINES(SAME_CUSOLVER_DOUBLE, double)
  CUSOLVER_CONSTANTS(SAME_VALUE)
  assert_true(SAME_TYPE(cublasOperation_t, unsigned) && SAME_TYPE(cublasFillMode_t, unsigned) &&
              SAME_TYPE(cusolverEigMode_t, unsigned));
#else
  print_message("The CUDA toolkit's headers are not installed.\n");
  skip();
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(lapack_matches_rs_headers),
                                     cmocka_unit_test(cuda_matches_its_headers)};
  return RUN_ONCE(tests);
}
