// What the model's files share.
#ifndef WHR_TESTS_MODEL_PLAYER_H
#define WHR_TESTS_MODEL_PLAYER_H

#include "mock/dice.h"
#include "model/model.h"

#include <pthread.h>
#include <stdatomic.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
  WORDS = 32, ///< of every array
  SHARED_SITES = 3,
  OWN_SITE = SHARED_SITES,
  SITES,
  LANES_A_SITE = 3, ///< the world's in-order and out-of-order queues, and one of the player's own
  SHARED_BUFFERS = 2,
  BUFFERS = SHARED_BUFFERS + 2,
  ARRAYS_A_SITE = 4,
  PLAIN_ARRAYS = 2,
  ARRAYS = BUFFERS + PLAIN_ARRAYS + SITES * ARRAYS_A_SITE,
  STAMPS = 6,
  MAX_READERS = 3,
  MAX_MOVES = 24
};

typedef struct site {
  whr_context *context;
  whr_device *device;
} site;

/// Fixed while anyone plays.
struct model_world {
  model_options options;
  whr_device *devices[2];   ///< may be one device twice
  site sites[SHARED_SITES]; ///< the first two are of one context
  whr_queue *queues[SHARED_SITES][2];
  whr_buffer *buffers[SHARED_BUFFERS];
  whr_kernel *mix, *stamps[STAMPS]; ///< `stamps[i]` adds i + 1
};

typedef struct lane {
  whr_queue *queue;
  size_t site;
  uint64_t flags;
  uint64_t barrier; ///< the serial of the player's last
} lane;

/// An earlier command. One without an event can only be followed by way of its queue.
typedef struct ticket {
  uint64_t serial; ///< 0 if there is none to follow
  lane *lane;      ///< NULL once the player has released that queue
  whr_event *event;
} ticket;

/// A buffer, whose order is the runtime's business, or memory, whose order is the player's.
typedef struct array {
  whr_buffer *buffer;
  size_t base;          ///< of the player's slice of the buffer, in words
  uint64_t flags;       ///< of the buffer
  uint32_t *memory;     ///< for a buffer, its `host_data`
  whr_memory_kind kind; ///< `WHR_MEMORY_UNKNOWN` for ordinary memory and buffers
  size_t site;
  ticket writer, readers[MAX_READERS];
  uint32_t expected[WORDS];
} array;

typedef struct operand {
  array *array; ///< or NULL
  size_t first;
} operand;

typedef enum command_kind { LAUNCH, STAMP, COPY, FILL, STAGED, TASK, TOUCH } command_kind;

/// out = out * keep + in + salt, or a special case of that.
typedef struct command {
  command_kind kind;
  operand out, in;
  size_t count;
  uint32_t keep, salt;
  size_t period;      ///< of a fill: word i gets salt + i % period
  whr_kernel *kernel; ///< of a stamp
  uint64_t gate;      ///< a task blocks until the player has opened so many
} command;

/// What a seed likes. Leaving things out lets the rest reach the runtime's shortcuts.
typedef struct taste {
  size_t weights[MAX_MOVES], total_weight;
  size_t lanes[SITES * LANES_A_SITE], lane_count;
  size_t switch_odds, drop_odds, whole_odds, buffer_share;
} taste;

typedef struct player {
  model_world *world;
  size_t index;
  uint64_t seed, dice;
  size_t move;
  taste taste;

  size_t site_count;
  site sites[SITES];
  lane lanes[SITES * LANES_A_SITE], *lane;
  array arrays[ARRAYS];
  whr_kernel *stamp; ///< of an image of its own, or NULL
  uint32_t stamp_value;
  uint64_t serial;

  /// While it holds a mapping or blocks a task, it waits only for commands from before.
  struct {
    size_t moves_left; ///< 0 if there is no hold
    uint64_t serial;
    whr_mapping *mapping;
    uint32_t *address;
    size_t count;
    bool reads, writes;
    uint32_t before[WORDS], after[WORDS];
  } hold;

  pthread_mutex_t mutex; // guards these, which tasks use
  pthread_cond_t changed;
  uint64_t gates_opened;
  size_t live_tasks;
} player;

// report.c

_Noreturn __attribute__((format(printf, 2, 3))) void model_fail(const player *p, const char *format,
                                                                ...);
__attribute__((format(printf, 2, 3))) void model_trace(const player *p, const char *format, ...);
void model_compare(const player *p, const char *what, const uint32_t *actual,
                   const uint32_t *expected, size_t count);

/// `p` may be NULL.
#define MUST(p, call)                                                                              \
  do {                                                                                             \
    if ((call) != WHR_OK) model_fail(p, "%s: %s", #call, whr_last_error());                        \
  } while (0)

// world.c

whr_context *model_new_context(const model_world *world, size_t count, whr_device *const *devices);
whr_queue *model_new_queue(const site *at, uint64_t flags);
whr_kernel *model_new_stamp(uint32_t value);

// player.c

static inline size_t below(player *p, size_t limit) { return dice_below(&p->dice, limit); }
static inline bool one_in(player *p, size_t odds) { return dice_one_in(&p->dice, odds); }
static inline bool is_holding(const player *p) { return p->hold.moves_left != 0; }

void player_begin(player *p);
void player_end(player *p);

/// These release something with its commands unfinished, and make another in its place.
void player_renew_array(player *p, array *a);
void player_renew_lane(player *p, lane *l);
void player_renew_site(player *p);

/// Waits for the array's writers, and compares it.
void player_check(player *p, array *a);

// order.c

typedef struct deps {
  size_t count;
  whr_event *events[4 * (MAX_READERS + 1)];
} deps;

/// Makes the lane's next command follow the commands whose use of `a` conflicts with its own.
void order_after(player *p, lane *l, array *a, bool writes, deps *out_deps);
void order_note(player *p, lane *l, array *a, bool writes, whr_event *event);
void order_barrier(player *p, lane *l, whr_event **out_event);
void order_wait(player *p, const ticket *t);

/// Gives the lane's tickets events, so that its queue can go.
void order_leave(player *p, lane *l);
void order_forget(array *a);

// command.c

/// One that can run on `l`. With `recordable` it can also be a node of a graph.
command command_choose(player *p, const lane *l, command_kind kind, bool recordable);
void command_submit(player *p, lane *l, const command *c);
/// Records them, and replays that `times` times.
void command_replay(player *p, lane *l, const command *commands, size_t count, size_t times);

// moves.c

void moves_choose_taste(player *p);
void moves_make_one(player *p);
void moves_end_hold(player *p);

#endif
