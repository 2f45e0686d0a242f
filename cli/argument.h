// The VALUE of a kernel's NAME=VALUE argument.
#ifndef WEFT_CLI_ARGUMENT_H
#define WEFT_CLI_ARGUMENT_H

#include "weft.h"

// Zeroed, it is ready for argument_free().
typedef struct {
  weft_arg arg;
  void *bytes; // What a by-value `arg` points to.
} argument;

// Complains, naming the parameter or file, if the text does not suit the parameter.
bool argument_parse(const weft_parameter_info *parameter, const char *text, weft_device *device,
                    argument *out);
void argument_free(argument *value);

#endif
