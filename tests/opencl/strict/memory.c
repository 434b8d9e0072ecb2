// Allocations. The pages of device memory are protected except while an unfinished command has the
// right to touch them, so a stray access by the host or by a kernel faults.
#include "strict.h"

#include <search.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

static allocation *allocations;
static void *by_address; ///< a tsearch tree of the same records
static uint64_t last_serial;
static size_t device_reachers; ///< unfinished kernels that may touch any USM device memory
static struct sigaction other_handler;

/// Records that overlap are equal, so a one-byte key finds the allocation around it.
static int compare(const void *left, const void *right) {
  const allocation *a = left, *b = right;
  uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
  return a_start < b_start ? -(b_start - a_start >= a->size) : a_start - b_start >= b->size;
}

static allocation *containing(uintptr_t address) {
  const allocation key = {.start = (char *)address, .size = 1};
  allocation **found = tfind(&key, &by_address, compare);
  return found ? *found : NULL;
}

allocation *allocation_at(const void *pointer) {
  allocation *memory = containing((uintptr_t)pointer);
  return memory ? memory : containing((uintptr_t)pointer - 1);
}

static void catch_faults(void);

static void set_closed(allocation *memory, bool closed) {
  if (!memory->guarded_size || memory->closed == closed) return;
  memory->closed = closed;
  if (closed) catch_faults();
  if (mprotect(memory->start, memory->guarded_size, closed ? PROT_NONE : PROT_READ | PROT_WRITE))
    violation("the layer cannot change the protection of %p", (void *)memory->start);
}

static void update_guard(allocation *memory) {
  set_closed(memory, !memory->reachers && !(memory->kind == MEMORY_USM_DEVICE && device_reachers));
}

static void drop_guard(allocation *memory) {
  set_closed(memory, false);
  memory->guarded_size = 0;
}

static void on_fault(int number, siginfo_t *info, void *context) {
  (void)context;
  // The fault is synchronous, so taking the lock is as safe here as in the code that faulted.
  strict_lock();
  allocation *memory = containing((uintptr_t)info->si_addr);
  if (memory) {
    violation("access to device memory %p by the host, or by a kernel that was not told of it",
              info->si_addr);
    drop_guard(memory);
  } else {
    // The fault comes again. A handler that passes it back here would loop, so it gets one turn.
    sigaction(number, &other_handler, NULL);
    other_handler = (struct sigaction){.sa_handler = SIG_DFL};
  }
  strict_unlock();
}

/// Test frameworks and drivers' compilers keep replacing the handler.
static void catch_faults(void) {
  const struct sigaction ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  struct sigaction old;
  if (sigaction(SIGSEGV, &ours, &old) == 0 && old.sa_sigaction != on_fault) other_handler = old;
}

void allocation_enter(allocation *memory, bool used) {
  memory->reachers++;
  memory->users += used;
  update_guard(memory);
}

void allocation_leave(allocation *memory, bool used) {
  memory->reachers--;
  memory->users -= used;
  update_guard(memory);
  if (memory->freed && !memory->reachers) free(memory);
}

static void update_guards(void) {
  for (allocation *memory = allocations; memory; memory = memory->next) update_guard(memory);
}

void device_memory_enter(void) {
  if (device_reachers++ == 0) update_guards();
}

void device_memory_leave(void) {
  if (--device_reachers == 0) update_guards();
}

/// LeakSanitizer is about to read the heap.
__attribute__((destructor)) static void drop_guards(void) {
  strict_lock();
  for (allocation *memory = allocations; memory; memory = memory->next) drop_guard(memory);
  strict_unlock();
}

void memory_report_leaks(void) {
  size_t count;
  const allocation *memory;
  DL_COUNT(allocations, memory, count);
  if (count) violation("leaked at exit: %zu allocation(s)", count);
}

static size_t whole_pages(size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  return (size + page - 1) / page * page;
}

/// Room for `size` bytes in pages of their own. 0, which drivers refuse, if that overflows.
static size_t padded(size_t size) {
  return size && size < SIZE_MAX / 2 ? whole_pages(size) + whole_pages(1) : 0;
}

static void *track(void *base, size_t size, memory_kind kind, bool guarded) {
  if (!base) return NULL;
  allocation *memory = strict_alloc(sizeof *memory);
  char *start = guarded ? (char *)whole_pages((uintptr_t)base) : base;
  strict_lock();
  *memory = (allocation){.start = start,
                         .size = size,
                         .kind = kind,
                         .serial = ++last_serial,
                         .driver_base = base,
                         .guarded_size = guarded ? whole_pages(size) : 0};
  if (!tsearch(memory, &by_address, compare)) abort();
  DL_APPEND(allocations, memory);
  update_guard(memory);
  strict_unlock();
  return start;
}

/// Gives what the driver should free, or NULL if it must not.
static void *untrack(void *pointer) {
  void *base = NULL;
  strict_lock();
  allocation *memory = containing((uintptr_t)pointer);
  if (!memory || memory->start != pointer) {
    violation("free of %p, which is not a live allocation", pointer);
  } else if (memory->users) {
    violation("free of %p, which a command in flight uses", pointer);
  } else {
    base = memory->driver_base;
    drop_guard(memory);
    tdelete(memory, &by_address, compare);
    DL_DELETE(allocations, memory);
    memory->freed = true;
    if (!memory->reachers) free(memory);
  }
  strict_unlock();
  return base;
}

static void *CL_API_CALL alloc_host(cl_context context, const cl_mem_properties_intel *properties,
                                    size_t size, cl_uint alignment, cl_int *code) {
  return track(driver_usm.clHostMemAllocINTEL(context, properties, size, alignment, code), size,
               MEMORY_USM_HOST, false);
}

static void *CL_API_CALL alloc_shared(cl_context context, cl_device_id device,
                                      const cl_mem_properties_intel *properties, size_t size,
                                      cl_uint alignment, cl_int *code) {
  return track(driver_usm.clSharedMemAllocINTEL(context, device, properties, size, alignment, code),
               size, MEMORY_USM_SHARED, false);
}

// An allocation so near the driver's limit that the padding does not fit goes without a guard.

static void *CL_API_CALL alloc_device(cl_context context, cl_device_id device,
                                      const cl_mem_properties_intel *properties, size_t size,
                                      cl_uint alignment, cl_int *code) {
  clDeviceMemAllocINTEL_fn alloc = driver_usm.clDeviceMemAllocINTEL;
  void *base = alloc(context, device, properties, padded(size), alignment, code);
  return track(base ? base : alloc(context, device, properties, size, alignment, code), size,
               MEMORY_USM_DEVICE, base != NULL);
}

static void *CL_API_CALL alloc_svm(cl_context context, cl_svm_mem_flags flags, size_t size,
                                   cl_uint alignment) {
  bool fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER;
  if (strict_personality == PERSONALITY_NO_SVM ||
      (strict_personality == PERSONALITY_DISCRETE && fine))
    return NULL;
  void *base = fine ? NULL : driver.clSVMAlloc(context, flags, padded(size), alignment);
  return track(base ? base : driver.clSVMAlloc(context, flags, size, alignment), size,
               fine ? MEMORY_SVM_FINE : MEMORY_SVM_COARSE, base != NULL);
}

static cl_int CL_API_CALL free_usm(cl_context context, void *pointer) {
  if (!pointer) return CL_SUCCESS;
  void *base = untrack(pointer);
  return base ? driver_usm.clMemFreeINTEL(context, base) : CL_INVALID_VALUE;
}

static void CL_API_CALL free_svm(cl_context context, void *pointer) {
  void *base = pointer ? untrack(pointer) : NULL;
  if (base) driver.clSVMFree(context, base);
}

void wrap_memory(cl_icd_dispatch *table) {
  table->clSVMAlloc = alloc_svm;
  table->clSVMFree = free_svm;
  strict_usm.clHostMemAllocINTEL = alloc_host;
  strict_usm.clDeviceMemAllocINTEL = alloc_device;
  strict_usm.clSharedMemAllocINTEL = alloc_shared;
  strict_usm.clMemFreeINTEL = free_usm;
}
