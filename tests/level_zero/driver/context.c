#include "device.h"

ze_result_t zt_context_status(const zt_context *context) {
  // A loss shows only once its commands are gone, so that the client can then release everything.
  return context->lost && !context->object.users ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t zt_context_admits(const zt_context *context, const zt_device *device) {
  ZT_REQUIRE(!device || context->devices & 1U << device->index, INVALID_ARGUMENT, "device",
             "device %u is not in the context", device->index);
  return zt_context_status(context);
}

ze_result_t zeContextCreateEx(ze_driver_handle_t hDriver, const ze_context_desc_t *desc,
                              uint32_t numDevices, ze_device_handle_t *phDevices,
                              ze_context_handle_t *phContext) {
  ZT_ENTER;
  ZT_GET(driver, driver, hDriver);
  ZT_STRUCT(desc, CONTEXT_DESC);
  ZT_POINTER(phContext);
  unsigned devices;
  ZT_TRY(zt_device_set(numDevices, phDevices, (1U << ZT_DEVICES) - 1, &devices));
  zt_context *context = zt_object_create(ZT_KIND_context, sizeof *context, NULL);
  context->object.context = context;
  context->devices = devices;
  *phContext = (ze_context_handle_t)context;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextCreate(ze_driver_handle_t hDriver, const ze_context_desc_t *desc,
                            ze_context_handle_t *phContext) {
  return zeContextCreateEx(hDriver, desc, 0, NULL, phContext);
}

ze_result_t zeContextDestroy(ze_context_handle_t hContext) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  ZT_TRY(zt_check_idle(&context->object));
  if (zt_config.leaks && context->object.children) {
    char contents[512] = "";
    zt_describe_contents(context, contents, sizeof contents);
    zt_report("leak", "the context still holds %s", contents);
    return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
  }
  if (context->lost) context->lost->lost_contexts--;
  zt_object_destroy(&context->object);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextGetStatus(ze_context_handle_t hContext) {
  ZT_ENTER;
  ZT_GET(context, context, hContext);
  return zt_context_status(context);
}
