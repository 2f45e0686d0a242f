#include "table.cl"

#define FAMILY(T)                                                                                            \
  {                                                                                                          \
    T x = a, y = b, z = c;                                                                                   \
    SHOW(abs(x)), SHOW(abs_diff(x, y)), SHOW(add_sat(x, y)), SHOW(sub_sat(x, y));                            \
    SHOW(hadd(x, y)), SHOW(rhadd(x, y)), SHOW(clz(x)), SHOW(popcount(x)), SHOW(rotate(x, y));                \
    SHOW(mul_hi(x, y)), SHOW(mad_hi(x, y, z)), SHOW(mad_sat(x, y, z));                                       \
    SHOW(clamp(x, min(y, z), max(y, z))), SHOW(bitselect(x, y, z));                                          \
    SHOW(convert_char_sat(x)), SHOW(convert_ushort_sat(x)), SHOW(convert_int_sat(x));                        \
    SHOW(convert_uint_sat(x)), SHOW(convert_long_sat(x)), SHOW(convert_ulong_sat(x));                        \
  }

BEGIN(long)
  FAMILY(char)
  FAMILY(uchar)
  FAMILY(short)
  FAMILY(ushort)
  FAMILY(int)
  FAMILY(uint)
  FAMILY(long)
  FAMILY(ulong)
  SHOW(upsample((char)a, (uchar)b)), SHOW(upsample((ushort)a, (ushort)b)), SHOW(upsample((int)a, (uint)b));
  SHOW(mul24((int)(short)a, (int)(short)b)), SHOW(mad24((uint)(ushort)a, (uint)(ushort)b, (uint)c));
END
