#pragma once

constexpr int factor = 7;

int answer();
