// The GPUs that the kernel sees, and whether this user may open them.
#include "tools/doctor/checks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct maker {
  unsigned long id;
  const char *name, *modules, *install;
} maker;

static const maker makers[] = {
    {0x8086, "Intel", "i915 xe",
     "Install libze1 and libze-intel-gpu1 (intel-opencl-icd on Debian 12). The driver must be "
     "newer than the GPU."},
    {0x10de, "NVIDIA", "nvidia",
     "Install NVIDIA's driver, release 525 or later, and see that nvidia-smi lists the GPU."},
    {0x1002, "AMD", "amdgpu", "Install an OpenCL driver for it, such as ROCm's."}};

typedef struct machine {
  const survey *found;
  bool narrowed;
  bool told[sizeof makers / sizeof *makers];
} machine;

static void visit(const char *folder, const char *pattern, machine *self,
                  void (*check)(machine *, const char *path)) {
  struct dirent **files = NULL;
  int count = scandir(folder, &files, NULL, alphasort);
  for (int i = 0; i < count; i++) {
    if (fnmatch(pattern, files[i]->d_name, FNM_PERIOD) == 0)
      check(self, keep("%s/%s", folder, files[i]->d_name));
    free(files[i]);
  }
  free((void *)files);
}

static void check_node(machine *self, const char *path) {
  (void)self;
  int file = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK), cause = errno;
  struct stat status;
  if (file >= 0) close(file);
  // EPERM is a container's or a batch system's way to give a job only its own GPUs.
  if (file >= 0 || cause != EACCES || stat(path, &status) != 0) return;
  const struct group *group = getgrgid(status.st_gid);
  const char *name = group ? group->gr_name : keep("%u", (unsigned)status.st_gid);
  report(LEVEL_WARNING, "hardware.permission",
         (status.st_mode & S_IWGRP) && status.st_gid
             ? keep("Join its group with 'sudo usermod -aG %s $USER', and log in again. Start a "
                    "container with --group-add %u.",
                    name, (unsigned)status.st_gid)
             : "Have a udev rule give it the group render and the mode 0660, and join that group.",
         "you may not open %s", path);
}

static unsigned long read_number(const char *folder, const char *name) {
  char text[32] = "";
  FILE *file = fopen(keep("%s/%s", folder, name), "re");
  if (file && !fgets(text, sizeof text, file)) *text = '\0';
  if (file) (void)fclose(file);
  return strtoul(text, NULL, 16);
}

static bool has_gpu_of(const survey *found, const maker *of) {
  for (size_t i = 0; i < found->device_count; i++)
    if (found->devices[i].type != WHR_DEVICE_CPU && found->devices[i].vendor_id == of->id)
      return true;
  return false;
}

static void check_slot(machine *self, const char *path) {
  enum { DISPLAY_CLASS = 3 };
  if (read_number(path, "class") >> 16 != DISPLAY_CLASS) return;
  unsigned long vendor = read_number(path, "vendor");
  for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) {
    const maker *of = &makers[i];
    if (of->id != vendor || self->told[i] || has_gpu_of(self->found, of)) continue;
    char link[256] = "";
    if (readlink(keep("%s/driver", path), link, sizeof link - 1) < 0) *link = '\0';
    const char *module = basename(link);
    if (!strstr(keep(" %s ", of->modules), keep(" %s ", module)))
      report(LEVEL_WARNING, "hardware.kernel_driver",
             keep("It needs a kernel module (%s). %s", of->modules, of->install),
             "the %s GPU at %s has %s", of->name, basename(path),
             *module ? keep("the kernel driver %s", module) : "no kernel driver");
    else if (!self->narrowed)
      report(LEVEL_WARNING, "hardware.unused",
             keep("%s A container must be given the GPU.", of->install),
             "no back end offers the %s GPU at %s", of->name, basename(path));
    self->told[i] = true;
  }
}

void check_hardware(const char *root, const survey *found, bool narrowed) {
  machine self = {.found = found, .narrowed = narrowed};
  visit(keep("%s/dev/dri", root), "renderD*", &self, check_node);
  visit(keep("%s/dev", root), "kfd", &self, check_node);
  visit(keep("%s/dev", root), "nvidia[0-9c]*", &self, check_node);
  visit(keep("%s/sys/bus/pci/devices", root), "*", &self, check_slot);
}
