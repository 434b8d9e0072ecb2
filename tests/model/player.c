// The life of what a player owns.
#include "model/player.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = WORDS * sizeof(uint32_t) };

static array *arrays_at(player *p, size_t s) {
  return p->arrays + BUFFERS + PLAIN_ARRAYS + s * ARRAYS_A_SITE;
}

static lane *lanes_at(player *p, size_t s) { return p->lanes + s * LANES_A_SITE; }

static void open_lane(player *p, lane *l) {
  size_t s = (size_t)(l - p->lanes) / LANES_A_SITE, slot = (size_t)(l - p->lanes) % LANES_A_SITE;
  *l = (lane){.site = s, .flags = slot == 1 ? WHR_QUEUE_OUT_OF_ORDER : 0};
  if (s < SHARED_SITES && slot < 2) {
    whr_queue_retain(l->queue = p->world->queues[s][slot]);
    return;
  }
  if (one_in(p, 2)) l->flags ^= WHR_QUEUE_OUT_OF_ORDER;
  if (one_in(p, 3)) l->flags |= WHR_QUEUE_PROFILING;
  l->queue = model_new_queue(&p->sites[s], l->flags);
}

static void close_lane(player *p, lane *l) {
  order_leave(p, l);
  whr_queue_release(l->queue);
}

static uint32_t *new_words(player *p, array *a) {
  uint32_t *words = malloc(BYTES);
  if (!words) abort();
  for (size_t i = 0; i < WORDS; i++) words[i] = a->expected[i] = (uint32_t)dice_roll(&p->dice);
  return words;
}

// False if it has no contents yet.
static bool open_buffer(player *p, array *a) {
  if (a < p->arrays + SHARED_BUFFERS) {
    whr_buffer_retain(a->buffer = p->world->buffers[a - p->arrays]);
    a->base = p->index * WORDS;
    return false;
  }
  static const uint64_t choices[] = {0, WHR_BUFFER_COPY_DATA, WHR_BUFFER_WRITE_BACK,
                                     WHR_BUFFER_WRITE_BACK | WHR_BUFFER_NO_CONTENTS};
  a->flags = choices[below(p, COUNT(choices))];
  whr_buffer_desc desc = {sizeof desc, BYTES, 0, a->flags ? new_words(p, a) : NULL, a->flags};
  MUST(p, whr_buffer_create(&desc, &a->buffer));
  if (a->flags & WHR_BUFFER_WRITE_BACK)
    a->memory = desc.host_data;
  else
    free(desc.host_data);
  return a->flags && !(a->flags & WHR_BUFFER_NO_CONTENTS);
}

static void open_memory(player *p, array *a) {
  a->site = (size_t)(a - arrays_at(p, 0)) / ARRAYS_A_SITE;
  const site *at = &p->sites[a->site];
  whr_device_info info = {.struct_size = sizeof info};
  MUST(p, whr_device_get_info(at->device, &info));
  size_t slot = (size_t)(a - arrays_at(p, a->site));
  a->kind = slot == 0 && (info.features & WHR_FEATURE_HOST_MEMORY)     ? WHR_MEMORY_HOST
            : slot == 1 && (info.features & WHR_FEATURE_SHARED_MEMORY) ? WHR_MEMORY_SHARED
                                                                       : WHR_MEMORY_DEVICE;
  MUST(p, whr_memory_alloc(at->context, a->kind == WHR_MEMORY_HOST ? NULL : at->device, a->kind,
                           BYTES << (one_in(p, 4) ? below(p, 12) : 0), 0, (void **)&a->memory));
}

static void open_array(player *p, array *a) {
  *a = (array){0};
  if (a < p->arrays + BUFFERS) {
    if (open_buffer(p, a)) return;
  } else if (a < arrays_at(p, 0)) {
    a->memory = new_words(p, a);
    return;
  } else {
    open_memory(p, a);
  }
  command fill = {FILL, {a, 0}, .count = WORDS, .salt = (uint32_t)dice_roll(&p->dice), .period = 1};
  command_submit(p, a->buffer ? p->lane : lanes_at(p, a->site) + below(p, LANES_A_SITE), &fill);
}

static void wait_for_uses(player *p, array *a) {
  order_wait(p, &a->writer);
  for (size_t r = 0; r < MAX_READERS; r++) order_wait(p, &a->readers[r]);
}

static bool is_used_elsewhere(const player *p, const array *a, const ticket *t) {
  return t->serial && (!t->lane || p->sites[t->lane->site].context != p->sites[a->site].context);
}

static void close_array(player *p, array *a) {
  if (a->buffer) {
    whr_buffer_release(a->buffer);
    if (a->memory) model_compare(p, "a write-back", a->memory, a->expected, WORDS);
    free(a->memory);
  } else if (a->kind == WHR_MEMORY_UNKNOWN) {
    wait_for_uses(p, a);
    free(a->memory);
  } else {
    // A free follows the commands of its own context, and a task of any context may use it.
    bool must_wait = is_used_elsewhere(p, a, &a->writer);
    for (size_t r = 0; r < MAX_READERS; r++) must_wait |= is_used_elsewhere(p, a, &a->readers[r]);
    if (must_wait) wait_for_uses(p, a);
    MUST(p, whr_memory_free(p->sites[a->site].context, a->memory));
  }
  order_forget(a);
  *a = (array){0};
}

static void open_site(player *p, size_t s) {
  if (s == OWN_SITE) {
    whr_device *device = p->world->devices[below(p, 2)];
    p->sites[s] = (site){model_new_context(p->world, 1, &device), device};
  } else {
    p->sites[s] = p->world->sites[s];
    whr_context_retain(p->sites[s].context);
  }
  for (size_t i = 0; i < LANES_A_SITE; i++) open_lane(p, lanes_at(p, s) + i);
  for (size_t i = 0; i < ARRAYS_A_SITE; i++) open_array(p, arrays_at(p, s) + i);
}

static void close_site(player *p, size_t s) {
  for (size_t i = 0; i < ARRAYS_A_SITE; i++) close_array(p, arrays_at(p, s) + i);
  whr_context_release(p->sites[s].context);
  for (size_t i = 0; i < LANES_A_SITE; i++) close_lane(p, lanes_at(p, s) + i);
}

void player_renew_array(player *p, array *a) {
  close_array(p, a);
  open_array(p, a);
}

void player_renew_lane(player *p, lane *l) {
  close_lane(p, l);
  open_lane(p, l);
}

void player_renew_site(player *p) {
  close_site(p, OWN_SITE);
  open_site(p, OWN_SITE);
}

void player_check(player *p, array *a) {
  uint32_t words[WORDS];
  const uint32_t *actual = words;
  model_trace(p, "  check of array %td", a - p->arrays);
  order_wait(p, &a->writer);
  if (a->buffer) {
    MUST(p, whr_buffer_read(a->buffer, a->base * sizeof *words, BYTES, words));
  } else if (a->kind == WHR_MEMORY_DEVICE) {
    whr_queue *queue = lanes_at(p, a->site)[below(p, LANES_A_SITE)].queue;
    whr_event *copied;
    MUST(p, whr_queue_copy(queue, words, a->memory, BYTES, 0, NULL, &copied));
    MUST(p, whr_event_wait(copied));
    whr_event_release(copied);
  } else {
    actual = a->memory;
  }
  model_compare(p, a->buffer ? "a buffer" : "an allocation", actual, a->expected, WORDS);
}

void player_begin(player *p) {
  pthread_mutex_init(&p->mutex, NULL);
  pthread_cond_init(&p->changed, NULL);
  p->site_count = p->world->options.churn ? SITES : SHARED_SITES;
  moves_choose_taste(p);
  p->lane = &p->lanes[p->taste.lanes[0]];
  if (p->world->options.churn) p->stamp = model_new_stamp(p->stamp_value = STAMPS + 1);
  for (size_t s = 0; s < p->site_count; s++) open_site(p, s);
  for (array *a = p->arrays; a < arrays_at(p, 0); a++) open_array(p, a);
}

void player_end(player *p) {
  moves_end_hold(p);
  for (array *a = p->arrays; a < arrays_at(p, p->site_count); a++) player_check(p, a);
  for (array *a = p->arrays; a < arrays_at(p, 0); a++) close_array(p, a);
  for (lane *l = p->lanes; l < lanes_at(p, p->site_count); l++) MUST(p, whr_queue_wait(l->queue));
  for (size_t s = 0; s < p->site_count; s++) close_site(p, s);
  whr_kernel_release(p->stamp);

  pthread_mutex_lock(&p->mutex);
  while (p->live_tasks) pthread_cond_wait(&p->changed, &p->mutex);
  pthread_mutex_unlock(&p->mutex);
  pthread_cond_destroy(&p->changed);
  pthread_mutex_destroy(&p->mutex);
}
