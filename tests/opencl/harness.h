// What the tests of the plugin's own logic add to the conformance suite's harness.
#ifndef WHR_TESTS_OPENCL_HARNESS_H
#define WHR_TESTS_OPENCL_HARNESS_H

#include "conformance/harness.h"

/// Checks a failure, and that its message holds `words`.
#define FAILS_SAYING(call, status, words)                                                          \
  (FAILS(status, call), expect_words(plugin_message(), words))

static inline whr_status start_plugin(uint32_t abi_version) {
  return plugin_start(getenv("WHERRY_TEST_PLUGIN"), abi_version);
}

static inline const whr_plugin_device_desc *device_named(const char *name) {
  for (size_t i = 0; i < plugin->device_count; i++)
    if (strcmp(plugin->devices[i]->info->name, name) == 0) return plugin->devices[i];
  fail_msg("no device is called '%s'", name);
  abort();
}

static inline void expect_words(const char *text, const char *words) {
  if (!text || !strstr(text, words)) fail_msg("expected '%s' in: %s", words, text ? text : "NULL");
}

#endif
