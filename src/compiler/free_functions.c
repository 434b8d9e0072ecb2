#include "compiler/free_functions.h"

#include "compiler/attributes.h"
#include "compiler/blocks.h"
#include "compiler/compile.h"
#include "compiler/device.h"
#include "compiler/externals.h"

#include <llvm-c/Comdat.h>
#include <string.h>

/// As `sycl::detail::function_property` has them.
enum { IS_KERNEL, GROUP_SIZE, SUB_GROUP_SIZE };

const char *name_lookups(const list *registered_names) {
  const char *text = "\n\n";
  for (size_t i = 0; i < registered_names->count; i++)
    text = format("%sextern \"C\" [[clang::sycl_external]] void whr_sycl_name_%zu() {\n"
                  "[[maybe_unused]] auto *whr_sycl_kernel = (\n"
                  "#line 1 \"registered name %zu\"\n%s\n);}\n",
                  text, i, i + 1, (const char *)registered_names->items[i]);
  return text;
}

static LLVMValueRef function_in(LLVMValueRef value) { return LLVMIsAFunction(ir_base_of(value)); }

static LLVMValueRef with_text(LLVMModuleRef module, LLVMValueRef entry, const char *text) {
  LLVMValueRef fields[ENTRY_ARGS + 1];
  for (unsigned i = 0; i < COUNT(fields); i++) fields[i] = LLVMGetOperand(entry, i);
  LLVMValueRef string = LLVMConstStringInContext2(ir_context(), text, strlen(text), false);
  fields[ENTRY_TEXT] = LLVMAddGlobalInAddressSpace(
      module, LLVMTypeOf(string), "", LLVMGetPointerAddressSpace(LLVMTypeOf(fields[ENTRY_TEXT])));
  LLVMSetInitializer(fields[ENTRY_TEXT], string);
  return LLVMConstStructInContext(ir_context(), fields, COUNT(fields), false);
}

// Gives the functions that are kernels. Their other properties become the attributes of like
// effect.
static list read_properties(LLVMModuleRef module) {
  list functions = {0}, rewritten = {0}, entries = ir_annotations(module);
  if (!entries.count) return functions;
  LIST_EACH (LLVMValueRef, entry, &entries) {
    LLVMValueRef function = function_in(LLVMGetOperand(entry, ENTRY_TARGET));
    const char *text = ir_string(LLVMGetOperand(entry, ENTRY_TEXT));
    if (function && text && equal(text, "function property")) {
      LLVMValueRef args = LLVMGetInitializer(ir_global_of(LLVMGetOperand(entry, ENTRY_ARGS)));
      uint64_t kind = LLVMConstIntGetZExtValue(LLVMGetAggregateElement(args, 1));
      if (kind == GROUP_SIZE)
        entry = with_text(module, entry, ANNOTATION_PREFIX "reqd_work_group_size");
      else if (kind == SUB_GROUP_SIZE)
        entry = with_text(module, entry, ANNOTATION_PREFIX "reqd_sub_group_size");
      else if (kind == IS_KERNEL && !LLVMIsDeclaration(function) && !list_has(&functions, function))
        list_add(&functions, function);
    }
    list_add(&rewritten, entry);
  }
  LLVMSetInitializer(LLVMGetNamedGlobal(module, "llvm.global.annotations"),
                     LLVMConstArray2(LLVMTypeOf(entries.items[0]), (LLVMValueRef *)rewritten.items,
                                     rewritten.count));
  return functions;
}

// A kernel takes no generic pointer and no single bit.
static LLVMTypeRef kernel_param(LLVMValueRef function, unsigned index, const char *title) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, index));
  if (type == LLVMInt1TypeInContext(ir_context())) return LLVMInt8TypeInContext(ir_context());
  if (LLVMGetTypeKind(type) != LLVMPointerTypeKind || ir_attribute(function, index + 1, "byval"))
    return type;
  unsigned space = LLVMGetPointerAddressSpace(type);
  if (ir_attribute(function, index + 1, "sret")) fail("%s must return void", title);
  if (space == SPACE_PRIVATE || ir_attribute(function, index + 1, "dereferenceable"))
    fail("parameter %u of %s must be a pointer or a trivially copyable value", index + 1, title);
  return space == SPACE_GENERIC ? LLVMPointerTypeInContext(ir_context(), SPACE_GLOBAL) : type;
}

// The kernel takes the function's name, and calls it.
static kernel *make_kernel(LLVMModuleRef module, LLVMValueRef function, const char *source) {
  kernel *made = allocate(1, sizeof *made);
  made->symbol = format("%s", ir_name(function));
  made->title = format("kernel '%s'", demangle(made->symbol));
  const char *title = format("%s: %s", source, made->title);
  LLVMTypeRef type = LLVMGlobalGetValueType(function), result = LLVMGetReturnType(type);
  if (LLVMGetTypeKind(result) != LLVMVoidTypeKind || LLVMIsFunctionVarArg(type))
    fail("%s must return void, and cannot be variadic", title);
  unsigned count = LLVMCountParams(function);
  LLVMTypeRef *types = allocate(count, sizeof(LLVMTypeRef));
  for (unsigned i = 0; i < count; i++) types[i] = kernel_param(function, i, title);

  ir_rename(function, format("%s.body", made->symbol));
  LLVMSetComdat(function, NULL);
  LLVMSetVisibility(function, LLVMDefaultVisibility);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMValueRef entry =
      LLVMAddFunction(module, made->symbol, LLVMFunctionType(result, types, count, false));
  LLVMSetFunctionCallConv(entry, LLVMSPIRKERNELCallConv);
  ir_add_attribute(entry, LLVMAttributeFunctionIndex, "convergent", 0);
  LLVMBuilderRef builder = reopen(LLVMAppendBasicBlockInContext(ir_context(), entry, ""));
  LLVMValueRef *args = allocate(count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef given = LLVMGetParam(entry, i);
    LLVMTypeRef wanted = LLVMTypeOf(LLVMGetParam(function, i));
    args[i] = wanted == types[i] ? given
              : LLVMGetTypeKind(wanted) == LLVMPointerTypeKind
                  ? LLVMBuildAddrSpaceCast(builder, given, wanted, "")
                  : LLVMBuildIsNotNull(builder, given, "");
  }
  LLVMValueRef call = build_call(builder, function, args);
  LLVMBuildRetVoid(builder);
  static const char *const kept[] = {"byval", "align"};
  for (unsigned i = 0; i < count; i++)
    for (size_t k = 0; k < COUNT(kept); k++) {
      LLVMAttributeRef attribute = ir_attribute(function, i + 1, kept[k]);
      if (!attribute) continue;
      LLVMAddAttributeAtIndex(entry, i + 1, attribute);
      LLVMAddCallSiteAttribute(call, i + 1, attribute);
    }
  return made;
}

// Gives the kernel whose address a lookup stores, and deletes the lookup.
static const char *resolve_name(LLVMModuleRef module, size_t index, const char *name,
                                const list *functions) {
  LLVMValueRef lookup = LLVMGetNamedFunction(module, format("whr_sycl_name_%zu", index));
  LLVMValueRef found = NULL;
  list instructions = lookup ? ir_instructions(lookup) : (list){0};
  LIST_EACH (LLVMValueRef, instruction, &instructions) {
    if (LLVMIsAStoreInst(instruction)) found = function_in(LLVMGetOperand(instruction, 0));
  }
  if (!found || !list_has(functions, found))
    fail("the registered name '%s' is not a kernel that this source defines. A kernel is marked "
         "with SYCL_EXT_ONEAPI_FUNCTION_PROPERTY, as nd_range_kernel or single_task_kernel",
         name);
  LLVMDeleteFunction(lookup);
  return format("%s", ir_name(found));
}

bytes compile_free_functions(const char *path, const char *name, const list *arguments,
                             const list *registered_names, list *symbols) {
  list for_clang = {0}, for_us = {0};
  list_add(&for_clang, "-DWHR_SYCL_RUN_TIME_SOURCE");
  LIST_EACH (const char *, word, arguments)
    list_add(starts_with(word, "-fsycl-") ? &for_us : &for_clang, word);
  LLVMModuleRef module = compile_device_pass(&for_clang, path, name);
  (void)take_kernels(module, false); // nothing could launch those of host code
  list functions = read_properties(module), kernels = {0};
  for (size_t i = 0; i < registered_names->count; i++)
    list_add(symbols, resolve_name(module, i, registered_names->items[i], &functions));
  LIST_EACH (LLVMValueRef, function, &functions)
    list_add(&kernels, make_kernel(module, function, name));
  kernels = with_exports(module, &kernels);
  options given = parse_options(&for_us);
  return build_fatbin(module, &kernels, name, &given);
}
