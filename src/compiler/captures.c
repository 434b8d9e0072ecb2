// What IR does not say of a closure's captures: their names, which debug information has, and
// their types in C++, which the header has __builtin_dump_struct spell.
#include "compiler/blocks.h"
#include "compiler/kernels.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  TAG_CLASS = 0x02,
  TAG_MEMBER = 0x0D,
  TAG_POINTER = 0x0F,
  TAG_REFERENCE = 0x10,
  TAG_MEMBER_POINTER = 0x1F
};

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
    if (tag == TAG_MEMBER_POINTER) return; // it names its class, which may hold it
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

/// A member's call has the format, an indent, the type and the name.
enum { ARG_FORMAT, ARG_TYPE = 2, ARG_NAME };

// "a::b<c> *" has the class "b".
static const char *class_pointed_to(const char *type) {
  if (!ends_with(type, " *")) return NULL;
  const char *end = strchr(type, '<') ? strchr(type, '<') : type + strlen(type) - 2, *start = end;
  while (start > type && !strchr(": ", start[-1])) start--;
  return format("%.*s", (int)(end - start), start);
}

// The line on which the lambda begins, or nothing.
static const char *first_line(const kernel *of) {
  const char *file = file_of_lambda(of), *place = file ? strstr(of->title, file) : NULL;
  if (!place || access(file, R_OK) != 0) return "";
  unsigned long line = strtoul(place + strlen(file) + 1, NULL, 10);
  const char *text = read_file(file, NULL);
  for (; line > 1 && strchr(text, '\n'); line--) text = strchr(text, '\n') + 1;
  return format("%.*s", (int)strcspn(text, "\n"), text);
}

void check_members(kernel *of, LLVMValueRef describe) {
  list calls = calls_to(LLVMGetGlobalParent(describe), "whr_sycl_member", describe);
  const char *scope = demangle(of->user);
  LIST_EACH (LLVMValueRef, call, &calls) {
    bool is_member = LLVMGetNumArgOperands(call) > ARG_NAME &&
                     starts_with(ir_string(LLVMGetOperand(call, ARG_FORMAT)), "%s%s %s");
    const char *type = is_member ? ir_string(LLVMGetOperand(call, ARG_TYPE)) : NULL;
    LLVMInstructionEraseFromParent(call);
    if (!type) continue;
    if (ends_with(type, "&") || strstr(type, " (&)["))
      fail("%s holds a reference to the host's memory, '%s'. Capture by value, with [=]", of->title,
           type);
    const char *owner = class_pointed_to(type);
    if (owner && *owner &&
        (strstr(scope, format("%s::", owner)) || strstr(scope, format("%s<", owner))))
      of->may_hold_this = strstr(first_line(of), "[=") && !strstr(first_line(of), "this");
  }
}

void refuse_implicit_this(const kernel *of) {
  const char *names = strstr(of->layout, "; captures");
  if (of->may_hold_this && names && strstr(format("%s ", names), " this "))
    fail("%s captures `this` without saying so, and would read its members from the host's memory. "
         "Copy them to variables, capture *this, or capture this by name if it is in USM",
         of->title);
}
