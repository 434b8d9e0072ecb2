#include "life/handles.h"

#include <sched.h>

static void open_code(handles *all) {
  static whr_unit unit;
  static whr_site site = {.unit = &unit, .name = "stamp_add"}, *const sites[] = {&site};
  static void *stamped, *specialized;
  static size_t size, specialized_size;
  if (!stamped) stamped = test_stamped(HANDLES_RESULT, false, &size);
  if (!specialized) specialized = test_module(TEST_MODULE_SPECIALIZED, 0, &specialized_size);
  unit = (whr_unit){sizeof unit, stamped, size, "unit", .catalog = "U key name\n", sites};
  OK(whr_unit_register(all->unit = &unit));
  OK(whr_unit_get_image(&unit, &all->image));
  whr_image_retain(all->image);
  all->site = &site;
  all->kernel = new_kernel(all->image, "stamp_add");
  OK(whr_kernel_id_find(&unit, "key", &all->id));

  whr_image *other = new_image(specialized, specialized_size, "specialized");
  whr_kernel *origin = new_kernel(other, "specialized");
  whr_constant constant = {sizeof constant, .id = TEST_SPEC_32, .data = &(int){1}, sizeof(int)};
  OK(whr_kernel_specialize(origin, 1, &constant, &all->specialized));
  whr_kernel_release(origin);
  whr_image_release(other);

  whr_bundle_desc desc = {sizeof desc, .image_count = 1, &all->image};
  OK(whr_bundle_create(all->context, &desc, &all->input));
  OK(whr_bundle_build(all->input, NULL, &all->bundle));
  OK(whr_bundle_get_kernel(all->bundle, "stamp_add", &all->bundled));
}

static void park_launch(handles *all) {
  whr_buffer_desc desc = {sizeof desc, sizeof all->result, 0, &all->result, WHR_BUFFER_WRITE_BACK};
  OK(whr_buffer_create(&desc, &all->buffer));
  whr_access access = {all->buffer, 0, desc.size, WHR_ACCESS_WRITE, false};
  void *address;
  OK(whr_buffer_map(&access, &address, &all->mapping));
  OK(whr_buffer_get_address(all->buffer, all->second_queue, &address));
  const whr_launch *launch =
      LAUNCH(all->bundled, ONE_ITEM, whr_arg_pointer(address), VALUE(uint32_t, 0));
  whr_step step = {WHR_STEP_LAUNCH, {launch}};
  whr_submission submission = {sizeof submission, 1,          &step, 1, &access,
                               .dep_count = 1,    &all->event};
  OK(whr_queue_submit(all->second_queue, &submission, &all->parked_event));
}

void open_handles(handles *all) {
  station at = open_station(0, 1);
  *all = (handles){.context = at.context, at.queue, .device = at.device, at.slots};
  whr_queue_desc desc = {sizeof desc, NULL, WHR_QUEUE_OUT_OF_ORDER};
  OK(whr_queue_create(all->context, &desc, &all->second_queue));
  open_code(all);
  OK(whr_graph_create(all->context, NULL, &all->graph));
  OK(whr_graph_begin_recording(all->graph, all->queue));
  OK(launch_stamp(&at, all->kernel, 0));
  OK(whr_graph_end_recording(all->graph, NULL));
  OK(whr_graph_finalize(all->graph, NULL, &all->exec));
  OK(launch_stamp(&at, all->kernel, 1));
  OK(whr_queue_replay(all->queue, all->exec, 0, NULL, &all->event));
  park_launch(all);
}

void release_handle(handles *all, size_t index) {
#define RELEASE(type, name, release)                                                               \
  if (index-- == 0) {                                                                              \
    release(all->name);                                                                            \
    all->name = NULL;                                                                              \
  }
  HANDLE_KINDS(RELEASE)
}

static const char *pass(void *argument) {
  barrier *task = argument;
  sem_post(&task->entered);
  sem_wait(&task->open);
  task->passed = true;
  return NULL;
}

void submit_barrier(whr_queue *queue, barrier *task, whr_event **out_event) {
  sem_init(&task->entered, 0, 0);
  sem_init(&task->open, 0, 0);
  OK(whr_queue_host_task(queue, TASK(pass, task), 0, NULL, out_event));
}

void await_nothing_left(void) {
  while (mock && mock->live(MOCK_TYPE_COUNT)) sched_yield();
  if (mock) assert_int_equal(mock->violations(), 0);
}
