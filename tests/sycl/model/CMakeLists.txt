wherry_add_sycl_test(model SOURCES model_test.cpp)
wherry_add_rig_test(sycl_model COMMAND sycl_model_test RIGS "^mock$" ENV WHERRY_TEST_NO_KERNELS=1)

wherry_add_test_program(sycl_faults_test SOURCES faults_test.cpp LIBRARIES wherry_footprint)
wherry_use_sycl(sycl_faults_test)
wherry_add_rig_test(sycl_faults COMMAND sycl_faults_test RIGS "^mock$")
if(NOT WHERRY_SANITIZE)
  wherry_add_rig_test(sycl_footprint COMMAND sycl_faults_test footprint RIGS "^intel$")
endif()
