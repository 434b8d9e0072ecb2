// Compiled several times, with another NUMBER and FUNCTION each: kernels of one name, and other
// code.
#include "shared.hpp"

static int run_static(rig &device) {
  return device.value_of<class same_name>([] { return NUMBER; });
}

#ifdef IN_LIBRARY
// Each library has its own idea of this type, which is in order so long as neither exports it.
struct functor {
  int operator()() const { return NUMBER; }
};
#else
namespace {
struct functor {
  int operator()() const { return NUMBER; }
};
} // namespace
#endif

extern "C" __attribute__((visibility("default"))) int FUNCTION(rig &device) {
  return run_static(device) + 10 * device.value_of(functor{}) + 100 * run_inline(device) +
         1000 * run_template<short>(device);
}

#ifdef IN_LIBRARY
namespace {
struct farewell {
  int *result = nullptr;
  ~farewell() {
    // It does not launch: PoCL's threads would wait for the loader's lock, which dlclose holds.
    auto body = [] {};
    using type = decltype(body);
    whr_kernel *kernel = nullptr;
    if (result && sycl::detail::find_kernel<type, type, type>(&kernel) == WHR_OK)
      *result = NUMBER + 40;
  }
} at_unload;
} // namespace

extern "C" __attribute__((visibility("default"))) void report_unload_to(int *result) {
  at_unload.result = result;
}
#endif
