// The lock, the live objects, violations and settings.
//
// One lock guards every field of every struct in this driver, unless a comment says otherwise.
// It is dropped to sleep, to build, to run a command, and briefly when a handle is claimed.
#ifndef ZT_CORE_H
#define ZT_CORE_H

#include "newer_api.h"
#include "wherry_ze_test.h"

#include <uthash.h>

#define ZT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { ZT_DEVICES = 2 };

typedef enum zt_kind {
  ZT_KIND_driver,
  ZT_KIND_device,
  ZT_KIND_context,
  ZT_KIND_allocation,
  ZT_KIND_queue,
  ZT_KIND_fence,
  ZT_KIND_list,
  ZT_KIND_pool,
  ZT_KIND_event,
  ZT_KIND_module,
  ZT_KIND_log,
  ZT_KIND_kernel,
  ZT_KINDS
} zt_kind;

/// The first member of whatever a handle points to.
typedef struct zt_object {
  struct zt_object *self; // The key in the table of live objects.
  zt_kind kind;
  uint64_t serial; // Tells this object from an earlier one at the same address.
  struct zt_context *context;
  struct zt_object *parent; // Must outlive this object.
  size_t children;
  size_t users; // Commands in flight and waiting threads.
  bool claimed; // A thread is in a call that needs the handle to itself.
  UT_hash_handle hh;
} zt_object;

/// Fixed once the driver is loaded. README.md describes each.
typedef struct zt_settings {
  uint64_t seed, polls, lose_at, stuck_ms, wrap_us, memory, leaks, peer;
  bool current;
} zt_settings;

extern zt_settings zt_config;
extern wherry_ze_test_counters zt_counters;
extern bool zt_held;
/// The value of `launches_executed` at which the device is lost, or 0.
extern uint64_t zt_lose_at;

/// Reads the environment once. False, with a line on stderr, if a value is bad.
bool zt_configure(void);

void zt_lock(void);
void zt_unlock(void);
/// Sleeps until `zt_wake` or until `zt_now` reaches `deadline`.
void zt_sleep(uint64_t deadline);
void zt_wake(void);
uint64_t zt_now(void);
/// A seeded number below `bound`.
size_t zt_random(size_t bound);
void zt_shuffle(void **items, size_t count);

/// These end the process when memory runs out: no test could go on.
void *zt_alloc(size_t size);
void *zt_resize(void *memory, size_t size);
void *zt_copy(const void *bytes, size_t size);

/// Prints a line that is not the client's fault.
__attribute__((format(printf, 1, 2))) void zt_note(const char *format, ...);
__attribute__((format(printf, 2, 3))) void zt_report(const char *rule, const char *format, ...);

/// Returns `ZE_RESULT_ERROR_<code>` and reports that `rule` was broken, unless `condition` holds.
#define ZT_REQUIRE(condition, code, rule, ...)                                                     \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      zt_report(rule, __VA_ARGS__);                                                                \
      return ZE_RESULT_ERROR_##code;                                                               \
    }                                                                                              \
  } while (0)

#define ZT_TRY(call)                                                                               \
  do {                                                                                             \
    ze_result_t tried = (call);                                                                    \
    if (tried != ZE_RESULT_SUCCESS) return tried;                                                  \
  } while (0)

#define ZT_POINTER(pointer)                                                                        \
  ZT_REQUIRE(pointer, INVALID_NULL_POINTER, "argument", "%s is null", #pointer)

#define ZT_STRUCT(pointer, type)                                                                   \
  ZT_REQUIRE((pointer) && (pointer)->stype == ZE_STRUCTURE_TYPE_##type, INVALID_ARGUMENT, "stype", \
             "the struct is null, or its stype is not ZE_STRUCTURE_TYPE_" #type)

/// Begins an entry point: holds the lock, and any claim, until the function returns.
#define ZT_LOCK_AS(name) __attribute__((cleanup(zt_leave), unused)) int entered = zt_enter(name)
/// The same for a call of the API, which a test may have fail here.
#define ZT_ENTER_AS(name)                                                                          \
  ZT_LOCK_AS(name);                                                                                \
  ZT_TRY(zt_fault(name))
#define ZT_ENTER ZT_ENTER_AS(__func__)
ze_result_t zt_fault(const char *call);
int zt_enter(const char *call);
void zt_leave(const int *entered);

/// Declares `name`, the live object behind `handle`, or returns an error.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator.
#define ZT_GET(kind, name, handle)                                                                 \
  struct zt_##kind *name = zt_get(handle, ZT_KIND_##kind);                                         \
  if (!name) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE
// NOLINTEND(bugprone-macro-parentheses)
void *zt_get(const void *handle, zt_kind kind);

/// As ZT_GET, for a call that no other thread may make on the handle meanwhile. It drops the lock
/// for a moment, so it comes before every other look-up.
#define ZT_CLAIM(kind, name, handle)                                                               \
  ZT_GET(kind, name, handle);                                                                      \
  ZT_TRY(zt_claim((zt_object *)(name)))
ze_result_t zt_claim(zt_object *object);
ze_result_t zt_check_unclaimed(const zt_object *object);
/// A number that no other thread has had.
uint64_t zt_thread(void);

void *zt_object_create(zt_kind kind, size_t size, zt_object *parent);
/// Whether `object`, which may dangle, was made before `zt_serial` gave `serial` and still lives.
bool zt_object_survives(const zt_object *object, uint64_t serial);
uint64_t zt_serial(void);
ze_result_t zt_check_idle(const zt_object *object);
ze_result_t zt_check_destroy(const zt_object *object);
ze_result_t zt_check_context(const zt_object *object, const struct zt_context *context);
/// Ends the handle. The memory goes with the last child.
void zt_object_destroy(zt_object *object);
/// Lists what lives in `context`, as in "2 event, 1 module".
void zt_describe_contents(const struct zt_context *context, char *text, size_t size);

/// The struct of type `stype` in a pNext chain, or NULL.
void *zt_find_next(const void *next, uint32_t stype);
/// Settles a count in Level Zero's two-call idiom, and returns how many items to write.
uint32_t zt_enumerate(uint32_t *count, const void *items, uint32_t available);
/// The same idiom for bytes.
ze_result_t zt_return_bytes(size_t *size, void *out, const void *bytes, size_t available);

#endif
