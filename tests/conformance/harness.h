// Drives a plugin as the runtime would, keeping the promises that plugin.h makes on its behalf.
// A helper that fails ends the running test.
#ifndef WHR_TESTS_HARNESS_H
#define WHR_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>
#include <wherry/plugin.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

extern const whr_plugin *plugin;
extern void *plugin_library;

/// Loads and starts the plugin, telling it that the runtime has this ABI.
whr_status plugin_start(const char *path, uint32_t abi_version);
/// What the plugin last gave to `host->fail` on this thread.
const char *plugin_message(void);

// Unlike cmocka's assertions, these also work in the threads of `run_threads`.
#define OK(call) check_status(call, WHR_OK, #call, __FILE__, __LINE__)
/// The status must also have gone through `host->fail`, with a message.
#define FAILS(status, call) check_status(call, status, #call, __FILE__, __LINE__)
#define EQUAL(got, wanted)                                                                         \
  check_equal((uint64_t)(got), (uint64_t)(wanted), #got, __FILE__, __LINE__)
#define NOT_NULL(pointer) check_pointer(pointer, #pointer, __FILE__, __LINE__)
void check_status(whr_status got, whr_status wanted, const char *what, const char *file, int line);
void check_equal(uint64_t got, uint64_t wanted, const char *what, const char *file, int line);
__attribute__((returns_nonnull)) void *check_pointer(void *pointer, const char *what,
                                                     const char *file, int line);

#define MAX_THREADS 8
/// Runs `body` in `count` threads that start together, and joins them.
void run_threads(size_t count, void (*body)(size_t index, void *data), void *data);

/// A context, and what a test has made in it. Each thread may use it for objects of its own, but
/// not while another allocates or frees.
typedef struct scope scope;

/// A stream. It is flushed as seldom as the contract allows.
typedef struct lane {
  scope *scope;
  const whr_plugin_device_desc *device;
  whr_plugin_stream *stream;
  size_t unflushed;
} lane;

typedef struct instance {
  whr_plugin_kernel *kernel;
  whr_plugin_kernel_info info;
  uint64_t changes; ///< of the scope's allocations, when it was last told of them
} instance;

typedef struct code {
  whr_format format;
  const void *fatbin;
  size_t size;
} code;

scope *scope_create(size_t device_count, const whr_plugin_device_desc *const *devices);
whr_plugin_context *scope_context(const scope *in);
/// Waits for its streams, and destroys all that it owns, apart from programs that were kept.
void scope_clear(scope *in);
/// Accepts NULL.
void scope_destroy(scope *in);

// The scope owns what these give. The functions that destroy are for doing so early.

void *host_block(scope *in, size_t size); ///< ordinary memory, zeroed
whr_status try_allocate(scope *in, const whr_plugin_device_desc *device, whr_memory_kind kind,
                        size_t size, void **out_pointer);
void *allocate(const lane *on, whr_memory_kind kind, size_t size);
void deallocate(scope *in, void *pointer);

/// A place for a command's `out_event`.
whr_plugin_event **event_slot(scope *in);
void event_drop(whr_plugin_event **slot);

lane *lane_create(scope *in, const whr_plugin_device_desc *device, uint64_t flags);
void lane_destroy(lane *on);

/// Fills in `struct_size`, and `options` if they are NULL.
whr_status try_build(const lane *on, whr_plugin_build build, whr_plugin_program **out_program);
whr_plugin_program *build_module(const lane *on, whr_plugin_module module);
/// False if the fat binary has no variant in the format that the device can take.
bool device_takes(const whr_plugin_device_desc *device, code source);
whr_plugin_program *build_code(const lane *on, code source, uint64_t flags);
whr_plugin_program *build_stamped(const lane *on, whr_format format, unsigned stamp, bool other,
                                  uint64_t flags);
whr_plugin_module spirv_module(scope *in, test_module_kind kind, unsigned stamp);
/// The program then survives `scope_clear`.
void program_keep(scope *in, whr_plugin_program *program);
/// With its instances.
void program_drop(scope *in, whr_plugin_program *program);

instance *instance_create(scope *in, whr_plugin_program *program, const char *name);

// Commands. `out_event` may be NULL, except for a mark.

#define VALUE(type, ...) ((whr_arg){WHR_ARG_VALUE, sizeof(type), &(type){__VA_ARGS__}})
#define POINTER(pointer) ((whr_arg){WHR_ARG_POINTER, 0, pointer})
#define LOCAL(size) ((whr_arg){WHR_ARG_LOCAL, (uint32_t)(size), NULL})
#define ARGS(...) ((whr_arg[]){__VA_ARGS__})
/// One dimension, in groups of one.
#define ITEMS(count) (&(whr_range){.dimensions = 1, .global = {count}, .local = {1}})

/// Tells the kernel of the allocations if they have changed. `launch` does this itself.
void list_allocations(const lane *on, instance *kernel);
void launch(lane *on, instance *kernel, const whr_range *range, const whr_arg *args,
            whr_plugin_event **out_event);
void copy(lane *on, void *to, const void *from, size_t size, whr_plugin_event **out_event);
void fill(lane *on, void *to, const void *pattern, size_t pattern_size, size_t size,
          whr_plugin_event **out_event);
void mark(lane *on, whr_plugin_event **out_event);
void flush(lane *on);
void wait_event(lane *on, whr_plugin_event *event);
/// Waits on a mark.
void finish(lane *on);
/// Copies, and waits.
void transfer(lane *on, void *to, const void *from, size_t size);
/// Zeroed device memory.
void *zeroed(lane *on, size_t size);
uint32_t read_u32(lane *on, const void *from);
bool has_finished(whr_plugin_event *event);

#endif
