// Contexts.
#include "mock/state.h"

whr_status mock_check_device(const mock_call *call, const whr_plugin_context *context,
                             const whr_plugin_device *device) {
  for (size_t i = 0; i < context->device_count; i++)
    if (device && context->devices[i] == device) return WHR_OK;
  return mock_violation(call, "the device is not in the context");
}

whr_status mock_context_create(size_t device_count, whr_plugin_device *const *devices,
                               whr_plugin_context **out_context) {
  MOCK_CALL(MOCK_CONTEXT_CREATE);
  MOCK_REQUIRE(&call, device_count, "no devices");
  for (size_t i = 0; i < device_count; i++) {
    MOCK_REQUIRE(&call, mock_is_device(devices[i]), "%p is no device", (void *)devices[i]);
    MOCK_REQUIRE(&call, !devices[i]->desc.unusable, "a device is unusable");
    MOCK_REQUIRE(&call, devices[i]->desc.platform == devices[0]->desc.platform,
                 "the devices are of two platforms");
    for (size_t j = 0; j < i; j++)
      MOCK_REQUIRE(&call, devices[i] != devices[j], "a device is given twice");
  }
  WHR_TRY(mock_admit(&call, NULL));

  whr_plugin_context *context = mock_object_create(MOCK_CONTEXT, sizeof *context, NULL);
  if (!context) return mock_no_memory();
  context->device_count = device_count;
  for (size_t i = 0; i < device_count; i++) context->devices[i] = devices[i];
  DL_PREPEND(mock.contexts, context);
  *out_context = context;
  return WHR_OK;
}

void mock_context_destroy(whr_plugin_context *context) {
  MOCK_CALL(MOCK_CONTEXT_DESTROY);
  if (mock_use(&call, context, MOCK_CONTEXT, ACCESS_DESTROY) != WHR_OK) return;
  mock_pause(&call);
  for (mock_type type = MOCK_ALLOCATION; type < MOCK_TYPE_COUNT; type++) {
    if (context->live[type] == 0) continue;
    mock_report(&call, "still alive: %zu of type %s", context->live[type], mock_type_name(type));
    return;
  }
  DL_DELETE(mock.contexts, context);
  mock_object_destroy(&context->object);
}
