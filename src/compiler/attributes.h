// SYCL's kernel attributes, which clang does not know. The device's source is preprocessed and has
// them respelled as annotations, which reach the IR.
#ifndef WHR_COMPILER_ATTRIBUTES_H
#define WHR_COMPILER_ATTRIBUTES_H

#include "compiler/kernels.h"

/// An annotation's text is this, then the attribute's name.
#define ANNOTATION_PREFIX "whr."

/// The fields of an annotation's first argument, which sums up the attribute's own.
enum { VALUE_COUNT, VALUE_FIRST, VALUE_BITS = VALUE_FIRST + 3, VALUE_LARGEST, VALUE_FIELDS };

/// A guess from the text of one file.
bool spells_attributes(const char *text);

/// Makes a pass fail where it meets the name of an attribute, at no cost to other sources.
void add_attribute_traps(list *command);
bool fell_into_attribute_trap(const char *log);

/// Keeps the host's pass from warning of the attributes, or of what only they use.
void excuse_attributes(list *command);

/// Gives preprocessed `text` with annotations for attributes. Every line keeps its number.
const char *respell_attributes(const char *text);

/// Gives each kernel what the annotations of the functions that it reaches demand.
void apply_attributes(LLVMModuleRef module, const list *kernels, const char *source);

/// Kernels for which this differs need modules of their own.
const char *demands_of(LLVMValueRef function);

/// The aspects that a kernel demands: bit n is the `sycl::aspect` of value n.
uint64_t aspects_of(LLVMValueRef function);

/// The size that a kernel requires, or 0.
uint64_t sub_group_size_of(LLVMValueRef function);

/// Has the host take the long way when it launches `function`.
void mark_special(LLVMValueRef function);

/// Replaces the host's calls to whr_sycl_is_special, once `device` has been prepared.
void answer_host(LLVMModuleRef host, LLVMModuleRef device);

#endif
