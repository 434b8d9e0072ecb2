// What queues and handlers name of the graph extension, which comes after them.
#pragma once

namespace sycl::ext::oneapi::experimental {

enum class graph_state { modifiable, executable };
enum class queue_state { executing, recording };

template <graph_state State = graph_state::modifiable> class command_graph;

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {
using executable_graph =
    ext::oneapi::experimental::command_graph<ext::oneapi::experimental::graph_state::executable>;
}
