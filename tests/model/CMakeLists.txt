add_library(wherry_model STATIC command.c moves.c order.c player.c report.c world.c)
target_link_libraries(wherry_model PUBLIC wherry wherry_test_kernels Threads::Threads)

foreach(name cache scheduler)
  wherry_add_test_program(model_${name}_test SOURCES ${name}_test.c
                          LIBRARIES wherry_model runtime_test_support)
endforeach()
wherry_add_rig_test(cache_model COMMAND model_cache_test RIGS "^mock$")
wherry_add_rig_test(scheduler_model COMMAND model_scheduler_test
                    RIGS "^(mock.*|pocl|discrete|intel|ze-1.3-old-loader|ze-current-new-loader|cuda|system)$")

wherry_add_rig_test(scheduler_model_traced COMMAND model_scheduler_test RIGS "^mock$"
                    ENV WHERRY_TRACE=scheduler-trace.json WHERRY_TEST_SEEDS=1-4)

# add_fake_cuda_test(<name> <command> [<VAR=value>...]) adds the test fake-cuda.<name>. The stand-in
# is no rig, as it runs no kernel.
function(add_fake_cuda_test name command)
  if(NOT TARGET wherry_fake_cuda)
    return()
  elseif(WHERRY_NO_PTX)
    message(WARNING "Leaving out the test fake-cuda.${name}, which needs PTX: ${WHERRY_NO_PTX}")
    return()
  endif()
  list(GET command 0 program)
  add_dependencies(${program} wherry_fake_cuda wherry_plugin_cuda)
  add_test(NAME fake-cuda.${name} COMMAND ${command})
  set(env "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:wherry_fake_cuda>" WHERRY_DEVICE_SELECTOR=cuda:*
          WHERRY_TEST_NO_KERNELS=1 ${ARGN})
  set_tests_properties(fake-cuda.${name} PROPERTIES LABELS cuda ENVIRONMENT "${env}" TIMEOUT 600
                                                    FAIL_REGULAR_EXPRESSION "CUDA violation")
endfunction()
add_fake_cuda_test(scheduler_model model_scheduler_test)

add_library(wherry_footprint STATIC footprint.c)
target_link_libraries(wherry_footprint PUBLIC wherry_faults)

wherry_add_test_program(wherry-soak SOURCES soak.c LIBRARIES wherry_model wherry_footprint)
wherry_add_rig_test(soak COMMAND wherry-soak 24000 RIGS "^mock$")

find_package(OpenCL REQUIRED)
wherry_add_test_program(model_footprint_test SOURCES footprint_test.c
                        LIBRARIES wherry_footprint OpenCL::OpenCL)
target_compile_definitions(model_footprint_test PRIVATE CL_TARGET_OPENCL_VERSION=300)
if(NOT WHERRY_SANITIZE)
  wherry_add_rig_test(footprint COMMAND model_footprint_test RIGS "^intel$")
endif()

if(WHERRY_SANITIZE STREQUAL thread)
  include(ThreadTests.cmake)
endif()
