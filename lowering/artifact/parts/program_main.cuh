#ifndef ROE_NO_MAIN

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

namespace ROE_INTERNAL {

using Path = std::filesystem::path;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

const std::string kNpyMagic = "\x93NUMPY";

// As Python writes a tuple.
std::string shape_text(const Port& port) {
  std::string text;
  for (const size_t extent : port.shape) {
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  }
  return "(" + text + (port.shape.size() == 1 ? ",)" : ")");
}

std::string without_spaces(std::string text) {
  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  return text;
}

std::string take_bytes(std::FILE* file, size_t count) {
  std::string bytes(count, '\0');
  if (std::fread(bytes.data(), 1, count, file) != count) {
    throw std::runtime_error(std::ferror(file) ? std::strerror(errno) : "it is cut short");
  }
  return bytes;
}

// The header is a Python dictionary. This gives it without spaces, and with single quotes.
std::string take_npy_header(std::FILE* file) {
  constexpr size_t kLongestHeader = 1 << 20;
  if (take_bytes(file, kNpyMagic.size()) != kNpyMagic) {
    throw std::runtime_error("it is not a .npy file; write it with numpy.save");
  }
  const std::string digits = take_bytes(file, take_bytes(file, 2)[0] == 1 ? 2 : 4);
  size_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  if (length > kLongestHeader) {
    throw std::runtime_error("its header is too long");
  }
  std::string header = without_spaces(take_bytes(file, length));
  std::replace(header.begin(), header.end(), '"', '\'');
  return header;
}

// Where element `index` in row-major order lies in column-major order.
size_t transposed_index(size_t index, const std::vector<size_t>& shape) {
  size_t stored = 0;
  for (size_t axis = shape.size(); axis-- != 0; index /= shape[axis]) {
    stored = stored * shape[axis] + index % shape[axis];
  }
  return stored;
}

template <class Number>
float decode(char* bytes, bool is_big_endian) {
  if (is_big_endian) {
    std::reverse(bytes, bytes + sizeof(Number));
  }
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return static_cast<float>(number);
}

void read_npy(const Path& path, const Port& port, float* values) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) {
    throw std::runtime_error(std::strerror(errno));
  }
  const std::string header = take_npy_header(file.get());
  const auto says = [&](const std::string& text) { return header.find(text) != std::string::npos; };
  const bool is_double = says("'descr':'<f8'") || says("'descr':'>f8'");
  if (!is_double && !says("'descr':'<f4'") && !says("'descr':'>f4'")) {
    throw std::runtime_error("its elements must be float32 or float64");
  }
  if (!says("'shape':" + without_spaces(shape_text(port)))) {
    throw std::runtime_error("it must have shape " + shape_text(port));
  }
  const bool is_big_endian = says("'descr':'>");
  const bool is_transposed = says("'fortran_order':True");
  const size_t width = is_double ? sizeof(double) : sizeof(float);
  std::string data = take_bytes(file.get(), port.elements * width);
  for (size_t i = 0; i < port.elements; ++i) {
    char* const bytes = &data[(is_transposed ? transposed_index(i, port.shape) : i) * width];
    values[i] =
        is_double ? decode<double>(bytes, is_big_endian) : decode<float>(bytes, is_big_endian);
  }
}

void read_stored(const Path& path, const Port& port, float* values) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file || std::fseek(file.get(), static_cast<long>(port.stored_at), SEEK_SET) != 0) {
    throw std::runtime_error(std::strerror(errno));
  }
  const std::string bytes = take_bytes(file.get(), port.elements * sizeof(float));
  std::memcpy(values, bytes.data(), bytes.size());
}

void read_all(const Path& folder, const Path& stored, const std::vector<Port>& ports,
              HostTensors& tensors) {
  for (size_t i = 0; i < ports.size(); ++i) {
    const Path path = ports[i].stored_at != 0 ? stored : folder / ports[i].file;
    const auto read = ports[i].stored_at != 0 ? read_stored : read_npy;
    if (const char* failure = failure_of([&] { read(path, ports[i], tensors.pointers[i]); })) {
      throw std::runtime_error("cannot read `" + path.string() + "`: " + failure);
    }
  }
}

bool write_npy(const Path& path, const Port& port, const float* values) {
  std::string header =
      "{'descr': '<f4', 'fortran_order': False, 'shape': " + shape_text(port) + ", }";
  header.append(63 - (kNpyMagic.size() + 4 + header.size()) % 64, ' ').push_back('\n');
  const std::string lead = kNpyMagic + '\1' + '\0' + static_cast<char>(header.size() % 256) +
                           static_cast<char>(header.size() / 256) + header;
  std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "wb"));
  return file && std::fwrite(lead.data(), 1, lead.size(), file.get()) == lead.size() &&
         std::fwrite(values, sizeof(float), port.elements, file.get()) == port.elements &&
         std::fclose(file.release()) == 0;
}

// No output replaces an earlier file until all have been written.
void write_all(const Path& folder, const HostTensors& tensors) {
  const auto aside = [&](size_t i) { return folder / (".partial-" + std::to_string(i)); };
  std::filesystem::create_directories(folder);
  for (size_t i = 0; i < kOutputs.size(); ++i) {
    const Path path = folder / kOutputs[i].file;
    const bool is_taken = std::filesystem::is_directory(path);
    if (is_taken || !write_npy(aside(i), kOutputs[i], tensors.pointers[i])) {
      const std::string cause = is_taken ? "it is a folder" : std::strerror(errno);
      for (size_t written = 0; written <= i; ++written) {
        std::remove(aside(written).c_str());
      }
      throw std::runtime_error("cannot write `" + path.string() + "`: " + cause);
    }
  }
  for (size_t i = 0; i < kOutputs.size(); ++i) {
    std::filesystem::rename(aside(i), folder / kOutputs[i].file);
  }
}

void run_on_files(const Path& from, const Path& to, const Path& stored) {
  HostTensors weights(kWeights);
  HostTensors inputs(kInputs);
  HostTensors outputs(kOutputs);
  read_all(from, stored, kWeights, weights);
  read_all(from, stored, kInputs, inputs);
  Model(weights.pointers.data()).run(inputs.pointers.data(), outputs.pointers.data());
  write_all(to, outputs);
}

}  // namespace ROE_INTERNAL

int main(int count, char** words) {
  using namespace ROE_INTERNAL;
  const bool has_stored = std::any_of(kWeights.begin(), kWeights.end(),
                                      [](const Port& port) { return port.stored_at != 0; });
  if (count != (has_stored ? 4 : 3)) {
    std::fprintf(
        stderr,
        "usage: %s INPUTS OUTPUTS%s\nReads NAME.npy for each input and weight from the first "
        "folder, and writes each output to the second.\n",
        words[0], has_stored ? " DIR/weights.bin" : "");
    return 2;
  }
  if (const char* failure =
          failure_of([&] { run_on_files(words[1], words[2], has_stored ? words[3] : ""); })) {
    std::fprintf(stderr, "error: %s\n", failure);
    return 1;
  }
  return 0;
}

#endif  // ROE_NO_MAIN
