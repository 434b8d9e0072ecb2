#include "harness.h"

#include "base/error.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

const whr_plugin *plugin;

static void ignore_log(whr_log_level level, const char *format, ...) { (void)level, (void)format; }

whr_status start_plugin(uint32_t abi_version) {
  static whr_plugin_host host = {sizeof host, 0, whr_error_report, ignore_log};
  host.abi_version = abi_version;
  void *library = dlopen(getenv("WHERRY_TEST_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
  whr_plugin_init_fn init = library ? (whr_plugin_init_fn)dlsym(library, "whr_plugin_init") : NULL;
  return init ? init(&host, &plugin) : whr_fail(WHR_ERROR_IO, "%s", dlerror());
}

const whr_plugin_device_desc *device_named(const char *name) {
  for (size_t i = 0; i < plugin->device_count; i++)
    if (strcmp(plugin->devices[i]->info->name, name) == 0) return plugin->devices[i];
  fail_msg("no device is called '%s'", name);
  abort();
}

void expect_words(const char *text, const char *words) {
  if (!text || !strstr(text, words)) fail_msg("expected '%s' in: %s", words, text ? text : "NULL");
}

void expect_failure(whr_status status, whr_status expected, const char *words) {
  if (status != expected)
    fail_msg("expected %s, got %s: %s", whr_status_name(expected), whr_status_name(status),
             whr_last_error());
  expect_words(whr_last_error(), words);
}
