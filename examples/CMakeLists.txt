# As a project of its own, which is how scripts/demo uses it, this builds Wherry without its tests.
if(NOT TARGET Wherry::wherry)
  cmake_minimum_required(VERSION 3.22)
  project(WherryExamples C)
  set(WHERRY_DEPS_DIR "${PROJECT_SOURCE_DIR}/../.deps" CACHE PATH "Where the drivers are")
  add_subdirectory(.. wherry)
  get_directory_property(WHERRY_BIN_DIR DIRECTORY .. DEFINITION WHERRY_BIN_DIR)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${WHERRY_BIN_DIR}")
foreach(example heat formula server wave)
  add_subdirectory(${example})
endforeach()
if(TARGET Wherry::cxx)
  add_subdirectory(pi)
endif()

if(WHERRY_BUILD_TESTS)
  wherry_add_rig_test(heat RIGS "^[^m]" COMMAND sh "${PROJECT_SOURCE_DIR}/tests/tools/run-heat"
                      $<TARGET_FILE:wherry-heat>)
  wherry_add_rig_test(pi RIGS "^(pocl|intel|ze-current-new-loader)$" COMMAND wherry-pi)
  add_subdirectory(halo)
  if(TARGET wherry-halo)
    wherry_add_rig_test(halo RIGS "^(pocl|intel)$" COMMAND sh "${PROJECT_SOURCE_DIR}/tests/disk/run-halo"
                        "${MPIEXEC_EXECUTABLE}" $<TARGET_FILE:wherry-halo> $<TARGET_FILE:wherry_tool>)
  endif()
endif()
