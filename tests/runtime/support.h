// What the runtime's tests share. They use the public API only.
#ifndef WHR_TESTS_RUNTIME_SUPPORT_H
#define WHR_TESTS_RUNTIME_SUPPORT_H

#include "kernels/kernels.h"
#include "mock/mock.h"

#include <wherry/wherry.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define OK(call) expect_status(call, WHR_OK, (const char *[]){NULL}, #call, __FILE__, __LINE__)

/// The call fails with WHR_ERROR_<STATUS>, and the message holds each of the given texts.
#define FAILS(call, STATUS, ...)                                                                   \
  expect_status(call, WHR_ERROR_##STATUS, (const char *[]){__VA_ARGS__, NULL}, #call, __FILE__,    \
                __LINE__)

void expect_status(whr_status actual, whr_status expected, const char *const *texts,
                   const char *call, const char *file, int line);

/// A test that begins with `open_fixture` and ends with `close_fixture`.
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_fixture, close_fixture)
#define DEFINE_TEST(name) static void name(void **state __attribute__((unused)))

enum { SLOTS = 4096 };

/// A context with one in-order queue and SLOTS zeroed words of device memory.
typedef struct station {
  whr_context *context;
  whr_device *device;
  whr_queue *queue;
  uint32_t *slots;
} station;

extern const mock_control *mock; ///< NULL on a real driver
extern station here;             ///< on the first device
extern whr_image *basic;         ///< `test_basic`

int open_fixture(void **state);

/// Also releases what the `kept_` functions gave. On the mock, it ends with `expect_mock_empty`.
int close_fixture(void **state);

/// Asserts that no promise was broken, and that the mock's objects go. A thread of the runtime may
/// be the one that lets go of them.
void expect_mock_empty(void);

whr_device *device_at(size_t index);
whr_device_info info_of(whr_device *device);

/// The context has `device_count` devices from `first` on; the queue is on the last of them.
station open_station(size_t first, size_t device_count);
void close_station(station *closed);

/// Another queue and other slots in the same context. They are kept.
station kept_station(const station *beside, whr_device *device, uint64_t flags);

whr_image *new_image(const void *data, size_t size, const char *name);
whr_kernel *new_kernel(whr_image *image, const char *name);

/// The kernel `name` of a new `test_stamped` image, which is called "stamp <stamp>".
whr_kernel *new_stamped(unsigned stamp, bool other, const char *name);

whr_kernel *kept(whr_kernel *kernel);
whr_kernel *kept_basic(const char *name);
whr_kernel *kept_stamp(unsigned stamp);

/// Where to put an event that the fixture releases.
whr_event **kept_event(void);

void *new_memory(const station *at, whr_memory_kind kind, size_t size);

#define VALUE(type, value) whr_arg_value(&(type){value}, sizeof(type))
#define ARGS(...) COUNT(((whr_arg[]){__VA_ARGS__})), ((whr_arg[]){__VA_ARGS__})
#define RANGE_1D(global, local) ((whr_range){1, {global}, {local}, {0}})
#define ONE_ITEM RANGE_1D(1, 1)
#define LAUNCH(kernel, range, ...)                                                                 \
  (&(whr_launch){sizeof(whr_launch), kernel, range, ARGS(__VA_ARGS__)})

/// Launches `stamp` or `stamp_add` on a slot. It asserts nothing, so threads may call it.
whr_status launch_stamp(const station *at, whr_kernel *kernel, uint32_t slot);

/// Adds to a slot with `add`, after `dep` unless that is NULL.
whr_status launch_add(whr_queue *queue, whr_kernel *add, uint32_t *slot, int amount, whr_event *dep,
                      whr_event **out_event);

/// Copies to the host on the station's queue, and waits for that queue.
void read_memory(const station *at, void *host, const void *memory, size_t size);
uint32_t read_slot(const station *at, uint32_t slot);

bool has_finished(whr_event *event);
whr_cache_stats cache_of(const station *at);
whr_memory_stats pool_of(const station *at);
void limit_cache(const station *at, size_t max_programs, size_t max_bytes);

/// Bytes that `malloc` has out.
size_t heap_in_use(void);

/// Runs `body(0)` to `body(count - 1)` on threads that start together, and asserts that each gave
/// WHR_OK. `meanwhile` runs on the calling thread, unless it is NULL.
void run_threads(size_t count, whr_status (*body)(size_t index), void (*meanwhile)(void));

#endif
