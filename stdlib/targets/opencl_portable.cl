// What ptx.h defines, for any driver. An item cannot stop at a fault, so the program unwinds by itself.
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FAULT_HANDLER static
#define AFTER_FAULT()
