// The stand-in notices what it is there to notice.

#include "cuda_stand_in/stand_in.h"

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <cstdint>

namespace roe::test {
namespace {

class StandIn : public testing::Test {
 protected:
  StandIn() {
    stand_in::start();
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&memory, sizeof(int));
  }

  static void expect_violation(cudaError_t status, const std::string& what) {
    EXPECT_NE(status, cudaSuccess);
    ASSERT_FALSE(stand_in::violations().empty());
    EXPECT_THAT(stand_in::violations().back(), testing::HasSubstr(what));
  }

  cudaStream_t stream = nullptr;
  void* memory = nullptr;
  int value = 7;
};

TEST_F(StandIn, SeesLeaksAndUseAfterRelease) {
  EXPECT_THAT(stand_in::leaks(), testing::UnorderedElementsAre("stream", "device memory"));
  expect_violation(cudaFreeHost(memory), "this is not pinned memory");
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
  expect_violation(cudaFree(memory), "cudaFree: the device memory has been released");
  expect_violation(cudaMemsetAsync(memory, 0, 1, stream), "cudaMemsetAsync: the device memory has");
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  expect_violation(cudaStreamSynchronize(stream), "the stream has been released");
  EXPECT_THAT(stand_in::leaks(), testing::IsEmpty());
}

TEST_F(StandIn, SeesBadCopiesAndCallsDuringCapture) {
  expect_violation(cudaMemcpyAsync(memory, &value, 4, cudaMemcpyDeviceToHost, stream), "direction");
  expect_violation(cudaMemsetAsync(memory, 0, 5, stream), "past the end");
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  expect_violation(cudaStreamSynchronize(stream), "being captured");
}

TEST_F(StandIn, DefersWorkUntilTheWait) {
  int result = 0;
  float milliseconds = 0;
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  cudaMemcpyAsync(memory, &value, sizeof value, cudaMemcpyDefault, stream);
  cudaMemcpyAsync(&result, memory, sizeof value, cudaMemcpyDefault, stream);
  cudaEventRecord(event, stream);
  EXPECT_NE(result, value);
  expect_violation(cudaEventElapsedTime(&milliseconds, event, event), "waited for");
  cudaStreamSynchronize(stream);
  EXPECT_EQ(result, value);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, event, event), cudaSuccess);

  void* pinned = nullptr;
  cudaMallocHost(&pinned, sizeof(int));
  *static_cast<int*>(pinned) = 1;
  cudaMemcpyAsync(memory, pinned, sizeof(int), cudaMemcpyDefault, stream);
  *static_cast<int*>(pinned) = 2;
  expect_violation(cudaStreamSynchronize(stream), "pinned memory was changed");
}

TEST_F(StandIn, APoolKeepsFreedMemoryUntilAWaitAndATrim) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  std::uint64_t keep_all = ~std::uint64_t{0};
  cudaFree(memory);
  cudaMemPoolCreate(&pool, &properties);
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
  cudaMallocFromPoolAsync(&memory, 100, pool, stream);
  cudaFreeAsync(memory, stream);
  cudaMemPoolTrimTo(pool, 0);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(stand_in::live_bytes(), 100);
  cudaMemPoolTrimTo(pool, 0);
  EXPECT_EQ(stand_in::live_bytes(), 0);
  EXPECT_THAT(stand_in::violations(), testing::IsEmpty());
}

}  // namespace
}  // namespace roe::test
