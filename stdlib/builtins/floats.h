// The format of E, which is float or double. Code for floats uses no doubles: a device may have none.
#if BITS == 32
#define BITS_OF as_int
#define FROM_BITS as_float
#define FRACTION_BITS 23
#define BIAS 127
#define SMALLEST_NORMAL FLT_MIN
#define EPSILON FLT_EPSILON
#else
#define BITS_OF as_long
#define FROM_BITS as_double
#define FRACTION_BITS 52
#define BIAS 1023
#define SMALLEST_NORMAL DBL_MIN
#define EPSILON DBL_EPSILON
#endif

// 2 to the power n, which must be a normal number.
#define POWER_OF_TWO(n) FROM_BITS((I)((n) + BIAS) << FRACTION_BITS)
