// Loads the plugin as the runtime would, for tests of what is particular to OpenCL.
#ifndef WHR_TESTS_OPENCL_HARNESS_H
#define WHR_TESTS_OPENCL_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <wherry/plugin.h>

#include <cmocka.h>

extern const whr_plugin *plugin;

/// Starts the plugin that WHERRY_TEST_PLUGIN names.
whr_status start_plugin(uint32_t abi_version);

/// Fails the test if there is none.
const whr_plugin_device_desc *device_named(const char *name);

void expect_words(const char *text, const char *words);

/// Checks a failure, and that its message holds `words`.
void expect_failure(whr_status status, whr_status expected, const char *words);

#endif
