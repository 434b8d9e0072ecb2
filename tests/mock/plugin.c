// The mock's devices and its table.
#include "mock/state.h"

#define GIB ((uint64_t)1 << 30)

enum {
  NO_SPIRV,
  NO_FINISH,
  DEVICE_MEMORY_ONLY,
  UNUSABLE,
  TWO_PLATFORMS,
  SPIRV_1_0,
  GPU_NO_SPIRV,
  ODD_NAME,
  OPTION_COUNT
};

static const whr_platform_info platforms[] = {
    {sizeof(whr_platform_info), NULL, "Mock Platform", "Wherry", "1.0", "mock_one", NULL},
    {sizeof(whr_platform_info), NULL, "Second Mock Platform", "Wherry", "1.0", NULL, NULL}};

static whr_plugin_device devices[MOCK_MAX_DEVICES];
static const whr_plugin_device_desc *descs[MOCK_MAX_DEVICES];

static whr_status identify(whr_plugin_device *device, whr_plugin_identity *identity) {
  (void)device;
  const char *compiler = getenv("WHERRY_MOCK_COMPILER");
  if (compiler && !identity->add_library(identity, compiler))
    return mock.host->fail(WHR_ERROR_UNSUPPORTED, "its compiler cannot be found");
  if (compiler) identity->add_files(identity, compiler, "*.builtins");
  identity->add_variables(identity, "WHERRY_MOCK_FLAG_*");
  return WHR_OK;
}

#define ENTRY(upper, lower) .lower = mock_##lower,
static whr_plugin table = {WHR_PLUGIN_HEADER, .devices = descs, .device_identify = identify,
                           MOCK_ENTRIES(ENTRY)};

bool mock_is_device(const whr_plugin_device *device) {
  for (size_t i = 0; i < table.device_count; i++)
    if (device == &devices[i]) return true;
  return false;
}

static whr_status read_options(const whr_plugin_host *host, bool options[OPTION_COUNT]) {
  static const char *const names[] = {"no-spirv",     "no-finish",     "device-memory-only",
                                      "unusable",     "two-platforms", "spirv-1.0",
                                      "gpu-no-spirv", "odd-name"};
  const char *text = getenv("WHERRY_MOCK");
  while (text && *text) {
    size_t length = strcspn(text, ","), i = 0;
    while (i < OPTION_COUNT && (strlen(names[i]) != length || memcmp(names[i], text, length) != 0))
      i++;
    if (i == OPTION_COUNT)
      return host->fail(WHR_ERROR_INVALID_SETTING, "WHERRY_MOCK: unknown option '%.*s'",
                        (int)length, text);
    options[i] = true;
    text += length + (text[length] == ',');
  }
  return WHR_OK;
}

static const whr_scalar_info float_info = {1, 4, WHR_FLOAT_INF_NAN | WHR_FLOAT_ROUND_TO_NEAREST};

static whr_plugin_device *add_device(const bool options[OPTION_COUNT], whr_device_type type,
                                     const char *name, const char *architecture) {
  whr_plugin_device *device = &devices[table.device_count];
  descs[table.device_count++] = &device->desc;
  device->desc = (whr_plugin_device_desc){.struct_size = sizeof device->desc,
                                          .handle = device,
                                          .platform = &platforms[0],
                                          .info = &device->info,
                                          .max_fill_pattern = MOCK_MAX_PATTERN};
  device->info = (whr_device_info){.struct_size = sizeof device->info,
                                   .type = type,
                                   .name = name,
                                   .vendor = "Wherry",
                                   .driver_version = "1.0",
                                   .architecture = architecture,
                                   .formats = WHR_FORMAT_SPIRV,
                                   .spirv_version = options[SPIRV_1_0] ? 0x00010000 : 0x00010400,
                                   .features = WHR_FEATURE_ATOMIC64 | WHR_FEATURE_GENERIC_POINTERS |
                                               WHR_FEATURE_SUB_GROUPS | WHR_FEATURE_DEVICE_MEMORY |
                                               WHR_FEATURE_PROFILING,
                                   .compute_units = 4,
                                   .clock_mhz = 1000,
                                   .global_memory_size = 16 * GIB,
                                   .local_memory_size = 32768,
                                   .max_allocation_size = 8 * GIB,
                                   .max_argument_size = 2048,
                                   .max_group_size = 256,
                                   .max_local_size = {256, 256, 64},
                                   .max_group_count = {INT32_MAX, 65535, 65535},
                                   .max_offset = UINT32_MAX,
                                   .sub_group_sizes = 8 | 16,
                                   .uuid = {'m', 'o', 'c', 'k', (uint8_t)table.device_count},
                                   .version = "1.0",
                                   .extensions = "mock_one mock_two",
                                   .traits = WHR_TRAIT_DEDICATED_LOCAL_MEMORY,
                                   .atomic_traits = WHR_ATOMIC_DEVICE_SCOPE,
                                   .fence_traits = WHR_ATOMIC_ACQUIRE_RELEASE,
                                   .max_sub_groups = 32,
                                   .timer_resolution = 1};
  for (size_t i = 0; i < WHR_SCALAR_FP16; i++) device->info.scalars[i] = (whr_scalar_info){1, 4, 0};
  device->info.scalars[WHR_SCALAR_FP32] = float_info;
  if (!options[DEVICE_MEMORY_ONLY])
    device->info.features |= WHR_FEATURE_HOST_MEMORY | WHR_FEATURE_SHARED_MEMORY;
  return device;
}

static void add_devices(const bool options[OPTION_COUNT]) {
  whr_plugin_device *gpu = add_device(options, WHR_DEVICE_GPU, "Mock GPU", "mock-gpu");
  if (options[ODD_NAME]) gpu->info.name = gpu->info.vendor = "\"\\%s%n\n\x1b\xff";
  gpu->info.formats |= WHR_FORMAT_NATIVE | WHR_FORMAT_OPENCL_C;
  gpu->info.features |= WHR_FEATURE_FP64;
  gpu->info.scalars[WHR_SCALAR_FP64] = float_info;
  gpu->desc.large_allocation_size = GIB;
  if (options[GPU_NO_SPIRV]) {
    gpu->info.formats = WHR_FORMAT_OPENCL_C;
    gpu->info.spirv_version = 0;
  }

  whr_plugin_device *cpu = add_device(options, WHR_DEVICE_CPU, "Mock CPU", "mock-cpu");
  cpu->info.features |= WHR_FEATURE_FP16;
  cpu->info.scalars[WHR_SCALAR_FP16] = float_info;
  cpu->desc.max_fill_pattern = 16;
  cpu->desc.flags = WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS | WHR_PLUGIN_DEVICE_READS_HOST_EARLY |
                    WHR_PLUGIN_DEVICE_MOVES_WHOLE_ALLOCATIONS;
  if (options[NO_SPIRV]) {
    cpu->info.formats = WHR_FORMAT_PTX | WHR_FORMAT_OPENCL_C;
    cpu->info.spirv_version = 0;
    cpu->info.ptx_target = 90;
  }

  if (options[UNUSABLE]) {
    whr_plugin_device *relic = add_device(options, WHR_DEVICE_GPU, "Mock Relic", "");
    relic->desc.unusable = "it has no memory that a pointer can reach";
    relic->info = (whr_device_info){
        .struct_size = sizeof relic->info, .type = relic->info.type, .name = relic->info.name};
  }
  if (options[TWO_PLATFORMS])
    add_device(options, WHR_DEVICE_ACCELERATOR, "Mock Accelerator", "mock-accelerator")
        ->desc.platform = &platforms[1];
}

whr_status whr_plugin_init(const whr_plugin_host *host, const whr_plugin **out_plugin) {
  WHR_TRY(whr_plugin_check_host(host));
  if (mock.host) return host->fail(WHR_ERROR_DRIVER, "the mock was started twice");
  bool options[OPTION_COUNT] = {0};
  WHR_TRY(read_options(host, options));
  mock.host = host;
  add_devices(options);
  if (options[NO_FINISH]) table.stream_finish = NULL;
  *out_plugin = &table;
  return WHR_OK;
}
