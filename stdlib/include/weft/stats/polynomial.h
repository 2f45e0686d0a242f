// Horner's rule, on that many coefficients from the constant term up.
//
// The fits of these headers minimise the largest relative error, by Lawson's algorithm in 130-digit
// arithmetic. A stated error is that of the rounded coefficients, and leaves out the arithmetic's rounding.
#pragma once

#define WEFT_POLY1(x, c) (c)
#define WEFT_POLY2(x, c, ...) (WEFT_POLY1(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY3(x, c, ...) (WEFT_POLY2(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY4(x, c, ...) (WEFT_POLY3(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY5(x, c, ...) (WEFT_POLY4(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY6(x, c, ...) (WEFT_POLY5(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY7(x, c, ...) (WEFT_POLY6(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY8(x, c, ...) (WEFT_POLY7(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY9(x, c, ...) (WEFT_POLY8(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY10(x, c, ...) (WEFT_POLY9(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY11(x, c, ...) (WEFT_POLY10(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY12(x, c, ...) (WEFT_POLY11(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY13(x, c, ...) (WEFT_POLY12(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY14(x, c, ...) (WEFT_POLY13(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY15(x, c, ...) (WEFT_POLY14(x, __VA_ARGS__) * (x) + (c))
#define WEFT_POLY16(x, c, ...) (WEFT_POLY15(x, __VA_ARGS__) * (x) + (c))
