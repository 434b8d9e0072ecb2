// Files exchanged with other projects' tools. Arguments: a pattern of test names, and the tool.
#include "support.h"

#include "base/file.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *tool;

static void run(const char *const *arguments) {
  pid_t child;
  int status;
  assert_int_equal(posix_spawn(&child, tool, NULL, NULL, (char *const *)arguments, environ), 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

#define RUN(...) run((const char *const[]){tool, __VA_ARGS__, NULL})

static void offload_binary_writes_what_we_read(void **state) {
  (void)state;
  RUN("-o", "theirs.bin", "--image=file=closure-O2.bc,triple=spirv64",
      "--image=file=signatures-O2.spv,triple=spirv64,kind=sycl,wherry.unit=u",
      "--image=file=signatures-nvcl.ptx,triple=nvptx64-nvidia-nvcl,arch=sm_70,wherry.unit=u");
  const whr_fatbin *fatbin = read_all(bytes_load("theirs.bin"));
  assert_int_equal(fatbin->variant_count, 2);
  expect_kernels(&fatbin->variants[0], SIGNATURES SHAPE);
  expect_kernels(&fatbin->variants[1], SIGNATURES SHAPE);
  assert_string_equal(fatbin->variants[1].triple, "nvptx64-nvidia-nvcl");
}

static void offload_binary_reads_what_we_write(void **state) {
  (void)state;
  const whr_pack_item items[] = {
      item_of(WHR_FORMAT_OPENCL_C, bytes_load(KERNELS "signatures.cl"), "u"),
      item_of(WHR_FORMAT_PTX, bytes_load("signatures-nvcl.ptx"), "u"),
      item_of(WHR_FORMAT_SPIRV, bytes_load("signatures-O2.spv"), "u")};
  static const char *const choices[] = {"--image=file=taken,wherry.format=opencl-c",
                                        "--image=file=taken,arch=sm_70",
                                        "--image=file=taken,triple=spirv64-unknown-unknown"};
  bytes ours = pack(COUNT(items), items);
  assert_int_equal(whr_file_write("ours.bin", ours.data, ours.size), WHR_OK);
  for (size_t i = 0; i < COUNT(items); i++) {
    RUN("ours.bin", choices[i]);
    bytes taken = bytes_load("taken");
    assert_int_equal(unlink("taken"), 0);
    assert_int_equal(taken.size, items[i].size);
    assert_memory_equal(taken.data, items[i].code, taken.size);
  }
}

// The translator cannot read clang's bitcode, so it gets there from clang's SPIR-V.
static const whr_variant *translate(const char *path) {
  RUN("-r", path, "-o", "translated.bc");
  RUN("translated.bc", "-o", "translated.spv");
  return read_one(bytes_load("translated.spv"));
}

static void translator_output_is_read_through_its_wrapper_kernels(void **state) {
  (void)state;
  expect_kernels(translate("signatures-O2.spv"), SIGNATURES SHAPE);
  expect_indirect_by_name(translate("pointers-O0.spv"), 12);
  expect_indirect_by_name(translate("pointers-O2.spv"), 12);
}

int main(int argc, char **argv) {
  if (argc != 3 || chdir(MODULES) != 0) return 2;
  cmocka_set_test_filter(argv[1]);
  tool = argv[2];
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(offload_binary_writes_what_we_read),
      cmocka_unit_test(offload_binary_reads_what_we_write),
      cmocka_unit_test(translator_output_is_read_through_its_wrapper_kernels),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
