add_library(wherry SHARED
  access.c
  backend.c
  binding.c
  buffer.c
  build_key.c
  bundle.c
  bundle_programs.c
  bundle_query.c
  bundle_steps.c
  cache_control.c
  callbacks.c
  check.c
  command.c
  context.c
  default_context.c
  device.c
  device_ranges.c
  discovery.c
  driver_program.c
  event.c
  exit.c
  expected_kernels.c
  fork.c
  graph.c
  graph_batch.c
  graph_exec.c
  graph_nodes.c
  graph_replay.c
  graph_work.c
  handle.c
  identity.c
  image.c
  instance.c
  kernel.c
  kernel_id.c
  launch.c
  linker.c
  log_callback.c
  mapping.c
  memory.c
  moves.c
  options.c
  native.c
  native_code.c
  native_import.c
  native_memory.c
  native_task.c
  parking.c
  plan.c
  plan_code.c
  pool.c
  print.c
  program.c
  queue.c
  recipe.c
  reclaim.c
  registration.c
  registry.c
  replica.c
  rounding.c
  saving.c
  selector.c
  slab_view.c
  source.c
  source_cache.c
  source_compiler.c
  source_support.c
  specialize.c
  stats.c
  stream.c
  sub_device.c
  submission.c
  submit.c
  timeline.c
  transfer.c
  variant.c
  warm_submission.c
)
add_library(Wherry::wherry ALIAS wherry)

target_include_directories(wherry PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                         "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(wherry PRIVATE wherry_cache wherry_image wherry_base ${CMAKE_DL_LIBS})
target_compile_options(wherry PRIVATE -fno-semantic-interposition)
file(RELATIVE_PATH to_bin "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
set_property(SOURCE source_compiler.c PROPERTY COMPILE_DEFINITIONS WHR_LIB_TO_BIN="${to_bin}")

# nodelete: plugins and parking threads point into this library for the rest of the process.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(wherry PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete
                                   LINKER:-Bsymbolic-functions)
# The ABI only grows, so the SONAME outlasts every major version.
set_target_properties(wherry PROPERTIES LINK_DEPENDS "${exports}" VERSION ${PROJECT_VERSION}
                      SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY "${WHERRY_LIB_DIR}")
