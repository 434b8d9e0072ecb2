#include "answer.hpp"

#include <cstdio>

int main() { std::printf("%d\n", answer()); }
