#pragma once

// What the stand-in's functions share. Tests use stand_in.h.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "cuda_stand_in/stand_in.h"

namespace roe::test::stand_in {

/// Unless `condition` holds, ends the current call with a violation.
void require(bool condition, const std::string& otherwise);

/// Unless `condition` holds, ends the current call with an error that is not the caller's fault.
void fail_unless(bool condition, cudaError_t status);

/// What a handle stands for. It is kept after its release, so that no address is used twice.
struct Resource {
  virtual ~Resource() = default;

  std::string kind;
  bool is_live = true;
  bool needs_release = true;
};

struct Pool : Resource {
  std::uint64_t used = 0;
  std::uint64_t being_freed = 0;  ///< Released, but not yet waited for.
  std::uint64_t reserved = 0;
  std::uint64_t most_reserved = 0;
  std::uint64_t release_threshold = 0;

  void trim_to(std::uint64_t bytes);
};

struct Allocation : Resource {
  std::unique_ptr<char[]> bytes;
  std::size_t size = 0;
  bool is_on_device = true;  ///< Otherwise it is pinned host memory.
  Pool* pool = nullptr;
};

struct StreamWork {
  std::function<void()> run;
  std::function<void()> check = [] {};  ///< Called when it is submitted, and at each replay.
};

struct Stream : Resource {
  std::vector<StreamWork> pending;
  std::optional<std::vector<StreamWork>> captured;
  /// The pinned sources of pending copies, with what they held.
  std::vector<std::pair<const char*, std::string>> pinned_sources;

  void submit(StreamWork work);
  void wait();
};

struct State {
  Machine machine;
  std::vector<std::string> calls;
  std::vector<std::string> violations;
  std::map<const void*, std::unique_ptr<Resource>> resources;  ///< By handle or first byte.
  bool is_failing = false;                                     ///< Of the current call.
};

State& state();

/// Of this thread.
int& current_device();

enum class Role : std::uint8_t {
  Plain,
  Capturable,   ///< Allowed while a stream is captured. No other role is, but `EndsCapture`.
  Releases,     ///< Has its effect even when it fails. Waits are such calls too.
  EndsCapture,  ///< Likewise.
};

/// Records a call, makes it fail if its turn has come, and otherwise runs `body`.
cudaError_t library_call(const char* name, Role role, const std::function<void()>& body);

/// The same for the runtime, which needs a device, and keeps a failure for `cudaGetLastError`.
cudaError_t runtime_call(const char* name, Role role, const std::function<void()>& body);

template <class Kind, class Handle>
Kind& create(Handle* handle, const char* kind) {
  auto resource = std::make_unique<Kind>();
  Kind& made = *resource;
  made.kind = kind;
  *handle = reinterpret_cast<Handle>(&made);
  state().resources[&made] = std::move(resource);
  return made;
}

template <class Kind>
Kind& live(const void* handle) {
  const auto entry = state().resources.find(handle);
  Kind* found =
      entry == state().resources.end() ? nullptr : dynamic_cast<Kind*>(entry->second.get());
  require(found != nullptr, "the handle is unknown, or of another kind");
  require(found->is_live, "the " + found->kind + " has been released");
  return *found;
}

template <class Kind>
Kind& release(const void* handle) {
  Kind& resource = live<Kind>(handle);
  resource.is_live = false;
  return resource;
}

template <class Kind>
std::vector<Kind*> all_live() {
  std::vector<Kind*> all;
  for (const auto& entry : state().resources) {
    if (auto* each = dynamic_cast<Kind*>(entry.second.get()); each != nullptr && each->is_live) {
      all.push_back(each);
    }
  }
  return all;
}

/// Null for ordinary host memory. Otherwise the bytes must lie within one live allocation.
const Allocation* allocation_of(const void* address, std::size_t bytes);

void require_on_device(const void* address, std::size_t bytes);

}  // namespace roe::test::stand_in
