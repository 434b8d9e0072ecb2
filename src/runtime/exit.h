// Ending the process with work under way. Drivers come apart in exit handlers of their own, which
// they register as they are used, so ours must keep getting ahead of theirs.
#ifndef WHR_RUNTIME_EXIT_H
#define WHR_RUNTIME_EXIT_H

#include "runtime/device.h"

/// Call these once the drivers are loaded, and after each context is made.
void whr_exit_note_drivers(void);
void whr_exit_note_context(const whr_device *device);

bool whr_exit_has_begun(void);

/// These fail if exit handlers have destroyed what the device needs for any launch, or for the
/// first of a kernel.
whr_status whr_exit_check_launch(const whr_device *device);
whr_status whr_exit_check_new_kernel(const whr_device *device);

/// The same for a build, which `exit` then waits for until `whr_exit_end_build`.
whr_status whr_exit_begin_build(const whr_device *device, bool is_repeat);
void whr_exit_end_build(const whr_device *device);

/// After a check has failed, with no lock held. A thread other than the one in `exit` would only
/// turn that into an abort, so it waits a while for the process to end. A second try may then pass.
WHR_COLD void whr_exit_step_aside(void);

#endif
