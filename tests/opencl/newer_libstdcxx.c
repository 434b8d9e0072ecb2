// Stands for a driver that was linked against a newer libstdc++ than the process has.
extern int symbol_of_GLIBCXX_99;
__attribute__((visibility("default"))) int *needed_at_load = &symbol_of_GLIBCXX_99;
