// All that a player may do next.
#include "model/player.h"

#include <string.h>

enum { WORD = sizeof(uint32_t), LONGEST_HOLD = 16 };

static void submit(player *p, command_kind kind) {
  command c = command_choose(p, p->lane, kind, false);
  command_submit(p, p->lane, &c);
}

static void launch(player *p) { submit(p, LAUNCH); }
static void stamp(player *p) { submit(p, STAMP); }
static void copy(player *p) { submit(p, COPY); }
static void fill(player *p) { submit(p, FILL); }
static void staged(player *p) { submit(p, STAGED); }
static void task(player *p) { submit(p, TASK); }
static void touch(player *p) { submit(p, TOUCH); }
static void barrier(player *p) { order_barrier(p, p->lane, NULL); }

// A loop, which is what the shortcuts are for. A long one passes a stream's checkpoint.
static void repeat(player *p) {
  command c = command_choose(p, p->lane, LAUNCH, false);
  for (size_t left = 2 + below(p, one_in(p, 16) ? 140 : 4); left; left--, c.salt++)
    command_submit(p, p->lane, &c);
}

static void replay(player *p) {
  command commands[2];
  size_t count = 1 + below(p, COUNT(commands));
  for (size_t i = 0; i < count; i++)
    commands[i] = command_choose(p, p->lane, (command_kind)below(p, TASK), true);
  command_replay(p, p->lane, commands, count, 1 + below(p, 3));
}

static void begin_hold(player *p) {
  p->hold.moves_left = 1 + below(p, LONGEST_HOLD);
  p->hold.serial = p->serial;
}

static void block_task(player *p) {
  command c = command_choose(p, p->lane, TASK, false);
  c.gate = p->gates_opened + 1;
  begin_hold(p);
  command_submit(p, p->lane, &c);
}

// It writes at its end, so a command that has not waited for it gets the old words.
static void map(player *p) {
  array *a = &p->arrays[below(p, BUFFERS)];
  size_t count = 1 + below(p, WORDS), first = below(p, WORDS - count + 1);
  whr_access access = {a->buffer, (a->base + first) * WORD, count * WORD,
                       (whr_access_mode)(WHR_ACCESS_READ + below(p, 3)), true};
  model_trace(p, "  %zu words of array %td at %zu, mode %d", count, a - p->arrays, first,
              (int)access.mode);
  MUST(p, whr_buffer_map(&access, (void **)&p->hold.address, &p->hold.mapping));
  p->hold.count = count;
  p->hold.reads = access.mode != WHR_ACCESS_OVERWRITE;
  p->hold.writes = access.mode != WHR_ACCESS_READ;
  uint32_t *expected = a->expected + first;
  if (p->hold.reads) model_compare(p, "a mapping", p->hold.address, expected, count);
  memcpy(p->hold.before, expected, count * WORD);
  for (size_t i = 0; p->hold.writes && i < count; i++) expected[i] = (uint32_t)dice_roll(&p->dice);
  memcpy(p->hold.after, expected, count * WORD);
  begin_hold(p);
  if (one_in(p, 2)) moves_end_hold(p);
}

void moves_end_hold(player *p) {
  if (!is_holding(p)) return;
  model_trace(p, "  end of the hold");
  p->hold.moves_left = 0;
  if (!p->hold.mapping) {
    pthread_mutex_lock(&p->mutex);
    p->gates_opened++;
    pthread_cond_broadcast(&p->changed);
    pthread_mutex_unlock(&p->mutex);
    return;
  }
  if (p->hold.reads)
    model_compare(p, "a mapping at its end", p->hold.address, p->hold.before, p->hold.count);
  if (p->hold.writes) memcpy(p->hold.address, p->hold.after, p->hold.count * WORD);
  whr_buffer_unmap(p->hold.mapping);
  p->hold.mapping = NULL;
}

static array *any_array(player *p) {
  if (below(p, 4) < p->taste.buffer_share) return &p->arrays[below(p, BUFFERS)];
  return &p->arrays[BUFFERS + below(p, PLAIN_ARRAYS + p->site_count * ARRAYS_A_SITE)];
}

static void check(player *p) { player_check(p, any_array(p)); }

// Also during a hold: an event from before it must not wait for the commands behind it.
static void ask_event(player *p) {
  const array *a = any_array(p);
  const ticket *t = &a->writer;
  if (!t->event) return;
  bool finished = (!is_holding(p) || t->serial <= p->hold.serial) && one_in(p, 2);
  if (finished && t->lane && (t->lane->flags & WHR_QUEUE_PROFILING)) {
    whr_event_profile times = {.struct_size = sizeof times};
    MUST(p, whr_event_get_profile(t->event, &times));
    if (times.submit > times.start || times.start > times.end)
      model_fail(p, "a profile runs backwards");
  } else {
    MUST(p, finished ? whr_event_wait(t->event) : whr_event_query(t->event, &finished));
  }
  if (finished && a->kind != WHR_MEMORY_DEVICE)
    model_compare(p, "a finished command's result", a->memory, a->expected, WORDS);
}

static void check_lane(player *p) {
  for (const array *a = p->arrays; a < p->arrays + ARRAYS; a++)
    if (a->writer.lane == p->lane && a->kind != WHR_MEMORY_DEVICE)
      model_compare(p, "an idle queue's result", a->memory, a->expected, WORDS);
}

static void wait_queue(player *p) {
  MUST(p, whr_queue_wait(p->lane->queue));
  check_lane(p);
}

static void ask_queue(player *p) {
  bool idle = false;
  whr_queue *queue = p->lane->queue;
  MUST(p, one_in(p, 2) ? whr_queue_flush(queue) : whr_queue_query(queue, &idle));
  if (idle) check_lane(p);
}

static void renew_array(player *p) { player_renew_array(p, any_array(p)); }
static void renew_lane(player *p) { player_renew_lane(p, p->lane); }
static void trim(player *p) { MUST(p, whr_memory_trim(p->sites[p->lane->site].context)); }

static void evict(player *p) {
  whr_context *context = p->sites[p->lane->site].context;
  MUST(p, one_in(p, 2) ? whr_context_evict_all(context, NULL)
                       : whr_context_evict_kernel(context, NULL, p->world->mix, NULL));
}

static void renew_image(player *p) {
  whr_kernel_release(p->stamp);
  p->stamp = model_new_stamp(p->stamp_value = STAMPS + 1 + (uint32_t)below(p, 8));
}

enum { BLOCKS = 1, CHURNS = 2 };

static const struct {
  const char *name;
  void (*make)(player *p);
  size_t weight;
  unsigned traits;
} moves[] = {
#define MOVE(make, weight, traits) {#make, make, weight, traits}
    MOVE(launch, 60, 0),
    MOVE(stamp, 10, 0),
    MOVE(copy, 30, 0),
    MOVE(fill, 10, 0),
    MOVE(staged, 8, 0),
    MOVE(task, 12, 0),
    MOVE(touch, 6, 0),
    MOVE(barrier, 4, 0),
    MOVE(repeat, 6, 0),
    MOVE(replay, 3, 0),
    MOVE(block_task, 4, BLOCKS),
    MOVE(map, 10, BLOCKS),
    MOVE(check, 12, BLOCKS),
    MOVE(ask_event, 16, 0),
    MOVE(wait_queue, 4, BLOCKS),
    MOVE(ask_queue, 6, 0),
    MOVE(renew_array, 6, BLOCKS),
    MOVE(renew_lane, 2, 0),
    MOVE(trim, 1, 0),
    MOVE(evict, 2, CHURNS),
    MOVE(renew_image, 1, CHURNS),
    MOVE(player_renew_site, 1, CHURNS | BLOCKS),
#undef MOVE
};
_Static_assert(COUNT(moves) <= MAX_MOVES, "a taste has a weight for each move");

void moves_choose_taste(player *p) {
  taste *t = &p->taste;
  for (size_t m = 0; m < COUNT(moves); m++) {
    size_t factor = m && one_in(p, 3) ? 0 : 1 + below(p, 3);
    if ((moves[m].traits & CHURNS) && !p->world->options.churn) factor = 0;
    t->total_weight += t->weights[m] = moves[m].weight * factor;
  }
  t->lane_count = 1 + below(p, one_in(p, 2) ? 2 : COUNT(t->lanes));
  for (size_t i = 0; i < t->lane_count; i++) t->lanes[i] = below(p, p->site_count * LANES_A_SITE);
  t->switch_odds = (size_t)1 << below(p, 5);
  t->drop_odds = (size_t)1 << below(p, 4);
  t->whole_odds = (size_t)1 << below(p, 4);
  t->buffer_share = below(p, 5);
}

static size_t choose_move(player *p) {
  for (;;) {
    size_t m = 0;
    for (size_t at = below(p, p->taste.total_weight); at >= p->taste.weights[m]; m++)
      at -= p->taste.weights[m];
    if (!is_holding(p) || !(moves[m].traits & BLOCKS)) return m;
  }
}

void moves_make_one(player *p) {
  if (p->hold.moves_left == 1) moves_end_hold(p);
  if (is_holding(p)) p->hold.moves_left--;
  if (one_in(p, p->taste.switch_odds))
    p->lane = &p->lanes[p->taste.lanes[below(p, p->taste.lane_count)]];
  size_t m = choose_move(p);
  model_trace(p, "move %zu: %s, at lane %td", p->move, moves[m].name, p->lane - p->lanes);
  moves[m].make(p);
}
