# What these add to the other tests is CMake's work, which no sanitizer sees.
if(WHERRY_SANITIZE OR NOT WHERRY_INSTALL)
  message(STATUS "Leaving out the tests of the installed package")
  return()
endif()

# The harder case, where add_sycl_to_target allows it.
set(generator "Ninja Multi-Config")
if(CMAKE_VERSION VERSION_LESS 3.25)
  set(generator Ninja)
endif()
get_directory_property(environment DIRECTORY ../tools DEFINITION environment)

foreach(name package delivery)
  wherry_add_test_program(${name}_test SOURCES ${name}_test.c LIBRARIES wherry_test_shell)
  wherry_add_rig_test(${name} COMMAND ${name}_test RIGS "^pocl$"
                      ENV ${environment} "LIBDIR=${CMAKE_INSTALL_LIBDIR}" "GENERATOR=${generator}"
                          "PREFIX=${CMAKE_CURRENT_BINARY_DIR}/moved prefix" POCL_DEVICES=cpu)
endforeach()
if(NOT WHERRY_NO_PTX)
  target_compile_definitions(package_test PRIVATE HAVE_PTX)
endif()
