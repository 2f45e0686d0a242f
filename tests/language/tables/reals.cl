#include "table.cl"

#define FAMILY(T)                                                                                            \
  {                                                                                                          \
    T x = a, y = b, second;                                                                                  \
    int power;                                                                                               \
    SHOW(isequal(x, y) | isnotequal(x, y) << 1 | isgreater(x, y) << 2 | isgreaterequal(x, y) << 3);          \
    SHOW(isless(x, y) | islessequal(x, y) << 1 | islessgreater(x, y) << 2 | isordered(x, y) << 3);           \
    SHOW(isunordered(x, y) | isfinite(x) << 1 | isinf(x) << 2 | isnormal(x) << 3 | signbit(x) << 4);         \
    SHOW_REAL(round(x)), SHOW_REAL(rint(x)), SHOW_REAL(trunc(x)), SHOW_REAL(ceil(x)), SHOW_REAL(sign(x));    \
    SHOW_REAL(fdim(x, y)), SHOW_REAL(maxmag(x, y) + 0), SHOW_REAL(minmag(x, y) + 0);                         \
    SHOW_REAL(nextafter(x, y)), SHOW_REAL(logb(x)), SHOW_REAL(modf(x, &second)), SHOW_REAL(second);          \
    SHOW_REAL(frexp(x, &power)), SHOW(power);                                                                \
  }

#define HALVES(x)                                                                                            \
  vstore_half(x, 0, halves), vstore_half_rtz(x, 1, halves);                                                  \
  vstore_half_rtp(x, 2, halves), vstore_half_rtn(x, 3, halves);                                              \
  for (int k = 0; k < 4; k++) SHOW(isnan(x) ? 1 : bits[k]), SHOW_REAL(vload_half(k, halves))

BEGIN(double)
  FAMILY(float)
  FAMILY(double)
  ushort bits[8] __attribute__((aligned(16))) = {0};
  half *halves = (half *)bits;
  HALVES((float)a);
  HALVES(a);
  vstorea_half3((float3)(a, b, c), 1, halves);
  SHOW_REAL(vloada_half3(1, halves).z), SHOW_REAL(vload_half3(1, halves).y);
END
