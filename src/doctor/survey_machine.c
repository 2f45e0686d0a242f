// The system and its cards, from files alone.
#include "base/memory.h"
#include "base/platform.h"
#include "base/processor.h"
#include "base/system.h"
#include "doctor/doctor.h"

#include <stdlib.h>

const char *in_lower_case(arena *pool, const char *name) {
  char *copy = arena_format(pool, "%s", name);
  for (char *letter = copy; *letter; letter++)
    if (*letter >= 'A' && *letter <= 'Z') *letter = (char)(*letter - 'A' + 'a');
  return copy;
}

const char *vendor_in(arena *pool, const char *name) {
  static const doctor_pair signs[] = {{"nvidia", "nvidia"},      {"intel", "intel"}, {"igdrcl", "intel"},
                                      {"advanced micro", "amd"}, {"amdocl", "amd"},  {"rocm", "amd"}};
  name = in_lower_case(pool, name);
  for (size_t i = 0; i < COUNT_OF(signs); i++)
    if (strstr(name, signs[i].name)) return signs[i].value;
  return same(name, "amd") ? "amd" : "";
}

// A derived distribution names its parents in ID_LIKE, the nearest first.
static const char *family_of(arena *pool, const char *release) {
  static const char *const families[] = {"ubuntu", "debian", "fedora", "rhel", "suse", "arch", "alpine"};
  const char *names =
      arena_format(pool, "%s %s", line_value(pool, release, "ID="), line_value(pool, release, "ID_LIKE="));
  for (const char **name = split_at(pool, names, " "); *name; name++)
    for (size_t i = 0; i < COUNT_OF(families); i++)
      if (same(*name, families[i])) return families[i];
  return "";
}

static const char *container_of(const findings *found) {
  static const doctor_pair marks[] = {{"/.dockerenv", "docker"},
                                      {"/run/.containerenv", "podman"},
                                      {"/.singularity.d", "apptainer"},
                                      {"/run/secrets/kubernetes.io", "kubernetes"}};
  for (size_t i = 0; i < COUNT_OF(marks); i++)
    if (tree_has(found, marks[i].name)) return marks[i].value;
  // systemd takes WSL for a container.
  const char *stated = line_value(found->pool, tree_read(found, "/run/systemd/container"), "");
  return same(stated, "wsl") ? "" : stated;
}

static void survey_system(findings *found) {
  system_identity identity = system_identify(found->pool);
  char *processor = arena_alloc(found->pool, PROCESSOR_MODEL_SIZE, 1);
  processor_model(processor);
  found->system = (doctor_system){
      .os = identity.name,
      .release = identity.release,
      .machine = identity.machine,
      .distribution = "",
      .family = ON_WINDOWS ? "windows"
                : ON_MACOS ? "macos"
                           : "",
      .container = "",
      .processor = processor,
      .memory_bytes = (int64_t)memory_installed(),
  };
}

static void survey_distribution(findings *found) {
  arena *pool = found->pool;
  doctor_system *system = &found->system;
  const char *release =
      tree_read(found, tree_has(found, "/etc/os-release") ? "/etc/os-release" : "/usr/lib/os-release");
  const char *kernel = line_value(pool, tree_read(found, "/proc/sys/kernel/osrelease"), "");
  if (*kernel) system->release = kernel;
  system->distribution = line_value(pool, release, "PRETTY_NAME=");
  system->family = family_of(pool, release);
  system->wsl = strstr(kernel, "microsoft") ? 2 : strstr(kernel, "Microsoft") != NULL;
  system->container = container_of(found);
}

// In pci.ids a maker's line is followed by its devices, each after a tab.
static const char *name_in_database(const findings *found, const char *pci_id) {
  const char *database = tree_read(found, "/usr/share/hwdata/pci.ids");
  if (!*database) database = tree_read(found, "/usr/share/misc/pci.ids");
  const char *line = strstr(database, arena_format(found->pool, "\n%.4s  ", pci_id));
  const char *key = arena_format(found->pool, "\t%s  ", pci_id + strlen("10de:"));
  while (line && (line = strchr(line + 1, '\n')) && (line[1] == '\t' || line[1] == '#'))
    if (begins(line + 1, key)) return line_value(found->pool, line + 1, key);
  return "";
}

static const char *nvidia_module_version(const findings *found) {
  const char *line =
      line_value(found->pool, tree_read(found, "/proc/driver/nvidia/version"), "NVRM version:");
  for (const char **word = split_at(found->pool, line, " "); *word; word++)
    if (strchr(*word, '.') && !(*word)[strspn(*word, "0123456789.")]) return *word;
  return "";
}

static void survey_card(findings *found, const char *folder) {
  static const doctor_pair makers[] = {{"10de:", "nvidia"}, {"1002:", "amd"}, {"8086:", "intel"}};
  enum { DISPLAY_CLASS = 0x03, ACCELERATOR_CLASS = 0x12 };
  arena *pool = found->pool;
  const char *facts = tree_read(found, arena_format(pool, "%s/uevent", folder));
  doctor_gpu gpu = {.address = strrchr(folder, '/') + 1,
                    .pci_id = in_lower_case(pool, line_value(pool, facts, "PCI_ID=")),
                    .driver = line_value(pool, facts, "DRIVER=")};
  for (size_t i = 0; i < COUNT_OF(makers); i++)
    if (begins(gpu.pci_id, makers[i].name)) gpu.vendor = makers[i].value;
  if (!gpu.vendor) return;
  // AMD's cards for data centres have the class of accelerators, which for Intel is not a GPU.
  long class = strtol(line_value(pool, facts, "PCI_CLASS="), NULL, 16) >> 16;
  if (class != DISPLAY_CLASS && (class != ACCELERATOR_CLASS || !same(gpu.vendor, "amd"))) return;

  const char *information = arena_format(pool, "/proc/driver/nvidia/gpus/%s/information", gpu.address);
  gpu.name = line_value(pool, tree_read(found, information), "Model:");
  if (!*gpu.name) gpu.name = name_in_database(found, gpu.pci_id);
  if (!*gpu.name) gpu.name = arena_format(pool, "PCI device %s", gpu.pci_id);
  gpu.driver_version = same(gpu.driver, "nvidia") ? nvidia_module_version(found) : "";
  LIST_PUSH(pool, found->gpus, gpu);
}

// WSL and some sandboxes pass a card on without its PCI device.
static void survey_passed_card(findings *found) {
  bool is_from_windows = tree_has(found, "/dev/dxg") && tree_has(found, "/usr/lib/wsl/lib/libcuda.so.1");
  if (gpu_of(found, "nvidia") || (!is_from_windows && !tree_has(found, "/dev/nvidiactl"))) return;
  doctor_gpu gpu = {.vendor = "nvidia",
                    .name = "NVIDIA GPU",
                    .address = "",
                    .pci_id = "",
                    .driver = is_from_windows ? "dxgkrnl" : "nvidia",
                    .driver_version = nvidia_module_version(found)};
  LIST_PUSH(found->pool, found->gpus, gpu);
}

void survey_machine(findings *found) {
  survey_system(found);
  if (ON_WINDOWS || ON_MACOS) return; // There only the drivers tell of the cards.
  survey_distribution(found);
  for (const char **folder = tree_match(found, "/sys/bus/pci/devices", "*"); *folder; folder++)
    survey_card(found, *folder);
  survey_passed_card(found);
}
