// Modules, linking and kernels, used rightly.
#include "fixture.h"

static void expect_log(ze_module_build_log_handle_t log, const char *part) {
  size_t size = 0;
  OK(zeModuleBuildLogGetString(log, &size, NULL));
  char *text = own(HEAP, malloc(size + 1));
  OK(zeModuleBuildLogGetString(log, &size, text));
  OK(zeModuleBuildLogDestroy(log));
  if (!strstr(text, part)) fail_msg("'%s' is not in the log: %s", part, text);
}

static void expect_refusal(ze_module_desc_t desc, ze_result_t result, const char *reason) {
  ze_module_handle_t module;
  ze_module_build_log_handle_t log;
  assert_int_equal(zeModuleCreate(context, devices[0], &desc, &module, &log), result);
  expect_log(log, reason);
}

static int constant_of(ze_module_handle_t module) {
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  ze_kernel_handle_t kernel = new_kernel_in(module, "store_constant");
  OK(zeKernelSetArgumentValue(kernel, 0, sizeof out, &out));
  run(kernel);
  return *out;
}

static int tripled_by(ze_module_handle_t module, int value) {
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 1);
  run(with_arguments(new_kernel_in(module, "store_tripled"), out, value));
  return *out;
}

TEST(usage, launch_captures_arguments_group_size_and_offset_at_append) {
  int *out = new_ints(ZE_MEMORY_TYPE_SHARED, 8);
  ze_kernel_handle_t kernel = with_arguments(new_kernel("store"), out, 1);
  OK(launch(list, kernel, NULL, NULL));
  OK(zeKernelSetGlobalOffsetExp(kernel, 2, 0, 0));
  OK(zeCommandListAppendLaunchKernel(list, with_arguments(kernel, out, 2),
                                     &(ze_group_count_t){2, 1, 1}, NULL, 0, NULL));
  run(with_arguments(kernel, out + 4, 3)); // The offset stays on the kernel.
  assert_memory_equal(out, ((int[]){1, 0, 2, 2, 0, 0, 3, 0}), 8 * sizeof *out);
}

TEST(usage, local_memory_works_up_to_the_devices_limit) {
  int *data = new_ints(ZE_MEMORY_TYPE_SHARED, 4);
  memcpy(data, (int[]){1, 2, 3, 4}, 4 * sizeof *data);
  ze_kernel_handle_t kernel = new_kernel("reverse");
  OK(zeKernelSetArgumentValue(kernel, 0, sizeof data, &data));
  OK(zeKernelSetArgumentValue(kernel, 1, 1 << 20, NULL));
  FAILS(OUT_OF_DEVICE_MEMORY, launch(list, kernel, NULL, NULL));
  OK(zeKernelSetArgumentValue(kernel, 1, 4 * sizeof *data, NULL));
  run(kernel);
  assert_memory_equal(data, ((int[]){4, 3, 2, 1}), 4 * sizeof *data);
}

TEST(usage, suggested_groups_divide_the_range) {
  uint32_t x, y, z;
  ze_kernel_handle_t kernel = new_kernel("store");
  OK(zeKernelSuggestGroupSize(kernel, 1009, 1, 1, &x, &y, &z));
  assert_int_equal(x * y * z, 1);
  OK(zeKernelSuggestGroupSize(kernel, 100, 100, 7, &x, &y, &z));
  assert_memory_equal(((uint32_t[]){x, y, z}), ((uint32_t[]){100, 5, 1}), 3 * sizeof x);
}

TEST(usage, module_lists_its_kernels_and_refuses_other_names) {
  ze_module_handle_t module = new_module("kernels", NULL);
  const char *names[8];
  uint32_t count = 8;
  OK(zeModuleGetKernelNames(module, &count, names));
  assert_int_equal(count, 4);
  char name[32];
  OK(zeKernelGetName(new_kernel_in(module, names[3]), &(size_t){sizeof name}, name));
  assert_string_equal(name, names[3]);
  ze_kernel_handle_t kernel;
  FAILS(INVALID_KERNEL_NAME,
        zeKernelCreate(module, DESC(ze_kernel_desc_t, KERNEL_DESC, .pKernelName = "absent"),
                       &kernel));
}

TEST(usage, specialization_survives_a_native_reload_that_builds_nothing) {
  ze_module_desc_t desc = module_desc(ZE_MODULE_FORMAT_IL_SPIRV, read_spirv("kernels"));
  assert_int_equal(constant_of(new_module_from(&desc)), 11);
  desc.pConstants = &(ze_module_constants_t){1, &(uint32_t){7}, (const void *[]){&(int){42}}};
  ze_module_handle_t special = new_module_from(&desc);
  assert_int_equal(constant_of(special), 42);

  wherry_ze_test_counters before = control->counters();
  desc = module_desc(ZE_MODULE_FORMAT_NATIVE, native_binary(special));
  assert_int_equal(constant_of(new_module_from(&desc)), 42);
  assert_int_equal(control->counters().opencl_builds, before.opencl_builds);
  assert_int_equal(control->counters().native_modules_created, before.native_modules_created + 1);
}

TEST(usage, modules_from_the_same_bytes_have_their_own_variables) {
  int *out = new_ints(ZE_MEMORY_TYPE_HOST, 2);
  ze_kernel_handle_t first =
      with_arguments(new_kernel_in(new_module("counter", NULL), "add"), &out[0], 5);
  run(first);
  run(first);
  run(with_arguments(new_kernel_in(new_module("counter", NULL), "add"), &out[1], 1));
  assert_memory_equal(out, ((int[]){10, 1}), 2 * sizeof *out);
}

TEST(checks, bad_modules_fail_with_a_log) {
  bytes spirv = read_spirv("kernels"), native = native_binary(new_module("kernels", NULL));
  ze_module_desc_t desc = module_desc(ZE_MODULE_FORMAT_IL_SPIRV, spirv);
  desc.pConstants = &(ze_module_constants_t){1, &(uint32_t){8}, (const void *[]){&(int){42}}};
  expect_refusal(desc, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "id 8");
  spirv.size -= 4;
  expect_refusal(module_desc(ZE_MODULE_FORMAT_IL_SPIRV, spirv),
                 ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "invalid SPIR-V");
  native.data[native.size / 2] ^= 1;
  expect_refusal(module_desc(ZE_MODULE_FORMAT_NATIVE, native),
                 ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "damaged");
}

TEST(checks, dynamic_link_needs_one_exporter_built_as_a_library) {
  ze_module_handle_t modules[] = {new_module("importer", NULL), new_module("exporter", NULL),
                                  new_module("exporter", "-library-compilation"),
                                  new_module("exporter", "-library-compilation")};
  ze_module_build_log_handle_t log;
  FAILS(MODULE_LINK_FAILURE, zeModuleDynamicLink(2, modules, &log));
  expect_log(log, "unresolved external symbol 'triple'");
  FAILS(MODULE_LINK_FAILURE, zeModuleDynamicLink(4, modules, &log));
  expect_log(log, "more than one");
}

TEST(usage, importer_has_kernels_only_once_it_is_linked) {
  ze_module_handle_t modules[] = {new_module("exporter", "-g -library-compilation"),
                                  new_module("importer", NULL)};
  ze_module_properties_t *properties = DESC(ze_module_properties_t, MODULE_PROPERTIES);
  OK(zeModuleGetProperties(modules[1], properties));
  assert_int_equal(properties->flags, ZE_MODULE_PROPERTY_FLAG_IMPORTS);
  ze_kernel_handle_t kernel;
  FAILS(INVALID_MODULE_UNLINKED,
        zeKernelCreate(modules[1],
                       DESC(ze_kernel_desc_t, KERNEL_DESC, .pKernelName = "store_tripled"),
                       &kernel));
  OK(zeModuleDynamicLink(2, modules, NULL));
  assert_int_equal(tripled_by(modules[1], 5), 15);
}

TEST(checks, module_program_links_its_inputs_but_still_wants_an_input_module) {
  bytes importer = read_spirv("importer"), exporter = read_spirv("exporter");
  ze_module_desc_t desc = module_desc(ZE_MODULE_FORMAT_IL_SPIRV, importer);
  desc.pNext = DESC(ze_module_program_exp_desc_t, MODULE_PROGRAM_EXP_DESC, .count = 2,
                    .inputSizes = (size_t[]){importer.size, exporter.size},
                    .pInputModules = (const uint8_t *[]){importer.data, exporter.data});
  ze_module_handle_t module = new_module_from(&desc);
  assert_int_equal(tripled_by(module, 4), 12);
  ze_module_desc_t native = module_desc(ZE_MODULE_FORMAT_NATIVE, native_binary(module));
  assert_int_equal(tripled_by(new_module_from(&native), 6), 18);
  desc.pInputModule = NULL;
  VIOLATES("module", zeModuleCreate(context, devices[0], &desc, &module, NULL));
}

TEST(checks, native_binary_takes_no_specialization_constants) {
  ze_module_handle_t module = new_module("kernels", NULL);
  ze_module_desc_t desc = module_desc(ZE_MODULE_FORMAT_NATIVE, native_binary(module));
  desc.pConstants = &(ze_module_constants_t){1, &(uint32_t){7}, (const void *[]){&(int){42}}};
  VIOLATES("module", zeModuleCreate(context, devices[0], &desc, &module, NULL));
}
