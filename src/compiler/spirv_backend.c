#include "compiler/spirv_backend.h"

#include "compiler/externals.h"
#include "image/fatbin.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

// SYCL_EXTERNAL's symbols of C linkage lose their prefix, which is one word, so that other
// languages can define them. C++ ones keep it, as drivers too take them for built-ins. Gives the
// new count.
static size_t settle_symbols(uint32_t *words, size_t count, list *unknown) {
  enum { HEADER_WORDS = 5 };
  _Static_assert(sizeof EXTERNAL_PREFIX - 1 == sizeof *words, "the prefix is one word");
  for (size_t at = HEADER_WORDS, size; at < count; at += size) {
    size = words[at] >> SpvWordCountShift;
    if (!size || size > count - at) fail("the module is damaged");
    if ((words[at] & SpvOpCodeMask) != SpvOpDecorate || size < 5 ||
        words[at + 2] != SpvDecorationLinkageAttributes)
      continue;
    const char *name = (const char *)&words[at + 3];
    if (starts_with(name, EXTERNAL_PREFIX "_Z")) continue;
    if (starts_with(name, EXTERNAL_PREFIX)) {
      memmove(&words[at + 3], &words[at + 4], (count-- - at - 4) * sizeof *words);
      words[at] = (uint32_t)--size << SpvWordCountShift | SpvOpDecorate;
    } else if (words[at + size - 1] == SpvLinkageTypeImport &&
               !starts_with(name, "__spirv_BuiltIn")) {
      list_add(unknown, name);
    }
  }
  return count;
}

bytes emit_spirv(LLVMModuleRef module, const char *version, list *unknown) {
  LLVMTargetMachineRef machine = ir_spirv_machine(version);
  LLVMSetTarget(module, LLVMGetTargetMachineTriple(machine));
  LLVMMemoryBufferRef code;
  char *message;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &code))
    fail("%s", message);
  size_t size = LLVMGetBufferSize(code);
  uint32_t *words = memcpy(allocate(size, 1), LLVMGetBufferStart(code), size);
  size = settle_symbols(words, size / sizeof *words, unknown) * sizeof *words;
  whr_fatbin readable;
  if (whr_fatbin_read(words, size, &readable) != WHR_OK) fail("%s", whr_error_message());
  return (bytes){words, size};
}
