// What the host's processor is, and its floating-point state.
#ifndef WEFT_BASE_PROCESSOR_H
#define WEFT_BASE_PROCESSOR_H

#include <stdbool.h>

// With FMA and BMI2; and F, VL, DQ and BW. Each only if the operating system saves its registers.
bool processor_has_avx2(void);
bool processor_has_avx512(void);
// Whether it is one of Intel's from Alder Lake and Sapphire Rapids on, whose gathers no microcode slows.
bool processor_has_quick_gathers(void);

// Whether one core writes memory faster around its caches than through them. AMD's do; a Skylake Xeon does
// not.
bool processor_has_quick_streams(void);

// Whether every processor of the architecture has FMA.
#ifdef __aarch64__
#define PROCESSOR_ALWAYS_FUSES true
#else
#define PROCESSOR_ALWAYS_FUSES false
#endif

enum { PROCESSOR_MODEL_SIZE = 49 };
// The maker's name for it, or else its architecture.
void processor_model(char out[PROCESSOR_MODEL_SIZE]);

// Whether this thread rounds to nearest, keeps subnormals and traps nothing. Some libraries change that.
bool processor_has_default_floats(void);

#endif
