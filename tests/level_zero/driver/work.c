#include "allocation.h"
#include "event.h"

void zt_work_use(zt_work *work, zt_object *object) {
  enum { STEP = 8 };
  if (work->use_count % STEP == 0)
    work->uses = zt_resize(work->uses, (work->use_count + STEP) * sizeof(zt_object *));
  work->uses[work->use_count++] = object;
}

void zt_work_free(zt_work *work) {
  if (work->operation == ZT_LAUNCH) free(work->launch.arguments);
  if (work->operation == ZT_FILL) free(work->fill.pattern);
  if (work->operation == ZT_READ_STAMPS) free(work->stamps.to);
  free(work->waits);
  free(work->uses);
  free(work);
}

static char *row(const zt_box *box, size_t y, size_t z) {
  return box->origin + y * box->row_pitch + z * box->slice_pitch;
}

static void copy(const zt_work *work) {
  for (size_t z = 0; z < work->copy.depth; z++)
    for (size_t y = 0; y < work->copy.height; y++)
      memmove(row(&work->copy.to, y, z), row(&work->copy.from, y, z), work->copy.width);
}

static void fill(const zt_work *work) {
  size_t size = work->fill.size;
  size_t done = size < work->fill.pattern_size ? size : work->fill.pattern_size;
  memcpy(work->fill.to, work->fill.pattern, done);
  for (; done < size; done *= 2)
    memcpy(work->fill.to + done, work->fill.to, done < size - done ? done : size - done);
}

static void write_stamps(const zt_work *work) {
  for (uint32_t i = 0; i < work->stamps.count; i++) {
    const zt_signal *signal = ((const zt_event *)work->uses[i])->signal;
    ze_kernel_timestamp_result_t result = {signal->stamps, signal->stamps};
    memcpy(work->stamps.to[i], &result, sizeof result);
  }
}

cl_int zt_work_run(const zt_work *work) {
  zt_reveal_device_memory();
  zt_unlock();
  cl_int error =
      work->operation == ZT_LAUNCH ? zt_opencl_launch(&work->launch) : zt_opencl_finish();
  if (work->operation == ZT_COPY) copy(work);
  if (work->operation == ZT_FILL) fill(work);
  zt_lock();
  if (work->operation == ZT_READ_STAMPS) write_stamps(work);
  if (work->operation == ZT_WRITE_CLOCK) {
    uint64_t now = zt_global_timestamp();
    memcpy(work->clock, &now, sizeof now);
  }
  return error;
}
