#pragma once

#include "roe/egraph/error.h"

namespace roe {

/// A device ran out of memory or reported an error. Whatever it held is lost.
class DeviceFailure : public Error {
 public:
  using Error::Error;
};

}  // namespace roe
