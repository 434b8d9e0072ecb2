// The parts of the doctor that the command cannot be led to: a made-up /sys and /dev, and its
// kernel under other people's checkers.
#include "base/file.h"
#include "tools/doctor/checks.h"
#include "tools/doctor/probe.h"
#include "tools/shell.h"
#include "tools/tool.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int tool_fail(const char *format, ...) {
  fail_msg("%s", format);
  return TOOL_FAILED;
}

void tool_print_text(FILE *stream, const char *text) { (void)fputs(text, stream); }

// Root may open any file, unless it lays that right aside.
static void use_privileges(bool use) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[2];
  assert_int_equal(syscall(SYS_capget, &header, sets), 0);
  sets[0].effective = use ? sets[0].permitted : 0;
  assert_int_equal(syscall(SYS_capset, &header, sets), 0);
}

static const char *examine(const survey *found, bool narrowed) {
  size_t before, after;
  findings(&before);
  use_privileges(false);
  check_hardware(".", found, narrowed);
  use_privileges(true);
  const finding *all = findings(&after);
  const char *text = "";
  for (size_t i = before; i < after; i++)
    text = keep("%s%s: %s: %s\n", text, all[i].check, all[i].text, all[i].fix);
  return text;
}

#define SLOT(name, class, vendor)                                                                  \
  "d=sys/bus/pci/devices/" name "; mkdir -p $d; echo " class " >$d/class; echo " vendor            \
  " >$d/vendor;"
#define BOUND(module) "ln -s ../../drivers/" module " $d/driver;"

static survey found;

static void a_gpu_that_may_not_be_opened_is_named(void **state) {
  (void)state;
  assert_string_equal(examine(&found, false), "");
  expect(0, "mkdir -p dev/dri; cd dev; touch dri/renderD128 dri/renderD129 dri/card0 nvidiactl;"
            "chmod 060 dri/renderD129; chmod 0 dri/card0 nvidiactl; chgrp 1 dri/renderD129 || :");
  const char *text = examine(&found, false);
  assert_holds(text, "hardware.permission: you may not open ./dev/nvidiactl: Have a udev rule");
  assert_holds(text, "you may not open ./dev/dri/renderD129: ");
  assert_true(!strstr(text, "renderD128") && !strstr(text, "card0"));
  expect(0, "stat -c %g dev/dri/renderD129");
  assert_int_equal(strstr(text, "usermod -aG") != NULL, strcmp(printed, "0\n") != 0);
}

static void a_gpu_that_no_back_end_offers_gets_its_drivers_name(void **state) {
  (void)state;
  expect(0, SLOT("a", "0x030000", "0x8086") BOUND("xe") SLOT("b", "0x030200", "0x10de")
                BOUND("nouveau") SLOT("c", "0x020000", "0x1002") SLOT("d", "0x030000", "0x1234"));
  found = (survey){1, {{.type = WHR_DEVICE_CPU, .vendor_id = 0x8086}}};
  const char *text = examine(&found, false);
  assert_holds(text, "hardware.unused: no back end offers the Intel GPU at a: Install libze1");
  assert_holds(text, "hardware.kernel_driver: the NVIDIA GPU at b has the kernel driver nouveau");
  assert_null(strstr(text, "AMD"));
  assert_null(strstr(examine(&found, true), "Intel"));
  found.devices[0].type = WHR_DEVICE_GPU;
  assert_null(strstr(examine(&found, false), "Intel"));
}

static void put_probe(const char *path, whr_format format) {
  whr_pack_item item = probe_code(format);
  assert_int_equal(whr_file_write(path, item.code, item.size), WHR_OK);
}

static void its_spirv_is_valid(void **state) {
  (void)state;
  put_probe("add.spv", WHR_FORMAT_SPIRV);
  expect(0, "\"$SPIRV_VAL\" --target-env spv1.0 add.spv");
}

#ifdef PTXAS
static void its_ptx_assembles(void **state) {
  (void)state;
  put_probe("add.ptx", WHR_FORMAT_PTX);
  expect(0, "'" PTXAS "' -arch sm_90 add.ptx");
}
#endif

int main(void) {
  const struct CMUnitTest tests[] = {
      SHELL_TEST(a_gpu_that_may_not_be_opened_is_named),
      SHELL_TEST(a_gpu_that_no_back_end_offers_gets_its_drivers_name),
      SHELL_TEST(its_spirv_is_valid),
#ifdef PTXAS
      SHELL_TEST(its_ptx_assembles),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
