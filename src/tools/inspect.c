// wherry inspect
#include "base/file.h"
#include "base/names.h"
#include "image/reader.h"
#include "image/titles.h"
#include "tools/json.h"
#include "tools/scan.h"
#include "tools/tool.h"

#include <stdlib.h>
#include <string.h>

typedef struct finding {
  size_t offset, size;
  whr_fatbin fatbin;
} finding;

typedef struct findings {
  size_t count;
  finding *items;
} findings;

static whr_status add_finding(const unsigned char *data, size_t offset, size_t size, void *user) {
  findings *found = user;
  WHR_TRY(whr_array_grow((void *)&found->items, found->count, sizeof(finding)));
  finding *item = &found->items[found->count];
  *item = (finding){.offset = offset, .size = size};
  WHR_TRY(whr_fatbin_read(data + offset, size, &item->fatbin));
  found->count++;
  return WHR_OK;
}

static const char *param_kind_name(whr_param param) {
  return param.kind == WHR_PARAM_OPAQUE ? "opaque" : whr_arg_kind_name(param.kind);
}

static void print_kernel(const whr_signature *kernel) {
  printf("    kernel ");
  tool_print_text(stdout, whr_signature_title(kernel));
  printf(kernel->title ? " (" : "(");
  for (size_t i = 0; i < kernel->param_count; i++) {
    printf("%s%s", i ? ", " : "", param_kind_name(kernel->params[i]));
    if (kernel->params[i].size) printf(":%u", kernel->params[i].size);
  }
  printf(kernel->count_unknown ? " ...)" : ")");
  const size_t *local = kernel->required_local;
  if (local[0]) printf(", group %zux%zux%zu", local[0], local[1], local[2]);
  if (kernel->required_sub_group) printf(", sub-group %u", kernel->required_sub_group);
  putchar('\n');
}

static void print_field(const char *label, const char *text) {
  if (!*text) return;
  printf("%s", label);
  tool_print_text(stdout, text);
}

static void print_variant(const whr_variant *variant) {
  printf("  %s", whr_format_name(variant->format));
  if (variant->spirv_version) printf(" %s", tool_spirv_version(variant->spirv_version).text);
  print_field(" ", variant->arch);
  print_field(", unit ", variant->unit);
  printf(", %zu bytes", variant->size);
  print_field(", options ", variant->options);
  if (variant->features) printf(", needs %s", whr_feature_list(variant->features, "and").text);
  putchar('\n');
  for (size_t i = 0; i < variant->kernel_count; i++) print_kernel(&variant->kernels[i]);
}

static void print_finding(const char *path, const finding *item) {
  tool_print_text(stdout, path);
  printf(": %s", item->fatbin.container_version ? "fat binary" : "SPIR-V module");
  if (item->offset) printf(" at offset %zu", item->offset);
  size_t count = item->fatbin.variant_count;
  printf(", %zu bytes, %zu variant%s\n", item->size, count, count == 1 ? "" : "s");
  for (size_t i = 0; i < count; i++) print_variant(&item->fatbin.variants[i]);
}

static void json_kernel(const whr_signature *kernel) {
  json_open(NULL, '{');
  json_string("name", kernel->name);
  json_string("readable_name", whr_signature_title(kernel));
  json_open("arguments", '[');
  for (size_t i = 0; i < kernel->param_count; i++) {
    json_open(NULL, '{');
    json_string("kind", param_kind_name(kernel->params[i]));
    json_nonzero("size", kernel->params[i].size);
    json_close('}');
  }
  json_close(']');
  json_bool("argument_count_known", !kernel->count_unknown);
  if (kernel->required_local[0])
    json_sizes("required_group_size", kernel->required_local);
  else
    json_string("required_group_size", NULL);
  json_nonzero("required_sub_group_size", kernel->required_sub_group);
  json_close('}');
}

static void json_variant(const whr_variant *variant) {
  json_open(NULL, '{');
  json_string("format", whr_format_name(variant->format));
  json_string("unit", variant->unit);
  json_string("triple", variant->triple);
  json_string("arch", variant->arch);
  json_string("options", variant->options);
  json_number("size", variant->size);
  json_string("spirv_version",
              variant->spirv_version ? tool_spirv_version(variant->spirv_version).text : NULL);
  json_bits("features", variant->features, whr_feature_name);
  json_open("kernels", '[');
  for (size_t i = 0; i < variant->kernel_count; i++) json_kernel(&variant->kernels[i]);
  json_close(']');
  json_close('}');
}

static void json_findings(const char *path, const findings *found) {
  json_open(NULL, '{');
  json_string("file", path);
  json_open("images", '[');
  for (const finding *item = found->items; item < found->items + found->count; item++) {
    json_open(NULL, '{');
    json_number("offset", item->offset);
    json_number("size", item->size);
    json_nonzero("container_version", item->fatbin.container_version);
    json_open("variants", '[');
    for (size_t i = 0; i < item->fatbin.variant_count; i++) json_variant(&item->fatbin.variants[i]);
    json_close(']');
    json_close('}');
  }
  json_close(']');
  json_close('}');
}

static int inspect(const char *path, bool json) {
  void *data = NULL;
  size_t size = 0;
  if (whr_file_read(path, &data, &size) != WHR_OK) return tool_fail("%s", whr_error_message());
  findings found = {0};
  int code = TOOL_OK;
  if (scan_each(data, size, add_finding, &found) != WHR_OK)
    code = tool_fail("'%s': %s", path, whr_error_message());
  else if (json)
    json_findings(path, &found);
  else
    for (size_t i = 0; i < found.count; i++) print_finding(path, &found.items[i]);
  for (size_t i = 0; i < found.count; i++) whr_fatbin_free(&found.items[i].fatbin);
  free(found.items);
  free(data);
  return code;
}

static int run(int argc, char **argv) {
  static const struct option options[] = {{"json", no_argument, NULL, 'j'}, TOOL_COMMON_OPTIONS};
  bool json = false;
  int code = TOOL_OK;
  for (int option; (option = tool_next_option(argc, argv, ":h", options, &code)) != -1;) {
    if (option != 'j') return code;
    json = true;
  }
  if (argc - optind != 1) return tool_usage("name exactly one file");
  return inspect(argv[optind], json);
}

const tool_command tool_inspect = {
    "inspect", "show the variants and kernels in a fat binary or a program",
    "Usage: wherry inspect [--json] FILE\n"
    "Shows the variants, kernels, arguments and needs of a fat binary or a SPIR-V module, or of\n"
    "each fat binary in an object, archive, library or executable. 'value:4' is a by-value\n"
    "argument of 4 bytes.\n\n"
    "  --json   print one JSON object\n\n"
    "Examples:\n"
    "  wherry inspect saxpy.fatbin\n"
    "  wherry inspect --json build/bin/wherry-heat\n",
    run};
