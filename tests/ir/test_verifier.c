// The verifier refuses each kind of broken IR, and the printer shows what was built.
#include "ir/build.h"
#include "support/support.h"

typedef void maker(ir_builder *b);

typedef struct {
  arena pool;
  maker *make;
  text printed;
} attempt;

static void build_and_verify(void *context) {
  attempt *a = context;
  ir_module *module = ir_new_module(&a->pool);
  ir_builder b = ir_builder_at_end(module, ir_new_function(module, "f", IR_I32, (source_position){0}));
  a->make(&b);
  ir_verify(module, "the test");
  a->printed = (text){.pool = &a->pool};
  ir_print_function(&a->printed, b.function);
}

static void free_attempt(void *a) { arena_free(&((attempt *)a)->pool); }

static weft_status try_making(maker *make, const char **printed) {
  attempt *a = test_memory(1, sizeof *a);
  at_test_end(free_attempt, a);
  a->make = make;
  weft_status status = arena_run(&a->pool, build_and_verify, a);
  if (printed) *printed = text_string(&a->printed);
  return status;
}

static void counting(ir_builder *b) {
  ir_variable *n = ir_new_variable(b->module, b->function, IR_I32, "n");
  ir_instr *loop = ir_statement(b, IR_LOOP);
  ir_builder body = ir_builder_inside(b, &loop->body);
  ir_instr *next = ir_binary_int(&body, IR_ADD, ir_get(&body, n), 1);
  ir_set(&body, n, next);
  ir_break_if(&body, ir_binary(&body, IR_EQ, next, next), loop);
  ir_return(b, ir_get(b, n));
}

static void sound_code_is_printed(void **state) {
  (void)state;
  const char *printed = NULL;
  ASSERT_OK(try_making(counting, &printed));
  assert_string_equal(printed, "function f.0(): i32 {\n"
                               "  loop ^0 {\n"
                               "    %1: i32 = get $n.0\n"
                               "    %2: i32 = const 1\n"
                               "    %3: i32 = add %1, %2\n"
                               "    set $n.0 %3\n"
                               "    %5: bool = eq %3, %3\n"
                               "    if %5 {\n"
                               "      break ^0\n"
                               "    }\n"
                               "  }\n"
                               "  %8: i32 = get $n.0\n"
                               "  return %8\n"
                               "}\n");
}

static void escaping_temporary(ir_builder *b) {
  ir_builder inside = ir_builder_inside(b, &ir_statement(b, IR_BLOCK)->body);
  ir_return(b, ir_int(&inside, IR_I32, 1));
}

static void mixed_types(ir_builder *b) { ir_binary(b, IR_ADD, ir_int(b, IR_I32, 1), ir_int(b, IR_I64, 1)); }

static void wrong_result(ir_builder *b) { ir_return(b, ir_float(b, IR_F32, 1)); }

static void break_from_outside(ir_builder *b) { ir_jump(b, IR_BREAK, ir_statement(b, IR_LOOP)); }

static void alive_at_label(ir_builder *b) {
  ir_instr *value = ir_int(b, IR_I32, 1);
  ir_statement(b, IR_LABEL);
  ir_return(b, value);
}

static void foreign_variable(ir_builder *b) {
  ir_get(b, ir_new_variable(b->module, ir_new_function(b->module, "g", IR_VOID, b->at), IR_I32, "x"));
}

static void broken_code_is_refused(void **state) {
  (void)state;
  ASSERT_FAILS(try_making(escaping_temporary, NULL), WEFT_ERROR_INTERNAL, "not in scope");
  ASSERT_FAILS(try_making(mixed_types, NULL), WEFT_ERROR_INTERNAL, "wrong types");
  ASSERT_FAILS(try_making(wrong_result, NULL), WEFT_ERROR_INTERNAL, "wrong types");
  ASSERT_FAILS(try_making(break_from_outside, NULL), WEFT_ERROR_INTERNAL, "no enclosing block");
  ASSERT_FAILS(try_making(alive_at_label, NULL), WEFT_ERROR_INTERNAL, "alive at a label");
  ASSERT_FAILS(try_making(foreign_variable, NULL), WEFT_ERROR_INTERNAL, "another function's");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(sound_code_is_printed),
                                     cmocka_unit_test(broken_code_is_refused)};
  return RUN_ONCE(tests);
}
