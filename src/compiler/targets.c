#include "compiler/targets.h"

#include <stdlib.h>
#include <string.h>

/// Its PTX runs on every later GPU, and is the first with memory orders.
static const char default_gpu[] = "sm_70";

static void add_once(list *gpus, const char *gpu) {
  LIST_EACH (const char *, other, gpus) {
    if (equal(other, gpu)) return;
  }
  list_add(gpus, gpu);
}

static void add_gpus(list *gpus, const char *names, const char *option) {
  char *rest = format("%s", names);
  for (const char *gpu; (gpu = strsep(&rest, ","));) {
    if (!matches(gpu, "sm_5[023] sm_6[012] sm_7[025] sm_8[06789] sm_90 sm_90a sm_10[013] sm_110 "
                      "sm_12[01] sm_10[013][af] sm_110[af] sm_12[01][af]"))
      fail("%s: '%s' is not one of NVIDIA's architectures from sm_50 to sm_121", option, gpu);
    add_once(gpus, gpu);
  }
}

static void take_list(target_choice *chosen, const char *names) {
  chosen->listed = true;
  char *rest = format("%s", names);
  for (const char *target; (target = strsep(&rest, ","));) {
    if (matches(target, "spir64 spir64-* spir64_x86_64* spir64_gen* spirv64 spirv64-* intel_gpu_*"))
      chosen->spirv = true;
    else if (matches(target, "nvptx64 nvptx64-*"))
      chosen->any_nvidia = true;
    else if (starts_with(target, "nvidia_gpu_"))
      add_gpus(&chosen->gpus, target + strlen("nvidia_gpu_"), "-fsycl-targets");
    else
      fail("-fsycl-targets: '%s' is not supported: kernels are compiled to SPIR-V (spir64) and "
           "PTX (nvptx64-nvidia-cuda)",
           target);
  }
}

static bool take_architecture(list *gpus, const char *option) {
  if (!matches(option, "--offload-arch=* --cuda-gpu-arch=*")) return false;
  size_t size = strcspn(option, "=");
  add_gpus(gpus, option + size + 1, format("%.*s", (int)size, option));
  return true;
}

bool take_target_option(target_choice *chosen, const char *option, const char *value) {
  if (starts_with(option, "-fsycl-targets=")) {
    take_list(chosen, strchr(option, '=') + 1);
  } else if (starts_with(option, "--cuda-path=")) {
    const char *file = format("%s/nvvm/libdevice/libdevice.10.bc", strchr(option, '=') + 1);
    if (setenv("WHERRY_LIBDEVICE", file, true) != 0) fail("out of memory");
  } else if (matches(option, "-Xsycl-target-backend -Xsycl-target-backend=nv*")) {
    char *rest = format("%s", value);
    for (const char *word; (word = strsep(&rest, " "));)
      (void)take_architecture(&chosen->back_end_gpus, word);
  } else {
    return take_architecture(&chosen->gpus, option);
  }
  return true;
}

list list_targets(const target_choice *chosen) {
  list all = {0};
  if (chosen->spirv || !chosen->listed) list_add(&all, "spirv");
  list_add_all(&all, &chosen->gpus);
  if (!chosen->any_nvidia) return all;
  LIST_EACH (const char *, gpu, &chosen->back_end_gpus) add_once(&all, gpu);
  if (!chosen->gpus.count && !chosen->back_end_gpus.count) list_add(&all, default_gpu);
  return all;
}
