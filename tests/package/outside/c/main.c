// Prints 42, by a kernel that is registered or in the fat binary that the argument names.
#include <stdio.h>
#include <stdlib.h>
#include <wherry/wherry.h>

static void check(whr_status status) {
  if (status == WHR_OK) return;
  (void)fprintf(stderr, "%s\n", whr_last_error());
  exit(1);
}

int main(int argc, char **argv) {
  whr_context *context;
  whr_queue *queue;
  whr_image *image = NULL;
  whr_kernel *kernel;
  check(whr_context_create(NULL, &context));
  check(whr_queue_create(context, NULL, &queue));
  if (argc > 1) check(whr_image_load(argv[1], &image));
  check(whr_kernel_find("triple", &kernel));

  int number = 14;
  void *memory;
  check(whr_memory_alloc(context, NULL, WHR_MEMORY_DEVICE, sizeof number, 0, &memory));
  whr_arg arg = whr_arg_pointer(memory);
  whr_launch launch = {.struct_size = sizeof launch,
                       .kernel = kernel,
                       .range = {.dimensions = 1, .global = {1}},
                       .arg_count = 1,
                       .args = &arg};
  check(whr_queue_copy(queue, memory, &number, sizeof number, 0, NULL, NULL));
  check(whr_queue_launch(queue, &launch, 0, NULL, NULL));
  check(whr_queue_copy(queue, &number, memory, sizeof number, 0, NULL, NULL));
  check(whr_queue_wait(queue));
  printf("%d\n", number);

  whr_kernel_release(kernel);
  whr_image_release(image);
  whr_queue_release(queue);
  whr_context_release(context);
  return 0;
}
