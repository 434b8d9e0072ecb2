#include "compiler/opencl_c.h"

#include "compiler/device.h"
#include "compiler/process.h"
#include "compiler/ptx_backend.h"
#include "compiler/spirv_backend.h"
#include "compiler/toolchain.h"

#include <stdlib.h>
#include <string.h>

#define EMBED(symbol, file)                                                                        \
  __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" WHR_DEVICE_DIR "/" file                  \
          "\"\n.byte 0\n.popsection");                                                             \
  __attribute__((                                                                                  \
      visibility("hidden"))) extern const char symbol[] // NOLINT(*-macro-parentheses): a name
EMBED(atomics_text, "atomics.inc");
EMBED(ptx_text, "ptx.cl");
EMBED(spirv_text, "spirv.cl");

/// clang gives each kernel a callable twin, whose name begins so.
static const char twin[] = "__clang_ocl_kern_imp_";

static const char ptx_extensions[] =
    "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,"
    "+__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_order_acq_rel,"
    "+__opencl_c_atomic_scope_device,+cl_khr_fp16";

const char *libclc_file(void) {
  static const char *const places[] = {WHR_LIBCLC, "/usr/lib/clc/nvptx64--nvidiacl.bc"};
  return find_file("WHERRY_LIBCLC", places, COUNT(places));
}

static LLVMModuleRef run_clang(const char *target, const list *arguments) {
  list command = {0};
  list_add_each(&command, clang_program(), "-fno-crash-diagnostics");
  if (equal(target, "spirv"))
    list_add_each(&command, "-target", "spirv64v1.2-unknown-unknown");
  else
    list_add_each(&command, "-target", "nvptx64-nvidia-nvcl", format("-march=%s", target),
                  "-nogpulib", format("--cuda-feature=%s", ptx_isa(target)), "-Xclang",
                  ptx_extensions);
  // Under C99's rule, a plain inline function that is not inlined would be undefined.
  list_add_each(&command, "-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=300", "-O2",
                "-fgnu89-inline");
  list_add_all(&command, arguments);
  const char *output = temporary("module.bc");
  list_add_each(&command, "-g0", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", "-o",
                output);
  if (run(&command) != 0) finish(1);
  return ir_read(output);
}

// "_Z20convert_int4_sat_rtzDv4_f" gives "TO_integer(convert_int4_sat_rtz,int,4,_sat,_rtz)".
static const char *conversion_of(const char *symbol) {
  if (!matches(symbol, "_Z[0-9][0-9]convert_*")) return NULL;
  char *name;
  int length = (int)strtol(symbol + 2, &name, 10);
  name = format("%.*s", length, name);
  const char *rest = name + strlen("convert_");
  const char *type = format("%.*s", (int)strcspn(rest, "_0123456789"), rest);
  rest += strlen(type);
  int digits = (int)strspn(rest, "0123456789");
  const char *saturation = starts_with(rest + digits, "_sat") ? "_sat" : "";
  const char *rounding = rest + digits + strlen(saturation);
  bool integer = matches(type + (*type == 'u'), "char short int long");
  if (!(integer || matches(type, "float double")) || (*rounding && !matches(rounding, "_rt[ezpn]")))
    return NULL;
  return format("TO_%s(%s,%s,%.*s,%s,%s)", integer ? "integer" : type, name, type, digits, rest,
                saturation, rounding);
}

static void link_built_ins(LLVMModuleRef module, const char *target) {
  const char *conversions = "";
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    const char *one = LLVMIsDeclaration(function) ? conversion_of(ir_name(function)) : NULL;
    if (one && !strstr(conversions, one)) conversions = format("%s %s", conversions, one);
  }
  const char *path = temporary("built-ins.cl");
  const char *text = format("#define CONVERSIONS%s\n%s", conversions,
                            equal(target, "spirv") ? spirv_text : ptx_text);
  write_file(path, text, strlen(text));
  write_file(format("%.*satomics.inc", (int)(file_name(path) - path), path), atomics_text,
             strlen(atomics_text));
  list arguments = {0};
  list_add_each(&arguments, "-cl-std=CL2.0", "-w", path);
  ir_link_needed(module, run_clang(target, &arguments));
}

static bool is_entry(LLVMValueRef function) {
  return ir_is_kernel(function) || LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv;
}

static bool has_attribute(LLVMValueRef function, const char *name) {
  return ir_attribute(function, LLVMAttributeFunctionIndex, name);
}

// What others may see. An inline function is each object's own.
static list public_values(LLVMModuleRef module, bool object) {
  list values = ir_values(module), chosen = {0};
  LIST_EACH (LLVMValueRef, value, &values) {
    bool function = LLVMIsAFunction(value) != NULL;
    if (LLVMIsDeclaration(value) || LLVMGetLinkage(value) != LLVMExternalLinkage) continue;
    bool is_own =
        starts_with(ir_name(value), twin) || (function && has_attribute(value, "inlinehint"));
    if ((function && is_entry(value)) || (object && !is_own)) list_add(&chosen, value);
  }
  return chosen;
}

static void hide_the_rest(LLVMModuleRef module, const list *visible) {
  list values = ir_values(module);
  LIST_EACH (LLVMValueRef, value, &values) {
    if (LLVMIsDeclaration(value) || starts_with(ir_name(value), "llvm.") ||
        list_has(visible, value))
      continue;
    LLVMSetVisibility(value, LLVMDefaultVisibility);
    LLVMSetLinkage(value, LLVMInternalLinkage);
    if (starts_with(ir_name(value), twin) && LLVMIsAFunction(value) &&
        !has_attribute(value, "optnone"))
      LLVMRemoveEnumAttributeAtIndex(value, LLVMAttributeFunctionIndex,
                                     ir_attribute_kind("noinline"));
  }
}

// Given a local or constant array itself, a built-in gets a pointer of the wrong type. The back end
// does cast the result of an instruction, so one is put between.
static void detach_arrays(LLVMValueRef call) {
  LLVMTypeRef byte = LLVMInt8TypeInContext(ir_context());
  LLVMValueRef zero = LLVMConstNull(LLVMInt64TypeInContext(ir_context()));
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef array = LLVMGetOperand(call, i);
    if (!LLVMIsAGlobalVariable(array)) continue;
    // The builder would fold a constant.
    LLVMValueRef stand_in = LLVMBuildFreeze(ir_before(call), array, "");
    LLVMSetOperand(call, i, LLVMBuildGEP2(ir_before(call), byte, stand_in, &zero, 1, ""));
    ir_replace(stand_in, array);
  }
}

// SPIR-V's pointers have types, which the back end would guess from their use, and differently for
// an export and its import. Mangled names are left alone, as built-ins have them.
static void point_to_bytes(LLVMValueRef function) {
  if (LLVMGetLinkage(function) != LLVMExternalLinkage || is_entry(function) ||
      matches(ir_name(function), "_Z* __* llvm.* printf"))
    return;
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(function, i))) == LLVMPointerTypeKind &&
        !ir_attribute(function, i + 1, "byval") && !ir_attribute(function, i + 1, "sret"))
      ir_point_to_bytes(function, i);
}

static void refuse_undefined(const list *names) {
  if (!names->count) return;
  const char *text = "";
  LIST_EACH (const char *, name, names)
    text = format("%s%s%s", text, *text ? ", " : "", demangle(name));
  fail("undefined: %s", text);
}

static bytes make_spirv(LLVMModuleRef module, bool object) {
  inline_everything(module);
  legalize(module, true);
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    point_to_bytes(function);
    list users = starts_with(ir_name(function), "_Z") ? ir_users(function) : (list){0};
    LIST_EACH (LLVMValueRef, user, &users) {
      if (ir_callee(user) == function) detach_arrays(user);
    }
  }
  list imports = {0};
  bytes code = emit_spirv(module, "1.2", &imports);
  if (!object) refuse_undefined(&imports);
  return code;
}

static bytes make_ptx(LLVMModuleRef module, const char *target, bool object) {
  optimize_for_ptx(module, target);
  list values = ir_values(module), missing = {0};
  LIST_EACH (LLVMValueRef, value, &values) {
    if (LLVMIsDeclaration(value) && !starts_with(ir_name(value), "llvm."))
      list_add(&missing, ir_name(value));
  }
  if (!object) refuse_undefined(&missing);
  return emit_ptx(module, target);
}

bytes compile_opencl_c(const char *target, bool object, const list *arguments) {
  bool spirv = equal(target, "spirv");
  if (!spirv && !matches(target, "sm_[0-9]*"))
    fail("'%s' is not spirv or a GPU like sm_90", target);
  LLVMModuleRef module = run_clang(target, arguments);
  list visible = public_values(module, object);
  link_built_ins(module, target);
  if (!spirv) {
    ir_link_file(module, libclc_file());
    ir_link_file(module, libdevice_file());
  }
  hide_the_rest(module, &visible);
  return spirv ? make_spirv(module, object) : make_ptx(module, target, object);
}
