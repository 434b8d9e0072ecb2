#include "compiler/kernels.h"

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
  // The host keeps a sycl::half in an integer.
  case LLVMHalfTypeKind: (void)fprintf(text, ", i16 at %zu", offset); break;
  default: (void)fprintf(text, ", %s at %zu", LLVMPrintTypeToString(type), offset);
  }
}

static const char *describe_layout(LLVMModuleRef module, LLVMTypeRef type) {
  LLVMTargetDataRef target = LLVMGetModuleDataLayout(module);
  char *layout;
  size_t size;
  FILE *text = open_text(&layout, &size);
  (void)fprintf(text, "%llu bytes", LLVMABISizeOfType(target, type));
  print_layout(text, target, type, 0);
  close_text(text);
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

const char *spelled_name(const kernel *of) {
  return equal(name_of(of), unnamed) ? functor_of(of) : name_of(of);
}

const char *file_of_lambda(const kernel *of) {
  const char *functor = functor_of(of), *file = between(functor, "(lambda at ", ":");
  return file == functor ? NULL : file;
}

// Lambdas are numbered within their function: "UlvE_", "UlvE0_" and so on. One that only the host
// or only the device sees changes the numbers of those after it.
static void part_numbers(kernel *of) {
  char *family = format("%s", of->symbol), *to = family;
  of->numbers = "";
  for (const char *from = of->symbol; *from;) {
    *to++ = *from;
    if (*from++ != 'E') continue;
    size_t digits = strspn(from, "0123456789");
    if (from[digits] != '_') continue;
    of->numbers = format("%s%10.*s", of->numbers, (int)digits, from);
    from += digits;
  }
  *to = 0;
  of->family = family;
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
  part_numbers(found);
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
  const kernel *a = *(kernel *const *)left, *b = *(kernel *const *)right;
  int order = strcmp(a->family, b->family);
  return order ? order : strcmp(a->numbers, b->numbers);
}

list take_kernels(LLVMModuleRef module, bool with_names) {
  list kernels = {0};
  LLVMValueRef describe = LLVMGetNamedFunction(module, "whr_sycl_describe");
  if (!describe) return kernels;
  list calls = ir_users(describe);
  LIST_EACH (LLVMValueRef, call, &calls) {
    kernel *found = read_description(module, call);
    if (with_names)
      found->layout = format("%s; captures%s", found->layout, capture_names(ir_function_of(call)));
    check_members(found, ir_function_of(call));
    list_add(&kernels, found);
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

// Preprocessing keeps a lambda's line, but not its column.
static const char *without_columns(const char *spelling) {
  char *plain = format("%s", spelling), *to = plain;
  for (const char *from = spelling; *from; *to++ = *from++) {
    size_t digits = *from == ':' ? strspn(from + 1, "0123456789") : 0;
    if (digits && from[1 + digits] == ')') from += 1 + digits;
  }
  *to = 0;
  return plain;
}

static bool is_kin(const kernel *a, const kernel *b) {
  return equal(a->family, b->family) &&
         equal(without_columns(a->spelling), without_columns(b->spelling));
}

// Kernels that only numbers tell apart come from one macro or one wrapper. They pair in order.
static kernel *find_twin(const kernel *wanted, const list *host, const list *device) {
  size_t rank = 0, on_host = 0, on_device = 0;
  kernel *twin = NULL;
  LIST_EACH (const kernel *, other, host) {
    if (other == wanted) rank = on_host;
    on_host += is_kin(other, wanted);
  }
  LIST_EACH (kernel *, other, device) {
    if (is_kin(other, wanted) && on_device++ == rank) twin = other;
  }
  return on_host == on_device ? twin : NULL;
}

void pair_kernels(const list *host_kernels, LLVMModuleRef device, bool with_names,
                  const char *source) {
  static const char advice[] = "what depends on __SYCL_DEVICE_ONLY__";
  list device_kernels = take_kernels(device, with_names), functions = {0};
  LIST_EACH (kernel *, wanted, host_kernels) {
    kernel *twin = find_twin(wanted, host_kernels, &device_kernels);
    LLVMValueRef function = twin ? LLVMGetNamedFunction(device, twin->symbol) : NULL;
    if (!function)
      fail("%s: %s is not in the source equally often for the host and for the device. A kernel, "
           "its name and its type must lie outside %s",
           source, wanted->title, advice);
    if (!equal(twin->layout, wanted->layout))
      fail("%s: the closure of %s differs between host and device. Its captures must lie outside "
           "%s\n  host:   %s\n  device: %s",
           source, wanted->title, advice, wanted->layout, twin->layout);
    refuse_implicit_this(twin);
    wanted->may_hold_this = twin->may_hold_this;

    list_add(&functions, function);
  }
  LIST_EACH (const kernel *, each, &device_kernels) {
    LLVMValueRef function = LLVMGetNamedFunction(device, each->symbol);
    if (function) ir_rename(function, "");
  }
  for (size_t i = 0; i < functions.count; i++)
    ir_rename(functions.items[i], ((const kernel *)host_kernels->items[i])->symbol);
}
