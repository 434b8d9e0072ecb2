// A program to warm the cache for. It launches a kernel that it embeds, and one that is linked from
// two files, which it writes when given an argument, with a rival of the exporter.
#include "base/file.h"
#include "runtime/support.h"

static bool save(const char *path, test_module_kind kind, unsigned stamp) {
  size_t size;
  void *data = test_module(kind, stamp, &size);
  bool saved = data && whr_file_write(path, data, size) == WHR_OK;
  free(data);
  return saved;
}

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 1)
    return !save("exporter.spv", TEST_MODULE_EXPORTER, 7) ||
           !save("rival.spv", TEST_MODULE_EXPORTER, 8) ||
           !save("importer.spv", TEST_MODULE_IMPORTER, 7);
  whr_image *exporter, *importer;
  open_fixture(NULL);
  OK(whr_image_load("exporter.spv", &exporter));
  OK(whr_image_load("importer.spv", &importer));
  whr_kernel *linked = kept(new_kernel(importer, "importer"));
  OK(whr_queue_launch(here.queue, LAUNCH(linked, ONE_ITEM, whr_arg_pointer(here.slots)), 0, NULL,
                      NULL));
  OK(launch_add(here.queue, kept_basic("add"), here.slots, 1, NULL, NULL));
  assert_int_equal(read_slot(&here, 0), 8);
  whr_disk_cache_flush();
  whr_image_release(importer);
  whr_image_release(exporter);
  return close_fixture(NULL);
}
