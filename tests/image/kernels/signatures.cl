// Every kind of parameter. The tests expect the same signatures from each compiler and the scanner.
typedef struct {
  char tag;
  double value;
  float3 direction;
} mixed;

typedef struct __attribute__((packed)) {
  char tag;
  int value;
} packed;

struct nested {
  short corners[3][2];
  packed tight;
  long count;
  char last;
};

kernel void nothing(void) {}

kernel void pointers(global float *out, constant float *in, local float *scratch) {
  scratch[1] = in[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[0] = scratch[0];
}

kernel void scalars(global long *out, char a, ushort b, int c, ulong d, float e, double f) {
  *out = a + b + c + d + (long)e + (long)f;
}

kernel void vectors(global float *out, char2 a, uchar3 b, float3 c, int4 d, double16 e) {
  *out = a.y + b.z + c.z + d.w + (float)e.sf;
}

kernel void structs(global double *out, mixed a, packed b, struct nested c) {
  *out = a.value + b.value + c.corners[2][1] + c.last;
}

kernel __attribute__((reqd_work_group_size(8, 4, 2))) void shaped(global int *out) { *out = 1; }
