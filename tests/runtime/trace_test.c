// WHERRY_TRACE and the log's callback, on any driver. The file is read while the process runs.
#include "runtime/support.h"

#include <cjson/cJSON.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/wherry trace-XXXXXX", path[64];
static cJSON *document;

static const cJSON *read_events(const char *from) {
  FILE *file = fopen(from, "r");
  assert_non_null(file);
  char *text = NULL;
  size_t room = 0;
  assert_true(getdelim(&text, &room, '\0', file) > 0);
  assert_int_equal(fclose(file), 0);
  cJSON_Delete(document);
  document = cJSON_ParseWithOpts(text, NULL, true);
  free(text);
  assert_non_null(document);
  return cJSON_GetObjectItem(document, "traceEvents");
}

static const char *text_of(const cJSON *event, const char *key) {
  const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(event, key));
  return text ? text : "";
}

static double number_of(const cJSON *event, const char *key) {
  return cJSON_GetNumberValue(cJSON_GetObjectItem(event, key));
}

static const cJSON *args_of(const cJSON *event) { return cJSON_GetObjectItem(event, "args"); }

static bool is(const cJSON *event, const char *category, const char *name) {
  return !strcmp(text_of(event, "cat"), category) && !strcmp(text_of(event, "name"), name);
}

static size_t count_of(const cJSON *events, const char *category, const char *name) {
  size_t count = 0;
  for (const cJSON *event = events->child; event; event = event->next)
    count += is(event, category, name);
  return count;
}

static const cJSON *last_of(const cJSON *events, const char *category, const char *name) {
  const cJSON *found = NULL;
  for (const cJSON *event = events->child; event; event = event->next)
    if (is(event, category, name)) found = event;
  assert_non_null(found);
  return found;
}

static const char *do_nothing(void *argument) { return argument; }

DEFINE_TEST(each_command_has_its_submit_its_run_and_an_arrow) {
  whr_kernel *add = kept_basic("add");
  whr_event *dropped, **held = kept_event();
  OK(launch_add(here.queue, add, here.slots, 1, NULL, NULL));
  OK(launch_add(here.queue, add, here.slots, 1, NULL, held));
  OK(launch_add(here.queue, add, here.slots, 1, NULL, &dropped));
  whr_event_release(dropped);
  OK(whr_queue_fill(here.queue, here.slots + 1, "abc", 3, 8, 0, NULL, NULL));
  whr_host_task task = {sizeof task, do_nothing, NULL, NULL};
  OK(whr_queue_host_task(here.queue, &task, 0, NULL, NULL));
  assert_int_equal(read_slot(&here, 0), 3);

  const cJSON *events = read_events(path);
  assert_int_equal(count_of(events, "submit", "add"), 3);
  assert_int_equal(count_of(events, "kernel", "add"), 3);
  assert_int_equal(count_of(events, "host", "host task"), 1);
  assert_int_equal(count_of(events, "cache", "build"), 1);
  assert_int_equal(number_of(args_of(last_of(events, "fill", "fill")), "bytes"), 24);
  assert_int_equal(number_of(args_of(last_of(events, "copy", "copy")), "bytes"), 4);
  const cJSON *submit = last_of(events, "submit", "add"), *run = last_of(events, "kernel", "add");
  assert_true(number_of(submit, "tid") != number_of(run, "tid"));
  assert_true(number_of(submit, "ts") <= number_of(run, "ts"));
  assert_true(number_of(run, "ts") + number_of(run, "dur") <=
              number_of(last_of(events, "fill", "fill"), "ts") + 0.01);
  assert_string_equal(text_of(submit->next, "ph"), "s");
  assert_string_equal(text_of(run->next, "ph"), "f");
  assert_int_equal(number_of(submit->next, "id"), number_of(run->next, "id"));
  last_of(events, "wait", "wait for queue");
}

DEFINE_TEST(moves_of_buffers_show_though_nobody_waits_for_them) {
  size_t copies = count_of(read_events(path), "copy", "copy");
  uint32_t data[50] = {0};
  whr_buffer *buffer;
  OK(whr_buffer_create(&(whr_buffer_desc){sizeof(whr_buffer_desc), sizeof data, 0, data, 0},
                       &buffer));
  whr_access read = {buffer, 0, sizeof data, WHR_ACCESS_READ, false};
  whr_submission reading = {sizeof reading, 0, NULL, 1, &read, .dep_count = 0};
  OK(whr_queue_submit(here.queue, &reading, NULL));
  // A driver may show a command as finished a moment after the one that follows it.
  do OK(whr_queue_wait(here.queue));
  while (count_of(read_events(path), "copy", "copy") == copies);
  const cJSON *copy = last_of(read_events(path), "copy", "copy");
  assert_int_equal(number_of(args_of(copy), "bytes"), sizeof data);
  whr_buffer_release(buffer);
}

DEFINE_TEST(commands_of_a_context_that_is_not_waited_for_are_written_at_its_end) {
  size_t before = count_of(read_events(path), "kernel", "stamp");
  station brief = open_station(0, 1);
  whr_kernel *stamp = kept_stamp(1);
  for (int i = 0; i < 200; i++) OK(launch_stamp(&brief, stamp, 0));
  close_station(&brief);
  assert_int_equal(count_of(read_events(path), "kernel", "stamp"), before + 200);
}

DEFINE_TEST(eviction_names_its_image_as_text) {
  whr_image *image = new_image(test_basic, test_basic_size, "a\"\\\n%s\xff");
  whr_kernel *add = kept(new_kernel(image, "add"));
  whr_image_release(image);
  OK(launch_add(here.queue, add, here.slots, 1, NULL, NULL));
  OK(whr_context_evict_all(here.context, NULL));
  const cJSON *eviction = last_of(read_events(path), "cache", "eviction");
  assert_string_equal(text_of(args_of(eviction), "image"), "a\"\\\n%s\xef\xbf\xbd");
}

static int overfill(void) {
  struct rlimit limit = {2000, 2000};
  if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &limit) != 0) return 1;
  whr_context *context;
  whr_queue *queue;
  OK(whr_context_create(NULL, &context));
  OK(whr_queue_create(context, NULL, &queue));
  for (int i = 0; i < 100; i++) OK(whr_queue_wait(queue));
  return 0;
}

// The child uses the same name, runs out of room, and ends without a word.
DEFINE_TEST(second_process_gets_a_file_of_its_own_that_stays_whole) {
  size_t before = (size_t)cJSON_GetArraySize(read_events(path));
  pid_t child = fork();
  if (!child) _exit(execl("/proc/self/exe", "trace_test", "overfill", (char *)NULL));
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_int_equal(cJSON_GetArraySize(read_events(path)), before);
  char own[96];
  (void)snprintf(own, sizeof own, "%s.%d", path, child);
  assert_in_range(count_of(read_events(own), "wait", "wait for queue"), 5, 50);
  assert_int_equal(unlink(own), 0);
}

typedef struct heard {
  size_t builds, others;
  whr_status nested;
} heard;

static void listen(whr_log_level level, const char *message, void *data) {
  heard *all = data;
  if (level == WHR_LOG_INFO && strstr(message, "building 'stamp 2'")) all->builds++;
  if (level > WHR_LOG_INFO) all->others++;
  all->nested = whr_log_set_callback(WHR_LOG_OFF, NULL, NULL);
}

DEFINE_TEST(callback_hears_its_levels_until_it_is_taken_away) {
  heard all = {0};
  whr_kernel *stamp = kept_stamp(2);
  const whr_log_level levels[] = {WHR_LOG_WARNING, WHR_LOG_INFO, WHR_LOG_DEBUG};
  for (size_t i = 0; i < COUNT(levels); i++) {
    OK(whr_log_set_callback(levels[i], i < 2 ? listen : NULL, &all));
    OK(launch_stamp(&here, stamp, 0));
    OK(whr_queue_wait(here.queue));
    OK(whr_context_evict_all(here.context, NULL));
    assert_int_equal(all.builds, i > 0);
  }
  assert_int_equal(all.others, 0);
  assert_int_equal(all.nested, WHR_ERROR_INVALID_VALUE);
  FAILS(whr_log_set_callback((whr_log_level)9, listen, NULL), INVALID_VALUE, "no log level");
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "overfill") == 0) _exit(overfill());
  if (!mkdtemp(folder)) return 1;
  (void)snprintf(path, sizeof path, "%s/trace.json", folder);
  setenv("WHERRY_TRACE", path, true);
  const struct CMUnitTest tests[] = {
      TEST(each_command_has_its_submit_its_run_and_an_arrow),
      TEST(moves_of_buffers_show_though_nobody_waits_for_them),
      TEST(commands_of_a_context_that_is_not_waited_for_are_written_at_its_end),
      TEST(eviction_names_its_image_as_text),
      TEST(callback_hears_its_levels_until_it_is_taken_away),
  };
  // A real driver may have files of its own to write, which the child's limit would refuse.
  const struct CMUnitTest on_mock[] = {
      TEST(second_process_gets_a_file_of_its_own_that_stays_whole)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  if (mock) failures += cmocka_run_group_tests(on_mock, NULL, NULL);
  cJSON_Delete(document);
  return failures || unlink(path) != 0 || rmdir(folder) != 0;
}
