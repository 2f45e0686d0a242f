#include "mock.h"

#include "drivers/pjrt/api.h"

#include <dlfcn.h>
#include <string.h>

mock_plugin mock;

static const pjrt_api *real;
static char exhaustion; // Its address is the mock's one error.

static bool take_one(atomic_int *count) { return *count > 0 && (*count)-- > 0; }

static void spoil_layout(pjrt_Buffer_MemoryLayout *layout) {
  static const int64_t transposed[] = {0, 1};
  if (mock.layout == MOCK_STRIDED) layout->type = pjrt_Buffer_MemoryLayout_Type_Strides;
  if (mock.layout == MOCK_TILED) layout->tiled.num_tiles = 1;
  if (mock.layout == MOCK_WRONG_RANK) layout->tiled.minor_to_major_size--;
  if (mock.layout == MOCK_TRANSPOSED) layout->tiled.minor_to_major = transposed;
}

// The global id is the last byte of the options.
static pjrt_error *compile(pjrt_Client_Compile *arguments) {
  char options[sizeof mock.options];
  mock.options_size = arguments->compile_options_size;
  memcpy(mock.options, arguments->compile_options, mock.options_size);
  memcpy(options, mock.options, mock.options_size);
  options[mock.options_size - 1] -= MOCK_ID_OFFSET;
  pjrt_Client_Compile passed = *arguments;
  passed.compile_options = options;
  pjrt_error *error = real->functions[pjrt_slot_Client_Compile](&passed);
  arguments->executable = passed.executable;
  return error;
}

static pjrt_error *execute(pjrt_LoadedExecutable_Execute *arguments) {
  mock.launch_id = arguments->options->launch_id;
  if (take_one(&mock.exhausted_runs)) return (pjrt_error *)&exhaustion;
  // The tests' programs have one result each.
  pjrt_error *error = real->functions[pjrt_slot_LoadedExecutable_Execute](arguments);
  mock.buffers += !error;
  mock.events += !error;
  return error;
}

// False if the real plugin is to deal with it.
static bool is_about_exhaustion(int slot, void *arguments) {
  if (slot > pjrt_slot_Error_GetCode) return false;
  if (((pjrt_Error_Destroy *)arguments)->error != (pjrt_error *)&exhaustion) return false;
  if (slot == pjrt_slot_Error_GetCode)
    ((pjrt_Error_GetCode *)arguments)->code = pjrt_Error_Code_RESOURCE_EXHAUSTED;
  if (slot == pjrt_slot_Error_Message) {
    pjrt_Error_Message *words = arguments;
    words->message = "the mock is full";
    words->message_size = strlen(words->message);
  }
  return true;
}

static void after_success(int slot, void *arguments) {
  bool is_upload = slot == pjrt_slot_Client_BufferFromHostBuffer;
  mock.events += is_upload || slot == pjrt_slot_Buffer_ToHostBuffer;
  mock.events -= slot == pjrt_slot_Event_Destroy;
  mock.buffers += is_upload || slot == pjrt_slot_Client_CreateViewOfDeviceBuffer;
  mock.buffers -= slot == pjrt_slot_Buffer_Destroy;
  mock.executables += slot == pjrt_slot_Client_Compile || slot == pjrt_slot_LoadedExecutable_GetExecutable;
  mock.executables -= slot == pjrt_slot_Executable_Destroy || slot == pjrt_slot_LoadedExecutable_Destroy;
  if (slot == pjrt_slot_DeviceDescription_Id) ((pjrt_DeviceDescription_Id *)arguments)->id += MOCK_ID_OFFSET;
  if (slot == pjrt_slot_Buffer_GetMemoryLayout)
    spoil_layout(&((pjrt_Buffer_GetMemoryLayout *)arguments)->layout);
  if (slot == pjrt_slot_Event_IsReady && take_one(&mock.hidden_polls))
    ((pjrt_Event_IsReady *)arguments)->is_ready = false;
}

// A wait that fails has still waited.
static bool must_fail(int slot, void *arguments) {
  bool destroys = slot == pjrt_slot_Event_Destroy || slot == pjrt_slot_Buffer_Destroy ||
                  slot == pjrt_slot_Executable_Destroy || slot == pjrt_slot_LoadedExecutable_Destroy;
  if (slot <= pjrt_slot_Error_GetCode || destroys || !mock.fails || !mock.fails()) return false;
  if (slot == pjrt_slot_Event_Await) real->functions[slot](arguments);
  return true;
}

static pjrt_error *intercept(int slot, void *arguments) {
  mock.calls[slot]++;
  mock.errors -= slot == pjrt_slot_Error_Destroy;
  if (is_about_exhaustion(slot, arguments)) return NULL;
  pjrt_error *error = must_fail(slot, arguments)                   ? (pjrt_error *)&exhaustion
                      : slot == pjrt_slot_Client_Compile           ? compile(arguments)
                      : slot == pjrt_slot_LoadedExecutable_Execute ? execute(arguments)
                                                                   : real->functions[slot](arguments);
  if (slot <= pjrt_slot_Error_Message) return NULL;
  mock.errors += error != NULL;
  if (!error) after_success(slot, arguments);
  return error;
}

#define NO_FIELD(type, name)
#define INTERCEPTOR(name, slot, fields)                                                                      \
  static pjrt_error *intercept_##slot(void *arguments) { return intercept(slot, arguments); }
PJRT_CALLS(INTERCEPTOR, NO_FIELD)

// NOLINTNEXTLINE(readability-identifier-naming): PJRT's name.
const pjrt_api *GetPjrtApi(void) {
  static union {
    pjrt_api api;
    char room[sizeof(pjrt_api) + COUNT_OF(mock.calls) * sizeof(pjrt_function *)];
  } table;
  real = ((const pjrt_api *(*)(void))dlsym(dlopen(mock.real_path, RTLD_NOW), "GetPjrtApi"))();
  table.api = *real;
  if (mock.major_version || mock.minor_version) {
    table.api.version.major_version = mock.major_version;
    table.api.version.minor_version = mock.minor_version;
  }
#define INSTALL(name, slot, fields) table.api.functions[slot] = intercept_##slot;
  PJRT_CALLS(INSTALL, NO_FIELD)
  return &table.api;
}
