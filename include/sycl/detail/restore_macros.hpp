// Undoes hide_macros.hpp.
#define WHR_SYCL_POP(letter) WHR_SYCL_PRAGMA(pop_macro(letter))
WHR_SYCL_EACH_LETTER(WHR_SYCL_POP)
