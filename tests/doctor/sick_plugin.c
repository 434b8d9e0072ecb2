// The mock's first device, with the fault that $SICKNESS names. $MOCK is the mock's file.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wherry/plugin.h>

static const whr_plugin_host *host;

static bool has(const char *sickness) {
  const char *chosen = getenv("SICKNESS");
  return chosen && strcmp(chosen, sickness) == 0;
}

static whr_status refuse(void) { return host->fail(WHR_ERROR_DRIVER, "it feels unwell"); }
static void crash(void) { abort(); }

static whr_plugin table;
static whr_plugin_device_desc desc;
static whr_device_info info;
static const whr_plugin_device_desc *const descs[] = {&desc};

#define REPLACE(entry, function) table.entry = (__typeof__(table.entry))(void (*)(void))(function)

static whr_status pretend(void) { return WHR_OK; }

whr_status whr_plugin_init(const whr_plugin_host *given, const whr_plugin **out_plugin) {
  host = given;
  const char *path = getenv("MOCK");
  // NOLINTBEGIN(clang-analyzer-optin.taint.GenericTaint): the test names the plugin
  if (!path || has("start") || (has("clash") && dlopen(path, RTLD_NOW | RTLD_NOLOAD))) abort();
  void *mock = dlopen(path, RTLD_NOW);
  // NOLINTEND(clang-analyzer-optin.taint.GenericTaint)
  if (has("quit")) _exit(0);
  while (has("hang")) pause();
  if (has("exit") && atexit(crash) != 0) return refuse();

  const whr_plugin *sound;
  whr_status status = ((whr_plugin_init_fn)dlsym(mock, "whr_plugin_init"))(host, &sound);
  if (status != WHR_OK) return status;
  table = *sound;
  desc = *sound->devices[0];
  info = *desc.info;
  desc.info = &info;
  table.devices = descs;
  table.device_count = 1;
  if (has("context")) REPLACE(context_create, refuse);
  if (has("build")) REPLACE(program_build, refuse);
  if (has("launch")) REPLACE(stream_launch, crash);
  if (has("idle")) REPLACE(stream_launch, pretend);
  if (has("native")) info.formats = WHR_FORMAT_NATIVE;
  *out_plugin = &table;
  return WHR_OK;
}
