// From findings to problems: the compiler, the cache, the settings, plugins and devices.
#include "base/file.h"
#include "base/platform.h"
#include "base/system.h"
#include "doctor/doctor.h"
#include "runtime/settings.h"

PRINTF_LIKE(4, 0)
static void add(findings *found, doctor_problem problem, remedy cure, const char *cause, va_list arguments) {
  text sentence = {.pool = found->pool};
  text_format_with(&sentence, cause, arguments);
  // A driver's message may have brought a full stop of its own.
  if (sentence.length > 1 && same(sentence.bytes + sentence.length - 2, ".."))
    sentence.bytes[sentence.length - 1] = '\0';
  problem.cause = text_string(&sentence);
  problem.advice = cure.advice;
  problem.command = ON_WINDOWS ? "" : cure.command; // They are for a Unix shell.
  LIST_PUSH(found->pool, found->problems, problem);
}

void add_problem(findings *found, const char *id, const char *vendor, remedy cure, const char *cause, ...) {
  va_list arguments;
  va_start(arguments, cause);
  add(found, (doctor_problem){.id = id, .severity = "problem", .vendor = vendor}, cure, cause, arguments);
  va_end(arguments);
}

void add_note(findings *found, const char *id, const char *vendor, remedy cure, const char *cause, ...) {
  va_list arguments;
  va_start(arguments, cause);
  add(found, (doctor_problem){.id = id, .severity = "note", .vendor = vendor}, cure, cause, arguments);
  va_end(arguments);
}

bool has_problem_with(const findings *found, const char *vendor) {
  EACH (doctor_problem, problem, found->problems)
    if (same(problem->vendor, vendor)) return true;
  return false;
}

const doctor_gpu *gpu_of(const findings *found, const char *vendor) {
  EACH (doctor_gpu, gpu, found->gpus)
    if (same(gpu->vendor, vendor)) return gpu;
  return NULL;
}

const doctor_driver *driver_named(const findings *found, const char *name) {
  EACH (doctor_driver, driver, found->drivers)
    if (same(driver->name, name)) return driver;
  return NULL;
}

bool went_wrong(const char *result) { return !same(result, "ok") && !same(result, "not tried"); }

static void check_compiler(findings *found) {
  const char *stated = settings_variable("WEFT_CC");
  if (*found->system.compiler) return;
  if (stated)
    add_problem(found, "bad_setting", "", (remedy){"Correct it, or let weft choose.", "unset WEFT_CC"},
                "WEFT_CC is `%s`, which was not found, so `cpu` cannot compile kernels.", stated);
  else
    add_problem(found, "no_compiler", "", remedy_install(found, NEED_COMPILER),
                "There is no C compiler on the PATH, so `cpu` cannot compile kernels.");
}

static void check_cache(findings *found) {
  static const char cost[] = "so each process compiles its kernels afresh";
  static const remedy elsewhere = {"Name a folder that you can write.",
                                   "export WEFT_CACHE_DIR=\"${TMPDIR:-/tmp}/weft-$(id -u)\""};
  const char *cache = found->system.cache, *nearest = cache, *word = shell_word(found->pool, cache);
  if (!*cache) {
    add_problem(found, "no_cache", "", elsewhere, "There is no home folder to hold the cache, %s.", cost);
    return;
  }
  file_status status = {0};
  while (nearest[path_root_length(nearest)] && !file_inspect(nearest, &status))
    nearest = path_folder(found->pool, nearest);
  if (!*nearest) nearest = ".";
  file_inspect(nearest, &status);

  bool is_there = nearest == cache;
  if (!status.is_folder || !system_may_write(nearest)) {
    remedy unlock = {"Let yourself write it, or set WEFT_CACHE_DIR to another folder.",
                     arena_format(found->pool, "chmod u+rwx %s", word)};
    add_problem(found, "cache_read_only", "",
                is_there && status.is_folder && status.is_private ? unlock : elsewhere,
                "The cache cannot be kept, because `%s` is %s, %s.", nearest,
                status.is_folder ? "read-only" : "not a folder", cost);
  } else if (is_there && !status.is_private) {
    add_problem(found, "cache_shared", "", elsewhere,
                "The cache `%s` is not yours alone, and weft runs no code from there, %s.", cache, cost);
  }
}

static void check_settings(findings *found) {
  int threads = 0;
  c_isa isa = C_ISA_BASELINE;
  if (settings_threads(&threads) != WEFT_OK)
    add_problem(found, "bad_setting", "", (remedy){"Correct it, or let weft choose.", "unset WEFT_THREADS"},
                "%s.", weft_last_error());
  if (settings_isa(&isa) != WEFT_OK)
    add_problem(found, "bad_setting", "", (remedy){"Correct it, or let weft choose.", "unset WEFT_ISA"},
                "%s.", weft_last_error());
}

static void check_plugin(findings *found, const doctor_driver *plugin) {
  const char *platform = plugin->name + strlen("xla:");
  remedy cure = {"Install it again: in R, with weft::install_pjrt().", ""};
  EACH (doctor_pair, variable, found->variables)
    if (same(in_lower_case(found->pool, variable->name),
             arena_format(found->pool, "pjrt_plugin_path_%s", platform)))
      cure = (remedy){"Correct the variable, or let weft look for the plugin.",
                      arena_format(found->pool, "unset %s", shell_word(found->pool, variable->name))};
  // Python's wheels for CUDA are often installed where CUDA itself does not start.
  bool is_idle = same(platform, "cuda") && *plugin->path && went_wrong(driver_named(found, "cuda")->result);
  if (is_idle) cure = (remedy){"It needs a working `cuda` device.", ""};
  (is_idle ? add_note : add_problem)(found, "plugin_failed", "", cure,
                                     "XLA's plugin for `%s` does not start: %s.", platform, plugin->message);
}

static remedy remedy_for_device(const findings *found, const doctor_device *device, const char *vendor) {
  if (same(device->result, "timed out"))
    return (remedy){
        "If the machine is only busy, allow more time. Otherwise restart it, and update the driver.", ""};
  if (same(device->driver, "cpu")) return remedy_install(found, NEED_COMPILER);
  if (same(vendor, "nvidia"))
    return (remedy){"See whether another program holds the card. If none does, update the driver.",
                    "nvidia-smi"};
  return (remedy){
      "Update its driver, or use another device. If it persists, report it with the JSON of this diagnosis.",
      ""};
}

static void check_device(findings *found, const doctor_device *device, bool is_cpu_explained) {
  const char *vendor =
      same(device->driver, "cuda") ? "nvidia" : vendor_in(found->pool, device->platform_vendor);
  if (went_wrong(device->result) && !(is_cpu_explained && same(device->driver, "cpu")))
    add_problem(found, "device_failed", vendor, remedy_for_device(found, device, vendor),
                "`%s` (%s) did not pass the test: %s.", device->name, device->model, device->message);
  else if (!device->has_doubles)
    add_note(found, "no_doubles", vendor, (remedy){"Write its kernels with float, or use `cpu`.", ""},
             "`%s` (%s) has no double precision, so `gpu` and `auto` pass it over.", device->name,
             device->model);
}

void find_problems(findings *found) {
  size_t before = found->problems.count;
  check_compiler(found);
  check_settings(found);
  bool is_cpu_explained = found->problems.count > before;
  check_cache(found);
  find_gpu_problems(found);
  find_opencl_problems(found);
  EACH (doctor_driver, driver, found->drivers)
    if (begins(driver->name, "xla:") && went_wrong(driver->result)) check_plugin(found, driver);
  EACH (doctor_device, device, found->devices) check_device(found, device, is_cpu_explained);
}
