# Only the header is needed to build: the plugin opens the driver when it starts.
find_path(WHERRY_CUDA_DIR cuda.h
          HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME
          PATHS /usr/local/cuda /opt/cuda "${WHERRY_DEPS_DIR}/cuda"
          PATH_SUFFIXES include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include"
                        targets/sbsa-linux/include
          DOC "The folder of cuda.h, for the CUDA plugin")
if(WHERRY_CUDA_DIR)
  file(STRINGS "${WHERRY_CUDA_DIR}/cuda.h" recent REGEX "^#define CUDA_VERSION (1[2-9]|[2-9].)...$")
endif()
if(NOT WHERRY_CUDA_DIR OR NOT recent)
  message(STATUS "Leaving out the CUDA plugin: no cuda.h of CUDA 12 or later (run scripts/setup, "
                 "or set WHERRY_CUDA_DIR)")
  return()
endif()

wherry_add_plugin(cuda
  SOURCES adapt.c clock.c context.c device.c driver.c event.c graph.c kernel.c native.c plugin.c
          program.c stream.c transfer.c
  LIBRARIES wherry_image ${CMAKE_DL_LIBS})
target_include_directories(wherry_plugin_cuda SYSTEM PRIVATE "${WHERRY_CUDA_DIR}")
# The driver's threads call into the plugin.
target_link_options(wherry_plugin_cuda PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
