#include "base/processor.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>

bool processor_has_avx2(void) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
}

bool processor_has_avx512(void) {
  return processor_has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}

// SERIALIZE came with the same generation.
bool processor_has_quick_gathers(void) {
  enum { FEATURE_LEAF = 7, SERIALIZE = 1 << 14 };
  unsigned words[4] = {0};
  return __get_cpuid_count(FEATURE_LEAF, 0, words, words + 1, words + 2, words + 3) && (words[3] & SERIALIZE);
}

bool processor_has_quick_streams(void) { return __builtin_cpu_is("amd"); }

void processor_model(char out[PROCESSOR_MODEL_SIZE]) {
  const unsigned first_brand_leaf = 0x80000002;
  unsigned words[13] = {0};
  for (unsigned i = 0, *at = words; i < 3; i++, at += 4)
    __get_cpuid(first_brand_leaf + i, at, at + 1, at + 2, at + 3);
  const char *brand = (const char *)words + strspn((const char *)words, " ");
  int length = (int)strlen(brand);
  while (length && brand[length - 1] == ' ') length--;
  (void)snprintf(out, PROCESSOR_MODEL_SIZE, "%.*s", length ? length : PROCESSOR_MODEL_SIZE,
                 length ? brand : "x86_64");
}

bool processor_has_default_floats(void) {
  enum { RAISED_FLAGS = 0x3f, DEFAULT_MXCSR = 0x1f80 };
  return (__builtin_ia32_stmxcsr() & ~(unsigned)RAISED_FLAGS) == DEFAULT_MXCSR;
}

#else

bool processor_has_avx2(void) { return false; }
bool processor_has_avx512(void) { return false; }
bool processor_has_quick_gathers(void) { return false; }
bool processor_has_quick_streams(void) { return false; }

#if defined(__aarch64__)
void processor_model(char out[PROCESSOR_MODEL_SIZE]) { memcpy(out, "aarch64", sizeof "aarch64"); }

bool processor_has_default_floats(void) {
  uint64_t control = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  return control == 0;
}
#else
void processor_model(char out[PROCESSOR_MODEL_SIZE]) { memcpy(out, "unknown", sizeof "unknown"); }
bool processor_has_default_floats(void) { return false; }
#endif

#endif
