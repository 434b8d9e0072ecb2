// Compiles a formula at run time, and prints a table of it: wherry-formula 'x * sin(x)'
#include <stdio.h>
#include <stdlib.h>
#include <wherry/wherry.h>

enum { ROWS = 8 };

// The formula is a file in memory, so the compiler's messages point into it.
static const char source[] = "kernel void tabulate(global float *y) {\n"
                             "  float x = STEP * get_global_id(0);\n"
                             "  y[get_global_id(0)] = (\n"
                             "#include \"formula\"\n"
                             "  );\n"
                             "}\n";

static void check(whr_status status) {
  if (status == WHR_OK) return;
  (void)fprintf(stderr, "%s\n", whr_last_error());
  exit(EXIT_FAILURE);
}

static whr_kernel *compile(whr_context *context, const char *formula) {
  whr_include file = {.name = "formula", .text = formula};
  whr_source_desc desc = {.struct_size = sizeof desc,
                          .language = WHR_LANGUAGE_OPENCL_C,
                          .data = source,
                          .name = "tabulate.cl",
                          .include_count = 1,
                          .includes = &file};
  const char *options[] = {"-DSTEP=0.5f"};
  whr_build_desc how = {.struct_size = sizeof how, .option_count = 1, .options = options};

  whr_bundle *text, *built;
  whr_kernel *kernel;
  check(whr_bundle_create_from_source(context, &desc, &text));
  check(whr_bundle_build(text, &how, &built)); // a failure's message holds the compiler's log
  check(whr_bundle_get_kernel(built, "tabulate", &kernel));
  whr_bundle_release(text);
  whr_bundle_release(built); // the kernel keeps it alive
  return kernel;
}

int main(int argc, char **argv) {
  whr_context *context;
  whr_queue *queue;
  check(whr_context_create(NULL, &context));
  check(whr_queue_create(context, NULL, &queue));
  whr_kernel *kernel = compile(context, argc > 1 ? argv[1] : "x * x + 1");

  float y[ROWS];
  void *on_device;
  check(whr_memory_alloc(context, NULL, WHR_MEMORY_DEVICE, sizeof y, 0, &on_device));
  whr_arg argument = whr_arg_pointer(on_device);
  whr_launch launch = {sizeof launch, kernel, {.dimensions = 1, .global = {ROWS}}, 1, &argument};
  check(whr_queue_launch(queue, &launch, 0, NULL, NULL));
  check(whr_queue_copy(queue, y, on_device, sizeof y, 0, NULL, NULL));
  check(whr_queue_wait(queue));
  for (int row = 0; row < ROWS; row++) printf("f(%.1f) = %g\n", 0.5 * row, y[row]);

  whr_kernel_release(kernel);
  whr_queue_release(queue);
  whr_context_release(context); // frees its memory too
  return 0;
}
