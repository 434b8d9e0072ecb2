// The names of a closure's captures, which only debug information has.
#include "compiler/kernels.h"

#include <llvm-c/DebugInfo.h>

enum { TAG_CLASS = 0x02, TAG_MEMBER = 0x0D, TAG_POINTER = 0x0F, TAG_REFERENCE = 0x10 };

/// A type's operands before this one are its file, scope and name.
enum { FIRST_PART = 3 };

static list operands_from(LLVMMetadataRef node, unsigned first) {
  LLVMValueRef value = LLVMMetadataAsValue(ir_context(), node);
  unsigned count = LLVMGetMDNodeNumOperands(value);
  LLVMValueRef *operands = allocate(count, sizeof(LLVMValueRef));
  LLVMGetMDNodeOperands(value, operands);
  list found = {0};
  for (unsigned i = first; i < count; i++)
    if (operands[i] && LLVMIsAMDNode(operands[i]))
      list_add(&found, LLVMValueAsMetadata(operands[i]));
  return found;
}

static const char *name_of_type(LLVMMetadataRef type) {
  size_t size;
  const char *name = LLVMDITypeGetName(type, &size);
  return format("%.*s", (int)size, size ? name : "");
}

// Walks what `node` holds by value, but for `pointers` pointers.
static void gather(LLVMMetadataRef node, bool in_lambda, int pointers, const char **names) {
  LLVMMetadataKind kind = LLVMGetMetadataKind(node);
  if (kind == LLVMDIDerivedTypeMetadataKind) {
    unsigned tag = LLVMGetDINodeTag(node);
    if ((tag == TAG_POINTER || tag == TAG_REFERENCE) && pointers-- == 0) return;
    if (LLVMDITypeGetFlags(node) & LLVMDIFlagStaticMember) return;
    if (in_lambda && tag == TAG_MEMBER) *names = format("%s %s", *names, name_of_type(node));
  } else if (kind == LLVMDICompositeTypeMetadataKind) {
    in_lambda = LLVMGetDINodeTag(node) == TAG_CLASS && !*name_of_type(node);
  } else if (kind != LLVMMDTupleMetadataKind && kind != LLVMDISubroutineTypeMetadataKind) {
    return;
  }
  list parts = operands_from(node, kind == LLVMMDTupleMetadataKind ? 0 : FIRST_PART);
  LIST_EACH (LLVMMetadataRef, part, &parts) {
    // A class with virtual functions lists itself.
    if (part != node) gather(part, in_lambda, pointers, names);
  }
}

const char *capture_names(LLVMValueRef function) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  list parts = subprogram ? operands_from(subprogram, FIRST_PART) : (list){0};
  const char *names = "";
  LIST_EACH (LLVMMetadataRef, part, &parts) {
    if (LLVMGetMetadataKind(part) == LLVMDISubroutineTypeMetadataKind)
      gather(part, false, 1, &names);
  }
  return names;
}
