// What all rules share. Each file is compiled when it is first needed, with T as float or double and BITS as
// its width. src/ir/gradient_rules_library.c lists the functions that have rules, and how rules are named.
//
// A rule is differentiated in its turn, as it is written. So it calls functions that have rules rather than
// approximate them, and a special case is an identity around its point, not just the right value at it.
#pragma once

// Zero if a factor is, even if the other is infinite or NaN. Its derivatives are those of a product.
T weft_product(T x, T y) { return (x == 0) | (y == 0) ? 0 : x * y; }
