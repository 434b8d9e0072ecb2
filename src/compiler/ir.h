// Small helpers over LLVM's C API. All modules share one context.
#ifndef WHR_COMPILER_IR_H
#define WHR_COMPILER_IR_H

#include "compiler/support.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

enum { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL, SPACE_GENERIC };

typedef struct bytes {
  const void *data;
  size_t size;
} bytes;

LLVMContextRef ir_context(void);
/// A NUL must follow the data.
LLVMModuleRef ir_parse(const char *data, size_t size);
LLVMModuleRef ir_read(const char *path);
void ir_write(LLVMModuleRef module, const char *path);

/// Parses `text` as a module for the same target, and links it in.
void ir_link_text(LLVMModuleRef module, const char *text);

/// Links in what `module` needs of a library, and does not define. Bitcode is read only that far.
void ir_link_needed(LLVMModuleRef module, LLVMModuleRef library);
void ir_link_bitcode(LLVMModuleRef module, bytes code, const char *name);
void ir_link_file(LLVMModuleRef module, const char *path);

/// Sets what LLVM takes only from a command line. A back end needs this first.
void ir_set_options(void);

/// The SPIR-V back end, for a `version` such as "1.2".
LLVMTargetMachineRef ir_spirv_machine(const char *version);
/// `passes` is as for opt's -passes.
void ir_run(LLVMModuleRef module, const char *passes);

/// Snapshots, so that the caller may change what it walks over.
list ir_functions(LLVMModuleRef module);
list ir_globals(LLVMModuleRef module);
list ir_values(LLVMModuleRef module); ///< both of those
list ir_instructions(LLVMValueRef function);
list ir_users(LLVMValueRef value);

const char *ir_name(LLVMValueRef value);
void ir_rename(LLVMValueRef value, const char *name);
const char *demangle(const char *name);

bool ir_is_kernel(LLVMValueRef function);
LLVMValueRef ir_function_of(LLVMValueRef instruction);
/// NULL unless `instruction` calls a function directly.
LLVMValueRef ir_callee(LLVMValueRef instruction);

LLVMValueRef ir_first_instruction(LLVMValueRef function);
/// What a constant expression casts or points into; any other value itself.
LLVMValueRef ir_base_of(LLVMValueRef value);
/// The global that a constant pointer points into, or NULL.
LLVMValueRef ir_global_of(LLVMValueRef pointer);
/// The text that a constant pointer points to, or NULL.
const char *ir_string(LLVMValueRef pointer);

LLVMValueRef ir_int32(uint64_t value);
LLVMValueRef ir_int64(uint64_t value);

/// The one builder, placed before `instruction`.
LLVMBuilderRef ir_before(LLVMValueRef instruction);
/// Gives the instruction's uses to `value`, and erases it.
void ir_replace(LLVMValueRef instruction, LLVMValueRef value);

/// Replaces a call by one to `function`. Pointers are cast to the spaces that it takes.
void ir_redirect(LLVMValueRef call, LLVMValueRef function);

unsigned ir_attribute_kind(const char *name);
/// To a function or a call.
void ir_add_attribute(LLVMValueRef to, LLVMAttributeIndex index, const char *name, uint64_t value);
/// Of a function; NULL if it has none.
LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
/// Says that a pointer parameter, counted from 0, points to bytes.
void ir_point_to_bytes(LLVMValueRef function, unsigned param);
/// A note is a function's string attribute, which follows it through every pass. NULL if absent.
const char *ir_note(LLVMValueRef function, const char *key);
void ir_set_note(LLVMValueRef function, const char *key, const char *value);
/// NULL if the function has none of that kind.
LLVMMetadataRef ir_metadata(LLVMValueRef function, const char *kind);

/// The entries of llvm.global.annotations, and the fields of one.
list ir_annotations(LLVMModuleRef module);
enum { ENTRY_TARGET, ENTRY_TEXT, ENTRY_FILE, ENTRY_LINE, ENTRY_ARGS };

#endif
