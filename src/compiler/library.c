// Functions that kernels need and neither the back end nor the drivers have, written in IR.
#include "compiler/device.h"

#include <stdio.h>
#include <string.h>

/// In a body, $R is the result's type, $A and $B are those of the first two parameters, and $W is
/// the first's width in bits. The parameters are %a, %b and %c. Without a body, calls are dropped.
typedef struct routine {
  const char *patterns, *body;
} routine;

/// Runs `work` for each %i below %c, then `after`. `work` ends in a branch to %step or out.
#define EACH_BYTE(work, after)                                                                     \
  "br label %test\n"                                                                               \
  "test: %i = phi i64 [0, %entry], [%next, %step]\n"                                               \
  "%more = icmp ult i64 %i, %c\n"                                                                  \
  "br i1 %more, label %work, label %done\n"                                                        \
  "step: %next = add i64 %i, 1\n"                                                                  \
  "br label %test\n"                                                                               \
  "work: " work "\ndone: " after

#define LOAD(name, type, base, index)                                                              \
  "%" name ".at = getelementptr i8, " type " %" base ", i64 %" index "\n"                          \
  "%" name " = load i8, " type " %" name ".at\n"

#define STORE(value, index)                                                                        \
  "%to = getelementptr i8, $A %a, i64 %" index "\n"                                                \
  "store i8 %" value ", $A %to\n"                                                                  \
  "br label %step"

#define COMPARE(stop)                                                                              \
  EACH_BYTE(LOAD("x", "$A", "a", "i")                                                              \
                LOAD("y", "$B", "b", "i") "%wide.x = zext i8 %x to i32\n"                          \
                                          "%wide.y = zext i8 %y to i32\n"                          \
                                          "%order = sub i32 %wide.x, %wide.y\n"                    \
                                          "%differ = icmp ne i8 %x, %y\n"                          \
                                          "%end = icmp eq i8 %x, 0\n"                              \
                                          "%ended = and i1 %end, " stop "\n"                       \
                                          "%stop = or i1 %differ, %ended\n"                        \
                                          "br i1 %stop, label %out, label %step\n"                 \
                                          "out: ret i32 %order",                                   \
            "ret i32 0")

#define UNBOUNDED "%c = add i64 -1, 0\n"

// clang-format off
static const routine c_library[] = {
    {"memcmp bcmp", COMPARE("false")},
    {"strncmp", COMPARE("true")},
    {"strcmp", UNBOUNDED COMPARE("true")},
    {"strlen", UNBOUNDED EACH_BYTE(LOAD("x", "$A", "a", "i")
                                   "%end = icmp eq i8 %x, 0\n"
                                   "br i1 %end, label %done, label %step",
                                   "ret i64 %i")},
    {"memchr", EACH_BYTE(LOAD("x", "$A", "a", "i")
                         "%sought = trunc i32 %b to i8\n"
                         "%same = icmp eq i8 %x, %sought\n"
                         "br i1 %same, label %out, label %step\n"
                         "out: ret $A %x.at",
                         "ret $A null")},
    // libstdc++'s checks of preconditions, where a source turns them on by itself.
    {"_ZSt21__glibcxx_assert_fail*", "unreachable"},
};

#define PAIR                                                                                       \
  "%half = insertvalue $R poison, $A %value, 0\n"                                                  \
  "%pair = insertvalue $R %half, i1 %over, 1\n"                                                    \
  "ret $R %pair"

#define SIGNS_CLASH(first, second)                                                                 \
  "%p = xor $A " first "\n"                                                                        \
  "%q = xor $A " second "\n"                                                                       \
  "%both = and $A %p, %q\n"                                                                        \
  "%over = icmp slt $A %both, 0\n"

#define FUNNEL(shift, kept)                                                                        \
  "%by = urem $A %c, $W\n"                                                                         \
  "%rest = sub $A $W, %by\n"                                                                       \
  shift                                                                                            \
  "%joined = or $A %high, %low\n"                                                                  \
  "%none = icmp eq $A %by, 0\n"                                                                    \
  "%value = select i1 %none, $A " kept ", $A %joined\n"                                            \
  "ret $A %value"

/// Reverses the order of the groups of `bits` bits.
#define REVERSE(bits, mask)                                                                        \
  "br label %work\n"                                                                               \
  "work: %i = phi i32 [0, %entry], [%next, %work]\n"                                               \
  "%from = phi $A [%a, %entry], [%rest, %work]\n"                                                  \
  "%to = phi $A [0, %entry], [%value, %work]\n"                                                    \
  "%room = shl $A %to, " bits "\n"                                                                 \
  "%piece = and $A %from, " mask "\n"                                                              \
  "%value = or $A %room, %piece\n"                                                                 \
  "%rest = lshr $A %from, " bits "\n"                                                              \
  "%next = add i32 %i, " bits "\n"                                                                 \
  "%more = icmp ult i32 %next, $W\n"                                                               \
  "br i1 %more, label %work, label %done\n"                                                        \
  "done: ret $A %value"

static const routine intrinsics[] = {
    {"llvm.uadd.with.overflow.i*", "%value = add $A %a, %b\n"
                                   "%over = icmp ult $A %value, %a\n" PAIR},
    {"llvm.usub.with.overflow.i*", "%value = sub $A %a, %b\n"
                                   "%over = icmp ult $A %a, %b\n" PAIR},
    {"llvm.sadd.with.overflow.i*", "%value = add $A %a, %b\n"
                                   SIGNS_CLASH("%a, %value", "%b, %value") PAIR},
    {"llvm.ssub.with.overflow.i*", "%value = sub $A %a, %b\n"
                                   SIGNS_CLASH("%a, %value", "%a, %b") PAIR},
    // The divisor is never one that could trap.
    {"llvm.umul.with.overflow.i*", "%value = mul $A %a, %b\n"
                                   "%zero = icmp eq $A %a, 0\n"
                                   "%by = select i1 %zero, $A 1, $A %a\n"
                                   "%most = udiv $A -1, %by\n"
                                   "%over = icmp ugt $A %b, %most\n" PAIR},
    {"llvm.smul.with.overflow.i*", "%value = mul $A %a, %b\n"
                                   "%shifted = add $A %a, 1\n"
                                   "%small = icmp ult $A %shifted, 2\n"
                                   "%by = select i1 %small, $A 1, $A %a\n"
                                   "%back = sdiv $A %value, %by\n"
                                   "%lost = icmp ne $A %back, %b\n"
                                   "%signs = and $A %value, %b\n"
                                   "%stayed = icmp slt $A %signs, 0\n"
                                   "%over = select i1 %small, i1 %stayed, i1 %lost\n" PAIR},
    {"llvm.fshl.i*", FUNNEL("%high = shl $A %a, %by\n%low = lshr $A %b, %rest\n", "%a")},
    {"llvm.fshr.i*", FUNNEL("%high = shl $A %a, %rest\n%low = lshr $A %b, %by\n", "%b")},
    {"llvm.bswap.i*", REVERSE("8", "255")},
    {"llvm.bitreverse.i*", REVERSE("1", "1")},
    {"llvm.memset.p*.i64", EACH_BYTE(STORE("b", "i"), "ret void")},
    // Pointers into different spaces never overlap, so either direction is right for them.
    {"llvm.memmove.p*.i64", "%x = ptrtoint $A %a to i64\n"
                            "%y = ptrtoint $B %b to i64\n"
                            "%forward = icmp ult i64 %x, %y\n"
                            "%last = sub i64 %c, 1\n"
                            EACH_BYTE("%mirror = sub i64 %last, %i\n"
                                      "%k = select i1 %forward, i64 %i, i64 %mirror\n"
                                      LOAD("byte", "$B", "b", "k") STORE("byte", "k"),
                                      "ret void")},
    {"llvm.assume llvm.prefetch.* llvm.lifetime.* llvm.invariant.end.* llvm.sideeffect "
     "llvm.experimental.noalias.scope.decl", NULL},
};
// clang-format on

static const char *type_of_parameter(LLVMValueRef function, unsigned index) {
  return LLVMPrintTypeToString(LLVMTypeOf(LLVMGetParam(function, index)));
}

static const char *fill_in(LLVMValueRef function, char key) {
  switch (key) {
  case 'R': return LLVMPrintTypeToString(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
  case 'W': return type_of_parameter(function, 0) + 1;
  default: return type_of_parameter(function, (unsigned)(key - 'A'));
  }
}

static void define(LLVMModuleRef module, LLVMValueRef function, const char *body) {
  const char *name = format("whr.%s", ir_name(function)), *old = format("%s", ir_name(function));
  const char *text = format("define spir_func %s @\"%s\"(", fill_in(function, 'R'), name);
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    text = format("%s%s%s %%%c", text, i ? ", " : "", type_of_parameter(function, i), 'a' + (int)i);
  text = format("%s) nounwind {\nentry: ", text);
  for (const char *mark; (mark = strchr(body, '$')); body = mark + 2)
    text = format("%s%.*s%s", text, (int)(mark - body), body, fill_in(function, mark[1]));
  ir_link_text(module, format("%s%s\n}\n", text, body));

  LLVMValueRef defined = LLVMGetNamedFunction(module, name);
  LLVMSetLinkage(defined, LLVMInternalLinkage);
  function = LLVMGetNamedFunction(module, old);
  list calls = ir_users(function);
  LIST_EACH (LLVMValueRef, call, &calls) {
    if (ir_callee(call) == function) ir_redirect(call, defined);
  }
}

static void define_all(LLVMModuleRef module, const routine *table, size_t count) {
  list functions = ir_functions(module);
  LIST_EACH (LLVMValueRef, function, &functions) {
    if (!LLVMIsDeclaration(function)) continue;
    for (size_t i = 0; i < count; i++) {
      if (!matches(ir_name(function), table[i].patterns)) continue;
      if (table[i].body) {
        define(module, function, table[i].body);
        break;
      }
      list calls = ir_users(function);
      LIST_EACH (LLVMValueRef, call, &calls) LLVMInstructionEraseFromParent(call);
    }
  }
}

void supply_library(LLVMModuleRef module) { define_all(module, c_library, COUNT(c_library)); }

void expand_intrinsics(LLVMModuleRef module) { define_all(module, intrinsics, COUNT(intrinsics)); }
