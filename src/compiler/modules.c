// Splits the kernels into modules, and runs LLVM's back ends on each in a process of its own: they
// abort on what they do not know.
#include "compiler/attributes.h"
#include "compiler/constants.h"
#include "compiler/device.h"
#include "compiler/externals.h"
#include "compiler/process.h"
#include "compiler/spirv_backend.h"
#include "compiler/sycl_ptx.h"
#include "compiler/titles.h"
#include "image/writer.h"

#include <stdio.h>
#include <string.h>

/// Intel's older GPU drivers stop at the first. The second is for modules that need more.
static const char *const versions[] = {"1.2", "1.4"};

typedef struct part {
  list kernels;
  uint64_t features;
  const char *kind;
} part;

/// One part for one target.
typedef struct build {
  const list *kernels;
  LLVMModuleRef module;
  const char *target;
  pid_t child;
  const char *output, *log;
} build;

static bool is_spirv(const char *target) { return equal(target, "spirv"); }

static bytes emit(const build *each, const char *version) {
  keep_kernels(each->module, each->kernels);
  if (!is_spirv(each->target)) return emit_sycl_ptx(each->module, each->target);
  weaken_exports(each->module, LLVMLinkOnceODRLinkage);
  mark_group_variables(each->module);
  list unknown = {0};
  bytes code = emit_spirv(each->module, version, &unknown);
  if (unknown.count) fail("it does not know '%s'", demangle(unknown.items[0]));
  return code;
}

static void start_build(build *each, const char *version) {
  each->output = temporary("module");
  each->log = temporary("module.log");
  each->child = start_child(each->log);
  if (each->child) return;
  bytes code = emit(each, version);
  write_file(each->output, code.data, code.size);
  finish(0);
}

static int try_latest(build *each) {
  start_build(each, versions[1]);
  return wait_for(each->child);
}

static void report_failure(const build *failed, int status, const char *what, const char *source) {
  const char *cause = read_file(failed->log, NULL), *own = strstr(cause, "error: ");
  if (own) cause = own + strlen("error: ");
  if (!*cause) cause = status > 128 ? strsignal(status - 128) : "no reason given";
  report("%s: LLVM's %s back end cannot compile %s: %.*s", source,
         is_spirv(failed->target) ? "SPIR-V" : "PTX", what, (int)strcspn(cause, "\n"), cause);
}

static void blame(const build *failed, int status, const char *source) {
  bool found = false;
  LIST_EACH (const kernel *, each, failed->kernels) {
    list one = {0};
    list_add(&one, each);
    build alone = {.kernels = &one, .module = failed->module, .target = failed->target};
    int result = try_latest(&alone);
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

// Leaves `module` as the first target needs it, and gives it or a copy as the GPUs need it.
static LLVMModuleRef prepare_for(const list *targets, LLVMModuleRef module, const list *kernels,
                                 const char *source, const options *given) {
  prepare_device_code(module, kernels, source);
  bool spirv = is_spirv(targets->items[0]);
  LLVMModuleRef for_ptx = !spirv ? module : targets->count > 1 ? LLVMCloneModule(module) : NULL;
  if (for_ptx) settle_target(for_ptx, true);
  if (spirv) {
    settle_target(module, false);
    legalize(module, given->ids_may_wrap);
  }
  return for_ptx;
}

const char *show_device_code(LLVMModuleRef module, const list *kernels, const char *source,
                             const options *given) {
  list targets = list_targets(&given->targets);
  (void)prepare_for(&targets, module, kernels, source, given);
  if (is_spirv(targets.items[0])) return LLVMPrintModuleToString(module);
  return emit_sycl_ptx(module, targets.items[0]).data;
}

static whr_pack_item item_of(const build *done, const char *unit) {
  whr_pack_item item = {.format = is_spirv(done->target) ? WHR_FORMAT_SPIRV : WHR_FORMAT_PTX,
                        .unit = unit,
                        .constants = list_constants(done->module, done->kernels),
                        .titles = list_titles(done->module, done->kernels)};
  const kernel *first = done->kernels->count ? done->kernels->items[0] : NULL;
  if (first) item.aspects = aspects_of(LLVMGetNamedFunction(done->module, first->symbol));
  item.code = read_file(done->output, &item.size);
  return item;
}

bytes build_fatbin(LLVMModuleRef module, const list *kernels, const char *source,
                   const options *given) {
  list targets = list_targets(&given->targets);
  LLVMModuleRef for_ptx = prepare_for(&targets, module, kernels, source, given);
  list parts = split_kernels(module, kernels, given->split);
  // Run-time source may have no code, and is an image all the same.
  if (!parts.count) list_add(&parts, allocate(1, sizeof(part)));
  size_t count = 0;
  build *builds = allocate(parts.count * targets.count, sizeof *builds);
  LIST_EACH (const part *, each, &parts) {
    LIST_EACH (const char *, target, &targets) {
      builds[count++] = (build){.kernels = &each->kernels,
                                .module = is_spirv(target) ? module : for_ptx,
                                .target = target};
    }
  }

  whr_pack_item *items = allocate(count, sizeof *items);
  bool failed = false;
  size_t started = 0, at_once = processor_count();
  for (size_t i = 0; i < count; i++) {
    for (; started < count && started < i + at_once; started++)
      start_build(&builds[started], versions[0]);
    int status = wait_for(builds[i].child);
    if (status && is_spirv(builds[i].target)) status = try_latest(&builds[i]);
    if (status) {
      blame(&builds[i], status, source);
      failed = true;
      continue;
    }
    items[i] = item_of(&builds[i],
                       parts.count > 1 ? format("%s#%zu", source, i / targets.count + 1) : source);
  }
  if (failed) finish(1);
  void *data;
  size_t size;
  if (whr_fatbin_write(count, items, &data, &size) != WHR_OK) fail("%s", whr_error_message());
  return (bytes){data, size};
}
