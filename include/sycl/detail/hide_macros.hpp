// Programs are often built with -DN=1024 and the like, and templates here have parameters of those
// names. <sycl/sycl.hpp> includes this before them, and restore_macros.hpp after.
// clang-format off
#define WHR_SYCL_EACH_LETTER(DO) \
  DO("A") DO("B") DO("C") DO("D") DO("E") DO("F") DO("I") DO("L") DO("M") DO("N") \
  DO("P") DO("R") DO("S") DO("T") DO("U") DO("V") DO("W") DO("X") DO("Y")
// clang-format on
#define WHR_SYCL_PRAGMA(text) _Pragma(#text)
#define WHR_SYCL_PUSH(letter) WHR_SYCL_PRAGMA(push_macro(letter))
WHR_SYCL_EACH_LETTER(WHR_SYCL_PUSH)
#undef A
#undef B
#undef C
#undef D
#undef E
#undef F
#undef I
#undef L
#undef M
#undef N
#undef P
#undef R
#undef S
#undef T
#undef U
#undef V
#undef W
#undef X
#undef Y
