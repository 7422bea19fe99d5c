// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/descriptor.hpp"

#include <unistd.h>

namespace tapvm::base {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

}  // namespace tapvm::base
