// wherry devices
#include "base/names.h"
#include "tools/json.h"
#include "tools/tool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <wherry/device.h>

typedef struct entry {
  whr_device_info device;
  whr_platform_info platform;
  bool is_default;
} entry;

typedef struct listing {
  size_t count, skipped_count;
  entry *entries;
  whr_skipped *skipped;
} listing;

static whr_status describe(whr_device *device, entry *out) {
  *out = (entry){.device.struct_size = sizeof out->device,
                 .platform.struct_size = sizeof out->platform};
  whr_device *best = NULL;
  WHR_TRY(whr_device_select(NULL, &best));
  out->is_default = device == best;
  WHR_TRY(whr_device_get_info(device, &out->device));
  return whr_platform_get_info(out->device.platform, &out->platform);
}

whr_status tool_list_devices(whr_device ***out_devices, size_t *out_count) {
  WHR_TRY(tool_from_library(whr_device_list(NULL, 0, NULL, out_count)));
  *out_devices = calloc(*out_count + 1, sizeof(whr_device *));
  if (!*out_devices) return whr_fail_no_memory();
  whr_status status = tool_from_library(whr_device_list(NULL, *out_count, *out_devices, out_count));
  if (status != WHR_OK) free(*out_devices);
  return status;
}

static whr_status gather(listing *all) {
  whr_device **devices;
  WHR_TRY(tool_from_library(whr_skipped_list(0, NULL, &all->skipped_count)));
  WHR_TRY(tool_list_devices(&devices, &all->count));
  all->entries = calloc(all->count + 1, sizeof *all->entries);
  all->skipped = calloc(all->skipped_count + 1, sizeof *all->skipped);
  if (!all->entries || !all->skipped) {
    free(devices);
    return whr_fail_no_memory();
  }
  whr_status status = whr_skipped_list(all->skipped_count, all->skipped, &all->skipped_count);
  for (size_t i = 0; i < all->count && status == WHR_OK; i++)
    status = describe(devices[i], &all->entries[i]);
  free(devices);
  return tool_from_library(status);
}

// The properties are listed once, and written by one of these.
typedef struct writer {
  void (*text)(const char *key, const char *text);
  void (*number)(const char *key, uint64_t number);
  void (*sizes)(const char *key, const size_t sizes[3]);
  void (*bits)(const char *key, uint64_t bits, const char *(*name_of)(uint64_t));
} writer;

static void plain_key(const char *key) { printf("  %-21s", key); }

static void plain_text(const char *key, const char *text) {
  plain_key(key);
  putchar(' ');
  tool_print_text(stdout, text && *text ? text : "none");
  putchar('\n');
}

static void plain_number(const char *key, uint64_t number) {
  plain_key(key);
  printf(" %" PRIu64 "\n", number);
}

static void plain_sizes(const char *key, const size_t sizes[3]) {
  plain_key(key);
  printf(" %zu x %zu x %zu\n", sizes[0], sizes[1], sizes[2]);
}

static void plain_bits(const char *key, uint64_t bits, const char *(*name_of)(uint64_t)) {
  plain_key(key);
  if (!bits) printf(" none");
  for (; bits; bits &= bits - 1) {
    const char *name = name_of ? name_of(bits & -bits) : NULL;
    if (name)
      printf(" %s", name);
    else
      printf(" %" PRIu64, bits & -bits);
  }
  putchar('\n');
}

static const char *format_name(uint64_t bit) { return whr_format_name((whr_format)bit); }

static void write_properties(const writer *out, const entry *item) {
  const whr_device_info *device = &item->device;
  char uuid[2 * sizeof device->uuid + 1];
  for (size_t i = 0; i < sizeof device->uuid; i++)
    (void)snprintf(uuid + 2 * i, 3, "%02x", device->uuid[i]);

  out->text("platform", item->platform.name);
  out->text("platform_version", item->platform.version);
  out->text("vendor", device->vendor);
  out->number("vendor_id", device->vendor_id);
  out->text("driver_version", device->driver_version);
  out->text("architecture", device->architecture);
  out->text("uuid", uuid[strspn(uuid, "0")] ? uuid : NULL);
  out->bits("formats", device->formats, format_name);
  out->text("spirv_version",
            device->spirv_version ? tool_spirv_version(device->spirv_version).text : NULL);
  out->number("ptx_target", device->ptx_target);
  out->bits("features", device->features, whr_feature_name);
  out->number("compute_units", device->compute_units);
  out->number("clock_mhz", device->clock_mhz);
  out->number("global_memory_size", device->global_memory_size);
  out->number("local_memory_size", device->local_memory_size);
  out->number("max_allocation_size", device->max_allocation_size);
  out->number("max_argument_size", device->max_argument_size);
  out->number("max_group_size", device->max_group_size);
  out->sizes("max_local_size", device->max_local_size);
  out->sizes("max_group_count", device->max_group_count);
  out->number("max_offset", device->max_offset);
  out->bits("sub_group_sizes", device->sub_group_sizes, NULL);
}

static void print_devices(const listing *all, bool verbose) {
  static const writer plain = {plain_text, plain_number, plain_sizes, plain_bits};
  for (size_t i = 0; i < all->count; i++) {
    const entry *item = &all->entries[i];
    tool_print_text(stdout, item->device.backend);
    printf(":%u %s ", item->device.index, whr_device_type_name(item->device.type));
    tool_print_text(stdout, item->device.name);
    printf(" [");
    tool_print_text(stdout, item->platform.name);
    printf("; takes %s]%s\n", whr_format_list(item->device.formats, "and").text,
           item->is_default ? " (default)" : "");
    if (verbose) write_properties(&plain, item);
  }
}

static void json_devices(const listing *all) {
  static const writer json = {json_string, json_number, json_sizes, json_bits};
  json_open(NULL, '{');
  json_open("devices", '[');
  for (size_t i = 0; i < all->count; i++) {
    const entry *item = &all->entries[i];
    json_open(NULL, '{');
    json_string("backend", item->device.backend);
    json_number("index", item->device.index);
    json_string("type", whr_device_type_name(item->device.type));
    json_string("name", item->device.name);
    json_bool("default", item->is_default);
    write_properties(&json, item);
    json_close('}');
  }
  json_close(']');
  json_open("skipped", '[');
  for (size_t i = 0; i < all->skipped_count; i++) {
    json_open(NULL, '{');
    json_string("backend", all->skipped[i].backend);
    json_string("device", all->skipped[i].device);
    json_string("reason", all->skipped[i].reason);
    json_close('}');
  }
  json_close(']');
  json_close('}');
}

static void print_skipped(const whr_skipped *skipped) {
  (void)fputs("skipped ", stderr);
  tool_print_text(stderr, skipped->backend);
  if (skipped->device) {
    (void)fputs(": ", stderr);
    tool_print_text(stderr, skipped->device);
  }
  (void)fputs(": ", stderr);
  tool_print_text(stderr, skipped->reason);
  (void)fputc('\n', stderr);
}

static int report(listing *all, bool json, bool verbose) {
  if (gather(all) != WHR_OK) return tool_fail("%s", whr_error_message());
  if (json)
    json_devices(all);
  else
    print_devices(all, verbose);
  if (!all->count) {
    // The library's refusal names the selector, and everything that was skipped.
    whr_device *none = NULL;
    (void)tool_from_library(whr_device_select(NULL, &none));
    return tool_fail("%s", whr_error_message());
  }
  (void)fflush(stdout); // main reports a failure
  for (size_t i = 0; i < all->skipped_count; i++) print_skipped(&all->skipped[i]);
  return TOOL_OK;
}

static int run(int argc, char **argv) {
  static const struct option options[] = {
      {"json", no_argument, NULL, 'j'}, {"verbose", no_argument, NULL, 'v'}, TOOL_COMMON_OPTIONS};
  bool json = false, verbose = false;
  int code = TOOL_OK;
  for (int option; (option = tool_next_option(argc, argv, ":hv", options, &code)) != -1;) {
    if (!option) return code;
    json |= option == 'j';
    verbose |= option == 'v';
  }
  if (optind < argc) return tool_usage("unexpected argument '%s'", argv[optind]);
  listing all = {0};
  code = report(&all, json, verbose);
  free(all.entries);
  free(all.skipped);
  return code;
}

const tool_command tool_devices = {
    "devices", "list the devices that kernels can run on",
    "Usage: wherry devices [--verbose] [--json]\n"
    "Prints a line for each usable device. Its first word selects it in WHERRY_DEVICE_SELECTOR.\n"
    "Back ends and devices that were skipped go to standard error, each with the reason.\n"
    "Fails if there is no device.\n\n"
    "  -v, --verbose   print each device's properties\n"
    "  --json          print one JSON object, with the properties and what was skipped\n\n"
    "Examples:\n"
    "  wherry devices\n"
    "  WHERRY_DEVICE_SELECTOR='*:gpu' wherry devices --verbose\n",
    run};
