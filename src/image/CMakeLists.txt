include(SpirvGrammar.cmake)
wherry_write_spirv_grammar("${WHERRY_SPIRV_HEADERS_DIR}/spirv/unified1/spirv.core.grammar.json"
                           "${CMAKE_CURRENT_BINARY_DIR}/spirv_grammar.inc")

add_library(wherry_image STATIC
  agreement.c constants.c container.c cubin.c detect.c fatbin.c reader.c siblings.c symbols.c
  text.c titles.c writer.c
  ptx.c ptx_rewrite.c ptx_symbols.c
  source/directives.c source/expression.c source/kernels.c source/macros.c source/options.c
  source/includes.c source/lines.c source/memory_files.c source/pass.c source/tokens.c
  source/types.c
  spirv_constants.c spirv_digest.c spirv_kernels.c spirv_module.c spirv_operands.c
  spirv_pointers.c spirv_symbols.c spirv_types.c)
target_include_directories(wherry_image PRIVATE "${CMAKE_CURRENT_BINARY_DIR}"
                           "${WHERRY_XXHASH_DIR}" "${WHERRY_SPIRV_HEADERS_DIR}")
target_link_libraries(wherry_image PUBLIC wherry_base)
