// What the rest of the runtime asks of the units that programs and libraries have registered.
#ifndef WHR_RUNTIME_REGISTRATION_H
#define WHR_RUNTIME_REGISTRATION_H

#include <wherry/status.h>

/// Reads the registered units that have not been read, so that their images can be searched. With
/// `exporters_only`, it may pass over those that export nothing. The caller holds no lock.
whr_status whr_units_load(bool exporters_only);

#endif
