// Kernel attributes in the IR.
#include "compiler/attributes.h"

#include "compiler/blocks.h"
#include "compiler/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct attribute {
  LLVMValueRef function;
  const char *name, *place;
  uint64_t values[VALUE_FIELDS];
} attribute;

/// The aspects that a kernel's code shows. The numbers are those of `sycl::aspect`.
static const struct {
  const char *name;
  unsigned aspect;
  uint64_t feature;
} visible_aspects[] = {
    {"fp16", 6, WHR_FEATURE_FP16},
    {"fp64", 7, WHR_FEATURE_FP64},
    {"atomic64", 8, WHR_FEATURE_ATOMIC64},
};

static uint64_t integer_at(LLVMValueRef aggregate, unsigned index) {
  return LLVMConstIntGetZExtValue(LLVMGetAggregateElement(aggregate, index));
}

static void check_values(const attribute *of, LLVMValueRef args) {
  uint64_t count = of->values[VALUE_COUNT], largest = of->values[VALUE_LARGEST];
  if (equal(of->name, "device_has")) {
    if (largest >= integer_at(args, 1)) fail("%s: device_has takes sycl::aspect values", of->place);
    return;
  }
  bool sub_group = equal(of->name, "reqd_sub_group_size");
  if (!count || count > (sub_group ? 1 : 3))
    fail("%s: %s takes %s", of->place, of->name, sub_group ? "one size" : "one to three sizes");
  for (uint64_t i = 0; i < count; i++)
    if (!of->values[VALUE_FIRST + i]) fail("%s: %s takes sizes of 1 or more", of->place, of->name);
  if (sub_group && largest > UINT32_MAX) fail("%s: %s takes 32 bits", of->place, of->name);
}

static bool agree(const attribute *a, const attribute *b) {
  if (equal(a->name, "device_has")) return a->values[VALUE_BITS] == b->values[VALUE_BITS];
  return memcmp(a->values, b->values, sizeof a->values) == 0;
}

static list read_attributes(LLVMModuleRef module) {
  list all = {0};
  list entries = ir_annotations(module);
  LIST_EACH (LLVMValueRef, entry, &entries) {
    LLVMValueRef target = ir_base_of(LLVMGetOperand(entry, ENTRY_TARGET));
    const char *text = ir_string(LLVMGetOperand(entry, ENTRY_TEXT));
    if (!text || !starts_with(text, ANNOTATION_PREFIX)) continue;
    attribute *found = allocate(1, sizeof *found);
    *found =
        (attribute){.function = LLVMIsAFunction(target),
                    .name = text + strlen(ANNOTATION_PREFIX),
                    .place = format("%s:%" PRIu64, ir_string(LLVMGetOperand(entry, ENTRY_FILE)),
                                    integer_at(entry, ENTRY_LINE))};
    if (!found->function) fail("%s: %s is for functions", found->place, found->name);
    LLVMValueRef args = LLVMGetInitializer(ir_global_of(LLVMGetOperand(entry, ENTRY_ARGS)));
    for (unsigned k = 0; k < VALUE_FIELDS; k++)
      found->values[k] = integer_at(LLVMGetAggregateElement(args, 0), k);
    check_values(found, args);
    LIST_EACH (const attribute *, other, &all) {
      if (other->function == target && equal(other->name, found->name) && !agree(other, found))
        fail("%s: the function has %s twice, with different arguments", found->place, found->name);
    }
    list_add(&all, found);
  }
  return all;
}

// Hierarchical kernels pass their scopes as pointers, so a mention is as good as a call.
static list reach_from(LLVMValueRef start) {
  list reached = {0};
  list_add(&reached, start);
  LIST_EACH (LLVMValueRef, function, &reached) {
    list instructions = ir_instructions(function);
    LIST_EACH (LLVMValueRef, instruction, &instructions) {
      for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef other = ir_base_of(LLVMGetOperand(instruction, i));
        if (LLVMIsAFunction(other) && !list_has(&reached, other)) list_add(&reached, other);
      }
    }
  }
  return reached;
}

static void warn_of_unlisted_aspects(const attribute *listed, list *said) {
  list reached = reach_from(listed->function);
  uint64_t features = 0;
  LIST_EACH (LLVMValueRef, function, &reached) {
    if (!LLVMIsDeclaration(function)) features |= optional_features(function);
  }
  for (size_t i = 0; i < COUNT(visible_aspects); i++) {
    if (!(features & visible_aspects[i].feature) ||
        listed->values[VALUE_BITS] >> visible_aspects[i].aspect & 1)
      continue;
    const char *text =
        format("%s: the function uses aspect::%s, which its device_has does not list",
               listed->place, visible_aspects[i].name);
    bool is_new = true;
    LIST_EACH (const char *, earlier, said) is_new &= !equal(earlier, text);
    if (is_new) (void)fprintf(stderr, "wherry-c++: warning: %s\n", text);
    list_add(said, text);
  }
}

const char *demands_of(LLVMValueRef function) {
  const char *demands = ir_note(function, "whr-demands");
  return demands ? demands : "";
}
uint64_t aspects_of(LLVMValueRef function) { return strtoull(demands_of(function), NULL, 16); }
uint64_t sub_group_size_of(LLVMValueRef function) {
  const char *last = strrchr(demands_of(function), ' ');
  return last ? strtoull(last, NULL, 10) : 0;
}
void mark_special(LLVMValueRef function) { ir_set_note(function, "whr-special", "yes"); }

// A size beyond 32 bits is as far out of every device's reach as the largest within them.
static void set_sizes(LLVMValueRef function, const char *kind, const uint64_t *sizes,
                      size_t count) {
  LLVMMetadataRef nodes[3];
  for (size_t i = 0; i < count; i++)
    nodes[i] = LLVMValueAsMetadata(ir_int32(sizes[i] < UINT32_MAX ? sizes[i] : UINT32_MAX));
  LLVMGlobalSetMetadata(function,
                        LLVMGetMDKindIDInContext(ir_context(), kind, (unsigned)strlen(kind)),
                        LLVMMDNodeInContext2(ir_context(), nodes, count));
}

static const attribute *only(const char *name, const list *reaching, const char *subject) {
  const attribute *found = NULL;
  LIST_EACH (const attribute *, each, reaching) {
    if (!equal(each->name, name)) continue;
    if (found && !agree(found, each))
      fail("%s has one %s at %s, and another at %s", subject, name, found->place, each->place);
    found = each;
  }
  return found;
}

static void apply(LLVMValueRef function, const kernel *to, const list *all, const char *source) {
  list reached = reach_from(function), reaching = {0};
  uint64_t aspects = 0, group[3] = {0}, sub_group = 0;
  LIST_EACH (const attribute *, each, all) {
    if (!list_has(&reached, each->function)) continue;
    list_add(&reaching, each);
    if (equal(each->name, "device_has")) aspects |= each->values[VALUE_BITS];
  }
  const char *subject = format("%s: %s", source, to->title);
  const attribute *found = only("reqd_work_group_size", &reaching, subject);
  if (found) {
    // SYCL's last dimension is the device's first. A reduction over a range has but that one.
    bool flat = to->spelling && strstr(to->spelling, "Body = sycl::detail::range_reduction_body<");
    group[0] = group[1] = group[2] = 1;
    for (uint64_t i = 0, count = found->values[VALUE_COUNT]; i < count; i++) {
      uint64_t *size = &group[flat ? 0 : count - 1 - i];
      if (__builtin_mul_overflow(*size, found->values[VALUE_FIRST + i], size)) *size = UINT64_MAX;
    }
    set_sizes(function, "reqd_work_group_size", group, 3);
  }
  found = only("reqd_sub_group_size", &reaching, subject);
  if (found) {
    sub_group = found->values[VALUE_FIRST];
    set_sizes(function, "intel_reqd_sub_group_size", &sub_group, 1);
  }
  if (aspects || group[0]) mark_special(function);
  if (aspects || group[0] || sub_group)
    ir_set_note(function, "whr-demands",
                format("%" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, aspects,
                       group[0], group[1], group[2], sub_group));
}

void apply_attributes(LLVMModuleRef module, const list *kernels, const char *source) {
  list all = read_attributes(module), said = {0};
  if (!all.count) return;
  LIST_EACH (const attribute *, each, &all) {
    if (equal(each->name, "device_has")) warn_of_unlisted_aspects(each, &said);
  }
  LIST_EACH (const kernel *, each, kernels)
    apply(LLVMGetNamedFunction(module, each->symbol), each, &all, source);
}

void answer_host(LLVMModuleRef host, LLVMModuleRef device) {
  list calls = calls_to(host, "whr_sycl_is_special", NULL);
  LIST_EACH (LLVMValueRef, call, &calls) {
    LLVMValueRef name = ir_global_of(LLVMGetOperand(call, 0));
    LLVMValueRef function = LLVMGetNamedFunction(device, ir_string(name));
    ir_replace(call,
               LLVMConstInt(LLVMTypeOf(call), function && ir_note(function, "whr-special"), false));
    if (!LLVMGetFirstUse(name)) LLVMDeleteGlobal(name);
  }
}
