#include "log_core.h"

real WEFT(log2)(real x) {
  return log_times(x, BY_TYPE(0x1.71547652b82fep+0, 0x1.715476p+0f),
                   BY_TYPE(0x1.777d0ffda0d24p-56, 0x1.4ae0cp-26f));
}
