// Reading properties, whose sizes only the driver knows.
#ifndef WHR_OPENCL_QUERY_H
#define WHR_OPENCL_QUERY_H

#include "opencl.h"

/// Asks one device, or `platform` if `device` is NULL. It keeps the first failure, so that a run of
/// queries needs one check.
typedef struct ocl_query {
  cl_platform_id platform;
  cl_device_id device;
  cl_int code;
  cl_uint parameter; ///< the one that failed
} ocl_query;

/// Reads `size` bytes, or zeroes them.
void ocl_query_bytes(ocl_query *query, cl_uint parameter, size_t size, void *out_value);

/// For a `cl_uint` or `cl_bool`; a `cl_ulong` or bit field; a `size_t`. 0 on failure.
cl_uint ocl_query_uint(ocl_query *query, cl_uint parameter);
cl_ulong ocl_query_ulong(ocl_query *query, cl_uint parameter);
size_t ocl_query_size(ocl_query *query, cl_uint parameter);

/// The caller frees the array, which has a NUL after it. NULL and a count of 0 on failure.
void *ocl_query_array(ocl_query *query, cl_uint parameter, size_t item_size, size_t *out_count);

/// Without blanks at either end. The caller frees it. NULL on failure.
char *ocl_query_string(ocl_query *query, cl_uint parameter);

/// The highest `<prefix><major>.<minor>` in a string property, or 0.
cl_version ocl_query_version(ocl_query *query, cl_uint parameter, const char *prefix);

#endif
