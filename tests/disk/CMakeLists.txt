add_library(disk_test_folder STATIC folder.c)
target_link_libraries(disk_test_folder PUBLIC runtime_test_support wherry_cache wherry_image)

foreach(name driver folder key sharing)
  wherry_add_test_program(disk_${name}_test SOURCES ${name}_test.c LIBRARIES disk_test_folder)
endforeach()
set_target_properties(disk_folder_test PROPERTIES ENABLE_EXPORTS ON)
target_compile_definitions(disk_sharing_test PRIVATE TOOL="$<TARGET_FILE:wherry_tool>")

# A compiler, and two versions of a library that it links. The versions have the same size.
foreach(library compiler back_end other_back_end)
  add_library(disk_${library} SHARED compiler.c)
  string(TOUPPER ${library} macro)
  target_compile_definitions(disk_key_test PRIVATE ${macro}="$<TARGET_FILE:disk_${library}>")
  add_dependencies(disk_key_test disk_${library})
  target_link_options(disk_${library} PRIVATE -s LINKER:--no-as-needed)
endforeach()
target_compile_definitions(disk_compiler PRIVATE NAME=compile VERSION=1)
target_compile_definitions(disk_back_end PRIVATE NAME=generate VERSION=1)
target_compile_definitions(disk_other_back_end PRIVATE NAME=generate VERSION=2)
target_link_libraries(disk_compiler PRIVATE disk_back_end)
target_sources(disk_key_test PRIVATE "${PROJECT_SOURCE_DIR}/src/runtime/build_key.c")

foreach(name folder key sharing)
  wherry_add_rig_test(disk_${name} COMMAND disk_${name}_test RIGS "^mock$")
endforeach()
# Damage never reaches a driver, so the slow ones meet each kind of it once.
wherry_add_rig_test(disk COMMAND disk_driver_test 1000 RIGS "^mock$")
wherry_add_rig_test(disk COMMAND disk_driver_test 7 RIGS "^(intel|ze-current-new-loader)$")

wherry_add_test_program(disk_program SOURCES program.c LIBRARIES runtime_test_support wherry_image)
wherry_add_test_program(disk_tool_test SOURCES tool_test.c LIBRARIES wherry_test_shell)
wherry_add_rig_test(disk_tool COMMAND disk_tool_test RIGS "^mock$"
  ENV WHERRY_DISK_CACHE=1 WHERRY_DISK_CACHE_DIR=cache WHERRY_DEVICE_SELECTOR=mock:0
      "TOOL_DIR=$<TARGET_FILE_DIR:wherry_tool>" "PROGRAM=$<TARGET_FILE:disk_program>"
      "OUTER=$<TARGET_FILE:disk_compiler>" "INNER=$<TARGET_FILE:disk_back_end>"
      "SAMPLE_SPV=${PROJECT_BINARY_DIR}/tests/tools/wherry_samples.kernels/sample/1-sample.spv")
