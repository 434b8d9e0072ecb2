#include "plate.h"

// One work-item for each cell of the torch's square.
kernel void burn(global float *plate, torch at) {
  int x = get_global_id(0), y = get_global_id(1);
  float2 from_centre = ((float2)(x, y) + 0.5f) * (2.0f / TORCH_SIZE) - 1;
  float flame = fmax(0.0f, 1 - dot(from_centre, from_centre));
  plate[(at.y + y) * WIDTH + at.x + x] += flame * flame;
}

// One work-item a cell. At an edge the cell is its own neighbour, so no heat leaves.
kernel void diffuse(global const float *plate, global float *next) {
  int x = get_global_id(0), y = get_global_id(1);
  int cell = y * WIDTH + x;
  float around = plate[cell - (x > 0)] + plate[cell + (x < WIDTH - 1)] +
                 plate[y > 0 ? cell - WIDTH : cell] + plate[y < HEIGHT - 1 ? cell + WIDTH : cell];
  next[cell] = plate[cell] + CONDUCTIVITY * (around - 4 * plate[cell]);
}

static summary combine(summary a, summary b) {
  return (summary){a.total + b.total, fmax(a.peak, b.peak)};
}

// Each work-item takes a share of the cells, then its group folds those shares in local memory.
// The size of a group is a power of two.
kernel void summarize(global const float *plate, global summary *of_group, local summary *shares) {
  summary mine = {0, 0};
  for (size_t cell = get_global_id(0); cell < WIDTH * HEIGHT; cell += get_global_size(0))
    mine = combine(mine, (summary){plate[cell], plate[cell]});

  size_t me = get_local_id(0);
  shares[me] = mine;
  for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < stride) shares[me] = combine(shares[me], shares[me + stride]);
  }
  if (me == 0) of_group[get_group_id(0)] = shares[0];
}

constant float3 glow[] = {(float3)(4, 4, 20),     (float3)(58, 14, 100),  (float3)(160, 40, 100),
                          (float3)(232, 92, 44),  (float3)(252, 184, 40), (float3)(255, 255, 224)};

// Colours a cell as glowing metal, with a faint line at each of 12 levels of temperature.
kernel void paint(global const float *plate, global uchar4 *pixels, float peak) {
  size_t cell = get_global_id(1) * WIDTH + get_global_id(0);
  float level = sqrt(clamp(plate[cell] / peak, 0.0f, 1.0f));
  int below = min((int)(level * 5), 4);
  float3 colour = mix(glow[below], glow[below + 1], level * 5 - below);
  float from_line = fabs(level * 12 - floor(level * 12) - 0.5f);
  colour *= 1.15f - 0.15f * smoothstep(0.0f, 0.2f, from_line);
  pixels[cell] = convert_uchar4_sat((float4)(colour, 255));
}
