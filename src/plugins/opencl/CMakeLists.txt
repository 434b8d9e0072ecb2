wherry_add_plugin(opencl
  SOURCES context.c details.c device.c diagnose.c discovery.c error.c graph.c identity.c kernel.c
          native.c native_code.c partition.c program.c query.c stream.c wait.c
  LIBRARIES OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(wherry_plugin_opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)
# Drivers start threads and register exit handlers, so the loader must never be unloaded.
target_link_options(wherry_plugin_opencl PRIVATE LINKER:-z,nodelete)
