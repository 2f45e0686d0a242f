#include "log_core.h"

real WEFT(log10)(real x) {
  return log_times(x, BY_TYPE(0x1.bcb7b1526e50ep-2, 0x1.bcb7b2p-2f),
                   BY_TYPE(0x1.95355baaafad3p-57, -0x1.5b235ep-27f));
}
