wherry_add_sycl_test(passes SOURCES passes_test.cpp)
