// The grammar of random programs. In a pattern, these stand for:
//   $e a double             $b one of at most about 1    $v one that can be named    $k a constant
//   $l a place to assign    $p a private one             $a a private array          $c a condition
//   $i a small int, from 0  $u a uniform one             $w a uniform condition      $h a helper's call
//   $n this form's name     $t a local array             $r a return                 $g a label ahead
//   $d a loop's condition
// and these for some statements, each list in a scope of its own:
//   $B where items diverge  $L a loop's body             $G that may jump to $n      $R that a goto repeats
//   $U where they do not    $V such a loop's body        $S while all may read $t
#ifndef WEFT_TESTS_GRADIENT_PROGRAM_FORMS_H
#define WEFT_TESTS_GRADIENT_PROGRAM_FORMS_H

#include <stddef.h>

// What a form needs of its place.
enum {
  IN_KERNEL = 1,
  IN_LOOP = 2,
  IN_UNIFORM_LOOP = 4, // The innermost, and all items are here.
  BEFORE_LABEL = 8,
  CONVERGED = 16, // In a kernel with local memory.
  UNSHARED = 32,  // No item reads another's local memory.
  MAY_NEST = 64,
  MAY_RETURN = 128,
  HAS_HELPER = 256,
  HAS_STATS = 512,
  IN_PLACE = 1024 // A buffer that is written may be read.
};

// What a name can stand for.
enum {
  READ = 1,
  WRITE = 2,
  PRIVATE = 4,
  ARRAY = 8,
  COUNTER = 16,
  UNIFORM = 32,
  ONLY_IN_PLACE = 64,
  VARIABLE = READ | WRITE | PRIVATE
};

typedef struct {
  const char *pattern;
  unsigned uses;
} program_name;

typedef struct {
  int weight;
  unsigned needs;
  const char *pattern;
  program_name inside;   // For its statements.
  program_name after[2]; // For the rest of the block.
} program_form;

// Each ends with a weight of 0.
extern const program_form program_statements[], program_expressions[], program_bounded[],
    program_conditions[], program_integers[], program_uniform_conditions[];

// What every program starts with, and what one with local memory adds.
extern const char program_prelude[], program_group_prelude[];

#endif
