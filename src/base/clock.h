// Time, in seconds.
#ifndef WEFT_BASE_CLOCK_H
#define WEFT_BASE_CLOCK_H

// From some fixed moment. It never goes back.
double clock_now(void);
// May return early.
void clock_sleep(double seconds);

#endif
