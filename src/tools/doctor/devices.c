// Runs a kernel on each device, and says what kinds of program the device will refuse.
#include "base/names.h"
#include "image/reader.h"
#include "tools/doctor/checks.h"
#include "tools/doctor/child.h"
#include "tools/doctor/probe.h"
#include "tools/tool.h"

#include <stdlib.h>
#include <wherry/wherry.h>

enum { WORKS, FAILS, ITEM_COUNT = 1024, PLUS = 49, MINUS = 7 };

static const whr_format formats[] = {WHR_FORMAT_SPIRV, WHR_FORMAT_PTX, WHR_FORMAT_OPENCL_C};

typedef struct bench {
  whr_context *context;
  whr_queue *queue;
  void *memory;
} bench;

static whr_status load_kernel(whr_format format, whr_kernel **out_kernel) {
  whr_pack_item code = probe_code(format);
  whr_image_desc desc = {.struct_size = sizeof desc, .name = "the doctor's image"};
  void *fatbin;
  WHR_TRY(whr_fatbin_write(1, &code, &fatbin, &desc.size));
  desc.data = fatbin;
  whr_image *image;
  whr_status status = whr_image_create(&desc, &image);
  if (status == WHR_OK) status = whr_image_get_kernel(image, PROBE_KERNEL, out_kernel);
  whr_image_release(image);
  free(fatbin);
  return tool_from_library(status);
}

static whr_status launch(const bench *on, whr_kernel *kernel, int *values, const char *format) {
  const int plus = PLUS, minus = MINUS;
  const size_t size = ITEM_COUNT * sizeof *values;
  whr_arg args[] = {whr_arg_pointer(on->memory), whr_arg_value(&plus, sizeof plus),
                    whr_arg_value(&minus, sizeof minus)};
  whr_launch job = {sizeof job, kernel, {1, .global = {ITEM_COUNT}}, WHR_COUNT(args), args};
  report_step(keep("building %s", format));
  WHR_TRY(whr_context_warm_kernel(on->context, NULL, kernel));
  report_step(keep("running %s", format));
  WHR_TRY(whr_queue_copy(on->queue, on->memory, values, size, 0, NULL, NULL));
  WHR_TRY(whr_queue_launch(on->queue, &job, 0, NULL, NULL));
  WHR_TRY(whr_queue_copy(on->queue, values, on->memory, size, 0, NULL, NULL));
  return whr_queue_wait(on->queue);
}

static whr_status try_format(const bench *on, whr_format format) {
  static int values[ITEM_COUNT]; // a copy may outlive a failure
  for (int i = 0; i < ITEM_COUNT; i++) values[i] = 3 * i;
  whr_kernel *kernel = NULL;
  WHR_TRY(load_kernel(format, &kernel));
  whr_status status = tool_from_library(launch(on, kernel, values, whr_format_name(format)));
  whr_kernel_release(kernel);
  for (int i = 0; i < ITEM_COUNT && status == WHR_OK; i++)
    if (values[i] != 3 * i + PLUS - MINUS)
      status = whr_fail(WHR_ERROR_DRIVER, "work-item %d gave %d in the place of %d", i, values[i],
                        3 * i + PLUS - MINUS);
  return status;
}

static whr_status set_up(bench *on, whr_device_info *out_info) {
  whr_device *device;
  WHR_TRY(whr_device_select(NULL, &device));
  WHR_TRY(whr_device_get_info(device, out_info));
  WHR_TRY(whr_context_create(NULL, &on->context));
  WHR_TRY(whr_queue_create(on->context, NULL, &on->queue));
  return whr_memory_alloc(on->context, NULL, WHR_MEMORY_DEVICE, ITEM_COUNT * sizeof(int), 0,
                          &on->memory);
}

static const char *avoid(const seen_device *device) {
  return keep("Update its driver. Until then, keep programs from it with "
              "WHERRY_DEVICE_SELECTOR='!%s'.",
              device->selector);
}

static void report_limits(const seen_device *device, uint64_t features) {
  const uint64_t wanted = WHR_FEATURE_FP16 | WHR_FEATURE_FP64 | WHR_FEATURE_SHARED_MEMORY;
  if (!(device->formats & (WHR_FORMAT_SPIRV | WHR_FORMAT_PTX)))
    report(LEVEL_WARNING, "device.no_spirv",
           "Install a driver that takes SPIR-V. For a CPU: conda-forge's pocl-cpu or "
           "intel-opencl-rt, with OCL_ICD_VENDORS=<its prefix>/etc/OpenCL/vendors/.",
           "%s takes no SPIR-V, so it runs OpenCL C and no SYCL", device->selector);
  else if (!(device->formats & WHR_FORMAT_SPIRV))
    report(LEVEL_NOTE, "device.ptx", "Compile SYCL with -fsycl-targets=spir64,nvptx64-nvidia-cuda.",
           "%s takes PTX and no SPIR-V", device->selector);
  if (wanted & ~features)
    report(LEVEL_NOTE, "device.lacks", NULL, "%s lacks %s", device->selector,
           whr_feature_list(wanted & ~features, "and").text);
}

static int try_device(const void *argument) {
  const seen_device *device = argument;
  setenv("WHERRY_DEVICE_SELECTOR", device->selector, 1);
  // It is the driver's compiler that is on trial.
  setenv("WHERRY_DISK_CACHE", "0", 1);
  bench on = {0};
  whr_device_info info = {.struct_size = sizeof info};
  uint32_t ran = 0, failed = 0;
  report_step("making a context");
  bool ready = set_up(&on, &info) == WHR_OK;
  if (!ready)
    report(LEVEL_PROBLEM, "device.failed", avoid(device), "%s %s cannot be used: %s",
           device->selector, device->name, whr_last_error());
  for (size_t i = 0; ready && i < WHR_COUNT(formats); i++) {
    if (!(device->formats & formats[i])) continue;
    bool good = try_format(&on, formats[i]) == WHR_OK;
    *(good ? &ran : &failed) |= formats[i];
    if (!good)
      report(LEVEL_PROBLEM, "device.failed", avoid(device), "%s %s cannot run %s: %s",
             device->selector, device->name, whr_format_name(formats[i]), whr_error_message());
  }
  if (ran)
    report(LEVEL_OK, "device.works", NULL, "%s %s %s (driver %s) ran a kernel from %s",
           device->selector, whr_device_type_name(device->type), device->name, info.driver_version,
           whr_format_list(ran, "and").text);
  else if (ready && !failed)
    report(LEVEL_NOTE, "device.untried", NULL,
           "%s %s takes only its own binaries: no kernel was run", device->selector, device->name);
  if (ran) report_limits(device, info.features);
  report_step("releasing its context");
  whr_queue_release(on.queue);
  whr_context_release(on.context);
  return ran && !failed ? WORKS : FAILS;
}

void check_devices(survey *found) {
  for (seen_device *each = found->devices; each < found->devices + found->device_count; each++) {
    outcome result = run_child(try_device, each);
    each->works = result.code == WORKS;
    if (result.fault)
      report(LEVEL_PROBLEM, "device.crash",
             result.hung ? keep("If the machine is only slow, give a longer --timeout. Else: %s",
                                avoid(each))
                         : avoid(each),
             "%s %s %s", each->selector, each->name, describe_outcome(&result));
  }
}
