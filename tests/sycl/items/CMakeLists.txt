wherry_add_sycl_test(items SOURCES items_test.cpp)
wherry_add_sycl_test(reduction SOURCES reduction_test.cpp)
wherry_add_sycl_test(stream SOURCES stream_test.cpp)
wherry_add_sycl_test(groups SOURCES groups_test.cpp)
