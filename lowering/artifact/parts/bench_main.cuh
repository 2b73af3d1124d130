#include <algorithm>
#include <chrono>
#include <cstdlib>

namespace ROE_INTERNAL {

class Event {
 public:
  Event() { ROE_CHECK(cudaEventCreate(&event_)); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { ROE_REPORT(cudaEventDestroy(event_)); }

  void record() { ROE_CHECK(cudaEventRecord(event_)); }

  double milliseconds_since(const Event& earlier) const {
    float milliseconds = 0;
    ROE_CHECK(cudaEventSynchronize(event_));
    ROE_CHECK(cudaEventElapsedTime(&milliseconds, earlier.event_, event_));
    return milliseconds;
  }

 private:
  cudaEvent_t event_ = nullptr;
};

void make_up(HostTensors& tensors) {
  for (std::vector<float>& values : tensors.values) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<float>(i * 37 % 101) / 800 - 0.0625f;
    }
  }
}

// The first round warms up.
template <class Round>
double median_of_rounds(Round round) {
  constexpr size_t kRounds = 5;
  round();
  double times[kRounds];
  std::generate(times, times + kRounds, round);
  std::sort(times, times + kRounds);
  return times[kRounds / 2];
}

void benchmark(long waves) {
  HostTensors weights(kWeights);
  HostTensors inputs(kInputs);
  HostTensors outputs(kOutputs);
  make_up(weights);
  make_up(inputs);
  Model model(weights.pointers.data());

  const double with_copies = median_of_rounds([&] {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    for (long wave = 0; wave < waves; ++wave) {
      model.run(inputs.pointers.data(), outputs.pointers.data());
    }
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  });

  Event start;
  Event stop;
  const double on_device = median_of_rounds([&] {
    start.record();
    for (long wave = 0; wave < waves; ++wave) {
      model.start_wave();
    }
    stop.record();
    model.finish();
    return stop.milliseconds_since(start);
  });
  std::printf("%.5f ms a wave on the device\n%.5f ms a wave with copies in and out\n",
              on_device / static_cast<double>(waves), with_copies / static_cast<double>(waves));
}

}  // namespace ROE_INTERNAL

int main(int count, char** words) {
  using namespace ROE_INTERNAL;
  char* rest = nullptr;
  const long waves = count == 2 ? std::strtol(words[1], &rest, 10) : 200;
  if (count > 2 || waves < 1 || (rest != nullptr && *rest != '\0')) {
    std::fprintf(stderr, "usage: %s [WAVES]\nTimes rounds of so many waves, by default 200.\n",
                 words[0]);
    return 2;
  }
  if (const char* failure = failure_of([&] { benchmark(waves); })) {
    std::fprintf(stderr, "error: %s\n", failure);
    return 1;
  }
  return 0;
}
