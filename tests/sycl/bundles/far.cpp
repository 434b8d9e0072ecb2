// Compiled several times, with another FUNCTION or VALUE each.
#include <sycl/detail/config.hpp>

SYCL_EXTERNAL int FUNCTION(int x) { return x + VALUE; }

// Every copy exports this too, and they merge.
template <class T> SYCL_EXTERNAL T twice(T x) { return x + x; }
template int twice(int);
