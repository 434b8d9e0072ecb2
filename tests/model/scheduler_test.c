// Random commands give what running them in order gives. WHERRY_TEST_TRACE prints each move.
#include "mock/dice.h"
#include "model/model.h"
#include "model/seeds.h"
#include "runtime/support.h"

static size_t players;
static model_world *lasting_world;

static model_world *open_world(size_t max_programs) {
  model_options options = {players, mock != NULL, getenv("WHERRY_TEST_NO_KERNELS") != NULL,
                           max_programs, getenv("WHERRY_TEST_TRACE") != NULL};
  return model_open(&options);
}

static void play_on_mock(uint64_t seed) {
  static const size_t odds[] = {0, 0, 1, 3, 10, 40};
  uint64_t dice = ~seed;
  mock->shuffle(seed, odds[dice_below(&dice, COUNT(odds))]);
  model_world *world = open_world(dice_below(&dice, 5));
  model_play(world, seed, 600 / players);
  model_close(world);
  expect_mock_empty();
}

static void play_on_driver(uint64_t seed) { model_play(lasting_world, seed, 300 / players); }

static void play(size_t player_count, uint64_t mock_seeds, uint64_t driver_seeds) {
  players = player_count;
  if (mock) {
    for_each_seed(mock_seeds, play_on_mock);
    return;
  }
  // A new context means new builds.
  lasting_world = open_world(0);
  for_each_seed(driver_seeds, play_on_driver);
  model_close(lasting_world);
}

DEFINE_TEST(random_commands_act_as_if_run_in_order) { play(1, 100, 8); }
DEFINE_TEST(so_do_those_of_four_threads_on_shared_queues_and_buffers) { play(4, 40, 3); }

int main(void) {
  mock = mock_open();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_commands_act_as_if_run_in_order),
      cmocka_unit_test(so_do_those_of_four_threads_on_shared_queues_and_buffers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
