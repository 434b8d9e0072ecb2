// Which of a kernel's variants a device gets.
#ifndef WHR_RUNTIME_VARIANT_H
#define WHR_RUNTIME_VARIANT_H

#include "runtime/device.h"
#include "runtime/image.h"

/// Negative if `a` is preferred to `b`, and 0 if neither is.
int whr_variant_order(const whr_variant *a, const whr_variant *b);

bool whr_variant_suits(const whr_variant *variant, const whr_device *device);

/// The error for a variant that does not suit.
whr_status whr_variant_explain(const whr_variant *variant, const whr_device *device);

/// The best definition, or an error that says what the kernel and the device each have.
whr_status whr_variant_choose(const whr_kernel *kernel, const whr_device *device,
                              const whr_definition **out_definition);

/// The same among those that `recipe` can be applied to. If `portable`, native code is left out.
whr_status whr_variant_choose_for(const whr_kernel *kernel, const whr_device *device,
                                  const whr_recipe *recipe, bool portable,
                                  const whr_definition **out_definition);

/// Whether to try portable code after the build of `tried` gave `status`; if so, it warns.
bool whr_variant_may_fall_back(whr_status status, const whr_kernel *kernel,
                               const whr_variant *tried, const whr_device *device);

#endif
