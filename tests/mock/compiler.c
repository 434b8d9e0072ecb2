#include "mock/compiler.h"

#include "base/error.h"
#include "base/names.h"
#include "image/writer.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

#define NATIVE_MAGIC 0x4B434F4D52485777ULL

// Native code is this, the modules (whose `data` is an offset), the options and the
// modules' bytes.
typedef struct native_header {
  uint64_t magic;
  uint64_t checksum; ///< of all that follows it
  uint64_t flags, module_count;
} native_header;

static uint64_t checksum(const void *native, size_t size) {
  uint64_t sum = size;
  for (size_t i = offsetof(native_header, flags); i < size; i++)
    sum = sum * 31 + ((const unsigned char *)native)[i];
  return sum;
}

/// With room for a NUL.
static size_t padded(size_t size) { return (size + 8) & ~(size_t)7; }

void *mock_native_write(const whr_plugin_build *build, size_t *out_size) {
  size_t options_at = sizeof(native_header) + build->module_count * sizeof *build->modules;
  size_t options_size = strlen(build->options);
  size_t at = options_at + padded(options_size), size = at;
  for (size_t i = 0; i < build->module_count; i++) size += padded(build->modules[i].size);
  native_header *header = calloc(1, size);
  if (!header) return NULL;

  *header = (native_header){NATIVE_MAGIC, 0, build->flags, build->module_count};
  memcpy((char *)header + options_at, build->options, options_size + 1);
  whr_plugin_module *modules = (void *)(header + 1);
  for (size_t i = 0; i < build->module_count; i++) {
    modules[i].format = build->modules[i].format;
    modules[i].data = (void *)at;
    modules[i].size = build->modules[i].size;
    memcpy((char *)header + at, build->modules[i].data, modules[i].size);
    at += padded(modules[i].size);
  }
  header->checksum = checksum(header, size);
  *out_size = size;
  return header;
}

/// The caller frees `out_build->modules`.
static whr_status native_read(const whr_plugin_module *native, whr_plugin_build *out_build) {
  const native_header *header = native->data;
  if (native->size < sizeof *header || header->magic != NATIVE_MAGIC ||
      header->checksum != checksum(header, native->size))
    return whr_fail(WHR_ERROR_BUILD, "this is not native code of the device");
  const whr_plugin_module *stored = (const void *)(header + 1);
  whr_plugin_module *modules = calloc(header->module_count, sizeof *modules);
  if (!modules) return whr_fail_no_memory();
  for (size_t i = 0; i < header->module_count; i++) {
    modules[i] = stored[i];
    modules[i].data = (const char *)header + (uintptr_t)stored[i].data;
  }
  *out_build = (whr_plugin_build){.module_count = header->module_count,
                                  .modules = modules,
                                  .options = (const char *)(stored + header->module_count),
                                  .flags = header->flags};
  return WHR_OK;
}

static void note_number(mock_unit *unit, uint64_t number) {
  if (number - TEST_STAMP_BASE >= TEST_STAMP_LIMIT) return;
  unit->has_stamp = true;
  unit->stamp = (uint32_t)(number - TEST_STAMP_BASE);
}

static void scan_text(mock_unit *unit, const char *text) {
  for (char *end; (text = strpbrk(text, "123456789")); text = end)
    note_number(unit, strtoull(text, &end, 10));
}

/// Steps through a unit's instructions, which the image reader has checked. Start with NULL.
static const uint32_t *next(const mock_unit *unit, const uint32_t *op) {
  const whr_variant *variant = unit->fatbin.variants;
  const uint32_t *words = variant->code;
  if (variant->format != WHR_FORMAT_SPIRV) return NULL;
  op = op ? op + (*op >> SpvWordCountShift) : words + 5;
  return op < words + variant->size / 4 ? op : NULL;
}

static bool is(const uint32_t *op, SpvOp code, uint32_t least_words) {
  return (*op & SpvOpCodeMask) == code && *op >> SpvWordCountShift >= least_words;
}

static uint64_t constant_value(const mock_unit *unit, const uint32_t *decoration) {
  for (const uint32_t *op = NULL; (op = next(unit, op));) {
    if (is(op, SpvOpSpecConstantTrue, 3) && op[2] == decoration[1]) return 1;
    if (is(op, SpvOpSpecConstant, 4) && op[2] == decoration[1])
      return op[3] | (is(op, SpvOpSpecConstant, 5) ? (uint64_t)op[4] << 32 : 0);
  }
  return 0;
}

static void scan_spirv(mock_unit *unit) {
  for (const uint32_t *op = NULL; (op = next(unit, op));) {
    if (is(op, SpvOpConstant, 4)) note_number(unit, op[3]);
    if (is(op, SpvOpDecorate, 4) && op[2] == SpvDecorationSpecId &&
        op[3] - TEST_SPEC_BOOL < TEST_SPEC_COUNT)
      unit->constants[op[3] - TEST_SPEC_BOOL] = constant_value(unit, op);
  }
}

/// The symbol that `op` imports or exports, or NULL.
static const char *linkage(const uint32_t *op, SpvLinkageType type) {
  if (!is(op, SpvOpDecorate, 5) || op[2] != SpvDecorationLinkageAttributes) return NULL;
  return op[(*op >> SpvWordCountShift) - 1] == type ? (const char *)&op[3] : NULL;
}

static const mock_unit *find_exporter(const mock_code *code, const char *name) {
  for (size_t i = 0; i < code->unit_count; i++)
    for (const uint32_t *op = NULL; (op = next(&code->units[i], op));) {
      const char *symbol = linkage(op, SpvLinkageTypeExport);
      if (symbol && strcmp(symbol, name) == 0) return &code->units[i];
    }
  return NULL;
}

static whr_status link_unit(const mock_code *code, mock_unit *unit) {
  for (const uint32_t *op = NULL; (op = next(unit, op));) {
    const char *name = linkage(op, SpvLinkageTypeImport);
    if (!name || strstr(name, "__spirv_")) continue;
    const mock_unit *exporter = find_exporter(code, name);
    if (!exporter) return whr_fail(WHR_ERROR_BUILD, "unresolved import '%s'", name);
    if (!unit->has_stamp) unit->stamp = exporter->stamp;
  }
  return WHR_OK;
}

static whr_status read_module(const whr_plugin_module *module, whr_fatbin *out_fatbin) {
  const char *error = module->format == WHR_FORMAT_OPENCL_C ? strstr(module->data, "#error") : NULL;
  if (error) return whr_fail(WHR_ERROR_BUILD, "%.*s", (int)strcspn(error, "\n"), error);
  whr_pack_item item = {module->format, module->data, module->size, .unit = ""};
  void *packed;
  size_t size;
  whr_status status = whr_fatbin_write(1, &item, &packed, &size);
  if (status == WHR_OK) {
    status = whr_fatbin_read(packed, size, out_fatbin);
    free(packed);
  }
  return status == WHR_OK || status == WHR_ERROR_OUT_OF_HOST_MEMORY ? status : WHR_ERROR_BUILD;
}

static whr_status check_needs(const whr_device_info *device, const whr_variant *variant) {
  uint64_t missing = variant->features & ~device->features;
  if (missing)
    return whr_fail(WHR_ERROR_BUILD, "the device lacks %s", whr_feature_list(missing, "and").text);
  if (variant->spirv_version > device->spirv_version || variant->ptx_target > device->ptx_target)
    return whr_fail(WHR_ERROR_BUILD, "the module is too new for the device");
  return WHR_OK;
}

static whr_status compile(const whr_device_info *device, const whr_plugin_build *build,
                          mock_code *code) {
  code->flags = build->flags;
  code->native = mock_native_write(build, &code->native_size);
  size_t count = build->module_count;
  code->units = calloc(count, sizeof *code->units);
  if (!code->native || !code->units) return whr_fail_no_memory();
  code->unit_count = count;
  for (size_t i = 0; i < count; i++) {
    mock_unit *unit = &code->units[i];
    whr_fatbin fatbin = {0};
    WHR_TRY(read_module(&build->modules[i], &fatbin));
    unit->fatbin = fatbin;
    const whr_variant *variant = unit->fatbin.variants;
    WHR_TRY(check_needs(device, variant));
    if (variant->format == WHR_FORMAT_OPENCL_C) scan_text(unit, build->options);
    if (variant->format == WHR_FORMAT_SPIRV)
      scan_spirv(unit);
    else
      scan_text(unit, variant->code);
  }
  for (size_t i = 0; i < code->unit_count; i++) WHR_TRY(link_unit(code, &code->units[i]));
  return WHR_OK;
}

whr_status mock_compile(const whr_device_info *device, const whr_plugin_build *build,
                        mock_code *out_code) {
  *out_code = (mock_code){0};
  whr_plugin_build recorded = {0};
  if (build->modules->format == WHR_FORMAT_NATIVE) {
    WHR_TRY(native_read(build->modules, &recorded));
    build = &recorded;
  }
  whr_status status = compile(device, build, out_code);
  free((void *)recorded.modules);
  if (status != WHR_OK) mock_code_free(out_code);
  return status;
}

void mock_code_free(mock_code *code) {
  while (code->unit_count) whr_fatbin_free(&code->units[--code->unit_count].fatbin);
  free(code->units);
  free(code->native);
  *code = (mock_code){0};
}

const whr_signature *mock_code_find(const mock_code *code, const char *name,
                                    const mock_unit **out_unit) {
  for (size_t i = 0; i < code->unit_count; i++) {
    const whr_variant *variant = code->units[i].fatbin.variants;
    *out_unit = &code->units[i];
    for (size_t k = 0; k < variant->kernel_count; k++)
      if (strcmp(variant->kernels[k].name, name) == 0) return &variant->kernels[k];
  }
  return NULL;
}
