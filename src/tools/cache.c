// wherry cache
#include "base/settings.h"
#include "cache/disk.h"
#include "cache/disk_folder.h"
#include "tools/json.h"
#include "tools/tool.h"
#include "tools/warm.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wherry/device.h>
#include <wherry/disk_cache.h>

typedef struct contents {
  bool json, of_headers;
  int folder; // -1 if there is none yet
  size_t count;
  whr_disk_file *files;
  uint64_t entries, bytes;
} contents;

static whr_status survey(contents *all) {
  free(all->files);
  *all = (contents){.json = all->json, .of_headers = all->of_headers, .folder = all->folder};
  if (all->folder >= 0) WHR_TRY(whr_disk_scan(all->folder, &all->files, &all->count));
  for (size_t i = 0; i < all->count; i++) {
    if (all->files[i].kind != WHR_DISK_ENTRY) continue;
    all->entries++;
    all->bytes += all->files[i].size;
  }
  return WHR_OK;
}

// Gives -1 if the folder cannot be read.
static int with_contents(int (*action)(contents *), contents all) {
  whr_disk_select(all.of_headers ? WHR_DISK_HEADERS : WHR_DISK_PROGRAMS);
  int code =
      whr_disk_open(false, &all.folder) == WHR_OK && survey(&all) == WHR_OK ? action(&all) : -1;
  if (all.folder >= 0) close(all.folder);
  free(all.files);
  return code;
}

static const char *entries_word(uint64_t count) { return count == 1 ? "entry" : "entries"; }

static void show_device(whr_device *device, bool json) {
  whr_device_info info = {.struct_size = sizeof info};
  if (whr_device_get_info(device, &info) != WHR_OK) return;
  const char *reason = whr_disk_cache_check(device) == WHR_OK ? NULL : whr_last_error();
  if (json) {
    json_open(NULL, '{');
    json_string("backend", info.backend);
    json_number("index", info.index);
    json_string("name", info.name);
    json_bool("cached", !reason);
    json_string("reason", reason);
    json_close('}');
    return;
  }
  printf("%s:%u ", info.backend, info.index);
  tool_print_text(stdout, info.name);
  printf(reason ? ": not cached: " : ": cached");
  tool_print_text(stdout, reason ? reason : "");
  putchar('\n');
}

static void show_folder(const contents *all) {
  uint64_t limit = whr_disk_limit();
  if (all->json) {
    json_string("folder", whr_disk_path());
    json_bool("enabled", whr_disk_is_on());
    json_number("format", WHR_DISK_FORMAT);
    json_number("entries", all->entries);
    json_number("bytes", all->bytes);
    json_nonzero("max_bytes", limit == SIZE_MAX ? 0 : limit);
    return;
  }
  tool_print_text(stdout, whr_disk_path());
  printf(": %s, %" PRIu64 " %s, %" PRIu64, whr_disk_is_on() ? "on" : "off", all->entries,
         entries_word(all->entries), all->bytes);
  if (limit != SIZE_MAX) printf(" of %" PRIu64, limit);
  puts(" bytes");
}

static int show_headers_too(contents *all) {
  if (all->json) json_open("headers", '{');
  if (!all->json) printf("precompiled headers: ");
  show_folder(all);
  if (all->json) json_close('}');
  return TOOL_OK;
}

static int show(contents *all) {
  whr_device **devices = NULL;
  size_t count = 0;
  if (!all->of_headers && tool_list_devices(&devices, &count) != WHR_OK)
    return tool_fail("%s", whr_error_message());
  if (all->json) json_open(NULL, '{');
  show_folder(all);
  if (!all->of_headers) {
    if (all->json) json_open("devices", '[');
    for (size_t i = 0; i < count; i++) show_device(devices[i], all->json);
    if (all->json) json_close(']');
    // A folder that cannot be used is a failure only for --headers.
    with_contents(show_headers_too, (contents){.json = all->json, .of_headers = true});
  }
  free(devices);
  if (all->json) json_close('}');
  return TOOL_OK;
}

// One of `label` and `fault` is NULL.
static void print_entry(const whr_disk_file *file, const char *label, const char *fault,
                        bool json) {
  if (json) {
    json_open(NULL, '{');
    json_string("file", file->name.text);
    json_number("bytes", file->size);
    json_number("last_used", (uint64_t)file->used.tv_sec);
    json_string("label", label);
    json_string("fault", fault);
    json_close('}');
    return;
  }
  char when[32] = "";
  struct tm local;
  if (localtime_r(&file->used.tv_sec, &local)) (void)strftime(when, sizeof when, "%F %R", &local);
  printf("%s %9" PRIu64 " %s %s", file->name.text, file->size, when, fault ? "damaged: " : "");
  tool_print_text(stdout, fault ? fault : label);
  putchar('\n');
}

// Prints the entries, the latest used first, and gives how many are damaged.
static uint64_t print_entries(const contents *all, bool damaged_only) {
  uint64_t damaged = 0;
  for (size_t i = all->count; i--;) {
    const whr_disk_file *file = &all->files[i];
    if (file->kind != WHR_DISK_ENTRY) continue;
    void *data;
    size_t size;
    const char *label = NULL;
    whr_status status = whr_disk_read(all->folder, &file->key, false, &data, &size, &label);
    // Another version's entry is not this one's to judge.
    if (status == WHR_ERROR_UNSUPPORTED) label = whr_error_message();
    const char *fault = status != WHR_OK && !label ? whr_error_message() : NULL;
    if (fault || (label && !damaged_only)) print_entry(file, label, fault, all->json);
    damaged += fault != NULL;
    free(data);
  }
  return damaged;
}

static int list(contents *all) {
  if (all->json) json_open(NULL, '{');
  if (all->json) json_open("entries", '[');
  print_entries(all, false);
  if (all->json) json_close(']');
  if (all->json) json_close('}');
  return TOOL_OK;
}

static int verify(contents *all) {
  if (all->json) {
    json_open(NULL, '{');
    json_number("checked", all->entries);
    json_open("damaged", '[');
  }
  uint64_t damaged = print_entries(all, true);
  if (all->json) {
    json_close(']');
    json_close('}');
  } else {
    printf("%" PRIu64 " %s checked, %" PRIu64 " damaged\n", all->entries,
           entries_word(all->entries), damaged);
  }
  if (!damaged) return TOOL_OK;
  (void)fflush(stdout); // main reports a failure
  return tool_fail("a damaged entry is never used, and the next build replaces it");
}

static int report_removed(uint64_t entries, uint64_t bytes, bool json) {
  if (json) {
    json_open(NULL, '{');
    json_number("removed", entries);
    json_number("bytes", bytes);
    json_close('}');
  } else {
    printf("removed %" PRIu64 " %s, %" PRIu64 " bytes\n", entries, entries_word(entries), bytes);
  }
  return TOOL_OK;
}

// Running programs are safe: one whose file goes has a miss, or writes no entry.
static int purge(contents *all) {
  for (size_t i = 0; i < all->count; i++)
    if (unlinkat(all->folder, all->files[i].name.text, 0) != 0 && errno != ENOENT)
      return tool_fail("cannot delete '%s/%s': %m", whr_disk_path(), all->files[i].name.text);
  if (all->folder >= 0) unlinkat(all->folder, WHR_DISK_TALLY, 0);
  if (all->folder >= 0) unlinkat(all->folder, WHR_DISK_NOTES, 0);
  return report_removed(all->entries, all->bytes, all->json);
}

static uint64_t decrease(uint64_t before, uint64_t after) {
  return before > after ? before - after : 0;
}

static int trim(contents *all) {
  uint64_t entries = all->entries, bytes = all->bytes;
  if (all->folder >= 0 && (whr_disk_trim(all->folder) != WHR_OK || survey(all) != WHR_OK))
    return tool_fail("%s", whr_error_message());
  return report_removed(decrease(entries, all->entries), decrease(bytes, all->bytes), all->json);
}

static int run(int argc, char **argv) {
  static const struct option options[] = {
      {"json", no_argument, NULL, 'j'}, {"headers", no_argument, NULL, 'H'}, TOOL_COMMON_OPTIONS};
  static const struct {
    const char *name;
    int (*run)(contents *);
  } actions[] = {
      {"show", show}, {"list", list}, {"verify", verify}, {"trim", trim}, {"purge", purge}};
  bool json = false, headers = false;
  int code = TOOL_OK;
  for (int option; (option = tool_next_option(argc, argv, ":h", options, &code)) != -1;) {
    if (option != 'j' && option != 'H') return code;
    *(option == 'j' ? &json : &headers) = true;
  }
  if (whr_settings_load() != WHR_OK) return tool_fail("%s", whr_error_message());
  const char *name = optind < argc ? argv[optind++] : "show";
  if (strcmp(name, "warm") == 0 && headers)
    return tool_usage("only wherry-c++ makes precompiled headers");
  if (strcmp(name, "warm") == 0)
    return optind < argc ? tool_warm((size_t)(argc - optind), argv + optind, json)
                         : tool_usage("name the files to warm the cache from");
  for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
    if (strcmp(name, actions[i].name) != 0) continue;
    if (optind < argc) return tool_usage("unexpected argument '%s'", argv[optind]);
    code = with_contents(actions[i].run, (contents){.json = json, .of_headers = headers});
    return code < 0 ? tool_fail("%s", whr_error_message()) : code;
  }
  return tool_usage("unknown action '%s'", name);
}

const tool_command tool_cache = {
    "cache", "show, check, empty or warm the disk cache",
    "Usage: wherry cache [show | list | verify | trim | purge] [--headers] [--json]\n"
    "       wherry cache warm [--json] FILE...\n"
    "Works on the folder that programs use: WHERRY_DISK_CACHE_DIR, or by default\n"
    "$XDG_CACHE_HOME/wherry or ~/.cache/wherry. It is safe while they run.\n\n"
    "  show     the folder, its size, and for each device whether it is cached (the default)\n"
    "  list     a line for each entry, the latest used first\n"
    "  verify   check every entry, and fail if one is damaged\n"
    "  trim     evict down to WHERRY_DISK_CACHE_MAX_BYTES\n"
    "  purge    delete every entry, and no other file\n"
    "  warm     build the kernels of executables, libraries and fat binaries for every device\n"
    "           that WHERRY_DEVICE_SELECTOR leaves, and those of the libraries that they link\n"
    "  --headers\n"
    "           work on wherry-c++'s precompiled headers instead: WHERRY_HEADER_CACHE_DIR, or by\n"
    "           default wherry-c++ beside the other folder's default\n"
    "  --json   print one JSON object\n\n"
    "Examples:\n"
    "  wherry cache\n"
    "  WHERRY_DEVICE_SELECTOR='*:gpu' wherry cache warm ./solver plugins/physics.so\n",
    run};
