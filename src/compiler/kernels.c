#include "compiler/kernels.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARG_SYMBOL, ARG_NAME, ARG_USER, ARG_SPELLING, ARG_PAST_BODY };

static const char unnamed[] = "sycl::detail::unnamed_kernel";

static void print_layout(FILE *text, LLVMTargetDataRef target, LLVMTypeRef type, size_t offset) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMStructTypeKind:
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      print_layout(text, target, LLVMStructGetTypeAtIndex(type, i),
                   offset + LLVMOffsetOfElement(target, type, i));
    break;
  case LLVMArrayTypeKind:
    // Padding looks the same as an array of bytes.
    if (LLVMGetElementType(type) == LLVMInt8TypeInContext(ir_context())) break;
    print_layout(text, target, LLVMGetElementType(type), offset);
    (void)fprintf(text, " (%zu times)", (size_t)LLVMGetArrayLength2(type));
    break;
  case LLVMPointerTypeKind: (void)fprintf(text, ", pointer at %zu", offset); break;
  default: (void)fprintf(text, ", %s at %zu", LLVMPrintTypeToString(type), offset);
  }
}

static const char *describe_layout(LLVMModuleRef module, LLVMTypeRef type) {
  LLVMTargetDataRef target = LLVMGetModuleDataLayout(module);
  char *layout;
  size_t size;
  FILE *text = open_memstream(&layout, &size);
  if (!text) fail("out of memory");
  (void)fprintf(text, "%llu bytes", LLVMABISizeOfType(target, type));
  print_layout(text, target, type, 0);
  if (fclose(text) != 0) fail("out of memory");
  return layout;
}

static const char *between(const char *text, const char *before, const char *after) {
  const char *start = strstr(text, before), *end = start ? strstr(start, after) : NULL;
  if (!end) return text;
  start += strlen(before);
  return format("%.*s", (int)(end - start), start);
}

static const char *functor_of(const kernel *of) {
  return between(of->spelling, ", User = ", ", Body = ");
}

static const char *name_of(const kernel *of) {
  return between(of->spelling, "[Name = ", ", User = ");
}

static kernel *read_description(LLVMModuleRef module, LLVMValueRef call) {
  const char *texts[ARG_PAST_BODY];
  for (unsigned i = 0; i < COUNT(texts); i++) {
    texts[i] = ir_string(LLVMGetOperand(call, i));
    if (!texts[i]) fail("the SYCL headers are not those of this wherry-c++");
  }
  kernel *found = allocate(1, sizeof *found);
  *found = (kernel){.symbol = texts[ARG_SYMBOL],
                    .name = texts[ARG_NAME],
                    .user = texts[ARG_USER],
                    .spelling = texts[ARG_SPELLING]};
  LLVMValueRef past = LLVMGetOperand(call, ARG_PAST_BODY);
  if (!LLVMIsAGetElementPtrInst(past)) fail("cannot tell the type of a kernel's closure");
  found->layout = describe_layout(module, LLVMGetGEPSourceElementType(past));
  found->title = equal(name_of(found), unnamed)
                     ? format("kernel %s", functor_of(found))
                     : format("kernel '%s' %s", name_of(found), functor_of(found));
  return found;
}

// The spelling holds paths, which must not reach the object.
static void erase_description(LLVMValueRef call) {
  list strings = {0};
  for (unsigned i = 0; i < ARG_PAST_BODY; i++) {
    LLVMValueRef string = ir_global_of(LLVMGetOperand(call, i));
    if (!list_has(&strings, string)) list_add(&strings, string);
  }
  LLVMInstructionEraseFromParent(call);
  LIST_EACH (LLVMValueRef, string, &strings) {
    if (!LLVMGetFirstUse(string)) LLVMDeleteGlobal(string);
  }
}

static int by_symbol(const void *left, const void *right) {
  return strcmp((*(kernel *const *)left)->symbol, (*(kernel *const *)right)->symbol);
}

list take_kernels(LLVMModuleRef module) {
  list kernels = {0};
  LLVMValueRef describe = LLVMGetNamedFunction(module, "whr_sycl_describe");
  if (!describe) return kernels;
  list calls = ir_users(describe);
  LIST_EACH (LLVMValueRef, call, &calls) {
    list_add(&kernels, read_description(module, call));
    erase_description(call);
  }
  LLVMDeleteFunction(describe);
  if (kernels.count) qsort(kernels.items, kernels.count, sizeof(void *), by_symbol);
  return kernels;
}

void check_kernel_names(const list *kernels, const char *source) {
  for (size_t i = 0; i < kernels->count; i++) {
    const kernel *first = kernels->items[i];
    bool named = !equal(name_of(first), unnamed);
    for (size_t j = i + 1; j < kernels->count; j++) {
      const kernel *second = kernels->items[j];
      if (equal(first->symbol, second->symbol) ||
          (named && equal(first->name, second->name) && !equal(first->user, second->user)))
        fail("%s: two kernels have the name '%s': %s and %s", source, name_of(first),
             functor_of(first), functor_of(second));
    }
  }
}

// Lambdas are numbered within their function, as in "UlvE0_". One that only the host or only the
// device sees changes the numbers of those after it.
static bool same_but_for_numbers(const char *a, const char *b) {
  while (*a && *a == *b) {
    if (*a++ == 'E' && a[strspn(a, "0123456789")] == '_' &&
        b[1 + strspn(b + 1, "0123456789")] == '_')
      while (isdigit((unsigned char)*a) || isdigit((unsigned char)b[1])) {
        a += isdigit((unsigned char)*a) != 0;
        b += isdigit((unsigned char)b[1]) != 0;
      }
    b++;
  }
  return *a == *b;
}

static bool only_match(const kernel *wanted, const list *among, kernel **out_match) {
  size_t count = 0;
  LIST_EACH (kernel *, other, among) {
    if (!equal(other->spelling, wanted->spelling)) continue;
    if (!same_but_for_numbers(other->symbol, wanted->symbol)) continue;
    *out_match = other;
    count++;
  }
  return count == 1;
}

static kernel *find_twin(const kernel *wanted, const list *host, const list *device) {
  kernel *twin;
  if (only_match(wanted, host, &twin) && only_match(wanted, device, &twin)) return twin;
  // Lambdas from one macro have one place, so only their numbers tell them apart.
  LIST_EACH (kernel *, other, device) {
    if (equal(other->symbol, wanted->symbol) && equal(other->spelling, wanted->spelling))
      return other;
  }
  return NULL;
}

void pair_kernels(const list *host_kernels, LLVMModuleRef device, const char *source) {
  static const char advice[] = "what depends on __SYCL_DEVICE_ONLY__";
  list device_kernels = take_kernels(device), functions = {0};
  LIST_EACH (const kernel *, wanted, host_kernels) {
    kernel *twin = find_twin(wanted, host_kernels, &device_kernels);
    LLVMValueRef function = twin ? LLVMGetNamedFunction(device, twin->symbol) : NULL;
    if (!function || twin->paired)
      fail("%s: %s is not there when the source is compiled for the device. A kernel, its name and "
           "its type must lie outside %s",
           source, wanted->title, advice);
    if (!equal(twin->layout, wanted->layout))
      fail("%s: the closure of %s differs between host and device. Its captures must lie outside "
           "%s\n  host:   %s\n  device: %s",
           source, wanted->title, advice, wanted->layout, twin->layout);
    twin->paired = true;
    list_add(&functions, function);
  }
  LIST_EACH (const kernel *, each, &device_kernels) {
    LLVMValueRef function = LLVMGetNamedFunction(device, each->symbol);
    if (function) ir_rename(function, "");
  }
  for (size_t i = 0; i < functions.count; i++)
    ir_rename(functions.items[i], ((const kernel *)host_kernels->items[i])->symbol);
}
