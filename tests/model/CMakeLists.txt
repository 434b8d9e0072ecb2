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

# add_fake_cuda_test(<name> <program>): the test fake-cuda.<name>. It is no rig, as it runs no kernel.
function(add_fake_cuda_test name program)
  if(NOT TARGET wherry_fake_cuda)
    return()
  endif()
  add_dependencies(${program} wherry_fake_cuda wherry_plugin_cuda)
  add_test(NAME fake-cuda.${name} COMMAND ${program})
  set(env "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:wherry_fake_cuda>" WHERRY_DEVICE_SELECTOR=cuda:*
          WHERRY_TEST_NO_KERNELS=1 ${ARGN})
  set_tests_properties(fake-cuda.${name} PROPERTIES LABELS cuda ENVIRONMENT "${env}" TIMEOUT 600
                                                    FAIL_REGULAR_EXPRESSION "CUDA violation")
endfunction()
add_fake_cuda_test(scheduler_model model_scheduler_test)

if(WHERRY_SANITIZE STREQUAL thread)
  include(ThreadTests.cmake)
endif()
