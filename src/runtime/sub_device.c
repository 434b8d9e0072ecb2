// Sub-devices. Like all devices they are never freed, so equal requests share one set.
#include "base/hash.h"
#include "base/lock.h"
#include "runtime/native.h"

#include <stdlib.h>
#include <string.h>

typedef struct partition {
  const whr_device *parent;
  whr_partition how; // its counts are `counts`
  size_t device_count;
  whr_device **devices;
  struct partition *next;
  size_t counts[];
} partition;

static whr_lock lock; // guards these two, and the plugins' calls that make devices
static partition *partitions;
static whr_device *sub_devices;

// A driver with a fixed set of sub-devices gives the same ones to different requests.
static whr_status adopt(whr_device *parent, const whr_plugin_device_desc *desc,
                        whr_device **out_device) {
  LL_SEARCH_SCALAR(sub_devices, *out_device, desc.handle, desc->handle);
  if (*out_device) return WHR_OK;
  whr_device described;
  const char *reason = whr_device_adopt(&described, parent->plugin, desc);
  if (reason) return whr_fail(WHR_ERROR_UNSUPPORTED, "a sub-device is unusable: %s", reason);
  whr_device *device = malloc(sizeof *device);
  if (!device) return whr_fail_no_memory();
  *device = described;
  device->root = parent->root;
  device->info.parent = parent;
  device->info.platform = parent->info.platform;
  device->info.backend = parent->info.backend;
  device->info.index = parent->info.index;
  LL_PREPEND(sub_devices, device);
  *out_device = device;
  return WHR_OK;
}

static whr_status check_counts(const whr_device_info *device, const whr_partition *how) {
  if (!how->count || how->count > device->max_sub_devices)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "%zu counts are given, and it takes 1 to %u",
                    how->count, device->max_sub_devices);
  WHR_CHECK_POINTER(how->counts);
  size_t left = device->compute_units;
  for (size_t i = 0; i < how->count; left -= how->counts[i++]) {
    if (!how->counts[i]) return whr_fail(WHR_ERROR_INVALID_VALUE, "count %zu is 0", i);
    if (how->counts[i] > left)
      return whr_fail(WHR_ERROR_INVALID_VALUE,
                      "the counts add up to more than its %u compute units", device->compute_units);
  }
  return WHR_OK;
}

// Also clears the fields that the kind does not use, so that requests compare.
static whr_status check(const whr_device_info *device, whr_partition *how) {
  const char *way = how->kind == WHR_PARTITION_EQUALLY     ? "equally"
                    : how->kind == WHR_PARTITION_BY_COUNTS ? "by counts"
                    : how->kind == WHR_PARTITION_BY_DOMAIN ? "by affinity domain"
                                                           : NULL;
  if (!way) return whr_fail(WHR_ERROR_INVALID_VALUE, "%d is no kind of partition", (int)how->kind);
  if (!(device->partition_kinds & how->kind))
    return whr_fail(WHR_ERROR_UNSUPPORTED, "its driver does not split it %s", way);
  if (how->kind != WHR_PARTITION_EQUALLY) how->units = 0;
  if (how->kind != WHR_PARTITION_BY_COUNTS) how->count = 0;
  if (how->kind != WHR_PARTITION_BY_DOMAIN) how->domain = 0;

  if (how->kind == WHR_PARTITION_BY_COUNTS) return check_counts(device, how);
  if (how->kind == WHR_PARTITION_EQUALLY && (!how->units || how->units > device->compute_units))
    return whr_fail(WHR_ERROR_INVALID_VALUE, "a sub-device takes 1 to %u compute units, not %zu",
                    device->compute_units, how->units);
  if (how->kind == WHR_PARTITION_BY_DOMAIN &&
      (!(device->domains & how->domain) || (how->domain & (how->domain - 1))))
    return whr_fail(WHR_ERROR_UNSUPPORTED, "%#x is not one of its affinity domains (%#x)",
                    (unsigned)how->domain, device->domains);
  return WHR_OK;
}

static bool is_same(const partition *known, const whr_device *parent, const whr_partition *how) {
  return known->parent == parent && known->how.kind == how->kind &&
         known->how.domain == how->domain && known->how.units == how->units &&
         known->how.count == how->count &&
         (!how->count || memcmp(known->counts, how->counts, how->count * sizeof(size_t)) == 0);
}

static whr_status split(whr_device *parent, partition *made) {
  const whr_plugin_device_desc **descs = NULL;
  WHR_TRY(parent->plugin->device_partition(parent->desc.handle, &made->how, &descs,
                                           &made->device_count));
  made->devices = calloc(made->device_count, sizeof(whr_device *));
  whr_status status = made->devices ? WHR_OK : whr_fail_no_memory();
  for (size_t i = 0; status == WHR_OK && i < made->device_count; i++)
    status = adopt(parent, descs[i], &made->devices[i]);
  free(descs);
  return status;
}

static whr_status find_or_split(whr_device *parent, const whr_partition *how,
                                const partition **out_partition) {
  for (*out_partition = partitions; *out_partition; *out_partition = (*out_partition)->next)
    if (is_same(*out_partition, parent, how)) return WHR_OK;
  partition *made = calloc(1, sizeof *made + how->count * sizeof(size_t));
  if (!made) return whr_fail_no_memory();
  made->parent = parent;
  made->how = *how;
  made->how.counts = made->counts;
  for (size_t i = 0; i < how->count; i++) made->counts[i] = how->counts[i];
  whr_status status = split(parent, made);
  if (status != WHR_OK) {
    free(made->devices);
    free(made);
    return status;
  }
  LL_PREPEND(partitions, made);
  *out_partition = made;
  return WHR_OK;
}

whr_status whr_device_partition(whr_device *device, const whr_partition *how, size_t capacity,
                                whr_device **out_devices, size_t *out_count) {
  WHR_CHECK_LIST(capacity, out_devices, out_count);
  WHR_CHECK_HANDLE(device, DEVICE);
  WHR_CHECK_POINTER(how);
  whr_partition wanted;
  WHR_READ_STRUCT(wanted, how);
  const partition *found = NULL;
  whr_status status = check(&device->info, &wanted);
  if (status == WHR_OK) {
    whr_lock_take(&lock);
    status = find_or_split(device, &wanted, &found);
    whr_lock_drop(&lock);
  }
  if (!found)
    return whr_fail_in(status, "cannot split " WHR_DEVICE_FORMAT, WHR_DEVICE_ARGS(device));
  for (size_t i = 0; i < found->device_count && i < capacity; i++)
    out_devices[i] = found->devices[i];
  *out_count = found->device_count;
  return WHR_OK;
}

static whr_device *find_among(whr_device *devices, const whr_backend *backend, void *handle) {
  while (devices &&
         !(devices->plugin == &backend->plugin &&
           whr_native_is(devices->plugin, WHR_NATIVE_DEVICE, devices->desc.handle, handle)))
    devices = devices->next;
  return devices;
}

static whr_status find_or_import(whr_device *roots, const whr_backend *backend, void *handle,
                                 whr_device **out_device) {
  *out_device = find_among(roots, backend, handle);
  if (!*out_device) *out_device = find_among(sub_devices, backend, handle);
  if (*out_device) return WHR_OK;
  const whr_plugin_device_desc *desc;
  void *parent_handle;
  whr_status status = handle && backend->plugin.device_import
                          ? backend->plugin.device_import(handle, &desc, &parent_handle)
                          : WHR_ERROR_NO_DEVICE;
  if (status == WHR_ERROR_NO_DEVICE)
    return whr_fail(status, "%p is no usable %s device, or the device selector setting hides it",
                    handle, backend->name);
  WHR_TRY(status);
  whr_device *parent;
  WHR_TRY(find_or_import(roots, backend, parent_handle, &parent));
  return adopt(parent, desc, out_device);
}

whr_status whr_device_import(const char *backend, void *handle, whr_device **out_device) {
  WHR_CLEAR_OUT(out_device);
  const whr_inventory *inventory;
  const whr_backend *owner;
  WHR_TRY(whr_native_find_backend(backend, &inventory, &owner));
  whr_lock_take(&lock);
  whr_status status = find_or_import(inventory->devices, owner, handle, out_device);
  whr_lock_drop(&lock);
  return status;
}
