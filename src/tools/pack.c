// wherry pack
#include "base/file.h"
#include "base/list.h"
#include "image/reader.h"
#include "image/source/includes.h"
#include "image/text.h"
#include "image/writer.h"
#include "tools/agree.h"
#include "tools/json.h"
#include "tools/scan.h"
#include "tools/tool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct input {
  const char *path;
  const char *native_arch; // NULL unless it came by --native
  void *data;
  size_t size;
  char *stem;
  whr_inlined inlined;
  whr_fatbin alone; // the file read without the others, if it was
} input;

typedef struct job {
  bool trust_siblings, json;
  const char *output, *depfile, *unit, *options;
  whr_inline_settings source;
  size_t input_count;
  input *inputs;
  size_t item_count;
  whr_pack_item *items; // these point into the inputs
  whr_list paths;       // of each item
  whr_list alone;       // each item as it reads without the other files, or NULL
  FILE *rule;           // the depfile's text so far
  char *rule_text;
  size_t rule_size;
} job;

static bool same_file(const char *a, const char *b) {
  struct stat x, y;
  return a && stat(a, &x) == 0 && S_ISREG(x.st_mode) && stat(b, &y) == 0 && x.st_dev == y.st_dev &&
         x.st_ino == y.st_ino;
}

// As GCC writes it, which Make, Ninja and CMake all read.
static whr_status put_make_word(FILE *rule, const char *word) {
  if (strpbrk(word, "\r\n"))
    return whr_fail(WHR_ERROR_INVALID_VALUE, "a depfile cannot name '%s': it has a line end", word);
  for (size_t backslashes = 0; *word; word++) {
    if (*word == ' ' || *word == '\t')
      for (; backslashes; backslashes--) (void)fputc('\\', rule);
    (void)fprintf(rule, "%s%c", *word == '$' ? "$" : strchr(" \t#:", *word) ? "\\" : "", *word);
    backslashes = *word == '\\' ? backslashes + 1 : 0;
  }
  return WHR_OK;
}

static whr_status note_input(void *user, const char *path) {
  job *self = user;
  if (same_file(self->output, path) || same_file(self->depfile, path))
    return whr_fail(WHR_ERROR_INVALID_VALUE, "'%s' is an input, and would be overwritten", path);
  (void)fputs(" \\\n  ", self->rule);
  return self->depfile ? put_make_word(self->rule, path) : WHR_OK;
}

// By content, then by extension, so that a damaged file is blamed by the reader of its format.
static uint32_t guess_format(const input *in) {
  uint32_t format = in->native_arch ? WHR_FORMAT_NATIVE : whr_format_detect(in->data, in->size);
  if (format) return format;
  const char *extension = strrchr(basename(in->path), '.');
  if (!extension) extension = "";
  if (!strcasecmp(extension, ".spv")) return WHR_FORMAT_SPIRV;
  if (!strcasecmp(extension, ".ptx")) return WHR_FORMAT_PTX;
  if (!strcasecmp(extension, ".cl")) return WHR_FORMAT_OPENCL_C;
  return strlen(in->data) == in->size && strstr(in->data, "kernel") ? WHR_FORMAT_OPENCL_C : 0;
}

static whr_status add_item(job *self, const char *path, whr_variant *alone, whr_pack_item item) {
  WHR_TRY(whr_array_grow((void *)&self->items, self->item_count, sizeof item));
  self->items[self->item_count++] = item;
  WHR_TRY(whr_list_push(&self->paths, (void *)path));
  return whr_list_push(&self->alone, alone);
}

static whr_status add_fatbin(job *self, input *in) {
  WHR_TRY(whr_fatbin_read(in->data, in->size, &in->alone));
  for (size_t i = 0; i < in->alone.variant_count; i++) {
    whr_variant *v = &in->alone.variants[i];
    WHR_TRY(add_item(self, in->path, v, whr_pack_item_of(v)));
  }
  return WHR_OK;
}

static whr_status read_alone(const whr_pack_item *item, whr_fatbin *out_fatbin) {
  void *data = NULL;
  size_t size = 0;
  WHR_TRY(whr_fatbin_write(1, item, &data, &size));
  whr_status status = whr_fatbin_read(data, size, out_fatbin);
  free(data);
  return status;
}

static whr_status add_module(job *self, input *in) {
  uint32_t format = guess_format(in);
  if (!format && whr_text_is_wide(in->data, in->size)) format = WHR_FORMAT_OPENCL_C; // to say so
  if (!format)
    return whr_fail(WHR_ERROR_INVALID_IMAGE, "it is not OpenCL C, SPIR-V, PTX or a fat binary; "
                                             "give a driver's binary as --native ARCH=FILE");
  const char *name = basename(in->path);
  const char *dot = strrchr(name, '.');
  in->stem = strndup(name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
  if (!in->stem) return whr_fail_no_memory();
  whr_pack_item item = {.format = (whr_format)format,
                        .code = in->data,
                        .size = in->size,
                        .arch = in->native_arch,
                        .unit = self->unit ? self->unit : in->stem};
  if (format == WHR_FORMAT_OPENCL_C) {
    WHR_TRY(whr_text_check(in->data, in->size, WHR_ERROR_INVALID_IMAGE));
    WHR_TRY(whr_inline(&self->source, in->path, name, in->data, &in->inlined));
    item.code = in->inlined.text;
    item.size = in->inlined.size;
    item.options = self->options;
    // Source that the reader cannot follow is still good beside a compiled sibling.
    if (!self->trust_siblings) (void)read_alone(&item, &in->alone);
  } else if (!in->native_arch) {
    // These need no sibling, and a fault found now has its file's name.
    whr_status status = read_alone(&item, &in->alone);
    if (status != WHR_OK && format == WHR_FORMAT_NATIVE)
      whr_error_append(", as --native ARCH=FILE");
    WHR_TRY(status);
  }
  return add_item(self, in->path, in->alone.variants, item);
}

static whr_status add_input(job *self, input *in) {
  WHR_TRY(note_input(self, in->path));
  WHR_TRY(whr_file_read(in->path, &in->data, &in->size));
  whr_status status = WHR_OK;
  if (!in->size)
    status = whr_fail(WHR_ERROR_INVALID_IMAGE, "it is empty");
  else if (!in->native_arch && scan_has_magic(in->data, in->size))
    status = add_fatbin(self, in);
  else
    status = add_module(self, in);
  return status == WHR_OK ? WHR_OK : whr_fail_in(status, "'%s'", in->path);
}

static whr_status check_variants(const job *self, const whr_fatbin *fatbin) {
  if (fatbin->variant_count != self->item_count)
    return whr_fail(WHR_ERROR_INVALID_IMAGE, "%zu variants were packed, and %zu read back",
                    self->item_count, fatbin->variant_count);
  const char *const *paths = (const char *const *)self->paths.items;
  for (size_t i = 0; i < self->item_count; i++)
    if (self->alone.items[i])
      WHR_TRY(agree_with_siblings(self->alone.items[i], &fatbin->variants[i], paths[i]));
  return agree_check(fatbin, paths);
}

static whr_status pack(job *self) {
  if (self->depfile) WHR_TRY(put_make_word(self->rule, self->output));
  (void)fputc(':', self->rule);
  for (size_t i = 0; i < self->input_count; i++) WHR_TRY(add_input(self, &self->inputs[i]));
  if (fputc('\n', self->rule) == EOF || fflush(self->rule) != 0) return whr_fail_no_memory();

  void *data = NULL;
  size_t size = 0;
  WHR_TRY(whr_fatbin_write(self->item_count, self->items, &data, &size));
  whr_fatbin fatbin;
  whr_status status = whr_fatbin_read(data, size, &fatbin);
  if (status == WHR_OK) {
    status = check_variants(self, &fatbin);
    whr_fatbin_free(&fatbin);
  }
  if (status == WHR_OK && self->depfile)
    status = whr_file_write(self->depfile, self->rule_text, self->rule_size);
  if (status == WHR_OK) status = whr_file_write(self->output, data, size);
  if (status == WHR_OK && self->json) {
    json_open(NULL, '{');
    json_string("file", self->output);
    json_number("size", size);
    json_number("variants", self->item_count);
    json_close('}');
  }
  free(data);
  return status;
}

static int parse_and_pack(job *self, int argc, char **argv) {
  static const struct option options[] = {
      {"output", required_argument, NULL, 'o'},  {"options", required_argument, NULL, 'O'},
      {"native", required_argument, NULL, 'n'},  {"unit", required_argument, NULL, 'u'},
      {"depfile", required_argument, NULL, 'd'}, {"trust-siblings", no_argument, NULL, 't'},
      {"json", no_argument, NULL, 'j'},          TOOL_COMMON_OPTIONS};
  int code = TOOL_OK;
  for (int option; (option = tool_next_option(argc, argv, ":ho:I:D:", options, &code)) != -1;) {
    switch (option) {
    case 'o': self->output = optarg; break;
    case 'O': self->options = optarg; break;
    case 'u': self->unit = optarg; break;
    case 'd': self->depfile = optarg; break;
    case 't': self->trust_siblings = true; break;
    case 'j': self->json = true; break;
    case 'I': self->source.folders[self->source.folder_count++] = optarg; break;
    case 'D': self->source.macros[self->source.macro_count++].text = optarg; break;
    case 'n': {
      char *equals = strchr(optarg, '=');
      if (!equals || equals == optarg || !equals[1])
        return tool_usage("--native takes ARCH=FILE, not '%s'", optarg);
      *equals = '\0';
      self->inputs[self->input_count++] = (input){.path = equals + 1, .native_arch = optarg};
      break;
    }
    default: return code;
    }
  }
  while (optind < argc) self->inputs[self->input_count++] = (input){.path = argv[optind++]};
  if (!self->output || !*self->output) return tool_usage("no output was named with -o");
  if (!self->input_count) return tool_usage("no input was given");
  return pack(self) == WHR_OK ? TOOL_OK : tool_fail("%s", whr_error_message());
}

static int run(int argc, char **argv) {
  job self = {.source = {.on_include = note_input, .user = &self}};
  self.inputs = calloc((size_t)argc, sizeof *self.inputs);
  self.source.folders = calloc((size_t)argc, sizeof *self.source.folders);
  self.source.macros = calloc((size_t)argc, sizeof *self.source.macros);
  self.rule = open_memstream(&self.rule_text, &self.rule_size);
  int code = self.inputs && self.source.folders && self.source.macros && self.rule
                 ? parse_and_pack(&self, argc, argv)
                 : tool_fail("the host is out of memory");
  if (self.rule) (void)fclose(self.rule);
  for (size_t i = 0; self.inputs && i < self.input_count; i++) {
    whr_fatbin_free(&self.inputs[i].alone);
    free(self.inputs[i].data);
    free(self.inputs[i].stem);
    free(self.inputs[i].inlined.text);
  }
  free(self.items);
  whr_list_free(&self.paths);
  whr_list_free(&self.alone);
  free(self.rule_text);
  free(self.source.macros);
  free(self.source.folders);
  free(self.inputs);
  return code;
}

const tool_command tool_pack = {
    "pack", "put OpenCL C, SPIR-V, PTX and native binaries into a fat binary",
    "Usage: wherry pack -o OUT [OPTION]... FILE...\n"
    "Packs OpenCL C (.cl), SPIR-V (.spv), PTX (.ptx) and other fat binaries into one fat binary.\n"
    "Nothing is compiled. Files with one stem are taken for variants of the same code.\n\n"
    "  -o, --output OUT     the file to write; left as it was if anything fails\n"
    "  -I DIR               where to look for the files that OpenCL C includes; they are inlined\n"
    "  -D NAME[=VALUE]      define a macro in the OpenCL C\n"
    "  --options TEXT       build options for the driver that compiles the OpenCL C\n"
    "  --native ARCH=FILE   add a driver's own binary; 'wherry devices --verbose' shows ARCH\n"
    "  --unit NAME          use this in place of each file's stem\n"
    "  --trust-siblings     do not compare the OpenCL C's kernels with its compiled siblings'\n"
    "  --depfile FILE       write a Make rule that names every file read\n"
    "  --json               print one JSON object that tells what was written\n\n"
    "Examples:\n"
    "  wherry pack -o saxpy.fatbin saxpy.cl saxpy.spv saxpy.ptx\n"
    "  wherry pack -o blur.fatbin -I include -D RADIUS=3 --options -cl-mad-enable blur.cl\n"
    "  wherry pack -o all.fatbin saxpy.fatbin --native sm_90=saxpy.cubin\n",
    run};
