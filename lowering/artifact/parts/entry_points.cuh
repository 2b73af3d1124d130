// The C entry points. Tensors come in the order of kWeights, kInputs and kOutputs, in host or
// device memory. Each call waits for its work, and the first two return null or else a message.
// One model serves one thread at a time.
extern "C" {

const char* ROE_NAME(create)(const float* const* weights, void** model) {
  using namespace ROE_INTERNAL;
  return failure_of([&] { *model = new Model(weights); });
}

const char* ROE_NAME(run)(void* model, const float* const* inputs, float* const* outputs) {
  using namespace ROE_INTERNAL;
  return failure_of([&] { static_cast<Model*>(model)->run(inputs, outputs); });
}

void ROE_NAME(destroy)(void* model) { delete static_cast<ROE_INTERNAL::Model*>(model); }

}  // extern "C"
