// Why a card cannot be reached, and why CUDA does not start. Each maker gets only its first cause, since the
// later ones mostly follow from that.
#include "base/platform.h"
#include "base/process.h"
#include "base/system.h"
#include "doctor/doctor.h"

static void check_wsl(findings *found) {
  if (found->system.wsl == 1)
    add_note(
        found, "wsl_1", "",
        (remedy){"In Windows, convert the distribution that `wsl --list` names.", "wsl --set-version NAME 2"},
        "This is WSL 1, which cannot reach a GPU.");
  else if (found->system.wsl == 2 && !tree_has(found, "/dev/dxg") && !*found->system.container)
    add_note(
        found, "wsl_no_gpu", "",
        (remedy){"Install the card's driver in Windows, never inside WSL. Then, in Windows:", "wsl --update"},
        "WSL has been given no GPU: there is no /dev/dxg.");
}

static remedy remedy_container(const findings *found, const char *vendor) {
  const char *kind = found->system.container;
  bool is_nvidia = same(vendor, "nvidia");
  const char *advice = is_nvidia ? "On the host, install NVIDIA's driver and Container Toolkit, and start "
                                   "the container with the card."
                                 : "Start the container with the card.";
  if (same(kind, "apptainer"))
    return (remedy){"Start the container with the card.",
                    is_nvidia ? "apptainer run --nv IMAGE" : "apptainer run --rocm IMAGE"};
  if (!same(kind, "docker") && !same(kind, "podman")) return (remedy){advice, ""};
  const char *options = same(vendor, "amd")    ? "--device /dev/kfd --device /dev/dri"
                        : !is_nvidia           ? "--device /dev/dri"
                        : same(kind, "docker") ? "--gpus all"
                                               : "--device nvidia.com/gpu=all";
  return (remedy){advice, arena_format(found->pool, "%s run %s IMAGE", kind, options)};
}

static const char *node_of(const findings *found, const doctor_gpu *gpu) {
  if (same(gpu->driver, "dxgkrnl")) return "/dev/dxg";
  if (same(gpu->vendor, "nvidia")) return "/dev/nvidiactl";
  if (same(gpu->vendor, "amd")) return "/dev/kfd";
  const char **nodes = tree_match(found, "/dev/dri", "renderD*");
  return *nodes ? *nodes : "/dev/dri/renderD128";
}

static bool has_working_device(const findings *found, const char *vendor) {
  EACH (doctor_device, device, found->devices)
    if (strstr(device->kind, "gpu") &&
        same(vendor, same(device->driver, "cuda") ? "nvidia" : vendor_in(found->pool, device->vendor)))
      return true;
  return false;
}

static void check_card(findings *found, const doctor_gpu *gpu) {
  const char *vendor = gpu->vendor, *node = node_of(found, gpu);
  bool is_nvidia = same(vendor, "nvidia");
  if (*found->system.container && !tree_has(found, node)) {
    add_problem(found, "container_no_gpu", vendor, remedy_container(found, vendor),
                "The host has a card (%s), but this container has not been given it: there is no %s.",
                gpu->name, node);
  } else if (begins(gpu->driver, "vfio")) {
    add_note(found, "gpu_reserved", vendor, (remedy){"Use it from inside the virtual machine.", ""},
             "The card at %s (%s) is set aside for virtual machines.", gpu->address, gpu->name);
  } else if (is_nvidia && (!*gpu->driver || same(gpu->driver, "nouveau"))) {
    remedy load = {"The driver is installed, so load it. If that is refused, Secure Boot wants the module "
                   "signed, or it was not built for this kernel.",
                   arena_format(found->pool, "%smodprobe nvidia", as_root())};
    bool is_installed = !*gpu->driver && component_of(found, "cuda_driver");
    add_problem(found, "no_driver", vendor, is_installed ? load : remedy_install(found, NEED_NVIDIA_DRIVER),
                "The NVIDIA card at %s (%s) has %s.", gpu->address, gpu->name,
                *gpu->driver ? "the driver nouveau, which cannot run CUDA" : "no driver");
  } else if (!*gpu->driver) {
    remedy load = {
        "Load it. If that fails, the card needs a newer kernel or firmware.",
        arena_format(found->pool, "%smodprobe %s", as_root(), same(vendor, "amd") ? "amdgpu" : "i915")};
    add_problem(found, "no_driver", vendor, load, "The card at %s (%s) has no driver.", gpu->address,
                gpu->name);
  } else if (tree_has(found, node) && !system_may_write(tree_path(found, node))) {
    remedy join = {"Join the groups that may, and log in again.",
                   "sudo usermod -a -G render,video \"$LOGNAME\""};
    add_problem(found, "no_access", vendor, join, "You may not use %s, which is the way to the card (%s).",
                node, gpu->name);
  }
}

// Gives whether the driver's library is in order.
static bool check_cuda_library(findings *found, const doctor_gpu *gpu) {
  static const char windows_library[] = "/usr/lib/wsl/lib/libcuda.so.1";
  const doctor_component *library = component_of(found, "cuda_driver");
  // NVIDIA's forward-compatibility package is meant to be newer than the module.
  bool is_compatible = library && strstr(library->path, "/compat/");
  if (!library) {
    add_problem(found, "no_cuda_library", "nvidia",
                *found->system.container ? remedy_container(found, "nvidia")
                                         : remedy_install(found, NEED_NVIDIA_DRIVER),
                "NVIDIA's kernel module is loaded, but its library libcuda.so.1 is missing.");
  } else if (!library->is_visible) {
    add_problem(found, "library_hidden", "nvidia", remedy_library_path(found, library->path),
                "CUDA's driver library is `%s`, where programs do not look.", library->path);
  } else if (strstr(library->path, "/stubs/")) {
    add_problem(found, "cuda_stub", "nvidia", (remedy){"Take that folder out of LD_LIBRARY_PATH.", ""},
                "`%s` is a stub for linking, and hides the real driver.", library->path);
  } else if (tree_has(found, windows_library) && !begins(library->path, "/usr/lib/wsl/")) {
    remedy cure = {"Remove the package that has it, or put the folder of Windows first.",
                   remedy_library_path(found, windows_library).command};
    add_problem(found, "wsl_linux_driver", "nvidia", cure,
                "`%s` is a driver for Linux, and hides the one that Windows gives to WSL.", library->path);
  } else if (*gpu->driver_version && !is_compatible && strchr(library->version, '.') &&
             !same(library->version, gpu->driver_version)) {
    remedy restart = {"Restart the machine, as is needed after an update of the driver.",
                      arena_format(found->pool, "%sreboot", as_root())};
    add_problem(found, "driver_mismatch", "nvidia",
                *found->system.container
                    ? (remedy){"Remove NVIDIA's driver from the image: the host supplies it.", ""}
                    : restart,
                "NVIDIA's kernel module is version %s, but its library is %s.", gpu->driver_version,
                library->version);
  } else {
    return true;
  }
  return false;
}

// `failure` names the library that would suit the driver and the card, if a child has tried.
static void report_nvrtc(findings *found, const char *failure) {
  const char *wanted = strstr(failure, UNIX_OR_WINDOWS("libnvrtc.so.", "nvrtc64_"));
  wanted = wanted ? arena_string(found->pool, wanted, strcspn(wanted, " "))
                  : UNIX_OR_WINDOWS("libnvrtc.so", "nvrtc64_*.dll");
  EACH (doctor_component, library, found->components) {
    if (library->is_visible || !strstr(library->path, wanted)) continue;
    add_problem(found, "library_hidden", "nvidia", remedy_library_path(found, library->path),
                "CUDA's compiler library is `%s`, where programs do not look.", library->path);
    return;
  }
  // NVIDIA's package is otherwise the newest release, which the driver or the card may not run.
  remedy cure = remedy_install(found, NEED_NVRTC);
  const char *release = wanted + strlen("libnvrtc.so");
  if (*release && strstr(cure.command, " cuda-toolkit"))
    cure.command = arena_format(found->pool, "%s-%.2s", cure.command, release + 1);
  add_problem(found, "no_nvrtc", "nvidia", cure, "CUDA's compiler library, NVRTC (%s), is missing.", wanted);
}

static void check_cuda(findings *found, const doctor_gpu *gpu) {
  const doctor_driver *cuda = driver_named(found, "cuda");
  const doctor_component *nvrtc = component_of(found, "nvrtc");
  const char *visible = process_variable("CUDA_VISIBLE_DEVICES");
  if (strstr(cuda->message, "NVRTC")) {
    report_nvrtc(found, cuda->message);
  } else if (same(cuda->result, "ok") || !check_cuda_library(found, gpu)) {
    return;
  } else if (same(cuda->result, "not tried")) {
    if (!nvrtc || !nvrtc->is_visible) report_nvrtc(found, "");
  } else if (visible && (!*visible || *visible == '-')) {
    add_problem(found, "gpu_hidden", "nvidia",
                (remedy){"Unless a job scheduler has set it, remove it.", "unset CUDA_VISIBLE_DEVICES"},
                "CUDA_VISIBLE_DEVICES is %s, which hides every card.", *visible ? visible : "empty");
  } else {
    remedy ask = {"See what the driver says of the card. A restart often mends it.", "nvidia-smi"};
    add_problem(found, "cuda_failed", "nvidia",
                strstr(cuda->message, "too old") ? remedy_install(found, NEED_NVIDIA_DRIVER) : ask,
                "CUDA does not start: %s.", cuda->message);
  }
}

// Where there is no PCI bus to read, the drivers say which cards there are.
static void name_cards_from_devices(findings *found) {
  EACH (doctor_device, device, found->devices) {
    bool is_cuda = same(device->driver, "cuda");
    const char *vendor = is_cuda ? "nvidia" : vendor_in(found->pool, device->vendor);
    if (!strstr(device->kind, "gpu") || same(device->driver, "xla")) continue;
    if (!*vendor) vendor = "other";
    if (!gpu_of(found, vendor))
      LIST_PUSH(found->pool, found->gpus,
                (doctor_gpu){vendor, device->model, "", "", "unknown", device->driver_version});
    EACH (doctor_gpu, gpu, found->gpus)
      if (is_cuda && same(gpu->name, "NVIDIA GPU")) gpu->name = device->model;
  }
}

void find_gpu_problems(findings *found) {
  name_cards_from_devices(found);
  check_wsl(found);
  EACH (doctor_gpu, gpu, found->gpus)
    if (!has_problem_with(found, gpu->vendor) && !has_working_device(found, gpu->vendor))
      check_card(found, gpu);

  const doctor_gpu *nvidia = gpu_of(found, "nvidia");
  const doctor_driver *cuda = driver_named(found, "cuda");
  if (nvidia && !has_problem_with(found, "nvidia"))
    check_cuda(found, nvidia);
  else if (!nvidia && strstr(cuda->message, "NVRTC"))
    report_nvrtc(found, cuda->message);
  else if (!nvidia && went_wrong(cuda->result) && !same(cuda->result, "failed"))
    add_problem(found, "cuda_failed", "nvidia",
                (remedy){"There is no NVIDIA card, so remove NVIDIA's driver.", ""},
                "CUDA does not start: %s.", cuda->message);
}
