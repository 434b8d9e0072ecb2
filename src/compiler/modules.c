// Splits the kernels into modules, and runs LLVM's SPIR-V back end on each in a process of its own:
// it aborts on what it does not know.
#include "compiler/attributes.h"
#include "compiler/constants.h"
#include "compiler/device.h"
#include "compiler/externals.h"
#include "compiler/process.h"
#include "compiler/spirv_backend.h"
#include "image/writer.h"

#include <stdio.h>
#include <string.h>

/// Intel's older GPU drivers stop at the first. The second is for modules that need more.
static const char *const versions[] = {"1.2", "1.4"};

typedef struct part {
  list kernels;
  uint64_t features;
  const char *kind;
  pid_t child;
  const char *output, *log;
} part;

static void start_part(part *each, LLVMModuleRef module, const char *version) {
  each->output = temporary("module.spv");
  each->log = temporary("module.log");
  each->child = start_child(each->log);
  if (each->child) return;

  keep_kernels(module, &each->kernels);
  weaken_exports(module);
  list unknown = {0};
  bytes code = emit_spirv(module, version, &unknown);
  if (unknown.count) fail("it does not know '%s'", demangle(unknown.items[0]));
  write_file(each->output, code.data, code.size);
  finish(0);
}

static int try_latest(part *each, LLVMModuleRef module) {
  start_part(each, module, versions[1]);
  return wait_for(each->child);
}

static void report_failure(const part *failed, int status, const char *what, const char *source) {
  const char *cause = read_file(failed->log, NULL), *own = strstr(cause, "error: ");
  if (own) cause = own + strlen("error: ");
  if (!*cause) cause = status > 128 ? strsignal(status - 128) : "no reason given";
  report("%s: LLVM's SPIR-V back end cannot compile %s: %.*s", source, what,
         (int)strcspn(cause, "\n"), cause);
}

static void blame(const part *failed, int status, LLVMModuleRef module, const char *source) {
  bool found = false;
  LIST_EACH (const kernel *, each, &failed->kernels) {
    part alone = {0};
    list_add(&alone.kernels, each);
    int result = try_latest(&alone, module);
    if (result) report_failure(&alone, result, each->title, source);
    found |= result != 0;
  }
  if (!found)
    report_failure(failed, status, "the kernels together (try -fsycl-device-code-split=per_kernel)",
                   source);
}

// Exports lie apart, so that linking one brings in no kernels. So do the kernels that a new value
// of a constant builds again.
static const char *kind_of(LLVMValueRef function, split how) {
  const char *kind = format("%d %s", ir_is_kernel(function), demands_of(function));
  if (how != SPLIT_AUTO) return kind;
  return format("%s %d%s", kind, reads_constants(function), imports_of(function));
}

static list split_kernels(LLVMModuleRef module, const list *kernels, split how) {
  list parts = {0};
  LIST_EACH (const kernel *, each, kernels) {
    LLVMValueRef function = LLVMGetNamedFunction(module, each->symbol);
    uint64_t features = how == SPLIT_AUTO ? optional_features(function) : 0;
    const char *kind = kind_of(function, how);
    part *home = NULL;
    LIST_EACH (part *, other, &parts) {
      if (how != SPLIT_PER_KERNEL && other->features == features && equal(other->kind, kind))
        home = other;
    }
    if (!home) {
      home = allocate(1, sizeof *home);
      home->features = features;
      home->kind = kind;
      list_add(&parts, home);
    }
    list_add(&home->kernels, each);
  }
  return parts;
}

bytes build_fatbin(LLVMModuleRef module, const list *kernels, const char *source, split how) {
  prepare_device_code(module, kernels, source);
  list parts = split_kernels(module, kernels, how);
  // Run-time source may have no code, and is an image all the same.
  if (!parts.count) list_add(&parts, allocate(1, sizeof(part)));
  whr_pack_item *items = allocate(parts.count, sizeof *items);
  bool failed = false;
  size_t started = 0, at_once = processor_count();
  for (size_t i = 0; i < parts.count; i++) {
    for (; started < parts.count && started < i + at_once; started++)
      start_part(parts.items[started], module, versions[0]);
    part *each = parts.items[i];
    int status = wait_for(each->child);
    if (status) status = try_latest(each, module);
    if (status) {
      blame(each, status, module, source);
      failed = true;
      continue;
    }
    items[i].format = WHR_FORMAT_SPIRV;
    items[i].constants = list_constants(module, &each->kernels);
    const kernel *first = each->kernels.count ? each->kernels.items[0] : NULL;
    if (first) items[i].aspects = aspects_of(LLVMGetNamedFunction(module, first->symbol));
    items[i].code = read_file(each->output, &items[i].size);
    items[i].unit = parts.count > 1 ? format("%s#%zu", source, i + 1) : source;
  }
  if (failed) finish(1);
  void *data;
  size_t size;
  if (whr_fatbin_write(parts.count, items, &data, &size) != WHR_OK) fail("%s", whr_error_message());
  return (bytes){data, size};
}
