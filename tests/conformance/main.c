// wherry-conformance: checks a plugin against plugin.h on each of its devices.
#include "base/names.h"
#include "conformance/suite.h"

#include <stdio.h>

subject the;

bool applies(bool condition, const char *reason) {
  if (!condition) print_message("not applicable: %s\n", reason);
  return condition;
}

const whr_memory_kind *memory_kinds(void) {
  static whr_memory_kind kinds[4] = {WHR_MEMORY_DEVICE};
  size_t count = 1;
  if (applies(the.info->features & WHR_FEATURE_HOST_MEMORY, "the device has no host memory"))
    kinds[count++] = WHR_MEMORY_HOST;
  if (applies(the.info->features & WHR_FEATURE_SHARED_MEMORY, "the device has no shared memory"))
    kinds[count++] = WHR_MEMORY_SHARED;
  kinds[count] = WHR_MEMORY_UNKNOWN;
  return kinds;
}

instance *basic_kernel(const char *name) { return instance_create(the.scope, the.basic, name); }

void spin(lane *on, int *counter, int rounds, whr_plugin_event **out_event) {
  launch(on, basic_kernel("spin"), ITEMS(1), ARGS(POINTER(counter), VALUE(int, rounds)), out_event);
}

uint32_t run_stamp(lane *on, whr_plugin_program *program, const char *name) {
  uint32_t *out = zeroed(on, sizeof *out);
  launch(on, instance_create(on->scope, program, name), ITEMS(1),
         ARGS(POINTER(out), VALUE(uint32_t, 0)), NULL);
  return read_u32(on, out);
}

static code basic_code(whr_format format) { return (code){format, test_basic, test_basic_size}; }

int before_test(void **state) {
  (void)state;
  if (!the.scope) the.scope = scope_create(1, &the.device);
  the.lane = lane_create(the.scope, the.device, 0);
  if (!the.basic) {
    the.basic = build_code(the.lane, basic_code(the.format), 0);
    program_keep(the.scope, the.basic);
  }
  return 0;
}

int after_test(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT(the.extra); i++) {
    scope_destroy(the.extra[i]);
    the.extra[i] = NULL;
  }
  scope_clear(the.scope);
  return 0;
}

static bool selected(const whr_plugin_device_desc *device) {
  const char *filter = getenv("WHERRY_TEST_DEVICE");
  return !device->unusable && (!filter || strstr(device->info->name, filter));
}

static int test_device(const whr_plugin_device_desc *device) {
  the = (subject){
      .path = the.path, .device = device, .info = device->info, .format = WHR_FORMAT_SPIRV};
  for (size_t i = 0; i < plugin->device_count; i++) {
    const whr_plugin_device_desc *other = plugin->devices[i];
    if (other != device && selected(other) && other->platform == device->platform) the.peer = other;
  }
  print_message("\n== %s\n", the.info->name);
  int failures = test_description();
  if (failures) return failures;

  size_t formats_tested = 0;
  static const whr_format formats[] = {WHR_FORMAT_SPIRV, WHR_FORMAT_PTX, WHR_FORMAT_OPENCL_C};
  for (size_t i = 0; i < COUNT(formats); i++) {
    if (!(the.info->formats & formats[i])) continue;
    print_message("\n== %s, %s\n", the.info->name, whr_format_name(formats[i]));
    if (!applies(device_takes(device, basic_code(formats[i])),
                 "the test kernels were not built in a version of this format that it takes"))
      continue;
    the.format = formats[i];
    the.basic = NULL;
    failures += test_launches();
    if (formats_tested++) continue;
    int (*const groups[])(void) = {test_memory,   test_streams, test_programs, test_threads,
                                   test_contexts, test_natives, test_graphs};
    for (size_t g = 0; g < COUNT(groups); g++) failures += groups[g]();
  }
  scope_destroy(the.scope);
  if (formats_tested) return failures;
  print_error("'%s' takes none of the test kernels\n", the.info->name);
  return 1;
}

int main(int argc, char **argv) {
  the.path = argc > 1 ? argv[1] : getenv("WHERRY_TEST_PLUGIN");
  if (argc == 2 && strcmp(argv[1], "--version") == 0) {
    printf("wherry-conformance %d.%d.%d\n", WHR_VERSION_MAJOR, WHR_VERSION_MINOR,
           WHR_VERSION_PATCH);
    return 0;
  }
  bool wants_help = argc == 2 && strcmp(argv[1], "--help") == 0;
  if (argc > 2 || !the.path || the.path[0] == '-') {
    fputs("usage: wherry-conformance [PLUGIN.so]\n"
          "  WHERRY_TEST_PLUGIN  the plugin, if none is given\n"
          "  WHERRY_TEST_DEVICE  only devices whose name contains this\n"
          "  WHERRY_TEST_FILTER  only device tests whose name matches this, with * and ?\n",
          wants_help ? stdout : stderr);
    return wants_help ? 0 : 2;
  }
  // A name without a slash would be looked for in the system's folders.
  char *path = realpath(the.path, NULL);
  if (!path) {
    perror(the.path);
    return 2;
  }
  the.path = path;
  setvbuf(stdout, NULL, _IOLBF, 0);

  int failures = test_table();
  size_t tested = 0, count = failures ? 0 : plugin->device_count;
  cmocka_set_test_filter(getenv("WHERRY_TEST_FILTER"));
  for (size_t i = 0; i < count; i++) {
    const whr_plugin_device_desc *device = plugin->devices[i];
    if (selected(device)) {
      failures += test_device(device);
      tested++;
    } else {
      print_message("\n== %s\nnot applicable: %s\n", device->info->name,
                    device->unusable ? device->unusable : "WHERRY_TEST_DEVICE leaves it out");
    }
  }
  print_message("\ndevices tested: %zu, failures: %d\n", tested, failures);
  free(path);
  return failures || !tested;
}
