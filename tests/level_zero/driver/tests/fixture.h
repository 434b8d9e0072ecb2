// What the tests of the driver share. Each test gets a context, a list and a pool; what it makes
// through these helpers is destroyed after it, and nothing may be left or reported unexpectedly.
#ifndef ZT_TESTS_FIXTURE_H
#define ZT_TESTS_FIXTURE_H

#include "../newer_api.h"
#include "../wherry_ze_test.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define FOREVER UINT64_MAX
#define OK(call) assert_int_equal(call, ZE_RESULT_SUCCESS)
#define NOT_READY(call) assert_int_equal(call, ZE_RESULT_NOT_READY)
#define FAILS(code, call) assert_int_equal(call, ZE_RESULT_ERROR_##code)
/// `call` returns an error and prints exactly one line, which names `rule`.
#define VIOLATES(rule, call) (capture_stderr(), expect_violation(rule, call, __FILE__, __LINE__))
/// A descriptor or an output struct with its stype.
#define DESC(type, stype_name, ...) (&(type){.stype = ZE_STRUCTURE_TYPE_##stype_name, __VA_ARGS__})

/// Defines a test of `group`, which the command line selects.
#define TEST(group, name)                                                                          \
  static void name(void **state);                                                                  \
  __attribute__((constructor)) static void add_##name(void) { add_test(#group, #name, name); }     \
  static void name(__attribute__((unused)) void **state)

typedef struct bytes {
  uint8_t *data;
  size_t size;
} bytes;

/// As in kernels.cl.
typedef struct closure {
  char tag;
  struct {
    int value;
    int *targets[2];
  } inner;
  uint64_t number;
} closure;

extern const wherry_ze_test_control *control;
extern bool current_api;
extern ze_driver_handle_t driver;
extern ze_device_handle_t devices[2];
extern ze_context_handle_t context;
extern ze_command_list_handle_t list; // Immediate, on the first device's compute engine.
extern ze_event_pool_handle_t pool;   // Host visible, with timestamps.

void add_test(const char *group, const char *name, CMUnitTestFunction function);
void capture_stderr(void);
void expect_violation(const char *rule, ze_result_t result, const char *file, int line);

/// Destroys `handle` after the test, unless `destroy_now` already has.
typedef enum kind { CONTEXT, MEMORY, QUEUE, FENCE, LIST, POOL, EVENT, MODULE, KERNEL, HEAP } kind;
void *own(kind what, void *handle);
ze_result_t destroy_now(void *handle);

/// Makes a second context, which becomes `context`. Whatever is made next belongs to it.
void switch_context(void);
ze_command_list_handle_t new_list(int device, uint32_t ordinal, uint32_t flags,
                                  ze_command_queue_mode_t mode);
ze_command_list_handle_t another_list(void);
ze_command_list_handle_t new_regular_list(void);
ze_command_queue_handle_t new_queue(uint32_t ordinal);
ze_fence_handle_t new_fence(ze_command_queue_handle_t queue);
ze_event_pool_handle_t new_pool(ze_event_pool_flags_t flags, const void *next);
ze_event_handle_t new_event_in(ze_event_pool_handle_t from, ze_event_scope_flags_t signal);
ze_event_handle_t new_event(void);
/// Host and shared memory comes zeroed.
int *new_ints(ze_memory_type_t type, size_t count);
/// 5 GB of shared memory.
int *new_huge(void);

bytes read_spirv(const char *name);
ze_module_desc_t module_desc(ze_module_format_t format, bytes input);
ze_module_handle_t new_module_from(const ze_module_desc_t *desc);
ze_module_handle_t new_module(const char *name, const char *flags);
bytes native_binary(ze_module_handle_t module);
/// With groups of one item, unless the kernel requires another size.
ze_kernel_handle_t new_kernel_in(ze_module_handle_t module, const char *name);
ze_kernel_handle_t new_kernel(const char *name);
/// Sets the arguments of a kernel that takes a pointer and an int.
ze_kernel_handle_t with_arguments(ze_kernel_handle_t kernel, int *out, int value);

/// One group. The events may be NULL.
ze_result_t launch(ze_command_list_handle_t on, ze_kernel_handle_t kernel, ze_event_handle_t signal,
                   ze_event_handle_t wait);
ze_result_t put(ze_command_list_handle_t on, int *out, int value, ze_event_handle_t signal,
                ze_event_handle_t wait);
void finish(ze_command_list_handle_t on);
void run(ze_kernel_handle_t kernel);

#endif
