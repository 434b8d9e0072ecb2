// The optional entries for graphs.
#include "conformance/suite.h"

// Two branches from a fill, which a join and a copy end. Each run follows a slow kernel, and one on
// another stream follows it.
TEST(graph_runs_its_nodes_after_their_dependencies_and_in_the_streams_order) {
  if (!applies(plugin->graph_create != NULL, "the plugin has no graphs")) return;
  assert_true(plugin->stream_run_graph && plugin->graph_destroy);
  int got[4], *p = zeroed(the.lane, sizeof got);
  instance *add = basic_kernel("add"), *slow = basic_kernel("spin");
  list_allocations(the.lane, add);
  list_allocations(the.lane, slow);
  const whr_plugin_node nodes[] = {
      {WHR_PLUGIN_NODE_FILL, .destination = p, (uint16_t[]){0}, 8, 2},
      {WHR_PLUGIN_NODE_LAUNCH, 1, (size_t[]){0}, .kernel = slow->kernel, ITEMS(1),
       ARGS(POINTER(p), VALUE(int, SLOW))},
      {WHR_PLUGIN_NODE_LAUNCH, 1, (size_t[]){0}, .kernel = add->kernel, ITEMS(1),
       ARGS(POINTER(p + 1), VALUE(int, 7), VALUE(int, 0))},
      {WHR_PLUGIN_NODE_EMPTY, .dep_count = 2, .deps = (size_t[]){2, 1}},
      {WHR_PLUGIN_NODE_COPY, 1, (size_t[]){3}, .destination = p + 2, p, 8, 0}};
  whr_plugin_graph *graph = NULL;
  whr_status status = plugin->graph_create(
      scope_context(the.scope), the.device->handle,
      &(whr_plugin_graph_desc){sizeof(whr_plugin_graph_desc), COUNT(nodes), sizeof *nodes, nodes},
      &graph);
  if (!applies(status != WHR_ERROR_UNSUPPORTED, "the plugin declines the graph")) return;
  OK(status);
  lane *lanes[] = {the.lane, lane_create(the.scope, the.device, 0)};
  for (int run = 0; run < 3; run++) {
    whr_plugin_event **done = event_slot(the.scope);
    spin(lanes[run % 2], p + 3, SLOW, NULL);
    OK(plugin->stream_run_graph(lanes[run % 2]->stream, graph, done));
    flush(lanes[run % 2]);
    wait_event(lanes[!(run % 2)], *done);
    transfer(lanes[!(run % 2)], got, p, sizeof got);
    assert_memory_equal(got, ((int[]){1, 7, 1, 7}), sizeof got);
  }
  plugin->graph_destroy(graph);
}

int test_graphs(void) {
  const struct CMUnitTest tests[] = {
      CASE(graph_runs_its_nodes_after_their_dependencies_and_in_the_streams_order)};
  return cmocka_run_group_tests_name("graphs", tests, NULL, NULL);
}
