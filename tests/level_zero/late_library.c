// Calls back from its destructor. Loaded after the loader, it may also be finalized after it.
__attribute__((visibility("default"))) void (*late_hook)(void);

__attribute__((destructor)) static void call_hook(void) {
  if (late_hook) late_hook();
}
