// What the tests of bundles and of linking share. All that these give is released by the fixture.
#ifndef WHR_TESTS_RUNTIME_BUNDLES_H
#define WHR_TESTS_RUNTIME_BUNDLES_H

#include "kernels/parts.h"
#include "runtime/support.h"

#define BUNDLE_TEST(name) cmocka_unit_test_setup_teardown(name, open_fixture, close_bundles)
int close_bundles(void **state);

/// Releases all that was kept here, and the fixture's context stays.
void release_kept(void);

whr_image *kept_image(whr_image *image);
/// Where to put a bundle. Several threads may ask at once.
whr_bundle **kept_bundle(void);

whr_image *module_image(test_module_kind kind, unsigned stamp, const char *name);
whr_image *new_part(const char *name, test_part part);
#define PART(name, ...) kept_image(new_part(name, (test_part){__VA_ARGS__}))

whr_bundle *input_of(const station *at, size_t count, whr_image *const *of);
#define IMAGES(...) COUNT(((whr_image *[]){__VA_ARGS__})), ((whr_image *[]){__VA_ARGS__})
#define BUNDLES(...) COUNT(((whr_bundle *[]){__VA_ARGS__})), ((whr_bundle *[]){__VA_ARGS__})
#define INPUT(...) input_of(&here, IMAGES(__VA_ARGS__))

whr_bundle *compiled(whr_bundle *input);
whr_bundle *built(whr_bundle *input);
whr_kernel *kernel_in(whr_bundle *bundle, const char *name);
whr_bundle_info bundle_info(whr_bundle *bundle);

/// Launches a kernel whose first argument is a pointer to slot 0, with `more_args` numbers.
whr_status launch_part(const station *at, whr_kernel *kernel, size_t more_args);
/// The same, and gives what it stored.
uint32_t run_part(whr_kernel *kernel, size_t more_args);

#define CONSTANT(type, value, ...)                                                                 \
  (&(whr_constant){sizeof(whr_constant), .data = &(type){value}, .size = sizeof(type), __VA_ARGS__})

#endif
