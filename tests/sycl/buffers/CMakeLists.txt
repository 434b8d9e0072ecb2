wherry_add_sycl_test(buffers SOURCES buffers.cpp)
wherry_add_sycl_test(accessors SOURCES accessors.cpp)
