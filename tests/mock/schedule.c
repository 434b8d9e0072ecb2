// Commands, from submission until they have run.
#include "mock/dice.h"
#include "mock/state.h"

static mock_command *spares;

mock_command *mock_command_create(mock_command_kind kind) {
  mock_command *command = spares;
  if (command)
    spares = command->next;
  else
    command = calloc(1, sizeof *command);
  if (!command) return NULL;
  *command =
      (mock_command){.kind = kind, .used = command->used, .used_capacity = command->used_capacity};
  return command;
}

void mock_command_destroy(mock_command *command) {
  for (size_t i = 0; i < command->used_count; i++) command->used[i]->in_flight--;
  if (command->kernel) command->kernel->in_flight--;
  if (command->event) command->event->command = NULL;
  free(command->snapshot);
  LL_PREPEND(spares, command);
}

whr_status mock_command_use(mock_command *command, mock_allocation *allocation, const void *pointer,
                            char **out_bytes) {
  *out_bytes = (char *)pointer;
  if (!allocation) return WHR_OK;
  if (command->used_count == command->used_capacity) {
    size_t capacity = 2 * command->used_capacity + 2;
    mock_allocation **used = reallocarray(command->used, capacity, sizeof(mock_allocation *));
    if (!used) return mock_no_memory();
    command->used = used;
    command->used_capacity = capacity;
  }
  command->used[command->used_count++] = allocation;
  allocation->in_flight++;
  *out_bytes = allocation->bytes + ((const char *)pointer - allocation->address);
  return WHR_OK;
}

whr_status mock_submit(whr_status status, whr_plugin_stream *stream, mock_command *command,
                       whr_plugin_event **out_event) {
  whr_plugin_event *event = NULL;
  if (status == WHR_OK && out_event) {
    event = mock_object_create(MOCK_EVENT, sizeof *event, stream->object.context);
    if (!event) status = mock_no_memory();
  }
  if (status != WHR_OK) {
    mock_command_destroy(command);
    return status;
  }
  unseen_submitted(stream->object.context);
  command->serial = ++mock.serial;
  DL_APPEND(stream->commands, command);
  stream->submitted++;
  stream->unflushed += command->kind != COMMAND_WAIT;
  mock.pending += command->kind != COMMAND_WAIT;
  if (event) {
    event->stream = stream;
    event->position = stream->submitted;
    event->command = command;
    event->times.submit = command->serial;
    command->event = event;
    stream->events++;
    *out_event = event;
  }
  return WHR_OK;
}

static void pop(whr_plugin_stream *stream) {
  mock_command *command = stream->commands;
  DL_DELETE(stream->commands, command);
  stream->finished++;
  mock.pending -= command->kind != COMMAND_WAIT;
  mock_command_destroy(command);
}

void mock_lose(whr_plugin_context *context) {
  context->lost = true;
  whr_plugin_stream *stream;
  DL_FOREACH (context->streams, stream) {
    while (stream->commands) pop(stream);
  }
  pthread_cond_broadcast(&mock.changed);
}

/// False if the command faults.
static bool execute(const mock_command *command) {
  const whr_plugin_kernel *kernel = command->kernel;
  switch (command->kind) {
  case COMMAND_LAUNCH:
    if (mock.kernels_to_loss) {
      if (--mock.kernels_to_loss == 0) return false;
    }
    return !kernel->twin || mock_twin_run(kernel->twin, kernel->unit, &command->launch);
  case COMMAND_COPY:
    memcpy(command->transfer.destination, command->transfer.source, command->transfer.size);
    return true;
  case COMMAND_FILL: {
    char *start = command->transfer.destination;
    size_t done = command->transfer.pattern_size, size = command->transfer.size;
    memcpy(start, command->transfer.pattern, done);
    for (; done < size; done *= 2)
      memcpy(start + done, start, done < size - done ? done : size - done);
    return true;
  }
  default: return true;
  }
}

// A wait can only be for an earlier command, so this nests no deeper than there are streams.
void mock_advance(whr_plugin_stream *stream, uint64_t position) {
  whr_plugin_context *context = stream->object.context;
  if (mock.held || context->held) return;
  while (stream->commands && stream->finished < position) {
    mock_command *command = stream->commands;
    if (command->kind == COMMAND_WAIT &&
        command->wait.stream->object.serial == command->wait.stream_serial)
      mock_advance(command->wait.stream, command->wait.position);
    if (context->lost) return;
    if (!execute(command)) {
      mock_lose(context);
      return;
    }
    if (command->event) {
      command->event->times.start = ++mock.serial;
      command->event->times.end = mock.serial += command->kind == COMMAND_MARK ? 0 : 1000;
    }
    pop(stream);
  }
}

void mock_wait(whr_plugin_stream *stream, uint64_t position) {
  mock_advance(stream, position);
  unseen_finished(stream->object.context);
  if (stream->finished >= position) return;
  mock.blocked++;
  pthread_cond_broadcast(&mock.changed);
  while (stream->finished < position) {
    pthread_cond_wait(&mock.changed, &mock.lock);
    mock_advance(stream, position);
  }
  mock.blocked--;
}

static int newest_first(const whr_plugin_stream *left, const whr_plugin_stream *right) {
  uint64_t a = left->commands ? left->commands->prev->serial : 0;
  uint64_t b = right->commands ? right->commands->prev->serial : 0;
  return (a < b) - (a > b);
}

void mock_run_flushed(whr_plugin_context *context) {
  DL_SORT(context->streams, newest_first);
  whr_plugin_stream *stream;
  DL_FOREACH (context->streams, stream) mock_advance(stream, stream->flushed);
}

void mock_shuffle(void) {
  if (!mock.shuffle_odds || !dice_one_in(&mock.dice, mock.shuffle_odds)) return;
  whr_plugin_stream *chosen = NULL, *stream;
  whr_plugin_context *context;
  size_t busy = 0;
  DL_FOREACH (mock.contexts, context) {
    DL_FOREACH (context->streams, stream) {
      if (stream->commands && dice_one_in(&mock.dice, ++busy)) chosen = stream;
    }
  }
  if (!chosen) return;
  uint64_t count = 1 + dice_below(&mock.dice, chosen->submitted - chosen->finished);
  mock_advance(chosen, chosen->finished + count);
}
