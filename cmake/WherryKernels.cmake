# wherry_add_kernels([TARGET] <target> [NAME <symbol>] SOURCES <file>...
#                    [FORMATS spirv ptx opencl-c] [DEFINITIONS <name[=value]>...]
#                    [INCLUDE_DIRECTORIES <folder>...] [OPTIONS <option>...] [PTX_ARCH sm_<NN>]
#                    [REGISTER])
#
# Compiles OpenCL C, packs the results into one fat binary and embeds that in the target, whose
# sources reach it through "<symbol>.h". docs/tools.md has the details.

include_guard(GLOBAL)
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/WherryToolchain.cmake")

function(_wherry_say_once level text)
  get_property(said GLOBAL PROPERTY "_wherry_said_${level}")
  if(NOT said)
    set_property(GLOBAL PROPERTY "_wherry_said_${level}" TRUE)
    message(${level} "${text}")
  endif()
endfunction()

# Sets `formats` to what will be made of `source`, or to "ready" for a module that is packed as it
# is. That stands in for that format of the OpenCL C beside it.
function(_wherry_choose_formats source)
  set(formats ready PARENT_SCOPE)
  string(TOLOWER "${source}" lower)
  if(lower MATCHES "[.](spv|ptx|fatbin)$")
    return()
  endif()
  set(formats ${arg_FORMATS})
  if(NOT formats)
    set(formats spirv ptx opencl-c)
  endif()
  cmake_path(REMOVE_EXTENSION source LAST_ONLY)
  if("${source}.spv" IN_LIST sources)
    list(REMOVE_ITEM formats spirv)
  endif()
  if("${source}.ptx" IN_LIST sources AND NOT DEFINED arg_PTX_ARCH)
    list(REMOVE_ITEM formats ptx)
  endif()

  foreach(format spirv ptx)
    if(NOT format IN_LIST formats)
      continue()
    endif()
    _wherry_check_compiler()
    if(NOT no_${format})
      continue()
    elseif(arg_FORMATS)
      message(FATAL_ERROR "wherry_add_kernels: FORMATS has ${format}, but ${no_${format}}")
    elseif(format STREQUAL "spirv")
      _wherry_say_once(WARNING "Wherry: kernels are embedded as source only: ${no_spirv}. \
To silence this, give FORMATS opencl-c.")
    elseif(NOT no_spirv)
      _wherry_say_once(STATUS "Wherry: kernels are embedded without PTX: ${no_ptx}")
    endif()
    list(REMOVE_ITEM formats ${format})
  endforeach()
  set(formats "${formats}" PARENT_SCOPE)
endfunction()

# Moves -D and -I from arg_OPTIONS to their own lists, and makes the folders absolute.
macro(_wherry_sort_options)
  set(options "")
  set(pending "")
  foreach(option IN LISTS arg_OPTIONS)
    string(PREPEND option "${pending}")
    set(pending "")
    if(option MATCHES "^-[DI]$")
      set(pending "${option}")
    elseif(option MATCHES "^-D(.+)")
      list(APPEND arg_DEFINITIONS "${CMAKE_MATCH_1}")
    elseif(option MATCHES "^-I(.+)")
      list(APPEND arg_INCLUDE_DIRECTORIES "${CMAKE_MATCH_1}")
    else()
      list(APPEND options "${option}")
    endif()
  endforeach()
  list(TRANSFORM arg_DEFINITIONS REPLACE "^-D" "")
  set(base "${CMAKE_CURRENT_SOURCE_DIR}")
endmacro()

# Writes the settings that the build-time scripts read. An unchanged file keeps its date.
function(_wherry_write_settings path)
  set(text "")
  foreach(variable IN LISTS ARGN)
    string(APPEND text "set(${variable} [==[${${variable}}]==])\n")
  endforeach()
  file(GENERATE OUTPUT "${path}" CONTENT "${text}" TARGET ${arg_TARGET})
endfunction()

function(wherry_add_kernels)
  cmake_parse_arguments(PARSE_ARGV 0 arg "REGISTER" "TARGET;NAME;PTX_ARCH"
                        "SOURCES;FORMATS;DEFINITIONS;INCLUDE_DIRECTORIES;OPTIONS")
  if(NOT DEFINED arg_TARGET)
    list(POP_FRONT arg_UNPARSED_ARGUMENTS arg_TARGET)
  endif()
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "wherry_add_kernels: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "wherry_add_kernels: '${arg_TARGET}' is not a target")
  elseif(NOT arg_SOURCES)
    message(FATAL_ERROR "wherry_add_kernels: no SOURCES were given for ${arg_TARGET}")
  endif()
  if(NOT DEFINED arg_NAME)
    list(GET arg_SOURCES 0 first)
    cmake_path(GET first STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER "${stem}" arg_NAME)
  endif()
  set(ptx_arch sm_70)
  if(DEFINED arg_PTX_ARCH)
    set(ptx_arch "${arg_PTX_ARCH}")
  endif()
  get_property(names TARGET ${arg_TARGET} PROPERTY WHERRY_KERNEL_NAMES)
  if(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "wherry_add_kernels: NAME '${arg_NAME}' is not a C identifier")
  elseif(arg_NAME IN_LIST names)
    message(FATAL_ERROR "wherry_add_kernels: ${arg_TARGET} already has the NAME '${arg_NAME}'")
  elseif(NOT ptx_arch MATCHES "^sm_[0-9]+[af]?$")
    message(FATAL_ERROR "wherry_add_kernels: PTX_ARCH '${arg_PTX_ARCH}' is not like sm_70")
  endif()
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY WHERRY_KERNEL_NAMES ${arg_NAME})
  foreach(format IN LISTS arg_FORMATS)
    if(NOT format MATCHES "^(spirv|ptx|opencl-c)$")
      message(FATAL_ERROR "wherry_add_kernels: '${format}' is not spirv, ptx or opencl-c")
    endif()
  endforeach()
  _wherry_sort_options()

  set(scripts "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(compiler "")
  set(root "${CMAKE_CURRENT_BINARY_DIR}/${arg_TARGET}.kernels")
  set(folder "${root}/${arg_NAME}")
  get_property(several_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(several_configurations)
    string(APPEND folder "/$<CONFIG>")
  endif()
  set(settings "${folder}/settings.cmake")

  set(sources "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()
  list(REMOVE_DUPLICATES sources)

  # A unit is a stem within a folder, so a ready-made a.spv is a sibling of the a.cl beside it.
  set(inputs "")
  set(units "")
  set(number 0)
  foreach(source IN LISTS sources)
    math(EXPR number "${number} + 1")
    _wherry_choose_formats("${source}")
    set(programs "${scripts}/WherryCompile.cmake" Wherry::tool)
    if(formats MATCHES "spirv|ptx")
      list(APPEND programs Wherry::cxx)
      set(compiler "$<TARGET_FILE:Wherry::cxx>")
    elseif(NOT formats)
      continue()
    endif()
    list(JOIN formats , formats)
    cmake_path(GET source STEM LAST_ONLY unit)
    cmake_path(GET source PARENT_PATH parent)
    if(NOT DEFINED "unit_${parent}/${unit}")
      set("unit_${parent}/${unit}" "${unit}")
      if(unit IN_LIST units)
        set("unit_${parent}/${unit}" "${unit}-${number}")
      endif()
      list(APPEND units "${unit}")
    endif()
    set(variable "unit_${parent}/${unit}")
    string(MAKE_C_IDENTIFIER "${unit}" stem)
    set(output "${folder}/${number}-${stem}.fatbin")
    cmake_path(GET source FILENAME file)
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-Dsettings=${settings}" "-Dsource=${source}" "-Doutput=${output}"
              "-Dunit=${${variable}}" "-Dformats=${formats}" -P "${scripts}/WherryCompile.cmake"
      DEPENDS "${source}" "${settings}" ${programs}
      DEPFILE "${output}.d"
      COMMENT "Building kernels ${file} for ${arg_TARGET}"
      VERBATIM)
    list(APPEND inputs "${output}")
  endforeach()

  set(tool "$<TARGET_FILE:Wherry::tool>")
  _wherry_write_settings("${settings}" tool compiler base options inputs arg_NAME
                         arg_FORMATS arg_DEFINITIONS arg_INCLUDE_DIRECTORIES ptx_arch
                         WHERRY_CLANG WHERRY_LIBCLC WHERRY_LIBDEVICE arg_REGISTER)
  set(unit_declaration "")
  if(arg_REGISTER)
    set(unit_declaration "extern struct whr_unit ${arg_NAME}_unit;\n")
  endif()
  configure_file("${scripts}/WherryKernels.h.in" "${root}/include/${arg_NAME}.h" @ONLY)

  set(embedded "${folder}/${arg_NAME}.c")
  if(NOT CMAKE_C_COMPILER_LOADED)
    string(APPEND embedded "pp")
  endif()
  add_custom_command(
    OUTPUT "${embedded}"
    BYPRODUCTS "${folder}/${arg_NAME}.fatbin"
    COMMAND "${CMAKE_COMMAND}" "-Dsettings=${settings}" "-Doutput=${embedded}"
            -P "${scripts}/WherryEmbed.cmake"
    DEPENDS ${inputs} "${settings}" "${scripts}/WherryEmbed.cmake"
    COMMENT "Embedding ${arg_NAME} in ${arg_TARGET}"
    VERBATIM)
  target_sources(${arg_TARGET} PRIVATE "${embedded}")

  # A rule serves only the targets of its own folder.
  get_target_property(home ${arg_TARGET} BINARY_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    add_custom_target(${arg_TARGET}_${arg_NAME}_kernels DEPENDS "${embedded}")
    add_dependencies(${arg_TARGET} ${arg_TARGET}_${arg_NAME}_kernels)
    set_source_files_properties("${embedded}" TARGET_DIRECTORY ${arg_TARGET}
                                PROPERTIES GENERATED TRUE)
  endif()

  # The symbols are hidden, so only what links the target statically can use the header.
  get_target_property(type ${arg_TARGET} TYPE)
  set(scope PRIVATE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set(scope PUBLIC)
  endif()
  target_include_directories(${arg_TARGET} ${scope} "$<BUILD_INTERFACE:${root}/include>")
  if(arg_REGISTER AND type STREQUAL "STATIC_LIBRARY")
    # A program that finds the kernels by name has no other reference to the archive's member.
    target_link_options(${arg_TARGET} INTERFACE "LINKER:--undefined=${arg_NAME}_unit")
  endif()
endfunction()
