// void accumulate(T *target, T value), where T is int, uint, long, ulong, float or double.
//
// Adds the value to *target, in an order that weft chooses. The sum is complete when the launch ends, and the
// kernel must not read or write the target in any other way.
#pragma weft enable accumulate
