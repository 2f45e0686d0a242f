// What the files that print accesses share.
#ifndef WEFT_EMIT_C_MEMORY_H
#define WEFT_EMIT_C_MEMORY_H

#include "emit/c_printer.h"
#include "ir/optimisations.h"

// c_memory.c
const char *c_cell_name(const ir_instr *instr);
const char *c_address(c_printer *p, const ir_instr *instr, const char *index);
bool c_is_contiguous(const c_printer *p, const ir_instr *instr);
bool c_is_table_lookup(const ir_instr *instr);

// c_records.c: whether all the accesses of a record are made at this one; and those accesses.
bool c_makes_records(const c_printer *p, const ir_instr *access);
void c_print_records(c_printer *p, const ir_instr *access);

// c_prefetch.c
void c_prefetch_for_gather(c_printer *p, const ir_instr *instr);

#endif
