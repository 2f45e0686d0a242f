// weft's own declarations of CUDA, NVRTC and OpenCL, against the vendors' headers.
#include "support/support.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define OPENCL_VENDOR_TYPES
#include <CL/cl.h>
#include <CL/cl_ext.h>

#ifdef HAS_CUDA_HEADERS
#define CUDA_VENDOR_TYPES
#include <cuda.h>
#include <nvrtc.h>
#endif

#include "drivers/cuda/api.h"
#include "drivers/opencl/api.h"

#define HAS_TYPE(expression, type) __builtin_types_compatible_p(__typeof__(expression), type)
#define SAME_VALUE(name, value) expect((long long)(name) == (value), #name);

static void expect(bool holds, const char *name) {
  if (!holds) fail_msg("%s is declared wrongly", name);
}

static void opencl_matches_its_headers(void **state) {
  (void)state;
#define SAME_OPENCL_FUNCTION(result, name, parameters) expect(HAS_TYPE(&name, result(*) parameters), #name);
  OPENCL_FUNCTIONS(SAME_OPENCL_FUNCTION)
  OPENCL_LATER_FUNCTIONS(SAME_OPENCL_FUNCTION)
  OPENCL_CONSTANTS(SAME_VALUE)
  assert_true(HAS_TYPE((cl_int)0, int32_t) && HAS_TYPE((cl_uint)0, uint32_t) &&
              HAS_TYPE((cl_ulong)0, uint64_t));
}

static void cuda_matches_its_headers(void **state) {
  (void)state;
#ifdef HAS_CUDA_HEADERS
#define SAME_CUDA_FUNCTION(name, parameters) expect(HAS_TYPE(&name, CUresult(*) parameters), #name);
#define SAME_NVRTC_FUNCTION(name, parameters) expect(HAS_TYPE(&name, nvrtcResult(*) parameters), #name);
  CUDA_FUNCTIONS(SAME_CUDA_FUNCTION)
  NVRTC_FUNCTIONS(SAME_NVRTC_FUNCTION)
  CUDA_CONSTANTS(SAME_VALUE)
  assert_true(HAS_TYPE((CUresult)0, unsigned) && HAS_TYPE((nvrtcResult)0, unsigned));
  assert_true(HAS_TYPE((CUdevice_attribute)0, unsigned) && HAS_TYPE((CUfunction_attribute)0, unsigned));
  assert_true(HAS_TYPE((CUmemPool_attribute)0, unsigned));
  assert_true(HAS_TYPE((CUdevice)0, int) && HAS_TYPE((CUdeviceptr)0, unsigned long long));

  // The headers choose a function's current version with a macro, and weft must ask the library for that one.
#define SPELLING(name) #name
#define CURRENT_VERSION(name, parameters) assert_string_equal(#name, SPELLING_OF(name));
#define SPELLING_OF(name) SPELLING(name)
#undef cuEventElapsedTime // Its second version would rule out drivers before CUDA 12.8.
  CUDA_FUNCTIONS(CURRENT_VERSION)
#else
  print_message("The CUDA toolkit's headers are not installed.\n");
  skip();
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(opencl_matches_its_headers),
                                     cmocka_unit_test(cuda_matches_its_headers)};
  return RUN_ONCE(tests);
}
