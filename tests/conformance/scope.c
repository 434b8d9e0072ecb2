// Contexts, and the objects that tests make in them.
#include "base/hash.h"
#include "conformance/harness.h"
#include "image/fatbin.h"

#include <pthread.h>

/// In the order in which the contract lets them go.
typedef enum owned_kind { EVENT, LANE, INSTANCE, PROGRAM, MEMORY, BLOCK, KEPT_PROGRAM } owned_kind;

typedef struct owned {
  owned_kind kind;
  void *pointer;
  const void *parent; ///< an instance's program, or the device of memory
  struct owned *next;
} owned;

struct scope {
  whr_plugin_context *context;
  pthread_mutex_t lock; ///< guards `objects`
  owned *objects;
  uint64_t changes;
};

static void *own(scope *in, owned_kind kind, void *pointer, const void *parent) {
  owned *object = NOT_NULL(calloc(1, sizeof *object));
  *object = (owned){.kind = kind, .pointer = NOT_NULL(pointer), .parent = parent};
  pthread_mutex_lock(&in->lock);
  LL_PREPEND(in->objects, object);
  pthread_mutex_unlock(&in->lock);
  return pointer;
}

static void destroy(scope *in, const owned *object) {
  switch (object->kind) {
  case EVENT: event_drop(object->pointer); break;
  case LANE: plugin->stream_destroy(((lane *)object->pointer)->stream); break;
  case INSTANCE: plugin->kernel_destroy(((instance *)object->pointer)->kernel); break;
  case BLOCK: break;
  case PROGRAM:
  case KEPT_PROGRAM: plugin->program_destroy(object->pointer); return;
  case MEMORY:
    plugin->memory_free(in->context, object->pointer);
    in->changes++;
    return;
  }
  free(object->pointer);
}

/// Destroys the objects of a kind that are `only` or its children; all of them if it is NULL.
static void drop(scope *in, owned_kind kind, const void *only) {
  owned *object, *next, *doomed = NULL;
  pthread_mutex_lock(&in->lock);
  for (owned **link = &in->objects; (object = *link);) {
    if (object->kind == kind && (!only || object->pointer == only || object->parent == only)) {
      *link = object->next;
      LL_PREPEND(doomed, object);
    } else {
      link = &object->next;
    }
  }
  pthread_mutex_unlock(&in->lock);
  LL_FOREACH_SAFE (doomed, object, next) {
    destroy(in, object);
    free(object);
  }
}

scope *scope_create(size_t device_count, const whr_plugin_device_desc *const *devices) {
  whr_plugin_device *handles[2] = {0};
  EQUAL(device_count <= COUNT(handles), true);
  for (size_t i = 0; i < device_count && i < COUNT(handles); i++) handles[i] = devices[i]->handle;
  whr_plugin_context *context = NULL;
  OK(plugin->context_create(device_count, handles, &context));
  scope *in = NOT_NULL(malloc(sizeof *in));
  *in = (scope){.context = context, .lock = PTHREAD_MUTEX_INITIALIZER, .changes = 1};
  return in;
}

whr_plugin_context *scope_context(const scope *in) { return in->context; }

void scope_clear(scope *in) {
  for (owned_kind kind = EVENT; kind < KEPT_PROGRAM; kind++) drop(in, kind, NULL);
}

void scope_destroy(scope *in) {
  if (!in) return;
  scope_clear(in);
  drop(in, KEPT_PROGRAM, NULL);
  plugin->context_destroy(in->context);
  free(in);
}

void *host_block(scope *in, size_t size) { return own(in, BLOCK, calloc(1, size), NULL); }

whr_status try_allocate(scope *in, const whr_plugin_device_desc *device, whr_memory_kind kind,
                        size_t size, void **out_pointer) {
  if (kind == WHR_MEMORY_HOST) device = NULL;
  whr_status status =
      plugin->memory_alloc(in->context, device ? device->handle : NULL, kind, size, out_pointer);
  if (status != WHR_OK) return status;
  own(in, MEMORY, *out_pointer, device);
  in->changes++;
  return WHR_OK;
}

void *allocate(const lane *on, whr_memory_kind kind, size_t size) {
  void *pointer = NULL;
  OK(try_allocate(on->scope, on->device, kind, size, &pointer));
  return NOT_NULL(pointer);
}

void deallocate(scope *in, void *pointer) { drop(in, MEMORY, pointer); }

void list_allocations(const lane *on, instance *kernel) {
  scope *in = on->scope;
  if (kernel->changes == in->changes) return;
  void *pointers[256];
  size_t count = 0;
  if (on->device->flags & WHR_PLUGIN_DEVICE_LISTS_ALLOCATIONS) {
    pthread_mutex_lock(&in->lock);
    for (const owned *object = in->objects; object && count < COUNT(pointers);
         object = object->next)
      if (object->kind == MEMORY && (!object->parent || object->parent == on->device))
        pointers[count++] = object->pointer;
    pthread_mutex_unlock(&in->lock);
    EQUAL(count < COUNT(pointers), true);
  }
  OK(plugin->kernel_set_allocations(kernel->kernel, count, pointers));
  kernel->changes = in->changes;
}

whr_plugin_event **event_slot(scope *in) {
  return own(in, EVENT, calloc(1, sizeof(whr_plugin_event *)), NULL);
}

void event_drop(whr_plugin_event **slot) {
  if (*slot) plugin->event_destroy(*slot);
  *slot = NULL;
}

lane *lane_create(scope *in, const whr_plugin_device_desc *device, uint64_t flags) {
  whr_plugin_stream *stream = NULL;
  OK(plugin->stream_create(in->context, device->handle, flags, &stream));
  lane *on = own(in, LANE, malloc(sizeof *on), NULL);
  *on = (lane){.scope = in, .device = device, .stream = stream};
  return on;
}

void lane_destroy(lane *on) { drop(on->scope, LANE, on); }

whr_status try_build(const lane *on, whr_plugin_build build, whr_plugin_program **out_program) {
  build.struct_size = sizeof build;
  if (!build.options) build.options = "";
  size_t size = 0;
  for (size_t i = 0; i < build.module_count; i++) size += build.modules[i].size;
  whr_status status =
      plugin->program_build(on->scope->context, on->device->handle, &build, out_program, &size);
  if (status != WHR_OK) return status;
  own(on->scope, PROGRAM, *out_program, NULL);
  EQUAL(size > 0, true);
  return WHR_OK;
}

whr_plugin_program *build_module(const lane *on, whr_plugin_module module) {
  whr_plugin_program *program = NULL;
  OK(try_build(on, (whr_plugin_build){.module_count = 1, .modules = &module}, &program));
  return program;
}

static const whr_variant *choose(const whr_device_info *device, const whr_fatbin *fatbin,
                                 whr_format format) {
  for (size_t i = 0; i < fatbin->variant_count; i++) {
    const whr_variant *variant = &fatbin->variants[i];
    if ((variant->format & format & device->formats) &&
        variant->spirv_version <= device->spirv_version &&
        variant->ptx_target <= device->ptx_target)
      return variant;
  }
  return NULL;
}

bool device_takes(const whr_plugin_device_desc *device, code source) {
  whr_fatbin fatbin = {0};
  OK(whr_fatbin_read(source.fatbin, source.size, &fatbin));
  bool found = choose(device->info, &fatbin, source.format);
  whr_fatbin_free(&fatbin);
  return found;
}

whr_plugin_program *build_code(const lane *on, code source, uint64_t flags) {
  whr_fatbin fatbin = {0};
  OK(whr_fatbin_read(source.fatbin, source.size, &fatbin));
  const whr_variant *variant = NOT_NULL((void *)choose(on->device->info, &fatbin, source.format));
  whr_plugin_module module = {variant->format, variant->code, variant->size};
  whr_plugin_build build = {
      .module_count = 1, .modules = &module, .options = variant->options, .flags = flags};
  whr_plugin_program *program = NULL;
  whr_status status = try_build(on, build, &program);
  // The plugin may keep nothing that points into the build.
  memset(variant->code, 0xFF, variant->size);
  whr_fatbin_free(&fatbin);
  OK(status);
  return program;
}

whr_plugin_program *build_stamped(const lane *on, whr_format format, unsigned stamp, bool other,
                                  uint64_t flags) {
  size_t size = 0;
  void *fatbin = own(on->scope, BLOCK, test_stamped(stamp, other, &size), NULL);
  return build_code(on, (code){format, fatbin, size}, flags);
}

whr_plugin_module spirv_module(scope *in, test_module_kind kind, unsigned stamp) {
  size_t size = 0;
  void *words = own(in, BLOCK, test_module(kind, stamp, &size), NULL);
  return (whr_plugin_module){WHR_FORMAT_SPIRV, words, size};
}

void program_keep(scope *in, whr_plugin_program *program) {
  pthread_mutex_lock(&in->lock);
  for (owned *object = in->objects; object; object = object->next)
    if (object->kind == PROGRAM && object->pointer == program) object->kind = KEPT_PROGRAM;
  pthread_mutex_unlock(&in->lock);
}

void program_drop(scope *in, whr_plugin_program *program) {
  drop(in, INSTANCE, program);
  drop(in, PROGRAM, program);
}

instance *instance_create(scope *in, whr_plugin_program *program, const char *name) {
  instance made = {.info.struct_size = sizeof made.info};
  OK(plugin->kernel_create(program, name, &made.kernel, &made.info));
  return memcpy(own(in, INSTANCE, malloc(sizeof made), program), &made, sizeof made);
}
