// A plugin that launches nothing, so that what is measured on it is the runtime alone.
//
// On null:0 a command has finished once it is submitted, and threads share nothing. On null:1 no
// command finishes until somebody waits, which finishes them all. Copies and fills are done at
// once.
#include <wherry/plugin.h>

#include <spirv/unified1/spirv.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// A stream is its device, and a kernel its program: neither has state.
struct whr_plugin_device {
  bool lazy;
};

typedef struct signature {
  char *name;
  size_t arg_count;
} signature;

struct whr_plugin_program {
  size_t count;
  signature kernels[]; ///< by name
};

static const whr_plugin_host *host;

// An event is the number of the wait that finishes it.
enum { FINISHED = 1 };
static _Atomic uintptr_t waits = FINISHED;

static whr_status no_memory(void) {
  return host->fail(WHR_ERROR_OUT_OF_HOST_MEMORY, "out of host memory");
}

// NOLINTBEGIN(misc-unused-parameters): doing nothing takes few of them
static whr_status context_create(size_t count, whr_plugin_device *const *devices,
                                 whr_plugin_context **out_context) {
  *out_context = (whr_plugin_context *)devices[0];
  return WHR_OK;
}

static void context_destroy(whr_plugin_context *context) {}

static whr_status memory_alloc(whr_plugin_context *context, whr_plugin_device *device,
                               whr_memory_kind kind, size_t size, void **out_pointer) {
  return posix_memalign(out_pointer, WHR_PLUGIN_ALIGNMENT, size) ? no_memory() : WHR_OK;
}

static void memory_free(whr_plugin_context *context, void *pointer) { free(pointer); }

static void program_destroy(whr_plugin_program *program) {
  for (size_t k = 0; k < program->count; k++) free(program->kernels[k].name);
  free(program);
}

// The runtime has checked the module's form.
#define EACH_INSTRUCTION(module, at)                                                               \
  for (const uint32_t *(at) = (const uint32_t *)(module)->data + 5;                                \
       (const char *)(at) < (const char *)(module)->data + (module)->size;                         \
       (at) += *(at) >> SpvWordCountShift)

static bool add_kernels(whr_plugin_program *program, const whr_plugin_module *module) {
  uint32_t function = 0, *params = calloc(((const uint32_t *)module->data)[3], sizeof *params);
  if (!params) return false;
  EACH_INSTRUCTION(module, at) {
    if ((*at & SpvOpCodeMask) == SpvOpFunction) function = at[2];
    params[function] += (*at & SpvOpCodeMask) == SpvOpFunctionParameter;
  }
  bool done = true;
  EACH_INSTRUCTION(module, at) {
    if ((*at & SpvOpCodeMask) != SpvOpEntryPoint) continue;
    char *name = strdup((const char *)&at[3]);
    program->kernels[program->count++] = (signature){name, params[at[2]]};
    done &= name != NULL;
  }
  free(params);
  return done;
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const signature *)a)->name, ((const signature *)b)->name);
}

static whr_status program_build(whr_plugin_context *context, whr_plugin_device *device,
                                const whr_plugin_build *build, whr_plugin_program **out_program,
                                size_t *out_size) {
  size_t count = 0;
  for (size_t m = 0; m < build->module_count; m++) {
    EACH_INSTRUCTION(&build->modules[m], at) { count += (*at & SpvOpCodeMask) == SpvOpEntryPoint; }
  }
  whr_plugin_program *program = calloc(1, sizeof *program + count * sizeof(signature));
  if (!program) return no_memory();
  for (size_t m = 0; m < build->module_count; m++) {
    if (add_kernels(program, &build->modules[m])) continue;
    program_destroy(program);
    return no_memory();
  }
  qsort(program->kernels, count, sizeof(signature), by_name);
  *out_program = program;
  return WHR_OK;
}

static whr_status program_get_binary(whr_plugin_program *program, void **out_data,
                                     size_t *out_size) {
  return host->fail(WHR_ERROR_UNSUPPORTED, "the null device has no binaries");
}

static whr_status kernel_create(whr_plugin_program *program, const char *name,
                                whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info) {
  const signature key = {(char *)name, 0};
  const signature *found = bsearch(&key, program->kernels, program->count, sizeof key, by_name);
  if (!found) return host->fail(WHR_ERROR_NO_KERNEL, "the program has no kernel '%s'", name);
  out_info->arg_count = found->arg_count;
  out_info->max_group_size = 1024;
  out_info->preferred_group_multiple = 1;
  *out_kernel = (whr_plugin_kernel *)program;
  return WHR_OK;
}

static whr_status kernel_set_allocations(whr_plugin_kernel *kernel, size_t count,
                                         void *const *pointers) {
  return WHR_OK;
}

static void kernel_destroy(whr_plugin_kernel *kernel) {}

static whr_status stream_create(whr_plugin_context *context, whr_plugin_device *device,
                                uint64_t flags, whr_plugin_stream **out_stream) {
  *out_stream = (whr_plugin_stream *)device;
  return WHR_OK;
}

static bool is_lazy(const whr_plugin_stream *stream) {
  return ((const whr_plugin_device *)stream)->lazy;
}

static whr_status stream_mark(whr_plugin_stream *stream, whr_plugin_event **out_event) {
  if (out_event) *out_event = (whr_plugin_event *)(is_lazy(stream) ? waits + 1 : FINISHED);
  return WHR_OK;
}

static whr_status stream_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                                const whr_range *range, const whr_arg *args,
                                whr_plugin_event **out_event) {
  return stream_mark(stream, out_event);
}

static whr_status stream_copy(whr_plugin_stream *stream, void *destination, const void *source,
                              size_t size, whr_plugin_event **out_event) {
  memcpy(destination, source, size);
  return stream_mark(stream, out_event);
}

static whr_status stream_fill(whr_plugin_stream *stream, void *destination, const void *pattern,
                              size_t pattern_size, size_t size, whr_plugin_event **out_event) {
  for (size_t at = 0; at < size; at += pattern_size)
    memcpy((char *)destination + at, pattern, pattern_size);
  return stream_mark(stream, out_event);
}

static whr_status stream_wait_event(whr_plugin_stream *stream, whr_plugin_event *event) {
  return WHR_OK;
}

static whr_status stream_flush(whr_plugin_stream *stream) { return WHR_OK; }

static whr_status stream_finish(whr_plugin_stream *stream) {
  if (is_lazy(stream)) waits++;
  return WHR_OK;
}

static void stream_destroy(whr_plugin_stream *stream) { (void)stream_finish(stream); }

static whr_status event_wait(whr_plugin_event *event) {
  if ((uintptr_t)event > waits) waits++;
  return WHR_OK;
}

static whr_status event_query(whr_plugin_event *event, bool *out_finished) {
  *out_finished = (uintptr_t)event <= waits;
  return WHR_OK;
}

static whr_status event_get_times(whr_plugin_event *event, whr_plugin_times *out_times) {
  return host->fail(WHR_ERROR_UNSUPPORTED, "the null device has no clock");
}

static void event_destroy(whr_plugin_event *event) {}
// NOLINTEND(misc-unused-parameters)

static const whr_platform_info platform = {
    .struct_size = sizeof platform, .name = "Null", .vendor = "Wherry", .version = "1.0"};

static const whr_device_info info = {
    .struct_size = sizeof info,
    .type = WHR_DEVICE_ACCELERATOR,
    .name = "Null device",
    .vendor = "Wherry",
    .driver_version = "1.0",
    .architecture = "null",
    .formats = WHR_FORMAT_SPIRV,
    .spirv_version = 0x00010600,
    .features = WHR_FEATURE_FP16 | WHR_FEATURE_FP64 | WHR_FEATURE_ATOMIC64 |
                WHR_FEATURE_SUB_GROUPS | WHR_FEATURE_GENERIC_POINTERS | WHR_FEATURE_DEVICE_MEMORY |
                WHR_FEATURE_HOST_MEMORY | WHR_FEATURE_SHARED_MEMORY,
    .compute_units = 1,
    .global_memory_size = 16ULL << 30,
    .local_memory_size = 65536,
    .max_allocation_size = 4ULL << 30,
    .max_argument_size = 4096,
    .max_group_size = 1024,
    .max_local_size = {1024, 1024, 1024},
    .max_group_count = {INT32_MAX, INT32_MAX, INT32_MAX},
    .max_offset = UINT32_MAX,
    .sub_group_sizes = 1};

#define DEVICE(is_lazy)                                                                            \
  &(const whr_plugin_device_desc){.struct_size = sizeof(whr_plugin_device_desc),                   \
                                  .handle = &(whr_plugin_device){is_lazy},                         \
                                  .platform = &platform,                                           \
                                  .info = &info,                                                   \
                                  .max_fill_pattern = 128}

static const whr_plugin_device_desc *const devices[] = {DEVICE(false), DEVICE(true)};

static const whr_plugin table = {WHR_PLUGIN_HEADER,
                                 .device_count = sizeof devices / sizeof devices[0],
                                 .devices = devices,
                                 .context_create = context_create,
                                 .context_destroy = context_destroy,
                                 .memory_alloc = memory_alloc,
                                 .memory_free = memory_free,
                                 .program_build = program_build,
                                 .program_get_binary = program_get_binary,
                                 .program_destroy = program_destroy,
                                 .kernel_create = kernel_create,
                                 .kernel_set_allocations = kernel_set_allocations,
                                 .kernel_destroy = kernel_destroy,
                                 .stream_create = stream_create,
                                 .stream_destroy = stream_destroy,
                                 .stream_launch = stream_launch,
                                 .stream_copy = stream_copy,
                                 .stream_fill = stream_fill,
                                 .stream_mark = stream_mark,
                                 .stream_wait_event = stream_wait_event,
                                 .stream_flush = stream_flush,
                                 .stream_finish = stream_finish,
                                 .event_wait = event_wait,
                                 .event_query = event_query,
                                 .event_get_times = event_get_times,
                                 .event_destroy = event_destroy};

whr_status whr_plugin_init(const whr_plugin_host *runtime, const whr_plugin **out_plugin) {
  host = runtime;
  *out_plugin = &table;
  return whr_plugin_check_host(host);
}
