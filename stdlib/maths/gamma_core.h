// Stirling's formula: ln(gamma(a)) = (a - 1/2) ln(a) - a + ln(2 pi) / 2 + stirling_rest(a). In doubles only.
#pragma once
#include "trig_core.h"

// For a >= 8. Error 2^-58. absolute.
static inline real stirling_rest(real inverse) {
  return inverse * POLY6(inverse * inverse, 0x1.5555555555545p-4, -0x1.6c16c16b2d3b3p-9,
                         0x1.a019fa3502cedp-11, -0x1.380d0767ce0b9p-11, 0x1.b68cd953ab029p-11,
                         -0x1.ac3f985b8199fp-10);
}
