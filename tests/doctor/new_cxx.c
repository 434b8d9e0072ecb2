// A libstdc++ that is newer than any system's, or with USER a driver's need of it.
#ifdef USER
extern int novelty;
__attribute__((visibility("default"))) int *needed_at_load = &novelty;
#else
__attribute__((visibility("default"))) int novelty;
#endif
