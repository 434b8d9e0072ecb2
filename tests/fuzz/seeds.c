// Usage: fuzz_seeds FOLDER
// Writes the inputs that each target starts from to FOLDER/<target>. They are small, as a fuzzer's
// speed falls with their size.
#include "fuzz.h"

#include "base/file.h"
#include "cache/disk_key.h"
#include "image/cubin.h"
#include "image/writer.h"
#include "kernels/parts.h"

#include <endian.h>
#include <limits.h>
#include <sys/stat.h>

typedef struct bytes {
  const void *data;
  size_t size;
} bytes;

#define TEXT(literal) ((bytes){literal, sizeof(literal) - 1})
#define WHOLE(object) ((bytes){&(object), sizeof(object)})

static const char *root;
static void *kept[64];
static size_t kept_count;

static bytes keep(void *data, size_t size) {
  REQUIRE(data && kept_count < COUNT(kept));
  return (bytes){kept[kept_count++] = data, size};
}

static bytes load(const char *path) {
  void *data;
  size_t size;
  REQUIRE(whr_file_read(path, &data, &size) == WHR_OK);
  return keep(data, size);
}

static bytes join(bytes first, bytes second) {
  char *both = malloc(first.size + second.size);
  REQUIRE(both);
  memcpy(both, first.data, first.size);
  memcpy(both + first.size, second.data, second.size);
  return keep(both, first.size + second.size);
}

static void add(const char *target, bytes seed) {
  static int count;
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", root, target);
  (void)mkdir(path, 0777);
  (void)snprintf(path, sizeof path, "%s/%s/%02d", root, target, count++);
  REQUIRE(whr_file_write(path, seed.data, seed.size) == WHR_OK);
}

static const test_part caller = {"k", "f", "g", .more_args = 1, .weak = true, .specialized = true};
static const test_part callee = {.exports = "g", .value = 2, .fp64 = true};

static bytes image_of(const test_part *part, uint32_t formats) {
  size_t size;
  void *image = test_part_image(part, formats, &size);
  return keep(image, size);
}

static bytes code_of(const test_part *part, whr_format format) {
  bytes image = image_of(part, format);
  whr_fatbin fatbin;
  REQUIRE(whr_fatbin_read(image.data, image.size, &fatbin) == WHR_OK);
  bytes code = keep(fuzz_copy(fatbin.variants->code, fatbin.variants->size), fatbin.variants->size);
  whr_fatbin_free(&fatbin);
  return code;
}

static bytes without_checksums(bytes image) {
  char *copy = fuzz_copy(image.data, image.size);
  for (char *key; (key = memmem(copy, image.size, "wherry.checksum", 15));) *key = 'W';
  return keep(copy, image.size);
}

static void add_containers(void) {
  const cubin native = make_cubin();
  bytes ptx = code_of(&caller, WHR_FORMAT_PTX), source = TEXT("kernel void k(global T *p) {}");
  const whr_pack_item items[] = {
      {WHR_FORMAT_OPENCL_C, source.data, source.size, .unit = "u", .options = "-DT=int"},
      {WHR_FORMAT_NATIVE, "code", 4, .arch = "a", .unit = "u", .aspects = 0x21},
      {WHR_FORMAT_NATIVE, &native, sizeof native, .unit = "u"},
      {WHR_FORMAT_PTX, ptx.data, ptx.size, .unit = "u", .constants = "5 6 six\n4 8 eight\n"}};
  for (size_t count = 2; count <= COUNT(items); count += 2) {
    void *data;
    size_t size;
    REQUIRE(whr_fatbin_write(count, items, &data, &size) == WHR_OK);
    add("container", without_checksums(keep(data, size)));
  }
  add("container", image_of(&callee, WHR_FORMAT_SPIRV));
  add("container", without_checksums(image_of(&caller, WHR_FORMAT_SPIRV | WHR_FORMAT_PTX)));

  // Version 2, with two entries that share their one string and their code.
  uint64_t words[] = {
      0x2AD10FF10, 158 + source.size, 32,  2,   0, 112, 1, 158, source.size, 0, 112, 1,
      158,         source.size,       136, 150, 8};
  for (size_t i = 0; i < COUNT(words); i++) words[i] = htole64(words[i]);
  add("container", join(join(WHOLE(words), TEXT("wherry.format\0opencl-c")), source));
}

static void add_modules(void) {
  static const char *const paths[] = {MODULES "signatures.spv", MODULES "pointers.spv"};
  for (size_t i = 0; i < COUNT(paths); i++) add("spirv", load(paths[i]));
  size_t size;
  void *composite = test_composite(&size);
  add("spirv", keep(composite, size));
  add("spirv", code_of(&caller, WHR_FORMAT_SPIRV));
  add("spirv", code_of(&callee, WHR_FORMAT_SPIRV));

  add("ptx", load(MODULES "signatures.ptx"));
  add("ptx",
      join(join(code_of(&caller, WHR_FORMAT_PTX), TEXT("\0")), code_of(&callee, WHR_FORMAT_PTX)));
  add("ptx", TEXT("// whr.needs 1 32\n.version 7.0\n.target sm_70, texmode_independent, debug\n"
                  ".address_size 64\n.file 1 \"a.cl\"\n.const .align 4 .b8 t[2] = {1, 2};\n"
                  ".weak .func (.param .b32 r) f() { .loc 1 2 3\nmov.u32 %r1, %envreg3; }\n"
                  ".entry k(.param .u64 .ptr .shared .align 4 a, .param .u64 .ptr .const b)\n"
                  ".reqntid 8, 2 .pragma \"nounroll\"; { ld.param.u64 %rd1, [a+0]; /* c */\n"
                  "$L__BB0_1: @!%p1 call f; }\n.section .debug_info { .b8 1 }\n"));
}

static void add_elf_files(void) {
  const cubin native = make_cubin();
  add("elf", WHOLE(native));
  bytes image = without_checksums(image_of(&callee, WHR_FORMAT_PTX));
  add("elf", join(TEXT("!<arch>\n"), image));

  typedef struct library {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Dyn tags[3];
    Elf64_Nhdr note;
    char note_text[12], strings[8];
  } library;
  library file = {
      .segments = {{PT_LOAD, .p_filesz = sizeof file},
                   {PT_DYNAMIC, .p_offset = offsetof(library, tags), .p_filesz = sizeof file.tags},
                   {PT_NOTE, .p_offset = offsetof(library, note), .p_filesz = 24}},
      .tags = {{DT_STRTAB, {offsetof(library, strings)}}, {DT_NEEDED, {1}}},
      .note = {4, 8, NT_GNU_BUILD_ID},
      .note_text = "GNU\0some id",
      .strings = "\0lib.so"};
  extern const Elf64_Ehdr own_header __asm__("__ehdr_start");
  memcpy(file.header.e_ident, own_header.e_ident, EI_NIDENT);
  file.header.e_machine = own_header.e_machine;
  file.header.e_phoff = offsetof(library, segments);
  file.header.e_phnum = COUNT(file.segments);
  add("elf", join(WHOLE(file), image));
}

static void add_disk_files(void) {
  // The trailer, with the target's key and room for the checksum.
  uint64_t words[] = {7ULL << 32 | WHR_DISK_FORMAT, 19, 0x0123456789abcdef,
                      0xfedcba9876543210,           0,  0};
  for (size_t i = 0; i < COUNT(words); i++) words[i] = htole64(words[i]);
  bytes entry = join(TEXT("log\0built\0\0k\0\0image\0label\0WHRCACHE"), WHOLE(words));
  add("disk", join(TEXT("s"), entry));
  add("disk", join(TEXT("e"), entry));
  add("disk", join(TEXT("n"), entry));
  add("disk", TEXT("t=4096\n+120\n+77\n"));
}

static void add_texts(void) {
  add("settings", TEXT("64 MiB"));
  add("settings", TEXT("18446744073709551615"));
  add("settings", TEXT("unlimited"));
  add("settings", TEXT("warn"));
  add("settings", TEXT("opencl:gpu,1;!*:cpu;level_zero:*;cuda:fpga"));
  add("settings", TEXT("-DN=4\0-U\0M\0-Xs\0-cl-mad-enable -w\0-cl-std=CL2.0"));
  add("settings", TEXT("ns::k<int, 'a', (1 + 2)>"));

  add("source", load(KERNELS "signatures.cl"));
  add("source", TEXT("#if defined(cl_khr_fp64) && N > (1 << 2)\n#define T double\n#elif 1 ? 0 : 1\n"
                     "#error no\n#else\n#define T float\n#endif\n#pragma pack(1)\n"
                     "#define K(n, ...) kernel void k_##n(__VA_ARGS__) { #n; }\n"
                     "typedef struct { T a[2 * 3]; union { int b; } c; } S;\n"
                     "K(a, global T *p, \\\n S s) // c\n\0-DN=8 -U M"));
  add("source", TEXT("#include \"a.h\"\n#ifdef X\n#include <c.h>\n#endif\n#line 7 \"x\"\n"
                     "#include \"b.h\"\n#include M\n\0\0#pragma once\n#include \"b.h\"\n\0"
                     "#ifndef B\n#define B\n#include \"./sub/../a.h\"\n#endif\n\0/* c */"));
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  root = argv[1];
  add_containers();
  add_modules();
  add_elf_files();
  add_disk_files();
  add_texts();
  while (kept_count) free(kept[--kept_count]);
  return EXIT_SUCCESS;
}
