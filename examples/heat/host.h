// The parts of the example that do not use Wherry.
#ifndef HEAT_HOST_H
#define HEAT_HOST_H

#include "plate.h"

#include <stdbool.h>

enum { CELLS = WIDTH * HEIGHT };

torch torch_at(int step);

// Solves the problem again on the host, prints how far off the device was, and says whether that
// is within rounding.
bool agrees_with_host(const float plate[CELLS], summary of_plate);

// Says whether the picture has the palette's ends: white heat at the peak, and night in a corner.
bool is_painted_right(const float plate[CELLS], const unsigned char pixels[4 * CELLS]);

// Writes RGBA pixels as a PNG. On failure, errno says why.
bool write_picture(const char *path, const unsigned char pixels[4 * CELLS]);

#endif
