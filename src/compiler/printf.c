// C's printf as OpenCL's, which wants its strings in constant memory and lacks some of C's formats.
#include "compiler/blocks.h"
#include "compiler/diagnostics.h"

#include <string.h>

typedef struct printing {
  LLVMModuleRef module;
  LLVMValueRef call;
  const char *source, *given; ///< the source's name and the user's format, for messages
  unsigned next;              ///< of the call's operands
  const char *format;
  list args;
} printing;

static _Noreturn void refuse(const printing *job, const char *why) {
  fail("%s: a kernel calls printf(\"%.*s\"): %s", job->source, (int)strcspn(job->given, "\n"),
       job->given, why);
}

static LLVMValueRef without_casts(LLVMValueRef pointer) {
  while (LLVMIsAAddrSpaceCastInst(pointer)) pointer = LLVMGetOperand(pointer, 0);
  return pointer;
}

// How far a constant pointer lies into its array of characters, or -1.
static long long offset_of(LLVMValueRef pointer) {
  long long offset = 0;
  for (; LLVMIsAConstantExpr(pointer); pointer = LLVMGetOperand(pointer, 0)) {
    if (LLVMGetConstOpcode(pointer) != LLVMGetElementPtr) continue;
    LLVMValueRef index = LLVMGetOperand(pointer, LLVMGetNumOperands(pointer) - 1);
    if (!LLVMIsAConstantInt(index)) return -1;
    offset += LLVMConstIntGetSExtValue(index);
  }
  return offset;
}

static const char *constant_text(LLVMValueRef pointer) {
  pointer = without_casts(pointer);
  LLVMValueRef global = ir_global_of(pointer);
  if (!global || !LLVMIsGlobalConstant(global) || !LLVMGetInitializer(global)) return NULL;
  const char *text = LLVMIsNull(LLVMGetInitializer(global)) ? "" : ir_string(pointer);
  long long offset = offset_of(pointer);
  return text && offset >= 0 && (size_t)offset <= strlen(text) ? text + offset : NULL;
}

static LLVMValueRef add_text(LLVMModuleRef module, const char *text) {
  LLVMValueRef value = LLVMConstStringInContext2(ir_context(), text, strlen(text), false);
  LLVMValueRef global =
      LLVMAddGlobalInAddressSpace(module, LLVMTypeOf(value), "text", SPACE_CONSTANT);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMInternalLinkage);
  LLVMSetAlignment(global, 1);
  return global;
}

// Follows a choice among constant strings, such as `ok ? "yes" : "no"`.
static LLVMValueRef choose_text(const printing *job, LLVMValueRef pointer, unsigned depth) {
  enum { DEEPEST = 16 };
  const char *text = constant_text(pointer);
  if (text) return add_text(job->module, text);
  pointer = without_casts(pointer);
  if (depth == DEEPEST || !(LLVMIsASelectInst(pointer) || LLVMIsAPHINode(pointer)))
    refuse(job, "in a kernel, %s takes string literals only");
  if (LLVMIsASelectInst(pointer)) {
    LLVMValueRef yes = choose_text(job, LLVMGetOperand(pointer, 1), depth + 1);
    LLVMValueRef no = choose_text(job, LLVMGetOperand(pointer, 2), depth + 1);
    return LLVMBuildSelect(ir_before(pointer), LLVMGetOperand(pointer, 0), yes, no, "");
  }
  LLVMValueRef phi =
      LLVMBuildPhi(ir_before(pointer), LLVMPointerTypeInContext(ir_context(), SPACE_CONSTANT), "");
  for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++) {
    LLVMValueRef value = choose_text(job, LLVMGetIncomingValue(pointer, i), depth + 1);
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(pointer, i);
    LLVMAddIncoming(phi, &value, &block, 1);
  }
  return phi;
}

static LLVMValueRef take(printing *job, LLVMTypeKind kind) {
  if (job->next >= LLVMGetNumArgOperands(job->call)) refuse(job, "it has too few arguments");
  LLVMValueRef value = LLVMGetOperand(job->call, job->next++);
  if (LLVMGetTypeKind(LLVMTypeOf(value)) != kind)
    refuse(job, format("argument %zu does not suit its conversion", job->args.count));
  return value;
}

// A float that C widened goes as it was, so that printing it needs no device with doubles.
static LLVMValueRef narrowest(LLVMValueRef real) {
  LLVMTypeRef single = LLVMFloatTypeInContext(ir_context());
  if (LLVMIsAFPExtInst(real))
    return LLVMBuildFPExt(ir_before(real), LLVMGetOperand(real, 0), single, "");
  LLVMBool inexact;
  double value = LLVMIsAConstantFP(real) ? LLVMConstRealGetDouble(real, &inexact) : 0;
  return LLVMIsAConstantFP(real) && (float)value == value ? LLVMConstReal(single, value) : real;
}

static void add_text_part(printing *job, const char *text, size_t size) {
  job->format = format("%s%.*s", job->format, (int)size, text);
}

// The flags, the width and the precision.
static const char *add_field(printing *job, const char *at) {
  for (;; at++) {
    size_t size = strspn(at, "-+ #.0123456789");
    add_text_part(job, at, size);
    at += size;
    if (*at != '*') return at;
    LLVMValueRef value = take(job, LLVMIntegerTypeKind);
    if (!LLVMIsAConstantInt(value)) refuse(job, "in a kernel, * takes a constant");
    long long number = LLVMConstIntGetSExtValue(value);
    if (number < 0 && at[-1] == '.')
      job->format = format("%.*s", (int)strlen(job->format) - 1, job->format);
    else
      job->format = format("%s%lld", job->format, number);
  }
}

// The argument's own width decides, since OpenCL has no ll, z, j or t.
static LLVMValueRef add_integer(printing *job, const char *length, char conversion) {
  LLVMValueRef value = take(job, LLVMIntegerTypeKind);
  LLVMBuilderRef builder = ir_before(job->call);
  LLVMTypeRef word = LLVMInt32TypeInContext(ir_context());
  if (*length == 'h') {
    LLVMTypeRef narrow = LLVMIntTypeInContext(ir_context(), length[1] == 'h' ? 8 : 16);
    return LLVMBuildIntCast2(builder, LLVMBuildTrunc(builder, value, narrow, ""), word,
                             strchr("di", conversion) != NULL, "");
  }
  if (conversion == 'c') return LLVMBuildIntCast2(builder, value, word, false, "");
  if (LLVMTypeOf(value) != word) add_text_part(job, "l", 1);
  return value;
}

// `at` follows a percent sign. Gives what follows the conversion.
static const char *add_conversion(printing *job, const char *at) {
  const char *length = add_field(job, at);
  at = length + strspn(length, "hljzt");
  if (!*at || !strchr("diouxXcfFeEgGaAsp%", *at))
    refuse(job, format("kernels lack the conversion '%.1s'", at));
  if (strchr("diouxXc", *at))
    list_add(&job->args, add_integer(job, length, *at));
  else if (*at == 's')
    list_add(&job->args, choose_text(job, take(job, LLVMPointerTypeKind), 0));
  else if (*at == 'p')
    list_add(&job->args, take(job, LLVMPointerTypeKind));
  else if (*at != '%')
    list_add(&job->args, narrowest(take(job, LLVMDoubleTypeKind)));
  add_text_part(job, at, 1);
  return at + 1;
}

static void lower_call(printing job) {
  static const char name[] = "_Z18__spirv_ocl_printfPU3AS2Kcz";
  job.given = constant_text(LLVMGetOperand(job.call, job.next++));
  if (!job.given) fail("%s: a kernel calls printf with a format that is no constant", job.source);
  list_add(&job.args, NULL);
  for (const char *at = job.given; *at;) {
    size_t plain = strcspn(at, "%");
    bool converts = at[plain];
    add_text_part(&job, at, plain + converts);
    at = converts ? add_conversion(&job, at + plain + 1) : at + plain;
  }
  job.args.items[0] = add_text(job.module, job.format);

  LLVMTypeRef text = LLVMTypeOf(job.args.items[0]);
  LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(job.call), &text, 1, true);
  LLVMValueRef function = LLVMGetNamedFunction(job.module, name);
  if (!function) function = LLVMAddFunction(job.module, name, type);
  LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
  LLVMValueRef call = LLVMBuildCall2(ir_before(job.call), type, function,
                                     (LLVMValueRef *)job.args.items, (unsigned)job.args.count, "");
  LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
  ir_replace(job.call, call);
}

void lower_printf(LLVMModuleRef module, const char *source) {
  // The second takes its format as a variable argument, which may be in any address space.
  static const char *const names[] = {"printf", "whr_sycl_printf"};
  bool found = false;
  for (unsigned first = 0; first < COUNT(names); first++) {
    list calls = calls_to(module, names[first], NULL);
    printing job = {.module = module, .source = source, .next = first, .format = ""};
    LIST_EACH (LLVMValueRef, call, &calls) {
      job.call = call;
      lower_call(job);
    }
    found |= calls.count != 0;
  }
  if (found) ir_run(module, "function(adce),globaldce");
}
