// Launches kernels through the C API alone, which keeps the compiler's tests quick to compile.
#pragma once

#include <sycl/detail/kernel_entry.hpp>
#include <wherry/wherry.h>

#include <stdio.h>
#include <stdlib.h>

inline void require(whr_status status) {
  if (status == WHR_OK) return;
  (void)fprintf(stderr, "%s\n", whr_last_error());
  _Exit(1);
}

struct WHR_SYCL_HIDDEN rig {
  whr_context *context = nullptr;
  whr_queue *queue = nullptr;

  rig() {
    require(whr_context_create(nullptr, &context));
    require(whr_queue_create(context, nullptr, &queue));
  }
  rig(const rig &) = delete;
  ~rig() {
    whr_queue_release(queue);
    whr_context_release(context);
  }

  template <class T> T *allocate(size_t count = 1) {
    void *memory = nullptr;
    require(whr_memory_alloc(context, nullptr, WHR_MEMORY_DEVICE, count * sizeof(T), 0, &memory));
    return static_cast<T *>(memory);
  }
  void release(void *memory) { require(whr_memory_free(context, memory)); }

  template <class T> void copy(T *to, const T *from, size_t count = 1) {
    require(whr_queue_copy(queue, to, from, count * sizeof(T), 0, nullptr, nullptr));
    require(whr_queue_wait(queue));
  }

  /// Runs one work-item, with local memory if `Local` is not 0.
  template <class Name = sycl::detail::unnamed_kernel, size_t Local = 0, class Body>
  WHR_SYCL_HIDDEN void run(const Body &body) {
    whr_arg args[] = {whr_arg_value(&body, sizeof body),
                      whr_arg_local(Local + sycl::detail::local_memory_slack)};
    whr_launch launch = {sizeof launch, nullptr, {}, Local ? 2 : 1, args};
    launch.range.dimensions = 1;
    launch.range.global[0] = 1;
    if constexpr (Local != 0)
      require(sycl::detail::find_group_kernel<Name, Body, Body>(&launch.kernel));
    else
      require(sycl::detail::find_kernel<Name, Body, Body>(&launch.kernel));
    require(whr_queue_launch(queue, &launch, 0, nullptr, nullptr));
    require(whr_queue_wait(queue));
  }

  /// What `function` returns on the device.
  template <class Name = sycl::detail::unnamed_kernel, class Function>
  WHR_SYCL_HIDDEN int value_of(Function function) {
    int *result = allocate<int>();
    run<Name>([=] { *result = function(); });
    int value = 0;
    copy(&value, result);
    release(result);
    return value;
  }
};
