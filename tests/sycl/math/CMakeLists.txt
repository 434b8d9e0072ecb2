wherry_add_sycl_test(math SOURCES main.cpp integers.cpp overloads.cpp reals.cpp shorts.cpp
                                  vectors.cpp)
