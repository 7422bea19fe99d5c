// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "compiler/emit/image.hpp"

namespace tapvm::target {
class Target;
}

namespace tapvm::emission {

void add_setting(Image& image, std::string_view key, std::string_view value);

// Names the kernel and modules that the program would misread any other build of.
void add_target_settings(Image& image, target::Target& target);

}  // namespace tapvm::emission
