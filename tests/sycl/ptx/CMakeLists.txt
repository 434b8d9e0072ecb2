# This folder comes last, as it reads the programs of all the others.
if(NOT "nvptx64" IN_LIST WHERRY_SYCL_TARGETS)
  return()
endif()

wherry_add_test_program(sycl_ptx_test SOURCES ptx_test.c LIBRARIES wherry_test_shell)
add_dependencies(sycl_ptx_test wherry_cxx)
wherry_add_rig_test(sycl_ptx COMMAND sycl_ptx_test RIGS "^mock$"
                    ENV "TOOL_DIR=${WHERRY_BIN_DIR}" "HERE=${CMAKE_CURRENT_SOURCE_DIR}"
                        WHERRY_MOCK=no-spirv)

find_program(WHERRY_PTXAS ptxas PATHS /usr/local/cuda/bin)
if(NOT WHERRY_PTXAS)
  message(STATUS "The SYCL tests' PTX will not be assembled: ptxas was not found")
  return()
endif()
wherry_add_test_program(sycl_assemble SOURCES assemble.c "${PROJECT_SOURCE_DIR}/src/tools/scan.c"
                        LIBRARIES wherry_image)
set(files "")
get_directory_property(folders DIRECTORY .. SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(launcher ${target} CXX_COMPILER_LAUNCHER)
    get_target_property(type ${target} TYPE)
    if(launcher MATCHES --launch AND NOT type STREQUAL STATIC_LIBRARY)
      list(APPEND files $<TARGET_FILE:${target}>)
    endif()
  endforeach()
endforeach()
add_test(NAME compiler.ptxas_takes_every_kernel COMMAND sycl_assemble "${WHERRY_PTXAS}" ${files})
