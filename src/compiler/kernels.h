// The kernels that each pass saw, and whether the two agree.
#ifndef WHR_COMPILER_KERNELS_H
#define WHR_COMPILER_KERNELS_H

#include "compiler/ir.h"

typedef struct kernel {
  const char *symbol;           ///< its name in the image
  const char *name, *user;      ///< the user's name for it and the user's functor, mangled
  const char *spelling;         ///< all its types as clang prints them, with each lambda's place
  const char *title;            ///< for messages
  const char *layout;           ///< the closure's size, and the place and kind of each scalar in it
  const char *family, *numbers; ///< `symbol` without its lambdas' numbers, and those, padded
  bool may_hold_this;           ///< implicitly; only the names of its captures can tell
} kernel;

/// Reads and erases the calls to whr_sycl_describe. Gives a list of `kernel`. For `with_names`,
/// the module needs full debug information, and each layout also names the captures.
list take_kernels(LLVMModuleRef module, bool with_names);

/// The captures of the lambdas in what `function`'s parameter points to, each after a space.
const char *capture_names(LLVMValueRef function);

/// Reads and erases `describe`'s calls to whr_sycl_member. Fails if the functor holds a reference.
void check_members(kernel *of, LLVMValueRef describe);

/// Fails if the kernel's layout names its captures, and an implicit `this` is among them.
void refuse_implicit_this(const kernel *of);

/// The type that names the kernel, or else its functor, as clang prints it.
const char *spelled_name(const kernel *of);

/// The file that holds the kernel's lambda, or NULL.
const char *file_of_lambda(const kernel *of);

/// Fails if two kernels have one name.
void check_kernel_names(const list *kernels, const char *source);

/// Finds each of the host's kernels in `device`, and gives it the host's symbol there. Fails if one
/// is missing or has another closure.
void pair_kernels(const list *host_kernels, LLVMModuleRef device, bool with_names,
                  const char *source);

#endif
