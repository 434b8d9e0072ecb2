// Back ends: finding their plugins, and loading and checking one.
#ifndef WHR_RUNTIME_BACKEND_H
#define WHR_RUNTIME_BACKEND_H

#include <wherry/plugin.h>

/// Lasts as long as the process: drivers do not survive being unloaded.
typedef struct whr_backend {
  char *name;
  char *path;
  whr_plugin plugin; ///< set by `whr_backend_load`
  struct whr_backend *next;
} whr_backend;

/// Lists the plugins of WHERRY_PLUGIN_PATH, then those in `wherry/` beside this library. Of two
/// with one name the first wins.
whr_status whr_backend_find_all(whr_backend **out_backends);

/// In a set-uid process, removes the variables with which the drivers' loaders could be made to
/// load other code. Not all of them check for themselves.
void whr_backend_distrust_caller(void);

/// The folder of the installed plugins, for messages.
const char *whr_backend_folder(void);

/// On failure the message is the reason to skip it.
whr_status whr_backend_load(whr_backend *backend);

#endif
