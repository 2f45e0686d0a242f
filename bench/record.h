// Figures for bench/report.R. Each is a row added to the file that WEFT_BENCH_RESULTS names, if it is set.
#ifndef WEFT_BENCH_RECORD_H
#define WEFT_BENCH_RECORD_H

void record(const char *measure, const char *subject, const char *runner, double value);
void record_text(const char *measure, const char *subject, const char *runner, const char *text);

#endif
