#include "runtime/program.h"

#include "base/log.h"
#include "runtime/registry.h"
#include "runtime/variant.h"

#include <stdlib.h>

typedef struct build_job {
  whr_context *context;
  whr_device *device;
  whr_image *image;
  const whr_variant *variant;
  uint64_t flags;
} build_job;

static uint64_t variant_index(const whr_image *image, const whr_variant *variant) {
  return (uint64_t)(variant - image->fatbin.variants);
}

static whr_status build(void *argument, void **out_value, size_t *out_cost) {
  const build_job *job = argument;
  const whr_variant *variant = job->variant;
  const char *format = whr_format_name(variant->format);
  whr_program *program =
      calloc(1, sizeof *program + variant->kernel_count * sizeof(whr_instance *));
  if (!program) return whr_fail_no_memory();
  *program = (whr_program){.context = job->context, job->image, variant, job->flags};

  whr_plugin_module module = {variant->format, variant->code, variant->size};
  whr_plugin_build desc = {.struct_size = sizeof desc,
                           .module_count = 1,
                           .modules = &module,
                           .options = variant->options,
                           .flags = job->flags};
  *out_cost = variant->size;
  whr_log(WHR_LOG_INFO, "building '%s' from %s for " WHR_DEVICE_FORMAT, job->image->name, format,
          WHR_DEVICE_ARGS(job->device));
  whr_status status = whr_call(job->context, program_build, job->context->handle,
                               job->device->desc.handle, &desc, &program->handle, out_cost);
  if (status != WHR_OK) {
    free(program);
    return whr_fail_in(status, "cannot build its %s for " WHR_DEVICE_FORMAT, format,
                       WHR_DEVICE_ARGS(job->device));
  }
  whr_refs_add(&job->image->refs);
  *out_value = program;
  return WHR_OK;
}

void whr_program_destroy(void *value) {
  whr_program *program = value;
  const whr_plugin *plugin = program->context->plugin;
  whr_log(WHR_LOG_DEBUG, "destroying a program of '%s'", program->image->name);
  for (size_t k = 0; k < program->variant->kernel_count; k++) {
    whr_instance *instance, *next;
    LL_FOREACH_SAFE2 (program->idle[k], instance, next, next_idle) {
      plugin->kernel_destroy(instance->handle);
      free(instance);
    }
  }
  plugin->program_destroy(program->handle);
  whr_image_unref(program->image);
  free(program);
}

// Gives the entry of the best variant that builds, and moves `*definition` to that variant.
static whr_status acquire(build_job *job, bool pin, const whr_definition **definition,
                          whr_lru_entry **out_entry) {
  for (;;) {
    job->variant = (*definition)->variant;
    whr_program_key key = {job->device->id, job->image->id, variant_index(job->image, job->variant),
                           job->flags};
    whr_lru_request request = {&key, sizeof key, pin, build, job};
    whr_status status = whr_lru_acquire(&job->context->cache, &request, out_entry);
    // A native binary goes stale when the driver is upgraded. Portable code that fails is wrong,
    // and falling back would hide that.
    if (status != WHR_ERROR_BUILD || job->variant->format != WHR_FORMAT_NATIVE) return status;
    *definition = whr_variant_first_suitable((*definition)->next, job->device);
    if (!*definition) return status;
    whr_log(WHR_LOG_WARNING, "trying the next variant of '%s': %s", job->image->name,
            whr_error_message());
  }
}

static whr_instance **idle_list(whr_program *program, const whr_signature *signature) {
  return &program->idle[signature - program->variant->kernels];
}

static whr_status create_instance(whr_program *program, const whr_device *device,
                                  const whr_signature *signature, whr_instance **out_instance) {
  whr_context *context = program->context;
  whr_plugin_kernel *handle;
  whr_plugin_kernel_info info = {.struct_size = sizeof info};
  WHR_CALL(context, kernel_create, program->handle, signature->name, &handle, &info);
  bool agrees = signature->count_unknown || info.arg_count == signature->param_count;
  whr_instance *instance =
      agrees ? calloc(1, sizeof *instance + info.arg_count * sizeof(whr_arg_memo)) : NULL;
  if (!instance) {
    context->plugin->kernel_destroy(handle);
    if (agrees) return whr_fail_no_memory();
    return whr_fail(WHR_ERROR_INVALID_IMAGE,
                    "the image gives it %zu arguments, but the driver built it with %zu",
                    signature->param_count, info.arg_count);
  }
  instance->handle = handle;
  instance->program = program;
  whr_checker_init(&instance->checker, device, program->variant, signature, &info,
                   (whr_arg_memo *)(instance + 1));
  *out_instance = instance;
  return WHR_OK;
}

whr_status whr_instance_borrow(whr_context *context, whr_device *device, const whr_kernel *kernel,
                               bool pin, whr_instance **out_instance) {
  WHR_TRY(whr_context_check_alive(context));
  const whr_definition *definition;
  WHR_TRY(whr_variant_choose(kernel, device, &definition));
  build_job job = {context, device, kernel->image, NULL, atomic_load(&context->build_flags)};
  whr_lru_entry *entry;
  WHR_TRY(acquire(&job, pin, &definition, &entry));

  whr_program *program = entry->value;
  whr_instance **idle = idle_list(program, definition->signature);
  whr_lock_take(&program->lock);
  whr_instance *instance = *idle;
  if (instance) *idle = instance->next_idle;
  whr_lock_drop(&program->lock);

  whr_status status =
      instance ? WHR_OK : create_instance(program, device, definition->signature, &instance);
  if (status != WHR_OK) {
    whr_program_filter filter = {device, kernel->image, kernel};
    if (pin) whr_lru_unpin(&context->cache, whr_program_matches, &filter);
    whr_lru_release(&context->cache, entry);
    return status;
  }
  instance->entry = entry;
  instance->kernel_id = kernel->id;
  instance->epoch = 0;
  *out_instance = instance;
  return WHR_OK;
}

void whr_instance_return(whr_instance *instance) {
  whr_program *program = instance->program;
  whr_lru_entry *entry = instance->entry;
  whr_instance **idle = idle_list(program, instance->checker.signature);
  whr_lock_take(&program->lock);
  LL_PREPEND2(*idle, instance, next_idle);
  whr_lock_drop(&program->lock);
  whr_lru_release(&program->context->cache, entry);
}

bool whr_program_matches(const void *key, const void *filter) {
  const whr_program_key *program = key;
  const whr_program_filter *wanted = filter;
  if (program->image != wanted->image->id) return false;
  if (wanted->device && program->device != wanted->device->id) return false;
  if (!wanted->kernel) return true;
  for (const whr_definition *each = wanted->kernel->definitions; each; each = each->next)
    if (program->variant == variant_index(wanted->image, each->variant)) return true;
  return false;
}

static void discard_in(whr_context *context, void *filter) {
  whr_lru_discard(&context->cache, whr_program_matches, filter);
}

void whr_program_discard_image(const whr_image *image) {
  whr_registry_visit(discard_in, &(whr_program_filter){.image = image});
}
