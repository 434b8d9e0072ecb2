// wherry doctor
#include "base/settings.h"
#include "base/text.h"
#include "tools/doctor/checks.h"
#include "tools/doctor/child.h"
#include "tools/tool.h"

#include <sys/mman.h>

static int examine(bool json, bool sycl) {
  survey *found =
      mmap(NULL, sizeof *found, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (found == MAP_FAILED) return tool_fail("the host is out of memory");
  check_settings();
  if (whr_settings_load() != WHR_OK) return tool_fail("%s", whr_error_message());
  check_backends(found);
  check_devices(found);
  check_hardware("", found, *whr_setting_get(WHR_SETTING_DEVICE_SELECTOR)->text);
  check_compiler(found, sycl);
  check_caches();
  return report_print(json) ? TOOL_FAILED : TOOL_OK;
}

static int run(int argc, char **argv) {
  enum { MAX_SECONDS = 86400 };
  static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                          {"sycl", no_argument, NULL, 's'},
                                          {"timeout", required_argument, NULL, 't'},
                                          TOOL_COMMON_OPTIONS};
  bool json = false, sycl = false;
  int code = TOOL_OK;
  for (int option; (option = tool_next_option(argc, argv, ":h", options, &code)) != -1;) {
    if (!option) return code;
    json |= option == 'j';
    sycl |= option == 's';
    if (option != 't') continue;
    whr_text text = whr_text_of(optarg);
    size_t seconds;
    if (!whr_text_take_number(&text, &seconds) || text.size || !seconds || seconds > MAX_SECONDS)
      return tool_usage("--timeout takes 1 to %d seconds, not '%s'", MAX_SECONDS, optarg);
    child_seconds = (unsigned)seconds;
  }
  if (optind < argc) return tool_usage("unexpected argument '%s'", argv[optind]);
  return examine(json, sycl);
}

const tool_command tool_doctor = {
    "doctor", "check the installation, and say what to install or set",
    "Usage: wherry doctor [--sycl] [--timeout SECONDS] [--json]\n"
    "Checks the settings, loaders, drivers, plugins, GPUs, compiler and cache folders, and runs a\n"
    "kernel on each device that WHERRY_DEVICE_SELECTOR leaves. Drivers run in other processes, so\n"
    "one that crashes or hangs is reported too. Fails if there is a problem, but not for a "
    "warning.\n\n"
    "  --sycl              also compile a SYCL program, and run it on each device\n"
    "  --timeout SECONDS   how long a driver or the compiler may take for one check (default 60)\n"
    "  --json              print one JSON object\n\n"
    "Examples:\n"
    "  wherry doctor\n"
    "  WHERRY_DEVICE_SELECTOR='*:gpu' wherry doctor --sycl\n",
    run};
