#include "unit.h"

// A native binary: this header, then for each unit a unit_header, its values and its SPIR-V.
typedef struct binary_header {
  char magic[8];
  uint64_t checksum; // Of all that follows it.
  uint64_t options, unit_count;
} binary_header;

typedef struct unit_header {
  uint64_t size, value_count;
} unit_header;

static const char magic[8] = "WHRYZE1";

bool zt_unit_init(zt_unit *unit, const void *bytes, size_t size,
                  const ze_module_constants_t *constants, FILE *log) {
  *unit = (zt_unit){.words = zt_copy(bytes, size), .size = size};
  const char *error = zt_spirv_read(unit->words, size, &unit->spirv);
  if (error) {
    fprintf(log, "error: invalid SPIR-V: %s\n", error);
    return false;
  }
  if (!constants) return true;
  unit->values = zt_alloc(constants->numConstants * sizeof *unit->values);
  for (uint32_t i = 0; i < constants->numConstants; i++) {
    const zt_constant *declared = NULL;
    for (size_t c = 0; c < unit->spirv.constant_count; c++)
      if (unit->spirv.constants[c].id == constants->pConstantIds[i])
        declared = &unit->spirv.constants[c];
    if (!declared) {
      fprintf(log, "error: no specialization constant has id %u\n", constants->pConstantIds[i]);
      return false;
    }
    unit->values[unit->value_count++] = *declared;
    memcpy(&unit->values[i].value, constants->pConstantValues[i], declared->size);
  }
  return true;
}

void zt_unit_free(zt_unit *unit) {
  zt_spirv_free(&unit->spirv);
  free(unit->values);
  free(unit->words);
}

static uint64_t checksum(const void *binary, size_t size) {
  size_t skipped = offsetof(binary_header, options);
  unsigned hash;
  HASH_VALUE((const char *)binary + skipped, size - skipped, hash);
  return hash;
}

void *zt_binary_write(const zt_binary *binary, size_t *out_size) {
  binary_header header = {.options = binary->options, .unit_count = binary->unit_count};
  memcpy(header.magic, magic, sizeof magic);
  size_t size = sizeof header;
  for (size_t i = 0; i < binary->unit_count; i++)
    size += sizeof(unit_header) + binary->units[i].value_count * sizeof(zt_constant) +
            binary->units[i].size;
  char *bytes = zt_alloc(size), *at = mempcpy(bytes, &header, sizeof header);
  for (size_t i = 0; i < binary->unit_count; i++) {
    const zt_unit *unit = &binary->units[i];
    unit_header sizes = {unit->size, unit->value_count};
    at = mempcpy(at, &sizes, sizeof sizes);
    if (unit->value_count) at = mempcpy(at, unit->values, unit->value_count * sizeof(zt_constant));
    at = mempcpy(at, unit->words, unit->size);
  }
  header.checksum = checksum(bytes, size);
  memcpy(bytes, &header, sizeof header);
  *out_size = size;
  return bytes;
}

bool zt_binary_read(zt_binary *binary, const void *bytes, size_t size, FILE *log) {
  binary_header header = {0};
  if (size >= sizeof header) memcpy(&header, bytes, sizeof header);
  if (memcmp(header.magic, magic, sizeof magic) != 0 || header.checksum != checksum(bytes, size)) {
    fputs("error: the native binary is damaged, or is not this driver's\n", log);
    return false;
  }
  // The checksum vouches for the sizes.
  binary->options |= header.options;
  const char *at = (const char *)bytes + sizeof header;
  for (uint64_t i = 0; i < header.unit_count; i++) {
    unit_header sizes;
    memcpy(&sizes, at, sizeof sizes);
    const char *values = at + sizeof sizes;
    const char *words = values + sizes.value_count * sizeof(zt_constant);
    zt_unit *unit = zt_binary_grow(binary);
    if (!zt_unit_init(unit, words, sizes.size, NULL, log)) return false;
    unit->values = zt_copy(values, (size_t)(words - values));
    unit->value_count = sizes.value_count;
    at = words + sizes.size;
  }
  return true;
}

zt_unit *zt_binary_grow(zt_binary *binary) {
  binary->units = zt_resize(binary->units, (binary->unit_count + 1) * sizeof *binary->units);
  return memset(&binary->units[binary->unit_count++], 0, sizeof *binary->units);
}

void zt_binary_free(zt_binary *binary) {
  for (size_t i = 0; i < binary->unit_count; i++) zt_unit_free(&binary->units[i]);
  free(binary->units);
}
