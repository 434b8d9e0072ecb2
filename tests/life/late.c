// A library that knows nothing of Wherry, so the link order decides whose destructor runs first.
__attribute__((visibility("default"))) void (*late_hook)(void);

__attribute__((destructor)) static void call_hook(void) {
  if (late_hook) late_hook();
}
