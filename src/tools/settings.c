// wherry help settings
#include "base/settings.h"

#include "tools/tool.h"

#include <ctype.h>

void tool_print_settings_help(void) {
  puts("Programs read these variables once, at the first call that needs a device. A bad value "
       "makes\n"
       "that call and all later ones fail. An empty one is unset, and a set-uid process ignores "
       "them\n"
       "all. 'wherry doctor' checks them.\n\nSettings:");
  for (whr_setting_id id = 0; id < WHR_SETTING_COUNT; id++) {
    whr_setting_about about = whr_setting_describe(id);
    printf("  %s\n      %c%s.\n", about.variable, toupper((unsigned char)*about.help),
           about.help + 1);
    if (about.expected) printf("      It takes %s.\n", about.expected);
    if (*about.default_text) printf("      The default is %s.\n", about.default_text);
    if (about.fallback) printf("      It falls back to %s.\n", about.fallback);
  }
  puts("\nThe device selector:\n"
       "Terms of the form [!]backend:device[,device] are joined by ';'. A back end is *, opencl,\n"
       "level_zero, cuda or another plugin's name. A device is *, cpu, gpu, accelerator or an "
       "index.\n"
       "'!' discards what its term matches, and wins.\n\n"
       "Examples:\n"
       "  WHERRY_DEVICE_SELECTOR='level_zero:0,1;opencl:cpu' ./app\n"
       "  WHERRY_CACHE_MAX_BYTES=64M WHERRY_STATS=stats.json ./app\n"
       "  WHERRY_TRACE=run.json WHERRY_LOG=info ./app");
}
