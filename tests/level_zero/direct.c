#include "direct.h"

#include "image/fatbin.h"

#include <stdio.h>
#include <stdlib.h>
#include <wherry/queue.h>

direct_state direct;

__attribute__((format(printf, 2, 3))) static whr_status keep(whr_status status, const char *format,
                                                             ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(direct.message, sizeof direct.message, format, arguments);
  va_end(arguments);
  return status;
}

__attribute__((format(printf, 2, 3))) static void count_warning(whr_log_level level,
                                                                const char *format, ...) {
  if (level > WHR_LOG_WARNING) return;
  direct.warnings++;
  va_list arguments;
  va_start(arguments, format);
  vprint_error(format, arguments);
  va_end(arguments);
  print_error("\n");
}

int direct_start(void **state) {
  (void)state;
  static const whr_plugin_host host = {sizeof host, WHR_PLUGIN_ABI_VERSION, WHR_PLUGIN_ABI_REVISION,
                                       keep, count_warning};
  static whr_fatbin fatbin;
  must(whr_plugin_init(&host, &direct.plugin));
  direct.real = lz;
  direct.device = direct.plugin->devices[0]->handle;
  must(whr_fatbin_read(test_basic, test_basic_size, &fatbin));
  for (size_t i = 0; i < fatbin.variant_count; i++) {
    const whr_variant *variant = &fatbin.variants[i];
    if (variant->format == WHR_FORMAT_SPIRV)
      direct.basic = (whr_plugin_module){variant->format, variant->code, variant->size};
  }
  assert_non_null(direct.basic.data);
  return 0;
}

int direct_open(void **state) {
  (void)state;
  whr_plugin_device *devices[2] = {direct.device};
  size_t count = lz_min(direct.plugin->device_count, 2);
  if (count > 1) devices[1] = direct.plugin->devices[1]->handle;
  direct.warnings = 0;
  must(direct.plugin->context_create(count, devices, &direct.context));
  must(direct.plugin->stream_create(direct.context, direct.device, 0, &direct.stream));
  return 0;
}

int direct_close(void **state) {
  (void)state;
  lz = direct.real;
  direct.plugin->stream_destroy(direct.stream);
  direct.plugin->context_destroy(direct.context);
  assert_int_equal(direct.warnings, 0);
  return 0;
}

whr_status direct_build(whr_plugin_build build, whr_plugin_program **out_program) {
  size_t size = 0;
  build.struct_size = sizeof build;
  if (!build.options) build.options = "";
  whr_status status =
      direct.plugin->program_build(direct.context, direct.device, &build, out_program, &size);
  assert_true(status != WHR_OK || size > 0);
  return status;
}

whr_plugin_program *direct_build_basic(void) {
  whr_plugin_program *program = NULL;
  must(direct_build((whr_plugin_build){.module_count = 1, .modules = &direct.basic}, &program));
  return program;
}

whr_status direct_link(size_t count, const test_module_kind *kinds,
                       whr_plugin_program **out_program) {
  whr_plugin_module modules[4];
  assert_in_range(count, 1, 4);
  for (size_t i = 0; i < count; i++) {
    modules[i].format = WHR_FORMAT_SPIRV;
    modules[i].data = test_module(kinds[i], 77, &modules[i].size);
    assert_non_null(modules[i].data);
  }
  whr_status status =
      direct_build((whr_plugin_build){.module_count = count, .modules = modules}, out_program);
  for (size_t i = 0; i < count; i++) free((void *)modules[i].data);
  return status;
}

whr_plugin_program *direct_reload(whr_plugin_program *program) {
  void *binary = NULL;
  size_t size = 0;
  whr_plugin_program *reloaded = NULL;
  must(direct.plugin->program_get_binary(program, &binary, &size));
  whr_plugin_module module = {WHR_FORMAT_NATIVE, binary, size};
  must(direct_build((whr_plugin_build){.module_count = 1, .modules = &module}, &reloaded));
  free(binary);
  return reloaded;
}

whr_plugin_kernel *direct_kernel(whr_plugin_program *program, const char *name) {
  whr_plugin_kernel *kernel = NULL;
  whr_plugin_kernel_info info = {.struct_size = sizeof info};
  must(direct.plugin->kernel_create(program, name, &kernel, &info));
  must(direct.plugin->kernel_set_allocations(kernel, 0, NULL));
  return kernel;
}

void *direct_alloc(whr_plugin_device *device, whr_memory_kind kind, size_t size) {
  void *pointer = NULL;
  must(direct.plugin->memory_alloc(direct.context, device, kind, size, &pointer));
  assert_int_equal((uintptr_t)pointer % WHR_PLUGIN_ALIGNMENT, 0);
  return pointer;
}

void direct_finish(whr_plugin_stream *stream) {
  whr_plugin_event *event = NULL;
  must(direct.plugin->stream_mark(stream, &event));
  must(direct.plugin->stream_flush(stream));
  must(direct.plugin->event_wait(event));
  direct.plugin->event_destroy(event);
}

whr_status direct_add(whr_plugin_kernel *add, whr_range range, int *p, int amount) {
  const int zero = 0;
  whr_arg args[] = {whr_arg_pointer(p), whr_arg_value(&amount, sizeof amount),
                    whr_arg_value(&zero, sizeof zero)};
  return direct.plugin->stream_launch(direct.stream, add, &range, args, NULL);
}

void direct_run(whr_plugin_program *program, const char *name, void *out) {
  whr_plugin_kernel *kernel = direct_kernel(program, name);
  whr_range range = direct_line(1);
  whr_arg arg = whr_arg_pointer(out);
  must(direct.plugin->stream_launch(direct.stream, kernel, &range, &arg, NULL));
  direct_finish(direct.stream);
  direct.plugin->kernel_destroy(kernel);
}
