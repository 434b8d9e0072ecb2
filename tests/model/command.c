// Choosing a command, giving it to the runtime, and doing it to the expected words.
#include "model/player.h"

#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint32_t), MAX_PERIOD = 3 };

static const char *const kind_names[] = {"launch", "stamp", "copy", "fill",
                                         "staged", "task",  "touch"};

static bool can_use(const player *p, const lane *l, command_kind kind, const array *a) {
  if (a->buffer) return true;
  if (!a->memory || kind == TOUCH) return false;
  if (kind == TASK) return a->kind != WHR_MEMORY_DEVICE;
  if (a->kind == WHR_MEMORY_UNKNOWN) return kind == COPY;
  const site *own = &p->sites[a->site], *here = &p->sites[l->site];
  return own->context == here->context &&
         (kind == COPY || a->kind == WHR_MEMORY_HOST || own->device == here->device);
}

static operand choose_operand(player *p, const lane *l, const command *c, bool recordable) {
  for (;;) {
    bool wants_buffer = c->kind == TOUCH || below(p, 4) < p->taste.buffer_share;
    array *a = &p->arrays[wants_buffer ? below(p, BUFFERS) : BUFFERS + below(p, ARRAYS - BUFFERS)];
    // Nobody may map a buffer during its recording, and a graph would put off a write-back.
    if (recordable && a->buffer && (a < p->arrays + SHARED_BUFFERS || a->memory)) {
      if (!one_in(p, 4)) continue;
      a = &p->arrays[BUFFERS + below(p, ARRAYS - BUFFERS)];
    }
    if (can_use(p, l, c->kind, a)) return (operand){a, below(p, WORDS - c->count + 1)};
  }
}

static bool clash(const command *c) {
  if (c->in.array != c->out.array) return false;
  if (c->in.first == c->out.first) return c->kind == COPY;
  return c->in.first < c->out.first + c->count && c->out.first < c->in.first + c->count;
}

command command_choose(player *p, const lane *l, command_kind kind, bool recordable) {
  command c = {kind, .count = one_in(p, p->taste.whole_odds) ? WORDS : 1 + below(p, WORDS / 2)};
  if (kind != COPY && kind != TOUCH) c.salt = (uint32_t)dice_roll(&p->dice);
  if (kind == FILL) {
    c.period = 1 + below(p, c.count < MAX_PERIOD ? c.count : MAX_PERIOD);
    if (c.period == 2 && p->world->options.no_kernels) c.period = 1; // CUDA's takes a kernel
    c.count -= c.count % c.period;
  } else if (kind == STAMP) {
    size_t pick = below(p, p->world->options.churn ? STAMPS + 1 : 1);
    c.kernel = pick < STAMPS ? p->world->stamps[pick] : p->stamp;
    c.salt = pick < STAMPS ? (uint32_t)pick + 1 : p->stamp_value;
    c.count = c.keep = 1;
  } else if (kind == TOUCH) {
    c.keep = 1;
  } else if (kind != COPY && (p->world->options.no_kernels || !one_in(p, 4))) {
    c.keep = 31;
  }
  c.out = choose_operand(p, l, &c, recordable);
  if (kind == FILL || kind == STAMP || kind == TOUCH) return c;
  do c.in = choose_operand(p, l, &c, recordable);
  while (clash(&c));
  return c;
}

static void compute(const command *c, uint32_t *out, const uint32_t *in) {
  for (size_t i = 0; i < c->count; i++)
    out[i] = (c->keep ? out[i] * c->keep : 0) + (in ? in[i] : 0) + c->salt +
             (c->period ? (uint32_t)(i % c->period) : 0);
}

static uint32_t *expected_of(operand o) { return o.array ? o.array->expected + o.first : NULL; }

static void apply(const player *p, const command *c) {
  bool is_kernel = c->kind == LAUNCH || c->kind == STAMP || c->kind == STAGED;
  if (!is_kernel || !p->world->options.no_kernels)
    compute(c, expected_of(c->out), expected_of(c->in));
}

typedef struct task {
  player *player;
  command command;
  uint32_t *out, *in;
  uint32_t expected_out[WORDS], expected_in[WORDS];
} task;

static const char *run_task(void *argument) {
  task *t = argument;
  player *p = t->player;
  const command *c = &t->command;
  if (c->gate) {
    pthread_mutex_lock(&p->mutex);
    while (p->gates_opened < c->gate) pthread_cond_wait(&p->changed, &p->mutex);
    pthread_mutex_unlock(&p->mutex);
  }
  model_compare(p, "a task's input", t->in, t->expected_in, c->count);
  if (c->keep) model_compare(p, "a task's output", t->out, t->expected_out, c->count);
  compute(c, t->out, t->in);
  return NULL;
}

static void dispose_task(void *argument) {
  player *p = ((task *)argument)->player;
  free(argument);
  pthread_mutex_lock(&p->mutex);
  if (--p->live_tasks == 0) pthread_cond_broadcast(&p->changed);
  pthread_mutex_unlock(&p->mutex);
}

static whr_host_task new_task(player *p, const command *c, uint32_t *out, uint32_t *in) {
  task *t = malloc(sizeof *t);
  if (!t) abort();
  *t = (task){p, *c, out, .in = in};
  memcpy(t->expected_out, expected_of(c->out), c->count * WORD);
  memcpy(t->expected_in, expected_of(c->in), c->count * WORD);
  pthread_mutex_lock(&p->mutex);
  p->live_tasks++;
  pthread_mutex_unlock(&p->mutex);
  return (whr_host_task){sizeof(whr_host_task), run_task, dispose_task, t};
}

/// A submission, with all that it points to.
typedef struct parcel {
  whr_submission submission;
  whr_step steps[2];
  whr_access accesses[2];
  whr_launch launch;
  whr_arg args[4];
  whr_host_task task;
  uint32_t pattern[MAX_PERIOD];
  void *scratch;
} parcel;

static uint32_t *reach(player *p, whr_queue *queue, const command *c, operand o,
                       whr_access_mode mode, parcel *to) {
  const array *a = o.array;
  if (!a) return NULL;
  if (!a->buffer) return a->memory + o.first;
  size_t first = o.first, count = c->count;
  if (mode != WHR_ACCESS_OVERWRITE && one_in(p, 4)) first = 0, count = WORDS;
  bool on_host = c->kind == TASK || (c->kind == TOUCH && one_in(p, 2));
  to->accesses[to->submission.access_count++] =
      (whr_access){a->buffer, (a->base + first) * WORD, count * WORD, mode, on_host};
  uint32_t *base;
  MUST(p, whr_buffer_get_address(a->buffer, on_host ? NULL : queue, (void **)&base));
  return base + a->base + o.first;
}

static whr_step copy_step(void *out, const void *in, size_t count) {
  return (whr_step){WHR_STEP_COPY, {.copy = {out, in, count * WORD}}};
}

static whr_step launch_step(player *p, const command *c, void *out, const void *in, parcel *to) {
  static const uint32_t zero = 0;
  // One size of group, as some drivers compile for each.
  to->launch =
      (whr_launch){sizeof to->launch, p->world->mix, {1, {c->count}, {1}, {0}}, 4, to->args};
  to->args[0] = whr_arg_pointer(out);
  to->args[1] = whr_arg_pointer(in);
  to->args[2] = whr_arg_value(&c->keep, WORD);
  to->args[3] = whr_arg_value(&c->salt, WORD);
  if (c->kind == STAMP) {
    to->launch.kernel = c->kernel;
    to->launch.arg_count = 2;
    to->args[1] = whr_arg_value(&zero, WORD);
  }
  return (whr_step){WHR_STEP_LAUNCH, {.launch = &to->launch}};
}

static void pack(player *p, const site *at, whr_queue *queue, const command *c, parcel *to) {
  to->submission = (whr_submission){sizeof to->submission, 1, to->steps, .accesses = to->accesses};
  whr_access_mode mode = !c->keep && !one_in(p, 4) ? WHR_ACCESS_OVERWRITE : WHR_ACCESS_WRITE;
  if (c->kind == TOUCH && one_in(p, 2)) mode = WHR_ACCESS_READ;
  uint32_t *out = reach(p, queue, c, c->out, mode, to);
  uint32_t *in = reach(p, queue, c, c->in, WHR_ACCESS_READ, to);
  switch (c->kind) {
  case LAUNCH:
  case STAMP: to->steps[0] = launch_step(p, c, out, in, to); break;
  case COPY: to->steps[0] = copy_step(out, in, c->count); break;
  case FILL:
    for (uint32_t i = 0; i < c->period; i++) to->pattern[i] = c->salt + i;
    to->steps[0] = (whr_step){WHR_STEP_FILL,
                              {.fill = {out, to->pattern, c->period * WORD, c->count / c->period}}};
    break;
  case STAGED:
    MUST(p, whr_memory_alloc(at->context, at->device, WHR_MEMORY_DEVICE, c->count * WORD, 0,
                             &to->scratch));
    to->steps[0] = copy_step(to->scratch, in, c->count);
    to->steps[1] = launch_step(p, c, out, to->scratch, to);
    to->submission.step_count = 2;
    to->submission.scratch_count = 1;
    to->submission.scratch = &to->scratch;
    break;
  case TASK:
    to->task = new_task(p, c, out, in);
    to->steps[0] = (whr_step){WHR_STEP_HOST_TASK, {.host_task = &to->task}};
    break;
  case TOUCH: to->submission.step_count = 0; break;
  }
}

static whr_status submit_alone(whr_queue *queue, const whr_step *step, const deps *after,
                               whr_event **out_event) {
  switch (step->kind) {
  case WHR_STEP_LAUNCH:
    return whr_queue_launch(queue, step->as.launch, after->count, after->events, out_event);
  case WHR_STEP_COPY:
    return whr_queue_copy(queue, step->as.copy.destination, step->as.copy.source,
                          step->as.copy.size, after->count, after->events, out_event);
  case WHR_STEP_FILL:
    return whr_queue_fill(queue, step->as.fill.destination, step->as.fill.pattern,
                          step->as.fill.pattern_size, step->as.fill.count, after->count,
                          after->events, out_event);
  default:
    return whr_queue_host_task(queue, step->as.host_task, after->count, after->events, out_event);
  }
}

static void send(player *p, const lane *l, whr_queue *queue, const command *c, const deps *after,
                 whr_event **out_event) {
  model_trace(p, "  %s on lane %td: %zu words to array %td at %zu from %td at %zu, %zu deps, %s",
              kind_names[c->kind], l - p->lanes, c->count, c->out.array - p->arrays, c->out.first,
              c->in.array ? c->in.array - p->arrays : -1, c->in.first, after->count,
              out_event ? "an event" : "no event");
  parcel made;
  pack(p, &p->sites[l->site], queue, c, &made);
  made.submission.dep_count = after->count;
  made.submission.deps = after->events;
  if (made.submission.step_count == 1 && !made.submission.access_count && !one_in(p, 4))
    MUST(p, submit_alone(queue, made.steps, after, out_event));
  else
    MUST(p, whr_queue_submit(queue, &made.submission, out_event));
}

static void prepare(player *p, lane *l, const command *c, deps *after) {
  order_after(p, l, c->in.array, false, after);
  order_after(p, l, c->out.array, true, after);
}

static void conclude(player *p, lane *l, const command *commands, size_t count, whr_event *event) {
  p->serial++;
  whr_event *kept = one_in(p, p->taste.drop_odds) ? NULL : event;
  for (size_t i = 0; i < count; i++) {
    apply(p, &commands[i]);
    order_note(p, l, commands[i].in.array, false, kept);
    order_note(p, l, commands[i].out.array, true, kept);
  }
  whr_event_release(event);
}

void command_submit(player *p, lane *l, const command *c) {
  deps after = {0};
  whr_event *event = NULL;
  prepare(p, l, c, &after);
  send(p, l, l->queue, c, &after, one_in(p, p->taste.drop_odds) ? NULL : &event);
  conclude(p, l, c, 1, event);
}

static whr_graph_exec *record(player *p, const lane *l, const command *commands, size_t count) {
  const site *at = &p->sites[l->site];
  whr_queue *recorder = model_new_queue(at, 0);
  whr_graph *graph;
  whr_graph_exec *exec;
  whr_graph_desc desc = {sizeof desc, at->device, 0};
  whr_graph_exec_desc how = {sizeof how, one_in(p, 3) ? WHR_GRAPH_EXEC_PLAIN : 0};
  MUST(p, whr_graph_create(at->context, &desc, &graph));
  MUST(p, whr_graph_begin_recording(graph, recorder));
  for (size_t i = 0; i < count; i++) send(p, l, recorder, &commands[i], &(deps){0}, NULL);
  MUST(p, whr_graph_finalize(graph, &how, &exec));
  whr_graph_release(graph);
  whr_queue_release(recorder);
  return exec;
}

void command_replay(player *p, lane *l, const command *commands, size_t count, size_t times) {
  whr_graph_exec *exec = record(p, l, commands, count);
  while (times--) {
    deps after = {0};
    whr_event *event = NULL;
    for (size_t i = 0; i < count; i++) {
      // The player's record has one place for the whole replay, so it counts as writing both.
      order_after(p, l, commands[i].in.array, true, &after);
      order_after(p, l, commands[i].out.array, true, &after);
    }
    MUST(p, whr_queue_replay(l->queue, exec, after.count, after.events,
                             one_in(p, p->taste.drop_odds) ? NULL : &event));
    conclude(p, l, commands, count, event);
  }
  whr_graph_exec_release(exec);
}
