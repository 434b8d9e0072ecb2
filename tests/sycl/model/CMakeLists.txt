wherry_add_sycl_test(model SOURCES model_test.cpp)
wherry_add_rig_test(sycl_model COMMAND sycl_model_test RIGS "^mock$" ENV WHERRY_TEST_NO_KERNELS=1)
