#include "host.h"

#include <math.h>
#include <stdio.h>

// An inward spiral.
torch torch_at(int step) {
  double left = sqrt(1 - (double)step / STEPS);
  double angle = 5 * M_PI * left;
  return (torch){(int)((WIDTH - TORCH_SIZE) * (0.53 + 0.44 * left * cos(angle))),
                 (int)((HEIGHT - TORCH_SIZE) * (0.47 + 0.44 * left * sin(angle)))};
}

// With a border of cells that mirror the edge.
typedef double bordered[HEIGHT + 2][WIDTH + 2];

static void burn(bordered plate, torch at) {
  for (int y = 0; y < TORCH_SIZE; y++) {
    for (int x = 0; x < TORCH_SIZE; x++) {
      double radius = TORCH_SIZE / 2.0;
      double away = hypot(x + 0.5 - radius, y + 0.5 - radius) / radius;
      if (away < 1) plate[1 + at.y + y][1 + at.x + x] += pow(1 - away * away, 2);
    }
  }
}

static void diffuse(bordered plate, bordered next) {
  for (int x = 1; x <= WIDTH; x++) {
    plate[0][x] = plate[1][x];
    plate[HEIGHT + 1][x] = plate[HEIGHT][x];
  }
  for (int y = 1; y <= HEIGHT; y++) {
    plate[y][0] = plate[y][1];
    plate[y][WIDTH + 1] = plate[y][WIDTH];
    for (int x = 1; x <= WIDTH; x++) {
      double around = plate[y][x - 1] + plate[y][x + 1] + plate[y - 1][x] + plate[y + 1][x];
      next[y][x] = plate[y][x] + CONDUCTIVITY * (around - 4 * plate[y][x]);
    }
  }
}

// Unlike fmax, this keeps a NaN.
static double worse(double a, double b) { return isnan(a) || a > b ? a : b; }

bool agrees_with_host(const float plate[CELLS], summary of_plate) {
  static bordered plates[2];
  for (int step = 0; step < STEPS; step++) {
    burn(plates[step % 2], torch_at(step));
    diffuse(plates[step % 2], plates[(step + 1) % 2]);
  }

  double total = 0, peak = 0, off = 0;
  for (int cell = 0; cell < CELLS; cell++) {
    double expected = plates[STEPS % 2][1 + cell / WIDTH][1 + cell % WIDTH];
    total += expected;
    peak = fmax(peak, expected);
    off = worse(off, fabs(plate[cell] - expected));
  }
  off = worse(off, fabs(of_plate.peak - peak)) / peak;
  off = worse(off, fabs(of_plate.total - total) / total);
  bool agrees = off < 1e-4;
  printf("check:   %s (largest relative difference from the host: %.1e)\n",
         agrees ? "right" : "WRONG", off);
  return agrees;
}

bool is_painted_right(const float plate[CELLS], const unsigned char pixels[4 * CELLS]) {
  size_t hottest = 0;
  for (size_t cell = 1; cell < CELLS; cell++)
    if (plate[cell] > plate[hottest]) hottest = cell;
  const unsigned char *hot = pixels + 4 * hottest, *cold = pixels;
  bool right = hot[0] > 250 && hot[1] > 250 && hot[2] > 220 && cold[0] < 8 && cold[2] < 24;
  if (!right) printf("check:   WRONG colours\n");
  return right;
}
