// Stands for a driver's compiler, or for a library that such a compiler links.
__attribute__((visibility("default"))) int NAME(void);
int NAME(void) { return VERSION; }
