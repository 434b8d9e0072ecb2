add_library(wherry_model STATIC command.c moves.c order.c player.c report.c world.c)
target_link_libraries(wherry_model PUBLIC wherry wherry_test_kernels Threads::Threads)

foreach(name cache scheduler)
  wherry_add_test_program(model_${name}_test SOURCES ${name}_test.c
                          LIBRARIES wherry_model runtime_test_support)
endforeach()
wherry_add_rig_test(cache_model COMMAND model_cache_test RIGS "^mock$")
wherry_add_rig_test(scheduler_model COMMAND model_scheduler_test
                    RIGS "^(mock.*|pocl|discrete|intel|ze-1.3-old-loader|ze-current-new-loader|cuda|system)$")
