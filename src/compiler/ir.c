#include "compiler/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

// The C++ ABI's own, from the library that LLVM brings.
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

LLVMContextRef ir_context(void) {
  static LLVMContextRef context;
  if (!context) context = LLVMContextCreate();
  return context;
}

LLVMModuleRef ir_parse(const char *data, size_t size) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(data, size, "", true);
  LLVMModuleRef module;
  char *message;
  if (LLVMParseIRInContext2(ir_context(), buffer, &module, &message))
    fail("cannot read IR (is the compiler clang 22?): %s", message);
  return module;
}

LLVMModuleRef ir_read(const char *path) {
  size_t size;
  const char *data = read_file(path, &size);
  return ir_parse(data, size);
}

void ir_write(LLVMModuleRef module, const char *path) {
  LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
  write_file(path, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
}

void ir_link_text(LLVMModuleRef module, const char *text) {
  text = format("target datalayout = \"%s\"\ntarget triple = \"%s\"\n%s",
                LLVMGetDataLayoutStr(module), LLVMGetTarget(module), text);
  if (LLVMLinkModules2(module, ir_parse(text, strlen(text)))) fail("cannot link IR");
}

// The linker takes such a definition only if it is needed, and only if it is the first.
void ir_link_needed(LLVMModuleRef module, LLVMModuleRef library) {
  list values = ir_values(library);
  LIST_EACH (LLVMValueRef, value, &values) {
    if (!LLVMIsDeclaration(value) && LLVMGetLinkage(value) == LLVMExternalLinkage)
      LLVMSetLinkage(value, LLVMLinkOnceODRLinkage);
  }
  LLVMSetTarget(library, LLVMGetTarget(module));
  LLVMSetDataLayout(library, LLVMGetDataLayoutStr(module));
  if (LLVMLinkModules2(module, library)) fail("cannot link the built-in functions");
}

void ir_link_bitcode(LLVMModuleRef module, bytes code, const char *name) {
  LLVMModuleRef library;
  if (LLVMGetBitcodeModuleInContext2(
          ir_context(), LLVMCreateMemoryBufferWithMemoryRange(code.data, code.size, name, false),
          &library))
    fail("'%s' is not LLVM bitcode", name);
  ir_link_needed(module, library);
}

void ir_link_file(LLVMModuleRef module, const char *path) {
  LLVMMemoryBufferRef file;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &file, &message))
    fail("cannot read '%s': %s", path, message);
  ir_link_bitcode(module, (bytes){LLVMGetBufferStart(file), LLVMGetBufferSize(file)}, path);
}

// Without -replexitval, the result of a 64-bit loop may be worked out in 65 bits.
void ir_set_options(void) {
  static const char *const settings[] = {
      "wherry-c++", "-replexitval=never", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1",
      "--spirv-ext=+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max,"
      "+SPV_KHR_linkonce_odr,+SPV_KHR_no_integer_wrap_decoration,"
      "+SPV_INTEL_subgroups"};
  static bool ready;
  if (!ready) LLVMParseCommandLineOptions(COUNT(settings), settings, "");
  ready = true;
}

LLVMTargetMachineRef ir_spirv_machine(const char *version) {
  LLVMInitializeSPIRVTargetInfo();
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
  ir_set_options();
  const char *triple = format("spirv64v%s-unknown-unknown", version);
  LLVMTargetRef target;
  char *message;
  if (LLVMGetTargetFromTriple(triple, &target, &message)) fail("%s", message);
  return LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelNone, LLVMRelocDefault,
                                 LLVMCodeModelDefault);
}

void ir_run(LLVMModuleRef module, const char *passes) {
  static LLVMTargetMachineRef machine;
  if (!machine) machine = ir_spirv_machine("1.2");
  LLVMErrorRef error = LLVMRunPasses(module, passes, machine, LLVMCreatePassBuilderOptions());
  if (error) fail("%s", LLVMGetErrorMessage(error));
}

static list chain(LLVMValueRef first, LLVMValueRef (*next)(LLVMValueRef)) {
  list all = {0};
  for (LLVMValueRef value = first; value; value = next(value)) list_add(&all, value);
  return all;
}

list ir_functions(LLVMModuleRef module) {
  return chain(LLVMGetFirstFunction(module), LLVMGetNextFunction);
}

list ir_globals(LLVMModuleRef module) {
  return chain(LLVMGetFirstGlobal(module), LLVMGetNextGlobal);
}

list ir_values(LLVMModuleRef module) {
  list values = ir_functions(module), globals = ir_globals(module);
  list_add_all(&values, &globals);
  return values;
}

list ir_instructions(LLVMValueRef function) {
  list all = {0};
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
      list_add(&all, i);
  return all;
}

list ir_users(LLVMValueRef value) {
  list all = {0};
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
    list_add(&all, LLVMGetUser(use));
  return all;
}

const char *ir_name(LLVMValueRef value) {
  size_t size;
  const char *name = LLVMGetValueName2(value, &size);
  return size ? name : "";
}

void ir_rename(LLVMValueRef value, const char *name) {
  LLVMSetValueName2(value, name, strlen(name));
}

const char *demangle(const char *name) {
  const char *plain = starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
  return plain ? plain : name;
}

bool ir_is_kernel(LLVMValueRef function) {
  return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

LLVMValueRef ir_function_of(LLVMValueRef instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

LLVMValueRef ir_callee(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

LLVMValueRef ir_first_instruction(LLVMValueRef function) {
  return LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
}

LLVMValueRef ir_base_of(LLVMValueRef value) {
  while (LLVMIsAConstantExpr(value)) value = LLVMGetOperand(value, 0);
  return value;
}

LLVMValueRef ir_global_of(LLVMValueRef pointer) {
  return LLVMIsAGlobalVariable(ir_base_of(pointer));
}

const char *ir_string(LLVMValueRef pointer) {
  LLVMValueRef global = ir_global_of(pointer), text = global ? LLVMGetInitializer(global) : NULL;
  if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text)) return NULL;
  size_t size;
  const char *data = LLVMGetAsString(text, &size);
  return format("%.*s", (int)size, data);
}

LLVMValueRef ir_int32(uint64_t value) {
  return LLVMConstInt(LLVMInt32TypeInContext(ir_context()), value, false);
}

LLVMValueRef ir_int64(uint64_t value) {
  return LLVMConstInt(LLVMInt64TypeInContext(ir_context()), value, false);
}

LLVMBuilderRef ir_before(LLVMValueRef instruction) {
  static LLVMBuilderRef builder;
  if (!builder) builder = LLVMCreateBuilderInContext(ir_context());
  LLVMPositionBuilderBefore(builder, instruction);
  return builder;
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value) {
  LLVMReplaceAllUsesWith(instruction, value);
  LLVMInstructionEraseFromParent(instruction);
}

static LLVMValueRef cast_pointer(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type) {
  bool pointers = LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
                  LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
  return pointers ? LLVMBuildPointerCast(builder, value, type, "") : value;
}

void ir_redirect(LLVMValueRef call, LLVMValueRef function) {
  LLVMBuilderRef builder = ir_before(call);
  unsigned count = LLVMCountParams(function);
  LLVMValueRef *args = allocate(count, sizeof(LLVMValueRef));
  for (unsigned i = 0; i < count; i++)
    args[i] = cast_pointer(builder, LLVMGetOperand(call, i), LLVMTypeOf(LLVMGetParam(function, i)));
  LLVMValueRef fresh =
      LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, args, count, "");
  LLVMSetInstructionCallConv(fresh, LLVMGetFunctionCallConv(function));
  ir_replace(call, cast_pointer(builder, fresh, LLVMTypeOf(call)));
}

unsigned ir_attribute_kind(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void ir_add_attribute(LLVMValueRef to, LLVMAttributeIndex index, const char *name, uint64_t value) {
  (LLVMIsAFunction(to) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(
      to, index, LLVMCreateEnumAttribute(ir_context(), ir_attribute_kind(name), value));
}

LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, index, ir_attribute_kind(name));
}

void ir_point_to_bytes(LLVMValueRef function, unsigned param) {
  LLVMAddAttributeAtIndex(function, param + 1,
                          LLVMCreateTypeAttribute(ir_context(), ir_attribute_kind("byref"),
                                                  LLVMInt8TypeInContext(ir_context())));
}

const char *ir_note(LLVMValueRef function, const char *key) {
  LLVMAttributeRef found = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key,
                                                         (unsigned)strlen(key));
  if (!found) return NULL;
  unsigned size;
  const char *text = LLVMGetStringAttributeValue(found, &size);
  return format("%.*s", (int)size, size ? text : "");
}

void ir_set_note(LLVMValueRef function, const char *key, const char *value) {
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateStringAttribute(ir_context(), key, (unsigned)strlen(key), value,
                                                    (unsigned)strlen(value)));
}

LLVMMetadataRef ir_metadata(LLVMValueRef function, const char *kind) {
  unsigned wanted = LLVMGetMDKindIDInContext(ir_context(), kind, (unsigned)strlen(kind));
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
  for (unsigned i = 0; i < count; i++)
    if (LLVMValueMetadataEntriesGetKind(entries, i) == wanted)
      return LLVMValueMetadataEntriesGetMetadata(entries, i);
  return NULL;
}

list ir_annotations(LLVMModuleRef module) {
  list all = {0};
  LLVMValueRef global = LLVMGetNamedGlobal(module, "llvm.global.annotations");
  LLVMValueRef entries = global ? LLVMGetInitializer(global) : NULL;
  for (int i = 0; entries && i < LLVMGetNumOperands(entries); i++)
    list_add(&all, LLVMGetOperand(entries, i));
  return all;
}
