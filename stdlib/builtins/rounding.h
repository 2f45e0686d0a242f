// The compiler passes these for the suffixes _rte, _rtz, _rtp and _rtn.
enum { DEFAULT, TO_EVEN, TO_ZERO, UP, DOWN };

// Whether a directed rounding takes a number of this sign away from zero.
static bool rounds_outward(int mode, bool is_negative) { return mode == (is_negative ? DOWN : UP); }
