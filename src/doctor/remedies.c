// What to install, by the family of the distribution.
#include "base/file.h"
#include "base/platform.h"
#include "base/system.h"
#include "doctor/doctor.h"

static const char *const needs[NEED_COUNT] = {
    [NEED_COMPILER] = "a C compiler, GCC or Clang",
    [NEED_NVIDIA_DRIVER] = "NVIDIA's driver",
    [NEED_NVRTC] = "NVRTC, which comes with the CUDA toolkit",
    [NEED_LOADER] = "an OpenCL loader",
    [NEED_NVIDIA_OPENCL] = "the OpenCL part of NVIDIA's driver",
    [NEED_AMD_OPENCL] = "ROCm's OpenCL driver",
    [NEED_INTEL_OPENCL] = "Intel's OpenCL driver",
    [NEED_CPU_OPENCL] = "an OpenCL driver, such as PoCL for the processor",
};

typedef struct {
  const char *names;
  const char *source;    // The repository, unless the distribution has it on by default.
  const char *installer; // Unless it is the family's.
} package;

typedef struct {
  const char *name, *installer;
  package packages[NEED_COUNT];
} family;

#define FROM(repository, packages)                                                                           \
  { .names = (packages), .source = (repository) }
#define OWN(packages)                                                                                        \
  { .names = (packages) }
#define NVIDIA(packages) FROM("NVIDIA's CUDA repository", packages)
#define NON_FREE(packages) FROM("Debian's contrib and non-free components", packages)

static const family families[] = {
    {"ubuntu",
     "apt install",
     {[NEED_COMPILER] = OWN("build-essential"),
      [NEED_NVIDIA_DRIVER] = {.names = "install", .installer = "ubuntu-drivers"},
      [NEED_NVRTC] = OWN("--no-install-recommends nvidia-cuda-toolkit"),
      [NEED_LOADER] = OWN("ocl-icd-libopencl1"),
      [NEED_NVIDIA_OPENCL] = {.names = "install", .installer = "ubuntu-drivers"},
      [NEED_AMD_OPENCL] = FROM("AMD's ROCm repository", "rocm-opencl-runtime"),
      [NEED_INTEL_OPENCL] = OWN("intel-opencl-icd"),
      [NEED_CPU_OPENCL] = OWN("pocl-opencl-icd")}},
    {"debian",
     "apt install",
     {[NEED_COMPILER] = OWN("build-essential"),
      [NEED_NVIDIA_DRIVER] = NON_FREE("linux-headers-$(uname -r) nvidia-driver libcuda1"),
      [NEED_NVRTC] = NON_FREE("nvidia-cuda-toolkit"),
      [NEED_LOADER] = OWN("ocl-icd-libopencl1"),
      [NEED_NVIDIA_OPENCL] = NON_FREE("nvidia-opencl-icd"),
      [NEED_AMD_OPENCL] = FROM("AMD's ROCm repository", "rocm-opencl-runtime"),
      [NEED_INTEL_OPENCL] = OWN("intel-opencl-icd"),
      [NEED_CPU_OPENCL] = OWN("pocl-opencl-icd")}},
    {"fedora",
     "dnf install",
     {[NEED_COMPILER] = OWN("gcc"),
      [NEED_NVIDIA_DRIVER] = FROM("RPM Fusion", "akmod-nvidia xorg-x11-drv-nvidia-cuda"),
      [NEED_NVRTC] = NVIDIA("cuda-toolkit"),
      [NEED_LOADER] = OWN("ocl-icd"),
      [NEED_NVIDIA_OPENCL] = FROM("RPM Fusion", "xorg-x11-drv-nvidia-cuda"),
      [NEED_AMD_OPENCL] = OWN("rocm-opencl"),
      [NEED_INTEL_OPENCL] = OWN("intel-compute-runtime"),
      [NEED_CPU_OPENCL] = OWN("pocl")}},
    {"rhel",
     "dnf install",
     {[NEED_COMPILER] = OWN("gcc"),
      [NEED_NVIDIA_DRIVER] = NVIDIA("nvidia-open"),
      [NEED_NVRTC] = NVIDIA("cuda-toolkit"),
      [NEED_LOADER] = OWN("ocl-icd"),
      [NEED_NVIDIA_OPENCL] = NVIDIA("nvidia-driver-cuda"),
      [NEED_AMD_OPENCL] = FROM("AMD's ROCm repository", "rocm-opencl-runtime"),
      [NEED_INTEL_OPENCL] = FROM("Intel's graphics repository", "intel-opencl")}},
    {"suse",
     "zypper install",
     {[NEED_COMPILER] = OWN("gcc"),
      [NEED_NVIDIA_DRIVER] = NVIDIA("nvidia-open"),
      [NEED_NVRTC] = NVIDIA("cuda-toolkit"),
      [NEED_LOADER] = OWN("libOpenCL1"),
      [NEED_AMD_OPENCL] = FROM("AMD's ROCm repository", "rocm-opencl-runtime"),
      [NEED_INTEL_OPENCL] = OWN("intel-opencl"),
      [NEED_CPU_OPENCL] = OWN("pocl")}},
    {"arch",
     "pacman -S",
     {[NEED_COMPILER] = OWN("gcc"),
      [NEED_NVIDIA_DRIVER] = OWN("nvidia-open nvidia-utils"),
      [NEED_NVRTC] = OWN("cuda"),
      [NEED_LOADER] = OWN("ocl-icd"),
      [NEED_NVIDIA_OPENCL] = OWN("opencl-nvidia"),
      [NEED_AMD_OPENCL] = OWN("rocm-opencl-runtime"),
      [NEED_INTEL_OPENCL] = OWN("intel-compute-runtime"),
      [NEED_CPU_OPENCL] = OWN("pocl")}},
    {"alpine", "apk add", {[NEED_COMPILER] = OWN("build-base")}},
    {"macos", "xcode-select", {[NEED_COMPILER] = OWN("--install")}},
};

const char *as_root(void) { return system_user_is_root() ? "" : "sudo "; }

const char *shell_word(arena *pool, const char *word) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+./:-";
  if (*word && !word[strspn(word, plain)]) return word;
  text quoted = {.pool = pool};
  for (; *word; word++)
    if (*word == '\'')
      text_add(&quoted, "'\\''");
    else
      text_append(&quoted, word, 1);
  return arena_format(pool, "'%s'", text_string(&quoted));
}

remedy remedy_install(const findings *found, doctor_need need) {
  const family *own = families;
  while (own < families + COUNT_OF(families) && !same(own->name, found->system.family)) own++;
  package wanted = own < families + COUNT_OF(families) ? own->packages[need] : (package){0};
  // A distribution's own toolkit brings a driver's libraries along, which would hide those of the host.
  if (wanted.names && need == NEED_NVRTC && (found->system.wsl || *found->system.container) &&
      !same(own->name, "arch"))
    wanted = (package)NVIDIA("cuda-toolkit");

  if (ON_WINDOWS && need == NEED_COMPILER)
    return (remedy){"Install Rtools, or another GCC of MinGW-w64, and put it on the PATH.", ""};
  arena *pool = found->pool;
  const char *source = wanted.source ? arena_format(pool, ", from %s", wanted.source) : "";
  const char *advice = arena_format(pool, "Install %s%s%s.", needs[need], source,
                                    need == NEED_NVIDIA_DRIVER ? ", and restart the machine" : "");
  if (!wanted.names) return (remedy){advice, ""};
  return (remedy){advice, arena_format(pool, "%s%s %s", same(own->name, "macos") ? "" : as_root(),
                                       wanted.installer ? wanted.installer : own->installer, wanted.names)};
}

remedy remedy_library_path(const findings *found, const char *library) {
  const char *folder = shell_word(found->pool, path_folder(found->pool, library));
  return (remedy){
      "Put its folder on the library path, before the program starts.",
      arena_format(found->pool, "export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}", folder)};
}
