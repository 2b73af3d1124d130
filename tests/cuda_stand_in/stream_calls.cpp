// The stand-in's streams, events and graphs.

#include <algorithm>
#include <chrono>
#include <utility>

#include "cuda_stand_in/state.h"

namespace roe::test::stand_in {
namespace {

struct Event : Resource {
  std::optional<std::chrono::steady_clock::time_point> reached;
};

struct Graph : Resource {
  std::vector<StreamWork> work;
};

struct ExecutableGraph : Resource {
  std::vector<StreamWork> work;
};

std::chrono::steady_clock::time_point time_of(cudaEvent_t event) {
  const auto& reached = live<Event>(event).reached;
  require(reached.has_value(), "the event has not been recorded and waited for");
  return reached.value_or(std::chrono::steady_clock::time_point());
}

}  // namespace

void Stream::submit(StreamWork work) {
  work.check();
  (captured ? *captured : pending).push_back(std::move(work));
}

void Stream::wait() {
  const bool kept_sources =
      std::ranges::all_of(std::exchange(pinned_sources, {}), [](const auto& source) {
        return std::ranges::equal(source.second,
                                  std::string_view(source.first, source.second.size()));
      });
  for (const StreamWork& work : std::exchange(pending, {})) {
    work.run();
  }
  for (Pool* pool : all_live<Pool>()) {
    pool->trim_to(pool->release_threshold);
  }
  require(kept_sources, "pinned memory was changed while a copy from it was pending");
}

extern "C" {

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return runtime_call(__func__, Role::Plain, [&] { create<Stream>(stream, "stream"); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call(__func__, Role::Releases, [&] { live<Stream>(stream).wait(); });
}

// CUDA allows this, but then nothing says when the work stops using its memory.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call(__func__, Role::Releases, [&] {
    require(release<Stream>(stream).pending.empty(), "its work has not been waited for");
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return runtime_call(__func__, Role::Plain, [&] { create<Event>(event, "event"); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call(__func__, Role::Plain, [&] {
    auto& recorded = live<Event>(event);
    recorded.reached.reset();
    live<Stream>(stream).submit(
        {[&recorded] { recorded.reached = std::chrono::steady_clock::now(); }});
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return runtime_call(__func__, Role::Plain, [&] {
    *milliseconds = std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call(__func__, Role::Releases, [&] { release<Event>(event); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return runtime_call(__func__, Role::Plain, [&] { live<Stream>(stream).captured.emplace(); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call(__func__, Role::EndsCapture, [&] {
    const auto captured = std::exchange(live<Stream>(stream).captured, std::nullopt);
    require(captured.has_value(), "the stream is not being captured");
    *graph = nullptr;
    if (captured && !state().is_failing) {
      create<Graph>(graph, "graph").work = *captured;
    }
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call(__func__, Role::Releases, [&] { release<Graph>(graph); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return runtime_call(__func__, Role::Plain, [&] {
    const auto& source = live<Graph>(graph);
    create<ExecutableGraph>(executable, "executable graph").work = source.work;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtime_call(__func__, Role::Plain, [&] {
    for (const StreamWork& work : live<ExecutableGraph>(executable).work) {
      live<Stream>(stream).submit(work);
    }
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtime_call(__func__, Role::Releases, [&] { release<ExecutableGraph>(executable); });
}

}  // extern "C"
}  // namespace roe::test::stand_in
