#include "runtime/check.h"

#include "base/names.h"

#include <inttypes.h>

void whr_checker_forget_args(whr_checker *checker) {
  // No argument has this kind and points here.
  if (checker->arg_count) *checker->args = (whr_arg_memo){UINT64_MAX, (uintptr_t)checker->args, 0};
}

void whr_checker_init(whr_checker *checker, const whr_device *device, const whr_variant *variant,
                      const whr_signature *signature, const whr_plugin_kernel_info *built,
                      whr_arg_memo *memos) {
  static whr_arg_memo none = {UINT64_MAX, (uintptr_t)&none, 0};
  *checker = (whr_checker){.arg_count = built->arg_count,
                           .memo_count = built->arg_count ? built->arg_count : SIZE_MAX,
                           .args = built->arg_count ? memos : &none,
                           .dimensions = UINT64_MAX,
                           .device = device,
                           .variant = variant,
                           .signature = signature,
                           .built = *built};
  whr_checker_forget_args(checker);
}

#define BAD_ARG(format, ...)                                                                       \
  whr_fail(WHR_ERROR_INVALID_ARGUMENT, "argument %zu " format, index, ##__VA_ARGS__)

static whr_status check_arg(whr_param param, const whr_arg *arg, size_t index) {
  if (param.kind == WHR_PARAM_OPAQUE)
    return whr_fail(WHR_ERROR_UNSUPPORTED,
                    "argument %zu is a texture, sampler, pipe or queue, which Wherry cannot pass",
                    index);
  if (arg->kind < WHR_ARG_VALUE || arg->kind > WHR_ARG_LOCAL)
    return BAD_ARG("has the unknown kind %u", arg->kind);
  // With a size and no kind, the image cannot tell a pointer from a value of that size.
  if (param.kind ? arg->kind != param.kind : param.size && arg->kind == WHR_ARG_LOCAL)
    return BAD_ARG("must be a %s argument, and a %s argument was given",
                   param.kind ? whr_arg_kind_name(param.kind) : "pointer or value",
                   whr_arg_kind_name(arg->kind));
  if (arg->kind == WHR_ARG_POINTER) return arg->size ? BAD_ARG("is a pointer with a size") : WHR_OK;
  if (arg->kind == WHR_ARG_VALUE && param.size && arg->size != param.size)
    return BAD_ARG("must be a value of %u bytes, and one of %u was given", param.size, arg->size);
  if (!arg->size) return BAD_ARG("has a size of 0");
  if (arg->kind == WHR_ARG_VALUE) return arg->data ? WHR_OK : BAD_ARG("is a value at NULL");
  return arg->data ? BAD_ARG("is local memory, which takes no data") : WHR_OK;
}

static whr_status check_count(size_t count, const whr_launch *launch) {
  if (launch->arg_count == count) return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_ARGUMENT, "it takes %zu arguments, and %zu were given", count,
                  launch->arg_count);
}

whr_status whr_check_signature(const whr_signature *signature, const whr_launch *launch) {
  if (!signature->count_unknown) WHR_TRY(check_count(signature->param_count, launch));
  if (launch->arg_count) WHR_CHECK_POINTER(launch->args);
  for (size_t i = 0; i < launch->arg_count; i++) {
    whr_param param = i < signature->param_count ? signature->params[i] : (whr_param){0};
    WHR_TRY(check_arg(param, &launch->args[i], i));
  }
  return WHR_OK;
}

static whr_status remember_arg(whr_checker *checker, const whr_slab_view *slabs, const whr_arg *arg,
                               size_t index) {
  whr_arg_memo *memo = &checker->args[index];
  *memo = (whr_arg_memo){whr_arg_kind_and_size(arg), 0, 0};
  if (arg->kind == WHR_ARG_VALUE) {
    memo->low = 1;
    memo->span = UINTPTR_MAX - 1;
  } else if (arg->data) {
    size_t slab = whr_slab_view_find(slabs, arg->data);
    if (slab == slabs->count)
      return whr_fail(WHR_ERROR_INVALID_POINTER,
                      "argument %zu, %p, is not memory that this context allocated for "
                      "the host or for " WHR_DEVICE_FORMAT,
                      index, arg->data, WHR_DEVICE_ARGS(checker->device));
    memo->low = (uintptr_t)slabs->bases[slab];
    memo->span = slabs->sizes[slab];
  }
  return WHR_OK;
}

static whr_status check_and_remember_args(whr_checker *checker, const whr_slab_view *slabs,
                                          const whr_launch *launch) {
  const whr_device_info *device = &checker->device->info;
  WHR_TRY(check_count(checker->arg_count, launch));
  WHR_TRY(whr_check_signature(checker->signature, launch));
  uint64_t local_bytes = 0, arg_bytes = 0;
  for (size_t i = 0; i < launch->arg_count; i++) {
    const whr_arg *arg = &launch->args[i];
    WHR_TRY(remember_arg(checker, slabs, arg, i));
    arg_bytes += arg->kind == WHR_ARG_VALUE ? arg->size : sizeof(void *);
    if (arg->kind == WHR_ARG_LOCAL) local_bytes += arg->size;
  }
  if (arg_bytes > device->max_argument_size)
    return whr_fail(WHR_ERROR_INVALID_ARGUMENT,
                    "its arguments take %" PRIu64 " bytes, and " WHR_DEVICE_FORMAT " allows %zu",
                    arg_bytes, WHR_DEVICE_ARGS(checker->device), device->max_argument_size);
  if (local_bytes + checker->built.local_memory_size > device->local_memory_size)
    return whr_fail(WHR_ERROR_INVALID_ARGUMENT,
                    "it needs %" PRIu64 " bytes of local memory for its arguments and %zu of its "
                    "own, and " WHR_DEVICE_FORMAT " has %" PRIu64,
                    local_bytes, checker->built.local_memory_size, WHR_DEVICE_ARGS(checker->device),
                    device->local_memory_size);
  return WHR_OK;
}

whr_status whr_checker_check_args(whr_checker *checker, const whr_slab_view *slabs,
                                  const whr_launch *launch) {
  whr_status status = check_and_remember_args(checker, slabs, launch);
  if (status != WHR_OK) whr_checker_forget_args(checker);
  return status;
}

#define BAD_RANGE(...) whr_fail(WHR_ERROR_INVALID_RANGE, __VA_ARGS__)

static whr_status apply_required_local(const size_t required[3], whr_range *range) {
  if (!required[0]) return WHR_OK;
  bool given = false, fits = true;
  for (uint32_t d = 0; d < range->dimensions; d++) given |= range->local[d] != 0;
  for (uint32_t d = 0; d < 3; d++) {
    if (!given) range->local[d] = required[d];
    fits &= required[d] == (d < range->dimensions ? range->local[d] : 1);
  }
  if (fits) return WHR_OK;
  return BAD_RANGE("it requires groups of %zu x %zu x %zu", required[0], required[1], required[2]);
}

static whr_status check_local(const whr_checker *checker, const whr_range *range) {
  const whr_device_info *device = &checker->device->info;
  size_t group_size = 1;
  for (uint32_t d = 0; d < range->dimensions; d++) {
    size_t local = range->local[d];
    if (!local != !range->local[0])
      return BAD_RANGE("the local size must be 0 in every dimension or in none");
    if (local > device->max_local_size[d])
      return BAD_RANGE("the local size is %zu in dimension %u, and " WHR_DEVICE_FORMAT
                       " allows %zu",
                       local, d, WHR_DEVICE_ARGS(checker->device), device->max_local_size[d]);
    if (local && range->global[d] % local)
      return BAD_RANGE("the local size %zu does not divide the global size %zu in dimension %u",
                       local, range->global[d], d);
    if (__builtin_mul_overflow(group_size, local, &group_size)) group_size = SIZE_MAX;
  }
  if (group_size <= checker->built.max_group_size) return WHR_OK;
  return BAD_RANGE("a group has %zu work-items, and " WHR_DEVICE_FORMAT " allows this kernel %zu",
                   group_size, WHR_DEVICE_ARGS(checker->device), checker->built.max_group_size);
}

// The largest global size of a dimension.
static size_t max_global(const whr_checker *checker, uint32_t d, size_t local) {
  const whr_device_info *device = &checker->device->info;
  size_t groups = device->max_group_count[d], most;
  if (checker->variant->ignores_offset) {
    // The driver would split a launch beyond the hardware's grid, and the parts differ by offset.
    size_t grid = d == 0 ? INT32_MAX : UINT16_MAX;
    if (grid < groups) groups = grid;
    if (!local) local = 1;
  }
  if (!local) local = device->max_local_size[d];
  return __builtin_mul_overflow(groups, local, &most) ? SIZE_MAX : most;
}

static whr_status check_global(const whr_checker *checker, const whr_range *range) {
  size_t items = 1, max_offset = checker->device->info.max_offset;
  for (uint32_t d = 0; d < range->dimensions; d++) {
    size_t global = range->global[d], offset = range->offset[d];
    size_t most = max_global(checker, d, range->local[d]);
    if (__builtin_mul_overflow(items, global, &items) || offset > SIZE_MAX - global)
      return BAD_RANGE("the range overflows a size_t in dimension %u", d);
    if (global > most)
      return BAD_RANGE("the global size is %zu in dimension %u, and " WHR_DEVICE_FORMAT
                       " allows %zu with this local size",
                       global, d, WHR_DEVICE_ARGS(checker->device), most);
    if (offset > max_offset)
      return BAD_RANGE("the offset is %zu in dimension %u, and " WHR_DEVICE_FORMAT " allows %zu",
                       offset, d, WHR_DEVICE_ARGS(checker->device), max_offset);
    if (offset && checker->variant->ignores_offset)
      return whr_fail(WHR_ERROR_UNSUPPORTED,
                      "its PTX would ignore the offset: compile it with wherry_add_kernels");
  }
  return WHR_OK;
}

static void remember_range(whr_checker *checker, const whr_range *range) {
  // Below this in each dimension, the product cannot overflow.
  size_t safe = (size_t)1 << (63 / range->dimensions);
  checker->dimensions = range->dimensions;
  for (uint32_t d = 0; d < range->dimensions; d++) {
    size_t local = range->local[d], most = max_global(checker, d, local);
    size_t divisor = local ? local : 1, global = range->global[d];
    if (most > safe) most = safe;
    checker->range[d] =
        (whr_dimension_memo){local, divisor, most, global - 1 < most ? global : divisor};
  }
}

whr_status whr_checker_check_range(whr_checker *checker, whr_range *range, bool *out_empty) {
  WHR_TRY(whr_check_dimensions(range));
  WHR_TRY(apply_required_local(checker->signature->required_local, range));
  WHR_TRY(check_local(checker, range));
  *out_empty = false;
  for (uint32_t d = 0; d < range->dimensions; d++) *out_empty |= range->global[d] == 0;
  if (!*out_empty) WHR_TRY(check_global(checker, range));
  remember_range(checker, range);
  return WHR_OK;
}
