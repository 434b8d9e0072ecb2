add_library(sycl_life STATIC life_test.cpp)
target_link_libraries(sycl_life PRIVATE life_child)
wherry_use_sycl(sycl_life)
target_compile_definitions(sycl_life PRIVATE TOOL="$<TARGET_FILE:wherry_tool>"
  COMPILER="$<TARGET_FILE:disk_back_end>" OTHER_COMPILER="$<TARGET_FILE:disk_other_back_end>"
  PLUGIN_DIR="${WHERRY_TEST_PLUGIN_DIR}" BAD_PLUGIN_DIR="${PROJECT_BINARY_DIR}/tests/bad-plugins")
add_dependencies(sycl_life disk_back_end disk_other_back_end wherry_tool)

set(object $<TARGET_OBJECTS:sycl_life>)
wherry_add_test_program(sycl_life_test SOURCES ${object} LIBRARIES life_late life_handles)
wherry_add_test_program(sycl_life_reversed_test SOURCES ${object}
                        LIBRARIES wherry life_handles life_late)
add_library(sycl_life_library MODULE ${object})
target_link_libraries(sycl_life_library PRIVATE life_handles life_late ${WHERRY_CMOCKA_LIBRARY})
# Else the C++ library, which never goes, would bind to its templates and keep it loaded.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: run_alone; local: *; };\n")
target_link_options(sycl_life_library PRIVATE
                    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
set_target_properties(sycl_life_test sycl_life_reversed_test sycl_life_library
                      PROPERTIES LINKER_LANGUAGE CXX ENABLE_EXPORTS ON)
add_dependencies(sycl_life_test sycl_life_reversed_test sycl_life_library life_loading_test)

set(rigs "^(mock|intel|ze-current-new-loader|cuda|system)$")
wherry_add_rig_test(sycl_life COMMAND sycl_life_test RIGS "${rigs}")
wherry_add_rig_test(sycl_life_reversed COMMAND sycl_life_reversed_test "*destructor" RIGS "${rigs}")
wherry_add_rig_test(sycl_life_loading COMMAND life_loading_test $<TARGET_FILE:sycl_life_library>
                    RIGS "${rigs}")

# What only these drivers can show.
wherry_add_rig_test(sycl_life_statics COMMAND sycl_life_test "static_*" RIGS "^pocl$")
wherry_add_rig_test(sycl_life_two_devices COMMAND sycl_life_test "two_*" RIGS "^pocl$")
wherry_add_rig_test(sycl_life_blame COMMAND sycl_life_test without-spirv RIGS "^distro$")
