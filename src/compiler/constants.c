#include "compiler/constants.h"

#include "compiler/blocks.h"
#include "compiler/device.h"

enum { ARG_NAME, ARG_VARIABLE, ARG_SIZE, ARG_WORDS };

typedef struct constant {
  const char *name;
  size_t first_id, size;
  uint32_t *defaults;
} constant;

static list constants; // of the one source that this process compiles

static size_t word_count(const constant *of) { return (of->size + 3) / 4; }

static const constant *constant_of(LLVMModuleRef device, LLVMValueRef call, const char *source) {
  const char *name = ir_string(LLVMGetOperand(call, ARG_NAME));
  LLVMValueRef variable = ir_global_of(LLVMGetOperand(call, ARG_VARIABLE));
  if (!name || !variable) fail("the SYCL headers are not those of this wherry-c++");
  size_t next_id = 0;
  LIST_EACH (const constant *, each, &constants) {
    if (equal(each->name, name)) return each;
    next_id = each->first_id + word_count(each);
  }

  constant *added = allocate(1, sizeof *added);
  *added =
      (constant){name, next_id, LLVMConstIntGetZExtValue(LLVMGetOperand(call, ARG_SIZE)), NULL};
  added->defaults = allocate(word_count(added), sizeof(uint32_t));
  LLVMTargetDataRef target = LLVMGetModuleDataLayout(device);
  LLVMValueRef value = LLVMGetInitializer(variable);
  if (!value || LLVMStoreSizeOfType(target, LLVMTypeOf(value)) > added->size ||
      !write_bytes(target, value, (unsigned char *)added->defaults))
    fail("%s: the specialization constant '%s' must be a constexpr variable of its own, and its "
         "default cannot hold an address",
         source, demangle(ir_name(variable)));
  list_add(&constants, added);
  return added;
}

static LLVMValueRef read_word(LLVMModuleRef device, LLVMBuilderRef builder, size_t id,
                              uint32_t fallback) {
  LLVMTypeRef word = LLVMInt32TypeInContext(ir_context()), params[] = {word, word};
  LLVMValueRef reader = LLVMGetNamedFunction(device, CONSTANT_READER);
  if (!reader) {
    reader = LLVMAddFunction(device, CONSTANT_READER, LLVMFunctionType(word, params, 2, false));
    LLVMSetFunctionCallConv(reader, LLVMSPIRFUNCCallConv);
  }
  LLVMValueRef args[] = {LLVMConstInt(word, id, false), LLVMConstInt(word, fallback, false)};
  return build_call(builder, reader, args);
}

void lower_constants(LLVMModuleRef device, const char *source) {
  LLVMTypeRef word = LLVMInt32TypeInContext(ir_context());
  list calls = calls_to(device, "whr_sycl_read_constant", NULL);
  LIST_EACH (LLVMValueRef, call, &calls) {
    const constant *read = constant_of(device, call, source);
    LLVMValueRef words = LLVMGetOperand(call, ARG_WORDS);
    for (size_t i = 0; i < word_count(read); i++) {
      LLVMBuilderRef builder = ir_before(call);
      LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(ir_context()), i, false);
      LLVMBuildStore(builder, read_word(device, builder, read->first_id + i, read->defaults[i]),
                     LLVMBuildInBoundsGEP2(builder, word, words, &index, 1, ""));
    }
    LLVMInstructionEraseFromParent(call);
  }
}

bool reads_constants(LLVMValueRef function) {
  return calls_to(LLVMGetGlobalParent(function), CONSTANT_READER, function).count;
}

const char *list_constants(LLVMModuleRef device, const list *kernels) {
  list functions = {0}, calls = calls_to(device, CONSTANT_READER, NULL);
  LIST_EACH (const kernel *, each, kernels)
    list_add(&functions, LLVMGetNamedFunction(device, each->symbol));
  const char *lines = NULL;
  LIST_EACH (const constant *, each, &constants) {
    bool used = false;
    LIST_EACH (LLVMValueRef, call, &calls) {
      used |=
          LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)) - each->first_id < word_count(each) &&
          list_has(&functions, ir_function_of(call));
    }
    if (used)
      lines = format("%s%zu %zu %s\n", lines ? lines : "", each->first_id, each->size, each->name);
  }
  return lines;
}

void scope_constants(LLVMModuleRef host) {
  list calls = calls_to(host, "whr_sycl_scope_of", NULL);
  LIST_EACH (LLVMValueRef, call, &calls) {
    LLVMValueRef variable = ir_global_of(LLVMGetOperand(call, 0));
    bool own = variable && (LLVMGetLinkage(variable) == LLVMInternalLinkage ||
                            LLVMGetLinkage(variable) == LLVMPrivateLinkage);
    ir_replace(call, own ? LLVMGetOperand(call, 1) : LLVMConstNull(LLVMTypeOf(call)));
  }
}
