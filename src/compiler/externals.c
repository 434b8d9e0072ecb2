#include "compiler/externals.h"

#include "compiler/blocks.h"

#include <stdlib.h>
#include <string.h>

static const char annotation[] = "sycl_external";
static const char import_note[] = "whr-import", weak_note[] = "whr-weak";

// Functions, and the aliases that constructors and destructors have.
static list annotated(LLVMModuleRef module) {
  list all = {0};
  list entries = ir_annotations(module);
  LIST_EACH (LLVMValueRef, entry, &entries) {
    LLVMValueRef target = ir_base_of(LLVMGetOperand(entry, ENTRY_TARGET));
    const char *text = ir_string(LLVMGetOperand(entry, ENTRY_TEXT));
    if (text && equal(text, annotation) && !LLVMIsAGlobalVariable(target) &&
        !list_has(&all, target))
      list_add(&all, target);
  }
  for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias;
       alias = LLVMGetNextGlobalAlias(alias))
    if (list_has(&all, LLVMAliasGetAliasee(alias)) && !list_has(&all, alias)) list_add(&all, alias);
  return all;
}

// A source that calls an inline function has its own copy.
static bool is_exported(LLVMValueRef symbol) {
  LLVMLinkage linkage = LLVMGetLinkage(symbol);
  return !LLVMIsDeclaration(symbol) &&
         (linkage == LLVMExternalLinkage || linkage == LLVMWeakODRLinkage ||
          linkage == LLVMWeakAnyLinkage);
}

bool has_exports(LLVMModuleRef module) {
  list symbols = annotated(module);
  LIST_EACH (LLVMValueRef, symbol, &symbols) {
    if (is_exported(symbol)) return true;
  }
  return false;
}

static bool is_pointer(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMPointerTypeKind; }
static LLVMTypeRef local_type(void) { return LLVMPointerTypeInContext(ir_context(), SPACE_LOCAL); }

// Declares `inner` as other modules know it. SPIR-V's pointers have types, which the back end would
// guess from their use, and differently on the two sides: so parameters point to bytes, and a
// result is an integer. Whatever takes a pointer may be given a local_accessor through it, and so
// also takes the group's local memory.
static LLVMValueRef declare_outer(LLVMValueRef inner, const char *name) {
  unsigned count = LLVMCountParams(inner);
  LLVMTypeRef type = LLVMGlobalGetValueType(inner), result = LLVMGetReturnType(type);
  LLVMTypeRef *params = allocate(count + 1, sizeof(LLVMTypeRef));
  LLVMGetParamTypes(type, params);
  bool takes_pointer = false;
  for (unsigned i = 0; i < count; i++) takes_pointer |= is_pointer(params[i]);
  if (takes_pointer) params[count++] = local_type();
  if (is_pointer(result)) result = LLVMInt64TypeInContext(ir_context());

  LLVMValueRef outer =
      LLVMAddFunction(LLVMGetGlobalParent(inner), format(EXTERNAL_PREFIX "%s", name),
                      LLVMFunctionType(result, params, count, false));
  LLVMSetFunctionCallConv(outer, LLVMGetFunctionCallConv(inner));
  ir_add_attribute(outer, LLVMAttributeFunctionIndex, "convergent", 0);
  for (unsigned i = 0; i < count; i++)
    if (is_pointer(params[i])) ir_point_to_bytes(outer, i);
  return outer;
}

static kernel *export(LLVMValueRef symbol) {
  LLVMValueRef inner = LLVMIsAGlobalAlias(symbol) ? LLVMAliasGetAliasee(symbol) : symbol;
  const char *title = format("function '%s'", demangle(ir_name(symbol)));
  if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(inner)))
    fail("%s is SYCL_EXTERNAL, so it cannot be variadic", title);
  LLVMValueRef outer = declare_outer(inner, ir_name(symbol));
  if (LLVMGetLinkage(symbol) != LLVMExternalLinkage) ir_set_note(outer, weak_note, "");

  LLVMValueRef *args = allocate(LLVMCountParams(outer) + 1, sizeof(LLVMValueRef));
  LLVMGetParams(outer, args);
  LLVMBuilderRef builder = reopen(LLVMAppendBasicBlockInContext(ir_context(), outer, ""));
  // Inlining this call makes the copies of what is passed by value.
  LLVMValueRef result = build_call(builder, inner, args);
  LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(outer));
  if (LLVMGetTypeKind(type) == LLVMVoidTypeKind)
    LLVMBuildRetVoid(builder);
  else
    LLVMBuildRet(builder, type == LLVMTypeOf(result)
                              ? result
                              : LLVMBuildPtrToInt(builder, result, type, ""));

  kernel *made = allocate(1, sizeof *made);
  *made = (kernel){.symbol = format("%s", ir_name(outer)), .title = title};
  return made;
}

list with_exports(LLVMModuleRef device, const list *kernels) {
  list all = {0}, symbols = annotated(device);
  list_add_all(&all, kernels);
  LIST_EACH (LLVMValueRef, symbol, &symbols) {
    if (is_exported(symbol)) list_add(&all, export(symbol));
  }
  return all;
}

void mark_imports(LLVMModuleRef device) {
  list symbols = annotated(device);
  LIST_EACH (LLVMValueRef, symbol, &symbols) {
    if (LLVMIsAFunction(symbol) && !strstr(ir_name(symbol), "__spirv_") &&
        !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(symbol)))
      ir_set_note(symbol, import_note, "");
  }
  // An alias would keep its function, and a call through it would not be inlined.
  for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(device); alias;
       alias = LLVMGetNextGlobalAlias(alias)) {
    LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
    LLVMSetLinkage(alias, LLVMInternalLinkage);
  }
}

bool calls_import(LLVMValueRef instruction) {
  return ir_callee(instruction) && ir_note(ir_callee(instruction), import_note);
}

LLVMValueRef local_memory_of(LLVMValueRef function) {
  unsigned count = LLVMCountParams(function);
  LLVMValueRef found = NULL;
  if (ir_is_kernel(function))
    found = count > 1 ? LLVMGetParam(function, 1) : NULL;
  else if (starts_with(ir_name(function), EXTERNAL_PREFIX))
    found = LLVMGetLastParam(function);
  return found && LLVMTypeOf(found) == local_type() ? found : LLVMConstNull(local_type());
}

static void call_import(LLVMValueRef call, LLVMValueRef outer) {
  unsigned count = LLVMGetNumArgOperands(call);
  LLVMValueRef *args = allocate(count + 1, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++) args[i] = LLVMGetOperand(call, i);
  args[count] = local_memory_of(ir_function_of(call));
  LLVMBuilderRef builder = ir_before(call);
  LLVMValueRef result = build_call(builder, outer, args);
  if (LLVMTypeOf(result) != LLVMTypeOf(call))
    result = LLVMBuildIntToPtr(builder, result, LLVMTypeOf(call), "");
  ir_replace(call, result);
}

void call_imports(LLVMModuleRef device) {
  list functions = ir_functions(device);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (!LLVMIsDeclaration(function) || !ir_note(function, import_note)) continue;
    list calls = calls_to(device, ir_name(function), NULL);
    LLVMValueRef outer = calls.count ? declare_outer(function, ir_name(function)) : NULL;
    LIST_EACH (LLVMValueRef, call, &calls) call_import(call, outer);
  }
}

static bool is_import(LLVMValueRef function) {
  return LLVMIsDeclaration(function) && starts_with(ir_name(function), EXTERNAL_PREFIX);
}

const char *imports_of(LLVMValueRef function) {
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  const char *names = "";
  for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each))
    if (is_import(each) && calls_to(module, ir_name(each), function).count)
      names = format("%s %s", names, ir_name(each));
  return names;
}

void weaken_exports(LLVMModuleRef device, LLVMLinkage weak) {
  list functions = ir_functions(device);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (ir_note(function, weak_note)) LLVMSetLinkage(function, weak);
  }
}

// An exporter defines a symbol, and an importer names it. That takes the exporter from an archive,
// and keeps its library among those needed. Nothing is relocated against the symbol, so linking
// succeeds without it, and the exporter may also come from a library that is opened later.
void tie_objects(LLVMModuleRef host, LLVMModuleRef device) {
  list functions = ir_functions(device);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (!starts_with(ir_name(function), EXTERNAL_PREFIX)) continue;
    const char *name = format("whr_sycl_external.%s", ir_name(function) + strlen(EXTERNAL_PREFIX));
    if (is_import(function)) {
      const char *line = format(".globl \"%s\"", name);
      if (!strpbrk(name, "\"\\\n")) LLVMAppendModuleInlineAsm(host, line, strlen(line));
      continue;
    }
    LLVMTypeRef byte = LLVMInt8TypeInContext(ir_context());
    LLVMValueRef mark = LLVMAddGlobal(host, byte, name);
    LLVMSetInitializer(mark, LLVMConstNull(byte));
    LLVMSetGlobalConstant(mark, true);
    LLVMSetLinkage(mark, LLVMWeakAnyLinkage);
  }
}
