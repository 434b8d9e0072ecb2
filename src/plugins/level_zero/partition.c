// Sub-devices. The driver has one fixed set for each device.
#include "device.h"

#include <stdlib.h>

static whr_status make_children(whr_plugin_device *device) {
  uint32_t count = device->info.max_sub_devices;
  if (device->first_child || !count) return WHR_OK;
  ze_device_handle_t *handles = calloc(count, sizeof(ze_device_handle_t));
  if (!handles) return lz_out_of_memory("sub-devices");
  whr_status status = LZ_CHECK(zeDeviceGetSubDevices, device->handle, &count, handles);
  whr_plugin_device *first = NULL;
  while (status == WHR_OK && count) {
    whr_plugin_device *child = lz_device_create(device->driver, handles[--count]);
    if (!child) {
      status = lz_out_of_memory("sub-devices");
      break;
    }
    child->info.made_by = WHR_PARTITION_BY_DOMAIN;
    child->info.made_in_domain = WHR_DOMAIN_NUMA;
    child->parent = device;
    child->next_sibling = first;
    first = child;
  }
  free(handles);
  for (whr_plugin_device *next; status != WHR_OK && first; first = next) {
    next = first->next_sibling;
    free(first);
  }
  device->first_child = first;
  return status;
}

whr_status lz_device_partition(whr_plugin_device *device, const whr_partition *how,
                               const whr_plugin_device_desc ***out_devices, size_t *out_count) {
  (void)how;
  whr_status status = make_children(device);
  if (status != WHR_OK) return status;
  const whr_plugin_device_desc **descs = calloc(device->info.max_sub_devices, sizeof(void *));
  if (!descs) return lz_out_of_memory("sub-devices");
  *out_count = 0;
  for (whr_plugin_device *child = device->first_child; child; child = child->next_sibling)
    descs[(*out_count)++] = &child->desc;
  *out_devices = descs;
  return WHR_OK;
}

whr_plugin_device *lz_device_find(whr_plugin_device *root, ze_device_handle_t handle) {
  whr_plugin_device *found = root->handle == handle ? root : NULL;
  for (whr_plugin_device *child = root->first_child; child && !found; child = child->next_sibling)
    found = lz_device_find(child, handle);
  return found;
}

static whr_status make_descendants(whr_plugin_device *device) {
  whr_status status = make_children(device);
  for (whr_plugin_device *child = device->first_child; child && status == WHR_OK;
       child = child->next_sibling)
    status = make_descendants(child);
  return status;
}

// A sub-device cannot be asked for its parent, so it is looked for from the roots down.
whr_status lz_device_import(void *handle, const whr_plugin_device_desc **out_device,
                            void **out_parent) {
  size_t count;
  const whr_plugin_device_desc *const *roots = lz_devices(&count);
  for (size_t i = 0; i < count; i++) {
    whr_status status = make_descendants(roots[i]->handle);
    if (status != WHR_OK) return status;
    whr_plugin_device *found = lz_device_find(roots[i]->handle, handle);
    if (!found || !found->parent) continue;
    *out_device = &found->desc;
    *out_parent = found->parent->handle;
    return WHR_OK;
  }
  return lz_host->fail(WHR_ERROR_NO_DEVICE, "the ze_device_handle_t is no sub-device");
}
