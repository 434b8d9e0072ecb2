// Ordering the uses of memory, with as little as the API says is enough.
#include "model/player.h"

static void clear(ticket *t) {
  whr_event_release(t->event);
  *t = (ticket){0};
}

void order_barrier(player *p, lane *l, whr_event **out_event) {
  model_trace(p, "  barrier on lane %td", l - p->lanes);
  MUST(p, whr_queue_barrier(l->queue, 0, NULL, out_event));
  l->barrier = ++p->serial;
}

static void give_event(player *p, ticket *t) {
  order_barrier(p, t->lane, &t->event);
  t->serial = p->serial;
}

void order_wait(player *p, const ticket *t) {
  if (t->serial) MUST(p, t->event ? whr_event_wait(t->event) : whr_queue_wait(t->lane->queue));
}

static void follow(player *p, lane *l, ticket *t, deps *out_deps) {
  if (!t->serial) return;
  bool is_ordered =
      t->lane == l && (!(l->flags & WHR_QUEUE_OUT_OF_ORDER) || l->barrier >= t->serial);
  if (is_ordered && (!t->event || !one_in(p, 4))) return;
  if (t->event) {
    out_deps->events[out_deps->count++] = t->event;
  } else if (t->lane == l) {
    order_barrier(p, l, NULL);
  } else if (!is_holding(p) && one_in(p, 8)) {
    order_wait(p, t);
    clear(t);
  } else {
    give_event(p, t);
    out_deps->events[out_deps->count++] = t->event;
  }
}

void order_after(player *p, lane *l, array *a, bool writes, deps *out_deps) {
  if (!a || a->buffer) return;
  // A reader follows the writer and the reader whose place it takes. A writer counts on that.
  bool has_reader = false;
  for (size_t r = 0; r < MAX_READERS; r++) {
    has_reader |= a->readers[r].serial != 0;
    if (writes || r == MAX_READERS - 1) follow(p, l, &a->readers[r], out_deps);
  }
  if (!writes || !has_reader) follow(p, l, &a->writer, out_deps);
}

void order_note(player *p, lane *l, array *a, bool writes, whr_event *event) {
  if (!a || a->buffer) return;
  whr_event_retain(event);
  ticket fresh = {p->serial, l, event};
  if (writes) {
    order_forget(a);
    a->writer = fresh;
    return;
  }
  clear(&a->readers[MAX_READERS - 1]);
  for (size_t r = MAX_READERS - 1; r; r--) a->readers[r] = a->readers[r - 1];
  a->readers[0] = fresh;
}

static void leave(player *p, const lane *l, ticket *t) {
  if (t->lane != l) return;
  if (!t->event) give_event(p, t);
  t->lane = NULL;
}

void order_leave(player *p, lane *l) {
  for (array *a = p->arrays; a < p->arrays + ARRAYS; a++) {
    leave(p, l, &a->writer);
    for (size_t r = 0; r < MAX_READERS; r++) leave(p, l, &a->readers[r]);
  }
}

void order_forget(array *a) {
  clear(&a->writer);
  for (size_t r = 0; r < MAX_READERS; r++) clear(&a->readers[r]);
}
