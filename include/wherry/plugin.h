/// The plugin ABI: one table of functions between the runtime and a driver.
///
/// A plugin is a shared library called `libwherry-<backend>.so` that exports `whr_plugin_init` and
/// does not link libwherry. It knows its driver and holds no policy: the runtime chooses variants,
/// caches, pools, and checks every argument and range against what the plugin has reported.
///
/// Growth: a plugin works with every runtime of its `WHR_PLUGIN_ABI_VERSION`, older or newer.
/// - Structs begin with their size and grow at the end, and a zero in a new field means "as
///   before". Test with `WHR_PLUGIN_HAS` before touching a field that a later revision has added to
///   one of the runtime's structs. Those without a size never change.
/// - Each addition raises `WHR_PLUGIN_ABI_REVISION`. The runtime passes no flag, kind or format
///   that is newer than the table's `abi_revision`. It ignores what is newer than its own, so a
///   plugin that cannot do without such a thing looks at `host->abi_revision`.
/// - The version changes only if something loses its meaning. Even then `whr_plugin_init`, the
///   host's fields up to `fail` and the table's up to `abi_revision` stay as they are.
///
/// Errors: a failing entry returns `host->fail(...)`, naming the driver's call and code, and leaves
/// nothing behind: no part of a command that failed may run after the return. The runtime acts on
/// `WHR_ERROR_OUT_OF_DEVICE_MEMORY` and `WHR_ERROR_OUT_OF_HOST_MEMORY` (makes room and tries
/// again), `WHR_ERROR_BUILD` (remembers it) and `WHR_ERROR_DEVICE_LOST` (gives the context up). A
/// command that fails while it runs is a loss. After a loss the `destroy` and `free` entries must
/// still work, and nothing may wait for ever.
///
/// Threads: any entry may be called from any thread, at the same time as any other, except that
/// - the entries that take a stream are called one at a time for that stream, `stream_finish`
///   and `native_get` apart, and the entries that take a kernel likewise for that kernel;
/// - `context_destroy`, and every other `destroy`, comes after all other calls on its object.
/// Several threads may wait on, query and profile one event at once.
///
/// Lifetimes: the runtime destroys kernels before their program, a stream's events before the
/// stream, and everything before the context. It destroys no kernel or program and frees no memory
/// while a command that uses it is unfinished.
#ifndef WHERRY_PLUGIN_H
#define WHERRY_PLUGIN_H

#include <wherry/device.h>
#include <wherry/log.h>

#define WHR_PLUGIN_ABI_VERSION 1
#define WHR_PLUGIN_ABI_REVISION 0

/// Whether the struct at `pointer`, of type `type`, is large enough to have `field`.
#define WHR_PLUGIN_HAS(type, pointer, field)                                                       \
  ((pointer)->struct_size >= offsetof(type, field) + sizeof((pointer)->field))

/// `memory_alloc` gives at least this alignment.
#define WHR_PLUGIN_ALIGNMENT 128

// Each plugin defines these for itself. The runtime only hands them back.
typedef struct whr_plugin_device whr_plugin_device;
typedef struct whr_plugin_context whr_plugin_context;
typedef struct whr_plugin_stream whr_plugin_stream;
typedef struct whr_plugin_event whr_plugin_event;
typedef struct whr_plugin_program whr_plugin_program;
typedef struct whr_plugin_kernel whr_plugin_kernel;
typedef struct whr_plugin_graph whr_plugin_graph;

/// What the runtime lends a plugin. It lasts as long as the process.
typedef struct whr_plugin_host {
  size_t struct_size;
  uint32_t abi_version, abi_revision;
  /// Sets the calling thread's error message and returns `status`.
  whr_status (*fail)(whr_status status, const char *format, ...)
      __attribute__((format(printf, 2, 3)));
  void (*log)(whr_log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
} whr_plugin_host;

/// The first step of `whr_plugin_init`. `WHR_ERROR_UNSUPPORTED` if the runtime has another ABI.
static inline whr_status whr_plugin_check_host(const whr_plugin_host *host) {
  if (host->abi_version == WHR_PLUGIN_ABI_VERSION) return WHR_OK;
  // In brackets, as test frameworks have a macro of that name.
  return (host->fail)(WHR_ERROR_UNSUPPORTED,
                      "the plugin has ABI version %d, and the runtime has %u",
                      WHR_PLUGIN_ABI_VERSION, host->abi_version);
}

typedef enum whr_plugin_device_flags {
  /// Memory that a kernel reaches other than by a pointer argument must be named in
  /// `kernel_set_allocations`.
  WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS = 1 << 0,
  /// `stream_copy` may read ordinary host memory when called, not when the copy's turn comes.
  WHR_PLUGIN_DEVICE_READS_HOST_EARLY = 1 << 1,
  /// A shared allocation moves as a whole, so unrelated blocks must not be cut from one.
  WHR_PLUGIN_DEVICE_MOVES_WHOLE_ALLOCATIONS = 1 << 2,
  /// The driver's handle of a stream must not be used by two threads at once.
  WHR_PLUGIN_DEVICE_EXCLUSIVE_STREAMS = 1 << 3,
  /// In a context that has only an ancestor of this sub-device, its work runs on that ancestor.
  WHR_PLUGIN_DEVICE_NEEDS_OWN_CONTEXT = 1 << 4,
  /// `program_build` links several PTX modules. Without this they come merged into one.
  WHR_PLUGIN_DEVICE_LINKS_PTX = 1 << 5,
  /// PTX for NVIDIA's OpenCL runs only because the plugin rewrites it, so a cubin that was
  /// assembled from such PTX must not be chosen.
  WHR_PLUGIN_DEVICE_ADAPTS_PTX = 1 << 6,
  /// After the exit handlers that its first context or build registers, the driver can only build
  /// and run what it has before.
  WHR_PLUGIN_DEVICE_COMPILES_NOTHING_NEW_AT_EXIT = 1 << 7,
  /// It cannot even build that, and after the handlers that loading it registers, it runs no
  /// kernel.
  WHR_PLUGIN_DEVICE_STOPS_AT_EXIT = 1 << 8
} whr_plugin_device_flags;

/// One device. It and all that it points to last as long as the process.
typedef struct whr_plugin_device_desc {
  size_t struct_size;
  whr_plugin_device *handle;
  /// Devices that can share a context point to the same struct. The runtime fills in `backend`, and
  /// reads a NULL `extensions` or `profile` as "".
  const whr_platform_info *platform;
  /// The runtime fills in `platform`, `backend`, `index` and `parent`. No string before
  /// `version` is NULL.
  const whr_device_info *info;
  /// Why the device cannot be used, or NULL. If set, only `info->name` and `info->type` are read.
  const char *unusable;
  uint64_t flags;          ///< `whr_plugin_device_flags`
  size_t max_fill_pattern; ///< a power of two
  /// Once a context holds an allocation above this size, its programs are built with
  /// `WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS`. 0 if the driver needs no such thing.
  uint64_t large_allocation_size;
} whr_plugin_device_desc;

typedef struct whr_plugin_module {
  whr_format format; ///< one that the device takes; SPIR-V is in the host's byte order
  const void *data;  ///< aligned to 8; PTX and OpenCL C have a NUL at `data[size]`
  size_t size;
} whr_plugin_module;

typedef enum whr_plugin_build_flags {
  WHR_PLUGIN_BUILD_LARGE_ALLOCATIONS = 1 << 0
} whr_plugin_build_flags;

/// Valid during `program_build` only.
typedef struct whr_plugin_build {
  size_t struct_size;
  size_t module_count; ///< several SPIR-V modules are linked; their kernels' names are distinct
  const whr_plugin_module *modules;
  const char *options; ///< for the driver's compiler; never NULL
  uint64_t flags;      ///< `whr_plugin_build_flags`
} whr_plugin_build;

/// The runtime zeroes it and sets `struct_size`; `kernel_create` fills the rest.
typedef struct whr_plugin_kernel_info {
  size_t struct_size;
  size_t arg_count;
  size_t max_group_size;
  size_t preferred_group_multiple;
  size_t local_memory_size; ///< without local arguments
  // From here on, what the driver does not say stays 0.
  size_t private_memory_size;    ///< of one work-item
  size_t required_group_size[3]; ///< as the kernel was compiled
  uint32_t max_sub_group_size;   ///< in a group of `max_group_size` items
  uint32_t max_sub_groups;       ///< in one group
  uint32_t required_sub_group_size;
  uint32_t required_sub_groups;
  uint32_t register_count; ///< of one work-item
} whr_plugin_kernel_info;

/// Nanoseconds on one clock a device that does not wrap; `submit <= start <= end`.
typedef struct whr_plugin_times {
  uint64_t submit, start, end;
} whr_plugin_times;

typedef enum whr_plugin_stream_flags {
  WHR_PLUGIN_STREAM_PROFILING = 1 << 0
} whr_plugin_stream_flags;

/// What the driver says of a handle that came from the program. The runtime zeroes it, and sets
/// `struct_size` and the room for devices. What the driver cannot tell stays 0.
typedef struct whr_plugin_native_info {
  size_t struct_size;
  void *context; ///< the driver's handle of a queue's or an event's context
  size_t device_capacity;
  void **devices;        ///< the driver's handles of a context's devices, or of a queue's one
  size_t device_count;   ///< may be above the capacity
  uint64_t stream_flags; ///< a queue's `whr_plugin_stream_flags`
  bool out_of_order;     ///< of a queue
} whr_plugin_native_info;

/// Collects what decides a device's code, apart from the build itself and the names and versions
/// in the device's info. Files count by their content, never by path or time. No call fails: the
/// runtime notes what it cannot read, and then caches nothing.
typedef struct whr_plugin_identity whr_plugin_identity;
struct whr_plugin_identity {
  size_t struct_size;
  void (*add_bytes)(whr_plugin_identity *identity, const void *data, size_t size);
  /// A library and those that it links, by path or by a name for `dlopen`. It is not loaded, so
  /// name the compilers that the driver loads late too. False if there is no such library.
  bool (*add_library)(whr_plugin_identity *identity, const char *name);
  /// The files whose names match `pattern`, as for `fnmatch`, in the folder of `library`; or in the
  /// working folder, if that is NULL.
  void (*add_files)(whr_plugin_identity *identity, const char *library, const char *pattern);
  /// The environment variables whose names match `pattern`.
  void (*add_variables)(whr_plugin_identity *identity, const char *pattern);
};

/// The runtime zeroes it and sets `struct_size`.
typedef struct whr_plugin_native_code {
  size_t struct_size;
  whr_plugin_module module; ///< SPIR-V or OpenCL C
  char *options;            ///< that it was built with, or NULL
  char *kernel_name;        ///< of a kernel
  bool compiled, linked;    ///< how far the driver has taken it
} whr_plugin_native_code;

typedef enum whr_plugin_node_kind {
  WHR_PLUGIN_NODE_EMPTY = 0, ///< it only joins its dependencies, of which it has several
  WHR_PLUGIN_NODE_LAUNCH = 1,
  WHR_PLUGIN_NODE_COPY = 2,
  WHR_PLUGIN_NODE_FILL = 3
} whr_plugin_node_kind;

/// One command of a graph, with the arguments of its `stream_` entry. All of its memory is the
/// context's, and the graph's device can reach it.
typedef struct whr_plugin_node {
  whr_plugin_node_kind kind;
  size_t dep_count;
  const size_t *deps; ///< distinct indices of earlier nodes
  whr_plugin_kernel *kernel;
  const whr_range *range;
  const whr_arg *args;
  void *destination;
  const void *source; ///< a fill's pattern
  size_t size, pattern_size;
} whr_plugin_node;

/// The nodes, and all that they point to, last as long as the graph. Their kernels are used for
/// nothing else during a call that takes the graph.
typedef struct whr_plugin_graph_desc {
  size_t struct_size;
  size_t node_count; ///< at least 1
  size_t node_size;  ///< the stride of `nodes`, which may grow
  const whr_plugin_node *nodes;
} whr_plugin_graph_desc;

static inline const whr_plugin_node *whr_plugin_node_at(const whr_plugin_graph_desc *desc,
                                                        size_t index) {
  return (const whr_plugin_node *)((const char *)desc->nodes + index * desc->node_size);
}

/// Every entry is required unless it says otherwise.
typedef struct whr_plugin {
  size_t struct_size;
  uint32_t abi_version, abi_revision;

  size_t device_count; ///< at least 1
  const whr_plugin_device_desc *const *devices;

  /// The devices are distinct, usable and of one platform.
  whr_status (*context_create)(size_t device_count, whr_plugin_device *const *devices,
                               whr_plugin_context **out_context);
  void (*context_destroy)(whr_plugin_context *context);

  /// `device` is NULL for host memory. `size` is from 1 to the device's `max_allocation_size`.
  whr_status (*memory_alloc)(whr_plugin_context *context, whr_plugin_device *device,
                             whr_memory_kind kind, size_t size, void **out_pointer);
  void (*memory_free)(whr_plugin_context *context, void *pointer);

  /// Builds for one device. Code that the driver rejects, an unresolved import included, is
  /// `WHR_ERROR_BUILD` with the log in the message. `*out_size` comes in as the size of the
  /// modules; set it to that of the native code if the driver tells that cheaply.
  whr_status (*program_build)(whr_plugin_context *context, whr_plugin_device *device,
                              const whr_plugin_build *build, whr_plugin_program **out_program,
                              size_t *out_size);
  /// Gives what `program_build` takes back as one `WHR_FORMAT_NATIVE` module, in memory that the
  /// caller passes to `free`. May be slow. `WHR_ERROR_UNSUPPORTED` if the driver has none.
  whr_status (*program_get_binary)(whr_plugin_program *program, void **out_data, size_t *out_size);
  void (*program_destroy)(whr_plugin_program *program);

  /// Each call makes a new instance with arguments of its own, which may reach any memory of the
  /// context. `WHR_ERROR_NO_KERNEL` if the program lacks the name.
  whr_status (*kernel_create)(whr_plugin_program *program, const char *name,
                              whr_plugin_kernel **out_kernel, whr_plugin_kernel_info *out_info);
  /// Called before a kernel's first launch, and before its next one whenever the context's
  /// allocations have changed: an address that it was given earlier may now mean other memory.
  /// `pointers` are the allocations that it may reach indirectly; `count` is 0 if there are none,
  /// or if the device lacks `WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS`.
  whr_status (*kernel_set_allocations)(whr_plugin_kernel *kernel, size_t count,
                                       void *const *pointers);
  void (*kernel_destroy)(whr_plugin_kernel *kernel);

  /// A stream is in order: each command starts after the one before has finished, and sees its
  /// results. No command waits on the calling thread. A command whose `out_event` is not NULL
  /// gives an event; once that has finished, the host and other streams see the results.
  whr_status (*stream_create)(whr_plugin_context *context, whr_plugin_device *device,
                              uint64_t flags, whr_plugin_stream **out_stream);
  /// Waits for whatever is unfinished first.
  void (*stream_destroy)(whr_plugin_stream *stream);

  /// The hot path: it should not allocate. `args` has the kernel's `arg_count` entries, captured
  /// before the return. The range is valid and not empty, and its entries past `dimensions` mean
  /// nothing. Its `local` is all zero for the plugin to choose, or to use the size that the kernel
  /// requires. No value or local argument has size 0. A pointer argument is NULL, or points into an
  /// allocation or to its end.
  whr_status (*stream_launch)(whr_plugin_stream *stream, whr_plugin_kernel *kernel,
                              const whr_range *range, const whr_arg *args,
                              whr_plugin_event **out_event);
  /// Each side is memory of the context or ordinary host memory. No overlap; `size` is not 0.
  whr_status (*stream_copy)(whr_plugin_stream *stream, void *destination, const void *source,
                            size_t size, whr_plugin_event **out_event);
  /// `pattern_size` is a power of two up to `max_fill_pattern` that divides `size`, which is not
  /// 0, and the address. The memory is the context's, and the stream's device can reach it. The
  /// pattern is captured before the return.
  whr_status (*stream_fill)(whr_plugin_stream *stream, void *destination, const void *pattern,
                            size_t pattern_size, size_t size, whr_plugin_event **out_event);
  /// An empty command. `out_event` is not NULL.
  whr_status (*stream_mark)(whr_plugin_stream *stream, whr_plugin_event **out_event);
  /// Makes later commands wait for `event`, which is from another stream of the context. That
  /// stream has been flushed since. The event, and then its stream, may be destroyed right after.
  whr_status (*stream_wait_event)(whr_plugin_stream *stream, whr_plugin_event *event);
  /// Makes the commands so far start without another call. The runtime calls it at least every 64
  /// commands, so it is also the place to recycle what finished commands held.
  whr_status (*stream_flush)(whr_plugin_stream *stream);
  /// Flushes, and waits for the commands so far, while other threads may add more. Optional:
  /// without it the runtime waits on a mark.
  whr_status (*stream_finish)(whr_plugin_stream *stream);

  /// For these two, the event's stream has been flushed since the event was made. `event_wait`
  /// does not wait for later commands.
  whr_status (*event_wait)(whr_plugin_event *event);
  whr_status (*event_query)(whr_plugin_event *event, bool *out_finished);
  /// For a finished event of a profiling stream, a mark included; never for an imported one.
  whr_status (*event_get_times)(whr_plugin_event *event, whr_plugin_times *out_times);
  /// May come before the event has finished, and while streams wait for it. Does not wait.
  void (*event_destroy)(whr_plugin_event *event);

  // All that follows is optional. Without an entry, the runtime tells the user "unsupported".

  /// What the compiler said of a build that succeeded, in memory that the caller passes to `free`;
  /// NULL if it said nothing.
  whr_status (*program_get_log)(whr_plugin_program *program, char **out_log);

  /// The device memory that is free now, in bytes.
  whr_status (*device_get_free_memory)(whr_plugin_device *device, uint64_t *out_size);
  /// `how` is within what the device reports. The sub-devices last as long as the process, and the
  /// caller passes the array to `free`. Asked once for each device and `how`, one call at a time
  /// with `device_import`. A sub-device has its parent's `platform`, and can be used in any context
  /// that has an ancestor of it.
  whr_status (*device_partition)(whr_plugin_device *device, const whr_partition *how,
                                 const whr_plugin_device_desc ***out_devices, size_t *out_count);

  /// The driver's handle of `object`, which is the plugin's own struct of that kind: for a platform
  /// one of its devices, and for a queue a stream. The handle is lent for the object's life. A
  /// number, such as a `CUdevice`, is cast to a pointer. The program may put work on a stream's
  /// handle between any two entries. After a `stream_fence`, marks and waits must cover that work.
  whr_status (*native_get)(whr_native_kind kind, void *object, void **out_handle);
  /// Adds a reference for the program, on a driver that counts them.
  whr_status (*native_retain)(whr_native_kind kind, void *handle);
  /// For a context, a queue or an event. Of the other kinds it may give the `context`. It needs
  /// `native_get`.
  whr_status (*native_describe)(whr_native_kind kind, void *handle, whr_plugin_native_info *info);
  /// Called before and after each command on a stream whose handle the program has. Makes all later
  /// work on the handle follow all earlier work. Not needed if the driver's queues are in order.
  whr_status (*stream_fence)(whr_plugin_stream *stream);

  /// For a handle that is none of the known devices': a sub-device that the program made.
  /// `*out_parent` is the driver's handle of its parent.
  whr_status (*device_import)(void *handle, const whr_plugin_device_desc **out_device,
                              void **out_parent);
  /// These three wrap a handle of the program's. If they succeed with `owned`, the matching
  /// `destroy` destroys or releases the handle. Without it the handle is borrowed, and a driver
  /// that counts references takes one of its own.
  whr_status (*context_import)(void *handle, bool owned, size_t device_count,
                               whr_plugin_device *const *devices, whr_plugin_context **out_context);
  whr_status (*stream_import)(whr_plugin_context *context, whr_plugin_device *device,
                              uint64_t flags, void *handle, bool owned,
                              whr_plugin_stream **out_stream);
  /// The event is of no stream, and needs no flush. It may be given to `stream_wait_event`.
  whr_status (*event_import)(whr_plugin_context *context, void *handle, bool owned,
                             whr_plugin_event **out_event);

  /// Called before a device's first build. Success lets the runtime keep the
  /// device's binaries on disk, and fetch each on another thread right after its build.
  /// `WHR_ERROR_UNSUPPORTED` with the reason if the inputs are not known or it does not pay.
  whr_status (*device_identify)(whr_plugin_device *device, whr_plugin_identity *identity);

  /// Memory of the program's, which is a pointer or the driver's own kind of buffer. This and
  /// `native_memory_create` each need the two entries between them.
  whr_status (*native_memory_get_size)(whr_plugin_context *context, void *handle, size_t *out_size);
  /// Copies `size` bytes, not 0, to or from its start, and waits. `pointer` is as in `stream_copy`.
  whr_status (*native_memory_copy)(whr_plugin_context *context, whr_plugin_device *device,
                                   void *handle, void *pointer, size_t size, bool to_native);
  /// Drops a reference, or frees it if the driver counts none.
  void (*native_memory_release)(whr_plugin_context *context, void *handle);
  /// Only for a driver whose libraries take its own kind of buffer in place of a pointer.
  whr_status (*native_memory_create)(whr_plugin_context *context, size_t size, void **out_handle);

  /// What a program or kernel of the program's was made from. The caller passes the texts and the
  /// module's data to `free`, after a failure too.
  whr_status (*native_get_code)(whr_plugin_context *context, whr_native_kind kind, void *handle,
                                whr_plugin_native_code *out_code);
  /// Drops a reference to a program or kernel. Required with `native_get_code`, as is
  /// `native_retain`.
  void (*native_release)(whr_native_kind kind, void *handle);

  /// A plugin has all three of these or none. Where it has none, or one of the first two gives
  /// `WHR_ERROR_UNSUPPORTED`, the runtime gives a stream the nodes one by one.
  whr_status (*graph_create)(whr_plugin_context *context, whr_plugin_device *device,
                             const whr_plugin_graph_desc *desc, whr_plugin_graph **out_graph);
  /// One command. A graph is given to one call at a time, and its previous run, on whichever
  /// stream, is among what this one follows.
  whr_status (*stream_run_graph)(whr_plugin_stream *stream, whr_plugin_graph *graph,
                                 whr_plugin_event **out_event);
  /// Its runs have finished. It comes before `kernel_destroy` of its kernels.
  void (*graph_destroy)(whr_plugin_graph *graph);
} whr_plugin;

/// Begins the initializer of a `whr_plugin`.
#define WHR_PLUGIN_HEADER                                                                          \
  .struct_size = sizeof(whr_plugin), .abi_version = WHR_PLUGIN_ABI_VERSION,                        \
  .abi_revision = WHR_PLUGIN_ABI_REVISION

/// Called once. Calls `whr_plugin_check_host`, finds the devices, and gives a table that lasts as
/// long as the process. With no driver or no device it fails, and its message tells the user why
/// the back end was skipped and what to install.
WHR_API whr_status whr_plugin_init(const whr_plugin_host *host, const whr_plugin **out_plugin);

typedef whr_status (*whr_plugin_init_fn)(const whr_plugin_host *host,
                                         const whr_plugin **out_plugin);

#endif
