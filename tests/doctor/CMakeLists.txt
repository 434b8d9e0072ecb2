# wherry doctor, with each trap that it knows set up.
wherry_add_plugin(sick SOURCES sick_plugin.c LIBRARIES ${CMAKE_DL_LIBS}
                  TEST_DIR "${CMAKE_CURRENT_BINARY_DIR}/sick")
add_library(doctor_fake_icd MODULE fake_icd.c)

# A driver beside its own libstdc++. The sanitizers' libraries would want the real one.
add_library(doctor_new_cxx SHARED new_cxx.c)
target_link_options(doctor_new_cxx PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/new_cxx.map")
set_target_properties(doctor_new_cxx PROPERTIES OUTPUT_NAME stdc++ SOVERSION 6)
add_library(doctor_needs_new_cxx MODULE fake_icd.c new_cxx.c)
target_compile_definitions(doctor_needs_new_cxx PRIVATE USER)
target_link_libraries(doctor_needs_new_cxx PRIVATE doctor_new_cxx)
set_target_properties(doctor_new_cxx doctor_needs_new_cxx PROPERTIES LIBRARY_OUTPUT_DIRECTORY new-cxx)

set(doctor "${PROJECT_SOURCE_DIR}/src/tools/doctor")
wherry_add_test_program(doctor_parts_test LIBRARIES wherry_test_shell
  SOURCES parts_test.c "${doctor}/hardware.c" "${doctor}/probe.c" "${doctor}/report.c" "${doctor}/../json.c")
target_include_directories(doctor_parts_test PRIVATE "${WHERRY_SPIRV_HEADERS_DIR}")
if(WHERRY_PTXAS)
  target_compile_definitions(doctor_parts_test PRIVATE PTXAS="${WHERRY_PTXAS}")
endif()

foreach(name drivers setup)
  wherry_add_test_program(doctor_${name}_test SOURCES ${name}_test.c support.c LIBRARIES wherry_test_shell)
  target_compile_definitions(doctor_${name}_test PRIVATE
    $<$<TARGET_EXISTS:wherry_cxx>:HAVE_COMPILER> $<$<TARGET_EXISTS:wherry_plugin_cuda>:HAVE_CUDA>
    $<$<TARGET_EXISTS:wherry_plugin_level_zero>:HAVE_LEVEL_ZERO>)
endforeach()
add_dependencies(doctor_drivers_test wherry_plugin_sick doctor_fake_icd doctor_needs_new_cxx)

set(environment "TOOL_DIR=${WHERRY_BIN_DIR}" "LIB_DIR=${WHERRY_LIB_DIR}" "BUILD=${PROJECT_BINARY_DIR}"
    "CLANG=${WHERRY_CLANG}" "SPIRV_VAL=${WHERRY_DEPS_DIR}/pocl/bin/spirv-val"
    "MOCK=$<TARGET_FILE:wherry_plugin_mock>" "SICK=$<TARGET_FILE:wherry_plugin_sick>"
    "FAKE_ICD=$<TARGET_FILE:doctor_fake_icd>" "NEEDS_NEW_CXX=$<TARGET_FILE:doctor_needs_new_cxx>"
    WHERRY_DEVICE_SELECTOR= WHERRY_PLUGIN_PATH=)
foreach(name drivers setup parts)
  add_test(NAME doctor.${name} COMMAND doctor_${name}_test)
  set_tests_properties(doctor.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endforeach()

# A sanitized library does not load into the program that --sycl builds.
set(doctor wherry_tool doctor --timeout 500)
wherry_add_rig_test(doctor COMMAND ${doctor} RIGS "^(intel|distro|ze-current-new-loader)$")
if(TARGET wherry_cxx AND NOT WHERRY_SANITIZE)
  wherry_add_rig_test(doctor COMMAND ${doctor} --sycl RIGS "^(pocl|cuda|system)$")
endif()
