// Drives the plugin without the runtime. Its objects are linked into the test, which can so
// replace an entry of `lz` to watch a driver call or make it fail.
#ifndef WHR_TESTS_LEVEL_ZERO_DIRECT_H
#define WHR_TESTS_LEVEL_ZERO_DIRECT_H

// Before cmocka, whose macro `fail` would hide the host's function.
#include "kernels/kernels.h"
#include "plugins/level_zero/stream.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

typedef struct direct_state {
  const whr_plugin *plugin;
  lz_loader real; // `lz` as the plugin filled it
  whr_plugin_module basic;
  char message[4096];
  unsigned warnings;

  // Made for each test: a context of all devices, and a stream on the first.
  whr_plugin_context *context;
  whr_plugin_device *device;
  whr_plugin_stream *stream;
} direct_state;

extern direct_state direct;

int direct_start(void **state);
int direct_open(void **state);
int direct_close(void **state);

#define direct_test(name) cmocka_unit_test_setup_teardown(name, direct_open, direct_close)

#define must(call)                                                                                 \
  do {                                                                                             \
    if ((call) != WHR_OK) fail_msg("%s: %s", #call, direct.message);                               \
  } while (0)

#define must_fail(call, status, text)                                                              \
  do {                                                                                             \
    assert_int_equal(call, status);                                                                \
    if (!strstr(direct.message, text)) fail_msg("no '%s' in: %s", text, direct.message);           \
  } while (0)

whr_status direct_build(whr_plugin_build build, whr_plugin_program **out_program);
whr_plugin_program *direct_build_basic(void);

/// Links modules of these kinds. An exporter has the stamp 77.
whr_status direct_link(size_t count, const test_module_kind *kinds,
                       whr_plugin_program **out_program);

/// Builds a second program from the native binary of `program`.
whr_plugin_program *direct_reload(whr_plugin_program *program);

whr_plugin_kernel *direct_kernel(whr_plugin_program *program, const char *name);
void *direct_alloc(whr_plugin_device *device, whr_memory_kind kind, size_t size);
void direct_finish(whr_plugin_stream *stream);

/// Launches `add`: p[id] += amount.
whr_status direct_add(whr_plugin_kernel *add, whr_range range, int *p, int amount);

/// Runs one work-item of a kernel whose only argument is `out`, and waits.
void direct_run(whr_plugin_program *program, const char *name, void *out);

static inline whr_range direct_line(size_t size) {
  return (whr_range){.dimensions = 1, .global = {size}};
}

#endif
