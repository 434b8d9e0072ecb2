// Which of a kernel's variants a device gets.
#ifndef WHR_RUNTIME_VARIANT_H
#define WHR_RUNTIME_VARIANT_H

#include "runtime/device.h"
#include "runtime/image.h"

/// The first definition from `first` on that `device` can run, or NULL.
const whr_definition *whr_variant_first_suitable(const whr_definition *first,
                                                 const whr_device *device);

/// The best definition, or an error that says what the kernel and the device each have.
whr_status whr_variant_choose(const whr_kernel *kernel, const whr_device *device,
                              const whr_definition **out_definition);

#endif
