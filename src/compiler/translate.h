// The commands that make device code alone, for libwherry and for wherry_add_kernels.
#ifndef WHR_COMPILER_TRANSLATE_H
#define WHR_COMPILER_TRANSLATE_H

/// Returns only if `words`, the command line without the program, is none of them.
void run_device_command(char **words);

#endif
