wherry_add_sycl_test(commands SOURCES commands_test.cpp)
wherry_add_sycl_test(graphs SOURCES graph_test.cpp)

# It has no kernel, and shows that such a program needs no wherry-c++.
wherry_add_test_program(sycl_objects_test SOURCES objects_test.cpp LIBRARIES wherry)
target_compile_options(sycl_objects_test PRIVATE -Wpedantic)
wherry_add_rig_test(sycl_objects COMMAND sycl_objects_test RIGS "^mock$" ENV WHERRY_MOCK=two-platforms)
wherry_add_rig_test(sycl_default_device COMMAND sycl_objects_test without-spirv RIGS "^mock$"
                    ENV WHERRY_MOCK=gpu-no-spirv)

wherry_add_test_program(sycl_errors_test SOURCES errors_test.cpp)
wherry_use_sycl(sycl_errors_test)
wherry_add_rig_test(sycl_errors COMMAND sycl_errors_test RIGS "^mock$")

# It speaks OpenCL and Level Zero.
string(REPLACE "|cuda" "" WHERRY_SYCL_RIGS "${WHERRY_SYCL_RIGS}")
wherry_add_sycl_test(interop SOURCES interop_test.cpp LIBRARIES interop_raw
                     ENV POCL_CPU_MAX_CU_COUNT=4)
