if(NOT TARGET wherry_cxx)
  return()
endif()

foreach(name build translate)
  wherry_add_test_program(source_${name}_test SOURCES ${name}_test.c sources.c
                          LIBRARIES runtime_test_support wherry_base)
  add_dependencies(source_${name}_test wherry_cxx)
endforeach()
wherry_add_rig_test(source_build COMMAND source_build_test
                    RIGS "^(intel|system|ze-current-new-loader|ze-hardware|cuda)$")

# The mock's first device takes SPIR-V and OpenCL C, and its second PTX and OpenCL C.
target_compile_definitions(source_translate_test PRIVATE CLANG="${WHERRY_CLANG}")
if(NOT WHERRY_NO_PTX)
  target_compile_definitions(source_translate_test PRIVATE HAVE_PTX)
endif()
wherry_add_rig_test(source_translate COMMAND source_translate_test RIGS "^mock$"
                    ENV WHERRY_MOCK=no-spirv)
