// Launches: their ranges, their arguments, and the memory that they may reach.
#include "mock/state.h"

static bool lists_allocations(const whr_plugin_kernel *kernel) {
  return kernel->program->device->desc.flags & WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS;
}

static int compare_serials(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

whr_status mock_kernel_set_allocations(whr_plugin_kernel *kernel, size_t count,
                                       void *const *pointers) {
  MOCK_CALL(MOCK_KERNEL_SET_ALLOCATIONS);
  WHR_TRY(mock_use(&call, kernel, MOCK_KERNEL, ACCESS_ALONE));
  MOCK_REQUIRE(&call, !count || lists_allocations(kernel), "the device takes no list");
  WHR_TRY(mock_admit(&call, kernel->object.context));

  kernel->listed_at = 0;
  kernel->listed_count = 0;
  if (count) {
    uint64_t *listed = reallocarray(kernel->listed, count, sizeof *listed);
    if (!listed) return mock_no_memory();
    kernel->listed = listed;
    for (size_t i = 0; i < count; i++) {
      mock_allocation *allocation;
      WHR_TRY(mock_locate(&call, kernel->object.context, pointers[i], 1, &allocation));
      MOCK_REQUIRE(&call, allocation && allocation->address == pointers[i],
                   "%p is not the start of an allocation", pointers[i]);
      listed[i] = allocation->serial;
    }
    qsort(listed, count, sizeof *listed, compare_serials);
  }
  kernel->listed_count = count;
  kernel->listed_at = ++mock.serial;
  return WHR_OK;
}

/// A divisor of `size` that is at most `limit`, and seldom the one that a test would guess.
static size_t choose_group(size_t size, size_t limit) {
  size_t group = limit < 12 ? limit : 12;
  while (size % group) group--;
  return group;
}

static whr_status take_range(const mock_call *call, const whr_plugin_kernel *kernel,
                             const whr_range *range, mock_launch *launch) {
  const whr_device_info *device = &kernel->program->device->info;
  const size_t *required = kernel->signature->required_local;
  MOCK_REQUIRE(call, range->dimensions >= 1 && range->dimensions <= 3,
               "the range has %u dimensions", range->dimensions);
  bool choose = range->local[0] == 0;
  size_t room = device->max_group_size;
  for (uint32_t d = 0; d < 3; d++) {
    bool used = d < range->dimensions;
    size_t global = used ? range->global[d] : 1, local = used ? range->local[d] : 1;
    size_t offset = used ? range->offset[d] : 0;
    MOCK_REQUIRE(call, global, "the range is empty");
    MOCK_REQUIRE(call, !used || choose == (local == 0), "only some local sizes are zero");
    if (local == 0) local = required[d] ? required[d] : choose_group(global, room);
    MOCK_REQUIRE(call, global % local == 0, "the group does not divide the range");
    MOCK_REQUIRE(call, !required[d] || local == required[d], "the kernel requires another group");
    MOCK_REQUIRE(call, local <= room && local <= device->max_local_size[d],
                 "the group is too large");
    MOCK_REQUIRE(call, choose || global / local <= device->max_group_count[d], "too many groups");
    MOCK_REQUIRE(call, offset <= device->max_offset && offset <= SIZE_MAX - global,
                 "the offset is too large");
    room /= local;
    launch->global_size[d] = global;
    launch->local_size[d] = local;
    launch->offset[d] = offset;
  }
  return WHR_OK;
}

static whr_status reach(const mock_call *call, mock_command *command, const void *pointer,
                        bool indirectly, mock_value *out_value) {
  const whr_plugin_kernel *kernel = command->kernel;
  const whr_plugin_device *device = kernel->program->device;
  out_value->pointer = NULL;
  if (!pointer) return WHR_OK;
  mock_allocation *allocation;
  WHR_TRY(mock_locate(call, kernel->object.context, pointer, 1, &allocation));
  MOCK_REQUIRE(call, allocation, "%p is in no allocation", pointer);
  MOCK_REQUIRE(call, allocation->kind != WHR_MEMORY_DEVICE || allocation->device == device,
               "%p is in another device's memory", pointer);
  MOCK_REQUIRE(call, allocation->serial < kernel->listed_at,
               "the list of allocations is stale: %p is newer", pointer);
  if (indirectly && lists_allocations(kernel))
    MOCK_REQUIRE(call,
                 kernel->listed_count &&
                     bsearch(&allocation->serial, kernel->listed, kernel->listed_count,
                             sizeof *kernel->listed, compare_serials),
                 "%p is reached indirectly, and is not listed", pointer);
  uint64_t large = device->desc.large_allocation_size;
  if (large && allocation->size > large)
    MOCK_REQUIRE(call, kernel->program->code.flags & WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS,
                 "%p is in a large allocation, and the program lacks LARGE_ALLOCATIONS", pointer);
  return mock_command_use(command, allocation, pointer, &out_value->pointer);
}

static whr_status take_value(const mock_call *call, mock_command *command, size_t index,
                             const whr_arg *arg, mock_value *value) {
  const mock_twin *twin = command->kernel->twin;
  if (!twin) {
    // Read all the same, so that a sanitizer sees a bad pointer.
    for (size_t i = 0; i < arg->size; i++) (void)((const volatile char *)arg->data)[i];
    return WHR_OK;
  }
  memcpy(value->bytes, arg->data, arg->size);
  return twin->params[index] == 'b' ? reach(call, command, value->pointer, true, value) : WHR_OK;
}

static whr_status take_args(const mock_call *call, mock_command *command, const whr_arg *args) {
  const whr_plugin_kernel *kernel = command->kernel;
  const whr_device_info *device = &kernel->program->device->info;
  size_t argument_bytes = 0, local_bytes = 0;
  for (size_t i = 0; i < kernel->signature->param_count; i++) {
    const whr_arg *arg = &args[i];
    whr_param param =
        kernel->twin ? mock_twin_param(kernel->twin, i) : kernel->signature->params[i];
    mock_value unused, *value = kernel->twin ? &command->launch.args[i] : &unused;
    MOCK_REQUIRE(call, !param.kind || param.kind == arg->kind, "argument %zu has the wrong kind",
                 i);
    size_t size = arg->kind == WHR_ARG_VALUE ? arg->size : sizeof(void *);
    MOCK_REQUIRE(call, !param.size || param.size == size, "argument %zu has the wrong size", i);
    argument_bytes += size;
    MOCK_REQUIRE(call, argument_bytes <= device->max_argument_size, "the arguments are too large");

    if (arg->kind == WHR_ARG_VALUE && arg->size && arg->data) {
      WHR_TRY(take_value(call, command, i, arg, value));
    } else if (arg->kind == WHR_ARG_POINTER && !arg->size) {
      WHR_TRY(reach(call, command, arg->data, false, value));
    } else if (arg->kind == WHR_ARG_LOCAL && arg->size && !arg->data) {
      local_bytes += arg->size;
      value->local_size = arg->size;
    } else {
      return mock_violation(call, "argument %zu is malformed", i);
    }
  }
  MOCK_REQUIRE(call, local_bytes <= device->local_memory_size, "too much local memory");
  return WHR_OK;
}

whr_status mock_stream_launch(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                              const whr_range *range, const whr_arg *args,
                              whr_plugin_event **out_event) {
  MOCK_CALL(MOCK_STREAM_LAUNCH);
  WHR_TRY(mock_use(&call, stream, MOCK_STREAM, ACCESS_ALONE));
  WHR_TRY(mock_use(&call, kernel, MOCK_KERNEL, ACCESS_ALONE));
  const whr_plugin_context *context = stream->object.context;
  MOCK_REQUIRE(&call, kernel->object.context == context, "the kernel is of another context");
  MOCK_REQUIRE(&call, kernel->program->device == stream->device, "the kernel is of another device");
  MOCK_REQUIRE(&call, kernel->listed_at, "kernel_set_allocations was never called");
  MOCK_REQUIRE(&call,
               kernel->listed_at > context->changed_at ||
                   !pthread_equal(context->changed_by, pthread_self()),
               "the list of allocations is stale: this thread has changed them since");
  WHR_TRY(mock_admit_command(&call, stream));

  mock_command *command = mock_command_create(COMMAND_LAUNCH);
  if (!command) return mock_no_memory();
  command->kernel = kernel;
  kernel->in_flight++;
  whr_status status = take_range(&call, kernel, range, &command->launch);
  if (status == WHR_OK) status = take_args(&call, command, args);
  return mock_submit(status, stream, command, out_event);
}
