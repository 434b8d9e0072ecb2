// Checking a launch's arguments and range against the kernel and the device.
//
// A full check leaves a memo of what it accepted. A launch that fits the memo needs no other check,
// and testing that takes a few instructions an argument or dimension.
#ifndef WHR_RUNTIME_CHECK_H
#define WHR_RUNTIME_CHECK_H

#include "runtime/device.h"
#include "runtime/image.h"
#include "runtime/memory.h"

#include <wherry/queue.h>

#include <string.h>

/// Accepts an argument of this kind and size whose `data` is from `low` to `low + span`.
typedef struct whr_arg_memo {
  uint64_t kind_and_size;
  uintptr_t low, span;
} whr_arg_memo;

/// Accepts this local size with no offset, and a global size up to `max_global`.
typedef struct whr_dimension_memo {
  size_t local, divisor, max_global;
  size_t usual_global; ///< one of those, which needs no division
} whr_dimension_memo;

typedef struct whr_checker {
  size_t arg_count;
  size_t memo_count; ///< the same, but SIZE_MAX for none
  whr_arg_memo *args;
  uint64_t dimensions; ///< wider than a range's, so that one value matches none
  whr_dimension_memo range[3];

  const whr_device *device;
  const whr_variant *variant;
  const whr_signature *signature;
  whr_plugin_kernel_info built;
} whr_checker;

/// `memos` has room for each argument of the built kernel.
void whr_checker_init(whr_checker *checker, const whr_device *device, const whr_variant *variant,
                      const whr_signature *signature, const whr_plugin_kernel_info *built,
                      whr_arg_memo *memos);

/// Call it when the slabs have changed.
void whr_checker_forget_args(whr_checker *checker);

static inline uint64_t whr_arg_kind_and_size(const whr_arg *arg) {
  _Static_assert(offsetof(whr_arg, data) == sizeof(uint64_t), "the two fields are one word");
  uint64_t word;
  memcpy(&word, arg, sizeof word);
  return word;
}

static inline bool whr_checker_knows_args(const whr_checker *checker, const whr_launch *launch) {
  size_t left = launch->arg_count;
  const whr_arg *arg = launch->args;
  const whr_arg_memo *memo = checker->args;
  if (WHR_UNLIKELY(left != checker->memo_count || !arg)) return !(left | checker->arg_count);
  // Unrolled, a few arguments cost no loop.
  for (;; arg += 4, memo += 4) {
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
      if (WHR_UNLIKELY(whr_arg_kind_and_size(&arg[i]) != memo[i].kind_and_size ||
                       (uintptr_t)arg[i].data - memo[i].low > memo[i].span))
        return false;
      if (--left == 0) return true;
    }
  }
}

static inline bool whr_checker_knows_range(const whr_checker *checker, const whr_range *range) {
  if (range->dimensions != checker->dimensions) return false;
  // Unrolled, the usual one dimension costs no loop.
#pragma GCC unroll 3
  for (uint32_t d = 0; d < 3; d++) {
    const whr_dimension_memo *memo = &checker->range[d];
    if (range->local[d] != memo->local || range->offset[d]) return false;
    if (WHR_UNLIKELY(range->global[d] != memo->usual_global) &&
        (range->global[d] - 1 >= memo->max_global || range->global[d] % memo->divisor))
      return false;
    if (d + 1 == checker->dimensions) break;
  }
  return true;
}

static inline whr_status whr_check_dimensions(const whr_range *range) {
  if (range->dimensions >= 1 && range->dimensions <= 3) return WHR_OK;
  return whr_fail(WHR_ERROR_INVALID_RANGE, "the range has %u dimensions: it needs 1, 2 or 3",
                  range->dimensions);
}

/// The part of the check that needs no built kernel: the count, kinds and sizes.
whr_status whr_check_signature(const whr_signature *signature, const whr_launch *launch);

whr_status whr_checker_check_args(whr_checker *checker, const whr_slab_view *slabs,
                                  const whr_launch *launch);

/// Fills in the local size if the kernel requires one. `*out_empty` says that there is no work.
whr_status whr_checker_check_range(whr_checker *checker, whr_range *range, bool *out_empty);

#endif
