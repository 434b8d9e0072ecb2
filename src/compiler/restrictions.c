// Reports what a kernel does that no device can. It looks at inlined code, so that what can never
// run is no error, and then at the original for the function to blame.
#include "compiler/device.h"
#include "compiler/externals.h"

#include <string.h>

/// The first row whose patterns match an undefined function decides.
static const struct {
  const char *patterns, *text;
} reasons[] = {
    {"__cxa_*exception __cxa_*throw __cxa_*_catch _ZSt*__throw_* __cxa_bad_*",
     "kernels cannot throw exceptions"},
    {"_Zn[wa]m* _Zd[la]Pv* malloc calloc realloc free aligned_alloc",
     "kernels cannot allocate or free memory"},
    {"__assert_fail", "assert in a kernel needs <sycl/sycl.hpp>"},
    {"puts putc putchar fprintf _ZNSo* _ZSt*ostream*", "kernels print with sycl::stream or printf"},
    {"__cxa_guard_*", "a kernel's static variables must be constant expressions"},
    {"abort exit _exit _Exit _ZSt9terminatev llvm.trap", "kernels cannot end the program"},
    {"__dynamic_cast", "kernels have no run-time type information"},
    {"*", "it is not defined in this source file, nor declared SYCL_EXTERNAL"},
};

typedef struct inspection {
  LLVMModuleRef original;
  const kernel *kernel;
  const char *source;
  list seen;
  list *said; ///< by all inspections: one functor may be in several kernels
} inspection;

static bool refers_to(LLVMValueRef value, LLVMValueRef target) {
  if (value == target) return true;
  if (!LLVMIsAInstruction(value) && !LLVMIsAConstantExpr(value)) return false;
  for (int i = 0; i < LLVMGetNumOperands(value); i++) {
    LLVMValueRef operand = LLVMGetOperand(value, i);
    if (!LLVMIsAInstruction(operand) && refers_to(operand, target)) return true;
  }
  return false;
}

static bool calls_indirectly(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) && !ir_callee(instruction) &&
         !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

// The function nearest to the kernel that uses `target` or, for NULL, calls through a pointer.
static LLVMValueRef find_user(const inspection *look, LLVMValueRef target) {
  list reached = {0};
  list_add(&reached, LLVMGetNamedFunction(look->original, look->kernel->symbol));
  LIST_EACH (LLVMValueRef, function, &reached) {
    list instructions = ir_instructions(function);
    LIST_EACH (LLVMValueRef, instruction, &instructions) {
      if (target ? refers_to(instruction, target) : calls_indirectly(instruction)) return function;
      LLVMValueRef callee = ir_callee(instruction);
      if (callee && !list_has(&reached, callee)) list_add(&reached, callee);
    }
  }
  return NULL;
}

static void complain(inspection *look, const char *problem, LLVMValueRef place) {
  const char *text = format("%s: %s %s", look->source, look->kernel->title, problem);
  if (place) text = format("%s\n  in '%.400s'", text, demangle(ir_name(place)));
  LIST_EACH (const char *, earlier, look->said) {
    if (equal(earlier, text)) return;
  }
  list_add(look->said, text);
  report("%s", text);
}

static void complain_of(inspection *look, LLVMValueRef global, const char *verb, const char *why) {
  const char *name = ir_name(global);
  LLVMValueRef before = LLVMIsAFunction(global) ? LLVMGetNamedFunction(look->original, name)
                                                : LLVMGetNamedGlobal(look->original, name);
  complain(look, format("%s '%s': %s", verb, demangle(name), why),
           before ? find_user(look, before) : NULL);
}

static bool first_sight(inspection *look, const void *thing) {
  if (list_has(&look->seen, thing)) return false;
  list_add(&look->seen, thing);
  return true;
}

static void inspect_function(inspection *look, LLVMValueRef function);

// The back end cannot write such an initializer, and Intel's CPU driver crashes on one that it can.
static bool points_inside(LLVMValueRef value) {
  if (LLVMIsAGlobalValue(value)) return false;
  if (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr) return true;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (points_inside(LLVMGetOperand(value, i))) return true;
  return false;
}

static void inspect_constant(inspection *look, LLVMValueRef value) {
  if (!LLVMIsAConstant(value) || (LLVMIsAGlobalValue(value) && !first_sight(look, value))) return;
  if (LLVMIsAFunction(value)) {
    complain_of(look, value, "takes the address of", "kernels cannot use function pointers");
  } else if (!LLVMIsAGlobalVariable(value)) {
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
      inspect_constant(look, LLVMGetOperand(value, i));
  } else if (matches(ir_name(value), "_ZTV*")) {
    complain_of(look, value, "uses", "kernels cannot use virtual functions");
  } else if (matches(ir_name(value), "_ZT[IS]*")) {
    complain_of(look, value, "uses", "kernels cannot throw, and have no run-time type information");
  } else if (LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == SPACE_LOCAL ||
             starts_with(ir_name(value), "__spirv_BuiltIn")) {
    return;
  } else if (!LLVMIsGlobalConstant(value) || LLVMIsDeclaration(value)) {
    complain_of(look, value, "uses the variable",
                "a global or static variable in a kernel must be const, with a constant "
                "initializer in this source file");
  } else if (points_inside(LLVMGetInitializer(value))) {
    complain_of(look, value, "uses the constant",
                "it may point to the start of another constant, but not into one");
  } else {
    inspect_constant(look, LLVMGetInitializer(value));
  }
}

static void inspect_callee(inspection *look, LLVMValueRef callee) {
  const char *name = ir_name(callee);
  if (!LLVMIsDeclaration(callee)) {
    if (!first_sight(look, callee)) return;
    // All others were inlined.
    complain_of(look, callee, "calls",
                LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee))
                    ? "kernels cannot call variadic functions"
                    : "kernels cannot use recursion");
    inspect_function(look, callee);
  } else if (equal(name, "llvm.trap") ||
             !matches(name, EXTERNAL_PREFIX
                      "* whr_sycl_targets_ptx whr_sycl_row_width whr_sycl_shift llvm.* __spirv_* "
                      "_Z[0-9]__spirv_* _Z[0-9][0-9]__spirv_*")) {
    size_t row = 0;
    while (!matches(name, reasons[row].patterns)) row++;
    if (first_sight(look, row + 1 < COUNT(reasons) ? (const void *)&reasons[row] : callee))
      complain_of(look, callee, "calls", reasons[row].text);
  }
}

static bool is_too_wide(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) > 64
                                     : kind == LLVMX86_FP80TypeKind || kind == LLVMFP128TypeKind;
}

static void inspect_function(inspection *look, LLVMValueRef function) {
  static const char
      indirect[] = "makes a virtual call or calls a function pointer, which kernels "
                   "cannot do",
      assembly[] = "has inline assembly, which kernels cannot have",
      variable[] = "has an array of run-time size, which kernels cannot have",
      wide[] =
          "computes with more than 64 bits, as in __int128 or long double, which kernels cannot do";
  list instructions = ir_instructions(function);
  LIST_EACH (LLVMValueRef, instruction, &instructions) {
    int operands = LLVMGetNumOperands(instruction);
    if (calls_indirectly(instruction)) {
      if (first_sight(look, indirect)) complain(look, indirect, find_user(look, NULL));
    } else if (ir_callee(instruction)) {
      inspect_callee(look, ir_callee(instruction));
      operands--;
    } else if (LLVMIsACallInst(instruction)) {
      if (first_sight(look, assembly)) complain(look, assembly, NULL);
    } else if (LLVMIsAAllocaInst(instruction) && !LLVMIsConstant(LLVMGetOperand(instruction, 0))) {
      if (first_sight(look, variable)) complain(look, variable, NULL);
    }
    if (is_too_wide(LLVMTypeOf(instruction)) && first_sight(look, wide)) complain(look, wide, NULL);
    for (int i = 0; i < operands; i++) inspect_constant(look, LLVMGetOperand(instruction, i));
  }
}

void check_restrictions(LLVMModuleRef module, LLVMModuleRef original, const list *kernels,
                        const char *source) {
  list said = {0};
  LIST_EACH (const kernel *, each, kernels) {
    inspection look = {.original = original, .kernel = each, .source = source, .said = &said};
    inspect_function(&look, LLVMGetNamedFunction(module, each->symbol));
  }
  if (said.count) finish(1);
}
