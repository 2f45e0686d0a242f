// printf becomes a record in the launch's log, which the host formats. See IR_LOG_WORDS.
#include "ir/passes.h"

static void write_record(ir_builder *outer, ir_memory *log, const ir_instr *print) {
  // Once the log is full, items stop counting, so that the count never wraps.
  ir_access counter = ir_cell_access(log, IR_CELL_I32);
  ir_instr *start = ir_int(outer, IR_I64, 0), *words = ir_int(outer, IR_I32, print->count + 1);
  counter.is_volatile = true;
  ir_instr *has_room = ir_binary_int(outer, IR_ULT, ir_load(outer, counter, start), IR_LOG_WORDS);
  ir_builder b = ir_builder_inside(outer, &ir_if(outer, has_room)->body);
  ir_instr *taken = ir_emit(&b, IR_ATOMIC, IR_I32, 2, (ir_instr *[]){start, words});
  taken->access = counter;
  taken->access.combine = IR_ADD;

  ir_instr *first = ir_binary_int(&b, IR_ADD, ir_convert(&b, IR_ZEXT, IR_I64, taken), 1);
  ir_instr *branch = ir_if(&b, ir_binary_int(&b, IR_SLT, first, IR_LOG_WORDS - print->count));
  ir_builder fits = ir_builder_inside(&b, &branch->body),
             overflows = ir_builder_inside(&b, &branch->otherwise);
  for (uint32_t k = 0; k <= print->count; k++) {
    ir_instr *word = k ? print->args[k - 1] : ir_int(&fits, IR_I64, print->index + 1);
    ir_instr *offset = ir_binary_int(&fits, IR_MUL, ir_binary_int(&fits, IR_ADD, first, k), 8);
    ir_store(&fits, ir_cell_access(log, ir_type_cell(word->type)), offset, &word);
  }
  b = ir_builder_inside(&b, &ir_if(&overflows, ir_binary_int(&overflows, IR_SLT, first, IR_LOG_WORDS))->body);
  ir_instr *end_mark = ir_int(&b, IR_I64, 0);
  ir_store(&b, ir_cell_access(log, IR_CELL_I64), ir_binary_int(&b, IR_MUL, first, 8), &end_mark);
}

void ir_lower_prints(ir_program *program, ir_function *function) {
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (instr->op != IR_PRINT) continue;
    if (!program->log)
      program->log = ir_new_memory(program->module, IR_GLOBAL, "log", 8 * (uint64_t)IR_LOG_WORDS, instr->at);
    ir_builder b = ir_builder_before(program->module, function, instr);
    write_record(&b, program->log, instr);
    ir_remove(instr);
  }
}
