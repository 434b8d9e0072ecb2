// A lost device reaches everyone who waits for it, and takes no more with it than it must.
#include "runtime/support.h"

#include <sched.h>
#include <stdatomic.h>

enum { BY_EVENT, BY_QUEUE, BY_MAP, BY_READ, BY_RELEASE, BY_PARKED, BY_FAR_QUEUE, WAITERS };

static station far, loose;
static whr_kernel *add;
static whr_plugin_context *doomed;
static whr_event *running, *parked;
static whr_buffer *buffers[WAITERS];
static atomic_int tasks_run, tasks_disposed;

static whr_buffer *new_buffer(uint32_t *word, uint64_t flags) {
  whr_buffer *buffer;
  OK(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), 4, 0, word, flags}, &buffer));
  return buffer;
}

// With a read, it adds to a slot instead.
static whr_status use(const station *at, whr_buffer *buffer, whr_access_mode mode) {
  void *address = at->slots;
  whr_event *event = NULL;
  whr_status status =
      mode == WHR_ACCESS_READ ? WHR_OK : whr_buffer_get_address(buffer, at->queue, &address);
  whr_step step = {WHR_STEP_LAUNCH,
                   {LAUNCH(add, ONE_ITEM, whr_arg_pointer(address), VALUE(int, 1), VALUE(int, 0))}};
  whr_submission submission = {
      sizeof submission, 1, &step, 1, &(whr_access){buffer, 0, 4, mode, false}, .dep_count = 0};
  if (status == WHR_OK) status = whr_queue_submit(at->queue, &submission, &event);
  whr_event_release(event);
  return status;
}

static whr_status peek(whr_buffer *buffer, whr_access_mode mode, uint32_t *out_word) {
  void *address;
  whr_mapping *mapping;
  whr_status status = whr_buffer_map(&(whr_access){buffer, 0, 4, mode, true}, &address, &mapping);
  if (status == WHR_OK) *out_word = *(uint32_t *)address;
  whr_buffer_unmap(mapping);
  return status;
}

static void expect_word(whr_buffer *buffer, whr_access_mode mode, uint32_t expected) {
  uint32_t word = 0;
  OK(peek(buffer, mode, &word));
  assert_int_equal(word, expected);
}

static const char *count_run(void *unused) {
  (void)unused;
  tasks_run++;
  return NULL;
}

static void count_disposal(void *unused) { (void)unused, tasks_disposed++; }

static whr_status wait_by(size_t how) {
  uint32_t word;
  switch (how) {
  case BY_EVENT: return whr_event_wait(running);
  case BY_QUEUE: return whr_queue_wait(loose.queue);
  case BY_MAP: return peek(buffers[how], WHR_ACCESS_WRITE, &word);
  case BY_READ: return whr_buffer_read(buffers[how], 0, 4, &word);
  case BY_RELEASE: return whr_buffer_release(buffers[how]), WHR_ERROR_DEVICE_LOST;
  case BY_PARKED: return whr_event_wait(parked);
  default: return whr_queue_wait(far.queue);
  }
}

static whr_status expect_loss(size_t how) {
  bool is_told = wait_by(how) == WHR_ERROR_DEVICE_LOST &&
                 (how == BY_RELEASE || strstr(whr_last_error(), "lost"));
  return is_told ? WHR_OK : WHR_ERROR_INVALID_VALUE;
}

// Five of the threads wait in the driver. For the other two, a thread of the runtime each.
static void lose_once_all_wait(void) {
  mock->await_blocked(WAITERS);
  mock->lose(doomed);
}

DEFINE_TEST(loss_reaches_every_kind_of_waiter) {
  static uint32_t words[WAITERS];
  doomed = mock->newest_context();
  far = open_station(1, 1);
  loose = kept_station(&here, NULL, WHR_QUEUE_OUT_OF_ORDER);
  add = kept_basic("add");
  mock->hold(doomed);
  for (size_t how = BY_MAP; how <= BY_RELEASE; how++) {
    buffers[how] = new_buffer(&words[how], WHR_BUFFER_WRITE_BACK);
    OK(use(&loose, buffers[how], WHR_ACCESS_WRITE));
  }
  OK(launch_add(here.queue, add, here.slots, 1, NULL, &running));
  whr_host_task task = {sizeof task, count_run, count_disposal, NULL};
  OK(whr_queue_host_task(here.queue, &task, 0, NULL, NULL));
  OK(launch_add(here.queue, add, here.slots, 1, NULL, &parked));
  OK(launch_add(far.queue, add, far.slots, 1, running, NULL));

  run_threads(WAITERS, expect_loss, lose_once_all_wait);
  assert_int_equal(tasks_run, 0);
  OK(launch_add(far.queue, add, far.slots, 5, NULL, NULL));
  assert_int_equal(read_slot(&far, 0), 5);
  while (tasks_disposed == 0) sched_yield();
  whr_buffer_release(buffers[BY_MAP]);
  whr_buffer_release(buffers[BY_READ]);
  whr_event_release(running);
  whr_event_release(parked);
  close_station(&far);
}

DEFINE_TEST(buffer_that_a_lost_device_only_read_is_whole) {
  add = kept_basic("add");
  for (int on_host = 0; on_host < 2; on_host++) {
    station brief = open_station(1, 1);
    uint32_t word = 7;
    whr_buffer *buffer = new_buffer(&word, WHR_BUFFER_WRITE_BACK);
    OK(use(&brief, buffer, WHR_ACCESS_READ));
    mock->lose(mock->newest_context());
    if (on_host) expect_word(buffer, WHR_ACCESS_WRITE, 7);
    FAILS(whr_queue_wait(brief.queue), DEVICE_LOST, "lost");
    OK(use(&here, buffer, WHR_ACCESS_WRITE));
    whr_buffer_release(buffer);
    assert_int_equal(word, 8);
    close_station(&brief);
  }
}

DEFINE_TEST(bytes_come_from_a_device_that_is_not_lost) {
  station brief = open_station(1, 1);
  whr_plugin_context *first = mock->newest_context();
  add = kept_basic("add");
  whr_buffer *buffer = new_buffer(&(uint32_t){7}, WHR_BUFFER_COPY_DATA);
  OK(use(&brief, buffer, WHR_ACCESS_WRITE));
  expect_word(buffer, WHR_ACCESS_READ, 8);
  mock->lose(first);
  FAILS(launch_add(brief.queue, add, brief.slots, 1, NULL, NULL), DEVICE_LOST, "lost");
  OK(use(&here, buffer, WHR_ACCESS_WRITE));
  expect_word(buffer, WHR_ACCESS_READ, 9);
  whr_buffer_release(buffer);
  close_station(&brief);
}

// The move waits for the mapping, so it fails after its submit has returned.
DEFINE_TEST(failed_move_spoils_no_copy_and_is_tried_again) {
  add = kept_basic("add");
  whr_buffer *buffer = new_buffer(&(uint32_t){7}, WHR_BUFFER_COPY_DATA);
  whr_mapping *mapping;
  OK(whr_buffer_map(&(whr_access){buffer, 0, 4, WHR_ACCESS_WRITE, true}, &(void *){NULL},
                    &mapping));
  OK(use(&here, buffer, WHR_ACCESS_READ));
  mock->inject(MOCK_STREAM_COPY, 0, 1, WHR_ERROR_DRIVER);
  whr_buffer_unmap(mapping);
  FAILS(whr_queue_wait(here.queue), DRIVER, "injected");
  OK(use(&here, buffer, WHR_ACCESS_WRITE));
  expect_word(buffer, WHR_ACCESS_READ, 8);
  whr_buffer_release(buffer);
}

static const char *do_nothing(void *unused) { return (void)unused, NULL; }

DEFINE_TEST(mapping_whose_move_fails_has_written_nothing) {
  add = kept_basic("add");
  whr_buffer *buffer = new_buffer(&(uint32_t){7}, WHR_BUFFER_COPY_DATA);
  // Behind a task, the launch is parked and so is the move that follows it.
  OK(use(&here, buffer, WHR_ACCESS_READ));
  OK(whr_queue_host_task(
      here.queue, &(whr_host_task){sizeof(whr_host_task), do_nothing, NULL, NULL}, 0, NULL, NULL));
  OK(use(&here, buffer, WHR_ACCESS_WRITE));
  mock->inject(MOCK_STREAM_COPY, 0, 1, WHR_ERROR_DRIVER);
  uint32_t word;
  FAILS(peek(buffer, WHR_ACCESS_WRITE, &word), DRIVER, "injected");
  expect_word(buffer, WHR_ACCESS_WRITE, 8);
  whr_buffer_release(buffer);
  OK(whr_queue_wait(here.queue));
}

DEFINE_TEST(wait_outlasts_a_driver_that_refuses_it_for_a_while) {
  whr_event **done = kept_event();
  OK(launch_add(here.queue, kept_basic("add"), here.slots, 1, NULL, done));
  mock->inject(MOCK_ANY_ENTRY, 0, 5, WHR_ERROR_OUT_OF_HOST_MEMORY);
  OK(whr_event_wait(*done));
  assert_int_equal(mock->pending(), 0);
}

DEFINE_TEST(driver_that_will_never_wait_has_lost_its_device) {
  OK(launch_add(here.queue, kept_basic("add"), here.slots, 1, NULL, NULL));
  mock->inject(MOCK_ANY_ENTRY, 0, MOCK_UNLIMITED, WHR_ERROR_DRIVER);
  FAILS(whr_queue_wait(here.queue), DEVICE_LOST, "injected");
}

DEFINE_TEST(lasting_buffers_let_go_of_dropped_contexts) {
  enum { CONTEXTS = 12 };
  add = kept_basic("add");
  uint32_t words[CONTEXTS] = {0};
  whr_buffer *read = new_buffer(&(uint32_t){7}, WHR_BUFFER_COPY_DATA);
  whr_buffer *written = new_buffer(&(uint32_t){0}, WHR_BUFFER_COPY_DATA), *pieces;
  OK(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), .size = sizeof words}, &pieces));
  mock->shuffle(1, 1);
  for (uint32_t i = 0; i < CONTEXTS; i++) {
    station brief = open_station(i % 2, 1);
    OK(use(&brief, read, WHR_ACCESS_READ));
    OK(use(&brief, written, WHR_ACCESS_WRITE));
    // Only this context has these bytes.
    uint32_t *base;
    OK(whr_buffer_get_address(pieces, brief.queue, (void **)&base));
    whr_step step = {WHR_STEP_FILL, {.fill = {base + i, &i, 4, 1}}};
    whr_access access = {pieces, 4 * i, 4, WHR_ACCESS_OVERWRITE, false};
    OK(whr_queue_submit(
        brief.queue,
        &(whr_submission){sizeof(whr_submission), 1, &step, 1, &access, .dep_count = 0}, NULL));
    OK(whr_queue_wait(brief.queue));
    close_station(&brief);
  }
  assert_in_range(mock->live(MOCK_CONTEXT), 1, 6);
  expect_word(read, WHR_ACCESS_READ, 7);
  expect_word(written, WHR_ACCESS_READ, CONTEXTS);
  OK(whr_buffer_read(pieces, 0, sizeof words, words));
  for (uint32_t i = 0; i < CONTEXTS; i++) assert_int_equal(words[i], i);
  whr_buffer_release(read);
  whr_buffer_release(written);
  whr_buffer_release(pieces);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(loss_reaches_every_kind_of_waiter),
      TEST(buffer_that_a_lost_device_only_read_is_whole),
      TEST(bytes_come_from_a_device_that_is_not_lost),
      TEST(failed_move_spoils_no_copy_and_is_tried_again),
      TEST(mapping_whose_move_fails_has_written_nothing),
      TEST(wait_outlasts_a_driver_that_refuses_it_for_a_while),
      TEST(driver_that_will_never_wait_has_lost_its_device),
      TEST(lasting_buffers_let_go_of_dropped_contexts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
