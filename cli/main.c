#include "commands.h"
#include "doctor.h"
#include "lib.h"
#include "report.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const char help[] =
    "weft runs OpenCL C kernels on the CPU, CUDA and OpenCL, and StableHLO through XLA.\n"
    "\n"
    "Usage:\n"
    "  weft devices [--json]                     list the devices of this machine\n"
    "  weft doctor [--json] [--timeout SECONDS]  try each device, and say how to mend what is wrong\n"
    "  weft check FILE                           compile, and list the kernels\n"
    "  weft emit FILE --target ir|c|cuda|opencl  show the generated code\n"
    "  weft build FILE --symbol NAME --out X.o   compile ahead of time, for a C program\n"
    "  weft run FILE KERNEL --range SIZE NAME=VALUE...\n"
    "  weft exec PROGRAM IN.npy...               run StableHLO (text or bytecode) or an HLO proto\n"
    "  weft lib sort DIR                         list a kernel library's shards in load order\n"
    "  weft lib index DIR [--out FILE]           write its kernel_dependency_index.tsv\n"
    "  weft lib subset DIR FILE... [--out DIR]   list or copy the shards that these kernels need\n"
    "  weft lib tag DIR [FILE...] [--dry-run]    rewrite the tags of its shards, or of these kernels\n"
    "  weft --help | --version\n"
    "\n"
    "Options of run:\n"
    "  --range 1024[x768[x2]]  the work-items along each axis\n"
    "  --group 16x16           the group size; needed with barriers or local memory\n"
    "  --offset 1x1            the first global id along each axis\n"
    "  --device NAME           cpu, check, cuda:N, opencl:N, gpu or auto (default: WEFT_DEVICE, else cpu)\n"
    "  --out NAME=FILE.npy     save a buffer, or print it if FILE is -\n"
    "                          (default: print each buffer that the kernel writes)\n"
    "\n"
    "Values of run, one for each parameter:\n"
    "  h=0.5                   a scalar\n"
    "  x=in.npy                a buffer from a file\n"
    "  'x=f64[1024]'           a buffer of zeros: bool, i8 ... i64, u8 ... u64, f32 or f64\n"
    "  'x=[1,2,3]'             a buffer of these numbers\n"
    "  v=1,2,3,4               a vector, such as a float4\n"
    "  'p={i32:3,f64:0.5}'     a struct, field by field\n"
    "  'tile=local[256]'       local memory, in elements\n"
    "\n"
    "Options of exec:\n"
    "  --device NAME           cpu, cuda:N or xla:PLATFORM:N (default: WEFT_DEVICE, else cpu)\n"
    "  --out FILE.npy          save the next result, or print it if FILE is -; give one for each result\n"
    "                          (default: print every result)\n"
    "\n"
    "Options of emit:\n"
    "  --kernel NAME           this kernel alone\n"
    "  --group 16x16           the group size to generate code for\n"
    "\n"
    "Options of build:\n"
    "  --group 16x16           a group for kernels with barriers or local memory; may be repeated\n"
    "                          (default: 64 and 256)\n"
    "\n"
    "Options of check, emit, build and run:\n"
    "  -DNAME[=VALUE], -UNAME  define a macro, or remove one\n"
    "  -IDIR                   look for included files in DIR\n"
    "  --library=DIR           take the shards that the file needs from this kernel library\n"
    "  --unchecked             do not check accesses against their buffers\n"
    "  --ragged                allow a range that the group size does not divide\n"
    "  --reverse=KERNEL:x,y    add KERNEL_reverse, whose further parameters d_x and d_y hold adjoints\n"
    "  --forward=KERNEL:x,y    add KERNEL_forward, whose further parameters d_x and d_y hold tangents\n"
    "  --without=NAME,...      switch these optimisations off, or `all`\n"
    "  -w, -Werror, -cl-*      OpenCL's build options\n"
    "\n"
    "The exit status is 0, 1 for a failure, or 2 for wrong usage.\n"
    "\n"
    "Example:\n"
    "  weft run kde.cl kde --range 512 'density=f64[512]' at=grid.npy x=data.npy n=272 h=0.1 \\\n"
    "    --out density=density.npy\n";

static void show_output(weft_output kind, const char *text, size_t length, void *context) {
  (void)context;
  if (kind == WEFT_OUTPUT_PRINT)
    fwrite(text, 1, length, stdout);
  else
    complain("warning: %.*s", (int)length, text);
}

static bool command_check(weft_module *module) {
  const weft_module_info *info = weft_module_describe(module);
  for (size_t index = 0; index < info->kernel_count; index++) {
    weft_kernel *kernel = NULL;
    if (!succeeded(weft_module_kernel(module, info->kernel_names[index], &kernel))) return false;
    puts(weft_kernel_describe(kernel)->signature);
    weft_kernel_release(kernel);
  }
  return true;
}

static bool command_emit(const request *given, weft_module *module) {
  size_t group[3] = {1, 1, 1};
  for (int axis = 0; axis < given->range.rank; axis++) group[axis] = given->range.group[axis];
  char *code = NULL;
  if (!succeeded(
          weft_module_emit(module, given->kernel, given->target, given->range.rank ? group : NULL, &code)))
    return false;
  fputs(code, stdout);
  weft_free(code);
  return true;
}

static bool compile_and_perform(const request *given) {
  weft_module *module = NULL;
  if (!succeeded(weft_module_compile_file(given->file, given->compile_options, &module))) return false;
  fputs(weft_module_describe(module)->warnings, stderr);

  bool ok = false;
  switch (given->command) {
  case COMMAND_CHECK: ok = command_check(module); break;
  case COMMAND_BUILD: ok = command_build(given, module); break;
  case COMMAND_EMIT: ok = command_emit(given, module); break;
  default: ok = command_run(given, module);
  }
  weft_module_release(module);
  return ok;
}

static bool perform(const request *given) {
  weft_set_output_handler(show_output, NULL);
  if (given->wants_help)
    fputs(help, stdout);
  else if (given->wants_version)
    printf("weft %s\n", weft_version());
  else if (given->command == COMMAND_DEVICES)
    command_devices(given->wants_json);
  else if (!(given->command == COMMAND_EXEC ? command_exec(given) : compile_and_perform(given)))
    return false;
  return flush_results();
}

// If so, leaves that request alone on the command line.
static bool asks_for_help(char **argv) {
  for (char **word = argv + 2; *word; word++) {
    if (strcmp(*word, "--help") != 0 && strcmp(*word, "-h") != 0) continue;
    argv[1] = *word;
    argv[2] = NULL;
    return true;
  }
  return false;
}

int main(int argc, char **argv) {
  system_prepare(argv);
  if (argc > 1 && strcmp(argv[1], "doctor") == 0) return doctor_main(argc, argv);
  if (argc > 1 && strcmp(argv[1], "lib") == 0 && !asks_for_help(argv)) return lib_main(argc - 2, argv + 2);
  request given;
  int status = EXIT_USAGE;
  if (request_parse(argc, argv, &given))
    status = perform(&given) ? EXIT_SUCCESS : EXIT_FAILURE;
  else
    fputs("Try `weft --help`.\n", stderr);
  request_free(&given);
  return status;
}
