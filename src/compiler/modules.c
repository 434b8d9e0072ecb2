#include "compiler/device.h"
#include "image/writer.h"

bytes build_fatbin(LLVMModuleRef module, const list *kernels, const char *source, split how) {
  (void)how;
  prepare_device_code(module, kernels, source);
  LLVMMemoryBufferRef code;
  char *message;
  LLVMSetTarget(module, "spirv64v1.2-unknown-unknown");
  if (LLVMTargetMachineEmitToMemoryBuffer(ir_spirv_machine("1.2"), module, LLVMObjectFile, &message,
                                          &code))
    fail("%s", message);
  whr_pack_item item = {WHR_FORMAT_SPIRV, LLVMGetBufferStart(code), LLVMGetBufferSize(code),
                        .unit = source};
  void *data;
  size_t size;
  if (whr_fatbin_write(1, &item, &data, &size) != WHR_OK) fail("%s", whr_error_message());
  return (bytes){data, size};
}
