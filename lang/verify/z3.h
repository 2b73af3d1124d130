#pragma once

#include <string>

namespace roe::verify {

/// A dialogue with Z3 in SMT-LIB. The library is loaded on first use.
class Z3 {
 public:
  /// Throws `Error`, which says what to install, if there is no Z3.
  Z3();
  Z3(const Z3&) = delete;
  Z3& operator=(const Z3&) = delete;
  ~Z3();

  /// What the commands print. Throws `Error` with Z3's words if one is wrong.
  std::string run(const std::string& commands);

 private:
  void* context_;
};

}  // namespace roe::verify
