# What a build with WHERRY_SANITIZE=thread needs beside the compiler's option.

if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "WHERRY_SANITIZE=thread needs clang: gcc's cannot start on every kernel")
endif()
add_compile_definitions(WHR_THREAD_SANITIZER)

# Made here and not as a target, since installed targets link it too.
set(source "${CMAKE_CURRENT_LIST_DIR}/another_layout.c")
set(object "${PROJECT_BINARY_DIR}/another_layout.o")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
execute_process(COMMAND "${CMAKE_C_COMPILER}" -fPIC -c "${source}" -o "${object}"
                COMMAND_ERROR_IS_FATAL ANY)
add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${object}>")
