// OpenCL has three parts that can each be missing: a loader, a vendor file, and the library that it names.
#include "base/file.h"
#include "base/platform.h"
#include "doctor/doctor.h"
#include "runtime/settings.h"

static doctor_need driver_for(const char *vendor) {
  if (same(vendor, "nvidia")) return NEED_NVIDIA_OPENCL;
  if (same(vendor, "amd")) return NEED_AMD_OPENCL;
  return same(vendor, "intel") ? NEED_INTEL_OPENCL : NEED_CPU_OPENCL;
}

static remedy remedy_drop(const findings *found, const doctor_vendor_file *vendor) {
  const char *file = shell_word(found->pool, vendor->file);
  if (begins(vendor->file, "OCL_ICD_"))
    return (remedy){"Correct the variable, or remove it.", arena_format(found->pool, "unset %s", file)};
  return (remedy){"Install that driver again, or set its vendor file aside.",
                  arena_format(found->pool, "%smv %s %s.off", as_root(), file, file)};
}

static void check_vendor_file(findings *found, const doctor_vendor_file *vendor) {
  const char *maker = vendor->vendor, *file = vendor->file;
  bool is_tried = !same(vendor->result, "not tried");
  bool may_not_load = !is_tried || begins(vendor->message, DOCTOR_CANNOT_LOAD);
  if (!*vendor->library) {
    add_problem(found, "vendor_file_empty", maker, remedy_drop(found, vendor), "`%s` names no library.",
                file);
  } else if (vendor->has_carriage_return) {
    remedy strip = {"Remove the carriage return.", arena_format(found->pool, "%ssed -i 's/\\r$//' %s",
                                                                as_root(), shell_word(found->pool, file))};
    add_problem(found, "vendor_file_crlf", maker, strip,
                "`%s` has a Windows line ending, which loaders take as part of the library's name.", file);
  } else if (may_not_load && !*vendor->path) {
    remedy cure = *maker && gpu_of(found, maker) && !*found->system.container
                      ? remedy_install(found, driver_for(maker))
                      : remedy_drop(found, vendor);
    add_problem(found, "vendor_library_missing", maker, cure,
                "`%s` names the library `%s`, which is not there.", file, vendor->library);
  } else if (may_not_load && !strchr(vendor->library, '/') &&
             !is_library_folder(found, path_folder(found->pool, vendor->path))) {
    add_problem(found, "library_hidden", maker, remedy_library_path(found, vendor->path),
                "The library that `%s` names is `%s`, where programs do not look.", file, vendor->path);
  } else if (went_wrong(vendor->result) && (may_not_load || !same(vendor->result, "failed"))) {
    add_problem(found, "vendor_library_broken", maker, remedy_drop(found, vendor),
                "The OpenCL driver `%s` of `%s` is broken: %s.", vendor->library, file, vendor->message);
  }
}

// The loader ocl-icd and that of Khronos, which CUDA ships, read these variables differently.
static void check_variables(findings *found, const doctor_component *loader, bool has_devices) {
  const char *folder = settings_variable("OCL_ICD_VENDORS");
  if (folder && !found->vendor_files.count) {
    add_problem(found, "bad_setting", "", (remedy){"Correct it, or remove it.", "unset OCL_ICD_VENDORS"},
                "OCL_ICD_VENDORS is `%s`, which has no vendor file, and hides those of the system.", folder);
  } else if (folder && !has_devices && folder[strlen(folder) - 1] != '/' &&
             !component_mentions(found, loader, "OCL_ICD_ASSUME_ICD_EXTENSION")) {
    bool is_folder = !file_exists(tree_path(found, folder)) && tree_has(found, folder);
    const char *word = shell_word(found->pool, is_folder ? folder : path_folder(found->pool, folder));
    remedy slash = {"Name the folder of the vendor files, with a slash.",
                    arena_format(found->pool, "export OCL_ICD_VENDORS=%s/", word)};
    add_problem(found, "loader_ignores_variable", "", slash,
                "The loader `%s` ignores OCL_ICD_VENDORS unless that is a folder and ends in a slash.",
                loader->path);
  }
  if (settings_variable("OCL_ICD_FILENAMES") && !component_mentions(found, loader, "OCL_ICD_FILENAMES")) {
    remedy register_them = {
        "Give each library a vendor file.",
        "mkdir -p ~/vendors && for f in $(echo \"$OCL_ICD_FILENAMES\" | tr : ' '); do echo \"$f\" > "
        "~/vendors/\"${f##*/}\".icd; done; export OCL_ICD_VENDORS=~/vendors/"};
    (has_devices ? add_note : add_problem)(found, "loader_ignores_variable", "", register_them,
                                           "The loader `%s` ignores OCL_ICD_FILENAMES.", loader->path);
  }
}

static void check_loaders(findings *found, const doctor_component *first) {
  EACH (doctor_component, other, found->components) {
    if (other == first || !same(other->kind, first->kind) || !other->is_visible) continue;
    add_note(found, "two_loaders", "",
             (remedy){"If you set OCL_ICD_VENDORS, end it in a slash, which suits both.", ""},
             "There are two OpenCL loaders, `%s` and `%s`. They read OCL_ICD_VENDORS and OCL_ICD_FILENAMES "
             "differently.",
             first->path, other->path);
    return;
  }
}

// NVIDIA's cards do not need OpenCL, as they have CUDA. Mesa's drivers serve several makers.
static void check_card(findings *found, const doctor_gpu *gpu) {
  bool has_file = false, has_device = false;
  EACH (doctor_vendor_file, vendor, found->vendor_files) has_file |= same(vendor->vendor, gpu->vendor);
  EACH (doctor_device, device, found->devices)
    has_device |= strstr(device->kind, "gpu") && same(vendor_in(found->pool, device->vendor), gpu->vendor);
  if (has_device || has_problem_with(found, gpu->vendor) || same(gpu->vendor, "other")) return;

  remedy cure = remedy_install(found, driver_for(gpu->vendor));
  bool is_nvidia = same(gpu->vendor, "nvidia");
  if (is_nvidia && (found->system.wsl || has_file)) return;
  if (is_nvidia && *found->system.container)
    cure = (remedy){"Give the host's library a vendor file.",
                    arena_format(found->pool,
                                 "%smkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 | %stee "
                                 "/etc/OpenCL/vendors/nvidia.icd",
                                 as_root(), as_root())};
  // A laptop's integrated GPU is not missed beside a card that works.
  bool is_spare = is_nvidia || (gpu_of(found, "nvidia") && same(driver_named(found, "cuda")->result, "ok"));
  if (!has_file)
    (is_spare ? add_note : add_problem)(found, "no_opencl_driver", gpu->vendor, cure,
                                        "The card (%s) has no OpenCL driver%s.", gpu->name,
                                        is_nvidia ? ", though `cuda` needs none" : "");
  else if (!same(driver_named(found, "opencl")->result, "not tried"))
    (is_spare ? add_note : add_problem)(found, "gpu_unsupported", gpu->vendor, cure,
                                        "The OpenCL driver of its maker does not offer the card (%s), which "
                                        "may be too new or too old for it.",
                                        gpu->name);
}

void find_opencl_problems(findings *found) {
  const doctor_driver *opencl = driver_named(found, "opencl");
  const doctor_component *loader = component_of(found, "opencl_loader");
  bool has_devices = same(opencl->result, "ok");
  bool is_wanted = found->vendor_files.count || gpu_of(found, "amd") || gpu_of(found, "intel");
  size_t before = found->problems.count;

  if (!has_devices && (!loader || !loader->is_visible)) {
    (is_wanted ? add_problem : add_note)(
        found, "no_loader", "", remedy_install(found, NEED_LOADER),
        "There is no OpenCL loader on the library path, so there are no `opencl` devices.");
  } else if (loader) {
    check_variables(found, loader, has_devices);
  }
  EACH (doctor_vendor_file, vendor, found->vendor_files) check_vendor_file(found, vendor);
  EACH (doctor_gpu, gpu, found->gpus) check_card(found, gpu);

  bool uses_vendor_files = UNIX_OR_WINDOWS(!ON_MACOS, false);
  bool is_explained = found->problems.count > before, is_empty = strstr(opencl->message, "has no device");
  if (!is_explained && went_wrong(opencl->result) && !is_empty)
    add_problem(found, "opencl_failed", "", remedy_install(found, NEED_LOADER), "OpenCL does not start: %s.",
                opencl->message);
  else if (!is_explained && (is_empty || (!has_devices && !found->vendor_files.count && uses_vendor_files)))
    add_note(found, "no_platform", "", remedy_install(found, NEED_CPU_OPENCL),
             "The OpenCL loader finds no platform with a device, though `cpu` needs none.");
  if (loader) check_loaders(found, loader);
}
