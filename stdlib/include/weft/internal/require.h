// void weft_require(bool holds, "message", long value)
//
// A fault unless the condition holds, also under --unchecked. It is for generated code, so the fault shows no
// source: only the message, and the item counted from 1. In the message, which is a string literal, %d stands
// for the value and %% for a percent sign. The lowest int and the lowest long show as NA.
//
// A message that starts with %@ is for hand-written kernels. The rest is shown as it is, and as other faults
// are: with the source, and the item counted from 0.
//
// A condition of the form (uint)index < (uint)length leaves a counted loop as a bounds check does, and so
// does any that is the same on every turn.
#pragma weft enable weft_require
