// Random uses of the caches against a plain list for each context, on the mock.
#include "mock/dice.h"
#include "model/seeds.h"
#include "runtime/support.h"

enum { IMAGES = 8, CONTEXTS = 2, DEVICES = 2, QUEUES = 2, MOVES = 400 };
enum { PLAIN, OTHER, SHAPES }; // the two kinds of `test_stamped`, which differ in size

typedef struct image {
  whr_image *handle;
  whr_kernel *kernels[2]; // of one program; `stamp` twice if it is OTHER
  uint32_t stamp;
  size_t shape;
} image;

typedef struct entry {
  const image *image;
  size_t device, pins;
} entry;

typedef struct cache {
  station stations[DEVICES][QUEUES];
  uint32_t expected[DEVICES][QUEUES];
  size_t device_count;
  entry list[IMAGES * DEVICES]; // the least recently used first
  whr_cache_limits limits;
  whr_cache_stats stats; // `programs` is the list's length
} cache;

static uint64_t dice;
static image images[IMAGES];
static cache caches[CONTEXTS];
static size_t costs[SHAPES], builds;

static size_t below(size_t limit) { return dice_below(&dice, limit); }
static whr_context *context_of(const cache *c) { return c->stations[0][0].context; }

// The reference.

static entry take_out(cache *c, size_t at) {
  entry taken = c->list[at];
  memmove(c->list + at, c->list + at + 1, (--c->stats.programs - at) * sizeof taken);
  c->stats.bytes -= costs[taken.image->shape];
  return taken;
}

static void trim(cache *c) {
  for (size_t at = 0; at + 1 < c->stats.programs;) {
    if (c->stats.programs <= c->limits.max_programs && c->stats.bytes <= c->limits.max_bytes)
      return;
    if (c->list[at].pins) {
      at++;
    } else {
      take_out(c, at);
      c->stats.evictions++;
    }
  }
}

static size_t find(const cache *c, const image *i, size_t device) {
  size_t at = 0;
  while (at < c->stats.programs && (c->list[at].image != i || c->list[at].device != device)) at++;
  return at;
}

static void use(cache *c, const image *i, size_t device, bool pin) {
  size_t at = find(c, i, device);
  bool hit = at < c->stats.programs;
  entry used = hit ? take_out(c, at) : (entry){i, device, 0};
  used.pins += pin;
  c->list[c->stats.programs++] = used;
  c->stats.bytes += costs[i->shape];
  c->stats.hits += hit;
  if (hit) return;
  c->stats.misses++;
  c->stats.builds++;
  builds++;
  trim(c);
  if (c->stats.programs > c->stats.peak_programs) c->stats.peak_programs = c->stats.programs;
}

// A NULL image and a device of DEVICES match all.
static size_t drop(cache *c, const image *i, size_t device, bool is_eviction) {
  size_t before = c->stats.programs;
  for (size_t at = before; at--;) {
    const entry *e = &c->list[at];
    if ((!i || e->image == i) && (device == DEVICES || e->device == device) &&
        !(is_eviction && e->pins))
      take_out(c, at);
  }
  if (is_eviction) c->stats.evictions += before - c->stats.programs;
  return before - c->stats.programs;
}

static void compare(const cache *c) {
  whr_cache_stats actual = cache_of(c->stations[0]);
  size_t pinned = 0;
  for (size_t at = 0; at < c->stats.programs; at++) pinned += c->list[at].pins != 0;
  assert_int_equal(actual.hits, c->stats.hits);
  assert_int_equal(actual.misses, c->stats.misses);
  assert_int_equal(actual.builds, c->stats.builds);
  assert_int_equal(actual.evictions, c->stats.evictions);
  assert_int_equal(actual.programs, c->stats.programs);
  assert_int_equal(actual.bytes, c->stats.bytes);
  assert_int_equal(actual.pinned, pinned);
  assert_int_equal(actual.peak_programs, c->stats.peak_programs);
  assert_int_equal(mock->calls(MOCK_PROGRAM_BUILD), builds);
}

// The moves.

static void open_image(image *i, size_t shape) {
  *i = (image){.stamp = 1 + (uint32_t)below(1000), .shape = shape};
  size_t size;
  void *data = test_stamped(i->stamp, shape == OTHER, &size);
  i->handle = new_image(data, size, NULL);
  free(data);
  i->kernels[0] = new_kernel(i->handle, "stamp");
  i->kernels[1] = new_kernel(i->handle, shape == OTHER ? "stamp" : "stamp_add");
}

static void close_image(image *i) {
  whr_image_release(i->handle);
  for (size_t k = 0; k < 2; k++) whr_kernel_release(i->kernels[k]);
  for (cache *c = caches; c < caches + CONTEXTS; c++) drop(c, i, DEVICES, false);
}

static void set_limits(cache *c) {
  c->limits = (whr_cache_limits){sizeof c->limits, below(4) ? 1 + below(6) : WHR_UNLIMITED,
                                 below(2) ? 1 + below(6 * costs[PLAIN]) : WHR_UNLIMITED};
  OK(whr_context_set_cache_limits(context_of(c), &c->limits));
  trim(c);
}

static void open_queue(station *at, size_t index) {
  whr_queue_desc desc = {sizeof desc, at->device, index ? WHR_QUEUE_OUT_OF_ORDER : 0};
  OK(whr_queue_create(at->context, &desc, &at->queue));
}

static void open_cache(cache *c) {
  *c = (cache){.device_count = 1 + below(DEVICES)};
  whr_device *devices[DEVICES] = {device_at(0), device_at(1)};
  whr_context *context;
  OK(whr_context_create(&(whr_context_desc){sizeof(whr_context_desc), c->device_count, devices},
                        &context));
  for (size_t d = 0; d < c->device_count; d++)
    for (size_t q = 0; q < QUEUES; q++) {
      station *at = &c->stations[d][q];
      *at = (station){.context = context, .device = devices[d]};
      open_queue(at, q);
      at->slots = new_memory(at, WHR_MEMORY_HOST, sizeof *at->slots);
      *at->slots = 0;
    }
  set_limits(c);
}

static void close_cache(cache *c) {
  whr_context_release(context_of(c));
  for (size_t d = 0; d < c->device_count; d++)
    for (size_t q = 0; q < QUEUES; q++) whr_queue_release(c->stations[d][q].queue);
}

static void launch(cache *c, const image *i, size_t k, size_t d) {
  size_t q = below(QUEUES);
  const station *at = &c->stations[d][q];
  if (q) OK(whr_queue_barrier(at->queue, 0, NULL, NULL));
  if (i->shape == PLAIN)
    OK(launch_stamp(at, i->kernels[k], 0));
  else
    OK(whr_queue_launch(at->queue,
                        LAUNCH(i->kernels[k], ONE_ITEM, VALUE(uint32_t, 0),
                               whr_arg_pointer(at->slots), VALUE(uint32_t, 0)),
                        0, NULL, NULL));
  c->expected[d][q] = i->stamp + (i->shape == PLAIN && k ? c->expected[d][q] : 0);
  use(c, i, d, false);
}

// Every launch ran its own image's code, and once they have finished only cached programs live.
static void settle(void) {
  size_t cached = 0;
  for (cache *c = caches; c < caches + CONTEXTS; c++) {
    for (size_t d = 0; d < c->device_count; d++)
      for (size_t q = 0; q < QUEUES; q++) {
        OK(whr_queue_wait(c->stations[d][q].queue));
        assert_int_equal(*c->stations[d][q].slots, c->expected[d][q]);
      }
    cached += c->stats.programs;
  }
  assert_int_equal(mock->live(MOCK_PROGRAM), cached);
}

static void unpin(cache *c, const image *i, whr_kernel *kernel, size_t d) {
  size_t at = find(c, i, d);
  whr_status status = whr_context_unpin_kernel(context_of(c), c->stations[d]->device, kernel);
  if (at < c->stats.programs && c->list[at].pins) {
    OK(status);
    c->list[at].pins--;
  } else {
    FAILS(status, INVALID_VALUE, "not pinned");
  }
  trim(c);
}

static void evict(cache *c, const image *i, whr_kernel *kernel, size_t d) {
  size_t count, how = below(8);
  if (how == 0)
    OK(whr_context_evict_all(context_of(c), &count));
  else if (how < 4)
    OK(whr_context_evict_image(context_of(c), i->handle, &count));
  else
    OK(whr_context_evict_kernel(context_of(c), c->stations[d]->device, kernel, &count));
  assert_int_equal(count, drop(c, how ? i : NULL, how < 4 ? DEVICES : d, true));
}

static void make_move(void) {
  cache *c = &caches[below(4) == 0];
  image *i = &images[below(1 + below(IMAGES))];
  size_t k = below(2), d = below(c->device_count), move = below(100);
  whr_kernel *kernel = i->kernels[k];
  if (move < 66) {
    for (size_t left = 1 + below(2); left; left--) launch(c, i, k, d);
  } else if (move < 70) {
    OK(whr_context_warm_kernel(context_of(c), NULL, kernel));
    for (d = 0; d < c->device_count; d++) use(c, i, d, false);
  } else if (move < 74) {
    OK(whr_context_pin_kernel(context_of(c), c->stations[d]->device, kernel));
    use(c, i, d, true);
  } else if (move < 82) {
    unpin(c, i, kernel, d);
  } else if (move < 86) {
    evict(c, i, kernel, d);
  } else if (move < 90) {
    set_limits(c);
  } else if (move < 92) {
    whr_image_unregister(i->handle);
    for (c = caches; c < caches + CONTEXTS; c++) drop(c, i, DEVICES, false);
  } else if (move < 94) {
    close_image(i);
    open_image(i, below(SHAPES));
  } else if (move < 95) {
    close_cache(c);
    open_cache(c);
  } else if (move < 96) {
    OK(whr_queue_wait(c->stations[d][k].queue));
    whr_queue_release(c->stations[d][k].queue);
    open_queue(&c->stations[d][k], k);
  } else {
    settle();
  }
}

static void measure_costs(void) {
  station at = open_station(0, 1);
  for (size_t shape = 0; shape < SHAPES; shape++) {
    open_image(images, shape);
    OK(whr_context_warm_kernel(at.context, NULL, images->kernels[0]));
    costs[shape] = cache_of(&at).bytes;
    close_image(images);
  }
  close_station(&at);
  assert_int_not_equal(costs[PLAIN], costs[OTHER]);
}

static void play(uint64_t seed) {
  dice = seed;
  builds = 0;
  mock->reset();
  mock->shuffle(seed, below(2) * 5);
  for (image *i = images; i < images + IMAGES; i++) open_image(i, below(SHAPES));
  for (cache *c = caches; c < caches + CONTEXTS; c++) open_cache(c);
  for (size_t move = 0; move < MOVES; move++) {
    make_move();
    for (cache *c = caches; c < caches + CONTEXTS; c++) compare(c);
  }
  settle();
  for (image *i = images; i < images + IMAGES; i++) close_image(i);
  assert_int_equal(mock->live(MOCK_PROGRAM), 0);
  for (cache *c = caches; c < caches + CONTEXTS; c++) close_cache(c);
  expect_mock_empty();
}

DEFINE_TEST(caches_act_as_plain_lru_lists) {
  mock = mock_open();
  measure_costs();
  for_each_seed(40, play);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(caches_act_as_plain_lru_lists)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
