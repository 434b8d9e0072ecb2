#include "compiler/embed.h"

#include <wherry/registration.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char unit_symbol[] = "whr_sycl_unit";

static const char unit_definition[] =
    "@whr_sycl_unit = hidden global { i64, ptr, i64, ptr, ptr, i64, ptr, ptr, ptr, ptr, ptr }\n"
    "    zeroinitializer, align 8\n";

// The priority puts these around the library's own, which may launch kernels.
static const char registration[] =
    "@whr_sycl_unit = external hidden global i8\n"
    "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]\n"
    "    [{ i32, ptr, ptr } { i32 2, ptr @whr_sycl_register, ptr null }]\n"
    "@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }]\n"
    "    [{ i32, ptr, ptr } { i32 2, ptr @whr_sycl_finalize, ptr null }]\n"
    "declare i32 @whr_unit_register(ptr)\n"
    "declare void @whr_unit_finalize(ptr)\n"
    "define internal void @whr_sycl_register() nounwind uwtable section \".text.startup\" {\n"
    "  call i32 @whr_unit_register(ptr @whr_sycl_unit)\n"
    "  ret void\n"
    "}\n"
    "define internal void @whr_sycl_finalize() nounwind uwtable section \".text.exit\" {\n"
    "  call void @whr_unit_finalize(ptr @whr_sycl_unit)\n"
    "  ret void\n"
    "}\n";

static LLVMValueRef add_constant(LLVMModuleRef module, const char *name, LLVMValueRef value) {
  LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), name);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, 8);
  return global;
}

// A NUL follows. It also parts a fat binary from the next, for whoever scans the linked file.
static LLVMValueRef add_bytes(LLVMModuleRef module, const char *name, bytes content) {
  return add_constant(module, name,
                      LLVMConstStringInContext2(ir_context(), content.data, content.size, false));
}

static LLVMValueRef add_text(LLVMModuleRef module, const char *name, const char *text) {
  return add_bytes(module, name, (bytes){text, strlen(text)});
}

static LLVMValueRef null_pointer(void) {
  return LLVMConstNull(LLVMPointerTypeInContext(ir_context(), 0));
}

static LLVMValueRef library_of(LLVMModuleRef host) {
  LLVMValueRef handle = LLVMGetNamedGlobal(host, "__dso_handle");
  if (!handle) handle = LLVMAddGlobal(host, LLVMInt8TypeInContext(ir_context()), "__dso_handle");
  LLVMSetVisibility(handle, LLVMHiddenVisibility);
  return handle;
}

/// A line of the catalog.
typedef struct entry {
  const char *key;
  LLVMValueRef site;
} entry;

static const char key_prefix[] = "_ZTSN4sycl6detail5namedI";

// A kernel without a name goes by its functor's type. Gives NULL for those of the header itself.
static const char *key_of(const kernel *of) {
  const char *key = ends_with(of->name, "INS0_14unnamed_kernelEEE") ? of->user : of->name;
  return starts_with(key + strlen(key_prefix), "NS0_") ? NULL : key;
}

static const char *name_for_people(const char *key) {
  const char *whole = demangle(key), *start = strchr(whole, '<');
  if (!start) return key + strlen(key_prefix);
  size_t size = strlen(++start) - 1;
  return format("%.*s", (int)(size - (start[size - 1] == ' ')), start);
}

static list find_entries(LLVMModuleRef host, const list *kernels) {
  enum { FIELD_NAME = 2, FIELD_COUNT = 4 };
  list entries = {0}, users = ir_users(LLVMGetNamedGlobal(host, unit_symbol));
  for (size_t i = users.count; i--;) {
    LLVMValueRef content = LLVMIsAConstantStruct(users.items[i]);
    if (!content || LLVMGetNumOperands(content) != FIELD_COUNT) continue;
    const char *symbol = ir_string(LLVMGetOperand(content, FIELD_NAME));
    LIST_EACH (const kernel *, each, kernels) {
      if (!symbol || !equal(each->symbol, symbol) || !key_of(each)) continue;
      entry *found = allocate(1, sizeof *found);
      *found = (entry){key_of(each), ir_users(content).items[0]};
      list_add(&entries, found);
    }
  }
  return entries;
}

// A site that the linker merges shows that its key is not of this source alone.
static bool is_shared(const char *key, const list *entries) {
  LIST_EACH (const entry *, each, entries) {
    if (LLVMGetLinkage(each->site) != LLVMInternalLinkage && equal(each->key, key)) return true;
  }
  return false;
}

static void add_catalog(LLVMModuleRef host, const list *kernels, LLVMValueRef *out_text,
                        LLVMValueRef *out_sites) {
  list entries = find_entries(host, kernels), sites = {0};
  *out_text = *out_sites = null_pointer();
  if (!entries.count) return;
  char *catalog;
  size_t size;
  FILE *text = open_text(&catalog, &size);
  LIST_EACH (const entry *, each, &entries) {
    (void)fprintf(text, "%c %s %s\n", is_shared(each->key, &entries) ? 'L' : 'U',
                  each->key + strlen("_ZTS"), name_for_people(each->key));
    list_add(&sites, each->site);
  }
  close_text(text);
  *out_text = add_text(host, "whr_sycl_catalog", catalog);
  *out_sites = add_constant(
      host, "whr_sycl_sites",
      LLVMConstArray2(LLVMTypeOf(null_pointer()), (LLVMValueRef *)sites.items, sites.count));
}

static void fill_unit(LLVMModuleRef host, bytes fatbin, const list *kernels, uint64_t flags,
                      const char *name) {
  LLVMValueRef catalog, sites;
  add_catalog(host, kernels, &catalog, &sites);
  LLVMValueRef fields[] = {
      ir_int64(sizeof(whr_unit)),
      fatbin.size ? add_bytes(host, "whr_sycl_fatbin", fatbin) : null_pointer(),
      ir_int64(fatbin.size),
      add_text(host, "whr_sycl_unit_name", name),
      library_of(host),
      ir_int64(flags),
      catalog,
      sites,
      null_pointer(),
      null_pointer(),
      null_pointer(),
  };
  _Static_assert(COUNT(fields) * sizeof(void *) == sizeof(whr_unit), "one value a field");
  LLVMValueRef unit = LLVMGetNamedGlobal(host, unit_symbol);
  LLVMSetInitializer(unit, LLVMConstStructInContext(ir_context(), fields, COUNT(fields), false));
  LLVMSetVisibility(unit, LLVMDefaultVisibility);
  LLVMSetLinkage(unit, LLVMInternalLinkage);
}

static uint64_t flags_of(const list *targets) {
  uint64_t flags = 0, oldest = 0;
  LIST_EACH (const char *, target, targets) {
    uint64_t gpu = equal(target, "spirv") ? 0 : strtoull(target + strlen("sm_"), NULL, 10);
    if (!gpu) flags |= WHR_UNIT_SPIRV;
    if (gpu && (!oldest || gpu < oldest)) oldest = gpu;
  }
  return flags | WHR_UNIT_PTX(oldest);
}

void embed_fatbin(LLVMModuleRef host, bytes fatbin, const list *kernels, bool exports,
                  const list *targets, const char *name) {
  ir_link_text(host, unit_definition);
  ir_link_text(host, registration);
  fill_unit(host, fatbin, kernels, (exports ? 0 : WHR_UNIT_NO_EXPORTS) | flags_of(targets), name);
}

bool embed_empty_unit(LLVMModuleRef host, const char *name) {
  if (!LLVMGetNamedGlobal(host, unit_symbol)) return false;
  ir_link_text(host, unit_definition);
  fill_unit(host, (bytes){0}, &(list){0}, WHR_UNIT_NO_EXPORTS, name);
  return true;
}
