#include "query.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool note(ocl_query *query, cl_uint parameter, cl_int code) {
  if (code != CL_SUCCESS && query->code == CL_SUCCESS) {
    query->code = code;
    query->parameter = parameter;
  }
  return code == CL_SUCCESS;
}

static bool ask(ocl_query *query, cl_uint parameter, size_t size, void *value, size_t *out_size) {
  return note(query, parameter,
              query->device ? clGetDeviceInfo(query->device, parameter, size, value, out_size)
                            : clGetPlatformInfo(query->platform, parameter, size, value, out_size));
}

void ocl_query_bytes(ocl_query *query, cl_uint parameter, size_t size, void *out_value) {
  memset(out_value, 0, size);
  ask(query, parameter, size, out_value, NULL);
}

cl_uint ocl_query_uint(ocl_query *query, cl_uint parameter) {
  cl_uint value;
  ocl_query_bytes(query, parameter, sizeof value, &value);
  return value;
}

cl_ulong ocl_query_ulong(ocl_query *query, cl_uint parameter) {
  cl_ulong value;
  ocl_query_bytes(query, parameter, sizeof value, &value);
  return value;
}

size_t ocl_query_size(ocl_query *query, cl_uint parameter) {
  size_t value;
  ocl_query_bytes(query, parameter, sizeof value, &value);
  return value;
}

void *ocl_query_array(ocl_query *query, cl_uint parameter, size_t item_size, size_t *out_count) {
  size_t size = 0;
  *out_count = 0;
  if (!ask(query, parameter, 0, NULL, &size)) return NULL;
  void *items = calloc(1, size + 1);
  if (!items) {
    note(query, parameter, CL_OUT_OF_HOST_MEMORY);
    return NULL;
  }
  if (size && !ask(query, parameter, size, items, NULL)) {
    free(items);
    return NULL;
  }
  *out_count = size / item_size;
  return items;
}

char *ocl_query_string(ocl_query *query, cl_uint parameter) {
  size_t length;
  char *text = ocl_query_array(query, parameter, 1, &length);
  if (!text) return NULL;
  const char *start = text + strspn(text, " \t");
  length = strlen(start);
  while (length && isspace((unsigned char)start[length - 1])) length--;
  memmove(text, start, length);
  text[length] = '\0';
  return text;
}

cl_version ocl_query_version(ocl_query *query, cl_uint parameter, const char *prefix) {
  char *text = ocl_query_string(query, parameter);
  cl_version highest = 0;
  for (char *at = text; at && (at = strstr(at, prefix));) {
    cl_uint major = (cl_uint)strtoul(at + strlen(prefix), &at, 10);
    if (*at != '.') continue;
    cl_uint minor = (cl_uint)strtoul(at + 1, &at, 10);
    cl_version version = CL_MAKE_VERSION(major, minor, 0);
    if (version > highest) highest = version;
  }
  free(text);
  return highest;
}
