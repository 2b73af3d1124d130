// An input, a weight or an output: dense, row-major, and at a fixed place in global memory.
struct Port {
  const char* file;
  std::vector<size_t> shape;
  size_t offset;
  size_t elements;
  size_t stored_at;  // The byte of weights.bin where its values start, or 0.
};
