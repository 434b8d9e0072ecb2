// The problem, for both the host and the kernels: a torch moves over an insulated plate.
#ifndef HEAT_PLATE_H
#define HEAT_PLATE_H

enum { WIDTH = 768, HEIGHT = 480, STEPS = 400, TORCH_SIZE = 32 };

// The share of a difference in temperature that crosses to a neighbour in one step. Above 0.25 the
// method is unstable.
#define CONDUCTIVITY 0.24F

// The top left cell of the square that the torch heats.
typedef struct torch {
  int x, y;
} torch;

// Of some or all of the cells.
typedef struct summary {
  float total, peak;
} summary;

#endif
