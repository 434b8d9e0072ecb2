// Counts references, to find leaks and handles that are used after their release.
#include "strict.h"

static const char *const type_names[OBJECT_TYPES] = {"context", "queue", "program", "kernel",
                                                     "event"};
static object *objects;

void object_add(object_type type, void *handle, void *state, void (*drop)(void *state)) {
  if (!handle) return;
  object *record = strict_alloc(sizeof *record);
  *record = (object){.handle = handle, .type = type, .references = 1, .state = state, .drop = drop};
  strict_lock();
  HASH_ADD_PTR(objects, handle, record);
  strict_unlock();
}

object *object_find(object_type type, void *handle) {
  object *record;
  HASH_FIND_PTR(objects, &handle, record);
  if (record && record->type == type) return record;
  violation("%p is not a live %s", handle, type_names[type]);
  return NULL;
}

void objects_report_leaks(void) {
  size_t counts[OBJECT_TYPES] = {0};
  for (const object *record = objects; record; record = record->hh.next) counts[record->type]++;
  for (size_t type = 0; type < OBJECT_TYPES; type++)
    if (counts[type]) violation("leaked at exit: %zu %s(s)", counts[type], type_names[type]);
}

/// Comes before the driver's release, after which another thread may be given the same address.
static bool count(object_type type, void *handle, bool retain) {
  strict_lock();
  object *record = object_find(type, handle);
  bool live = record != NULL;
  if (live && retain) {
    record->references++;
  } else if (live && --record->references == 0) {
    HASH_DEL(objects, record);
    if (record->drop) record->drop(record->state);
    free(record);
  }
  strict_unlock();
  return live;
}

#define COUNTED(Name, handle_type, type, invalid)                                                  \
  static cl_int CL_API_CALL retain##Name(handle_type handle) {                                     \
    return count(type, handle, true) ? driver.clRetain##Name(handle) : (invalid);                  \
  }                                                                                                \
  static cl_int CL_API_CALL release##Name(handle_type handle) {                                    \
    return count(type, handle, false) ? driver.clRelease##Name(handle) : (invalid);                \
  }
COUNTED(Context, cl_context, OBJECT_CONTEXT, CL_INVALID_CONTEXT)
COUNTED(CommandQueue, cl_command_queue, OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE)
COUNTED(Program, cl_program, OBJECT_PROGRAM, CL_INVALID_PROGRAM)
COUNTED(Kernel, cl_kernel, OBJECT_KERNEL, CL_INVALID_KERNEL)
COUNTED(Event, cl_event, OBJECT_EVENT, CL_INVALID_EVENT)

static void *added(object_type type, void *handle) {
  object_add(type, handle, NULL, NULL);
  return handle;
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *,
                                                                       size_t, void *),
                                             void *user, cl_int *code) {
  return added(OBJECT_CONTEXT,
               driver.clCreateContext(properties, count, devices, notify, user, code));
}

static cl_program CL_API_CALL create_from_source(cl_context context, cl_uint count,
                                                 const char **texts, const size_t *sizes,
                                                 cl_int *code) {
  return added(OBJECT_PROGRAM,
               driver.clCreateProgramWithSource(context, count, texts, sizes, code));
}

static cl_program CL_API_CALL create_from_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *codes,
                                                 cl_int *code) {
  return added(OBJECT_PROGRAM, driver.clCreateProgramWithBinary(context, count, devices, sizes,
                                                                binaries, codes, code));
}

static cl_program CL_API_CALL create_from_il(cl_context context, const void *il, size_t size,
                                             cl_int *code) {
  return added(OBJECT_PROGRAM, driver.clCreateProgramWithIL(context, il, size, code));
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint device_count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint count, const cl_program *parts,
                                           void(CL_CALLBACK *notify)(cl_program, void *),
                                           void *user, cl_int *code) {
  return added(OBJECT_PROGRAM, driver.clLinkProgram(context, device_count, devices, options, count,
                                                    parts, notify, user, code));
}

void wrap_objects(cl_icd_dispatch *table) {
#define WRAP(Name) (table->clRetain##Name = retain##Name, table->clRelease##Name = release##Name)
  WRAP(Context);
  WRAP(CommandQueue);
  WRAP(Program);
  WRAP(Kernel);
  WRAP(Event);
  table->clCreateContext = create_context;
  table->clCreateProgramWithSource = create_from_source;
  table->clCreateProgramWithBinary = create_from_binary;
  table->clCreateProgramWithIL = create_from_il;
  table->clLinkProgram = link_program;
}
