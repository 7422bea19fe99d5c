// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/library/absent.hpp"

#include "compiler/diagnostics/text.hpp"

namespace tapvm {
namespace {

struct AbsentName {
  const char* pattern;
  const char* reason;
};

constexpr AbsentName kAbsentNames[] = {
#include "compiler/library/absent.inc"
};

}  // namespace

std::optional<std::string_view> reason_for_absence(std::string_view name) {
  if (constexpr std::string_view kEnd = ".return"; name.ends_with(kEnd)) {
    name.remove_suffix(kEnd.size());
  }
  for (const AbsentName& absent : kAbsentNames) {
    if (wildcard_match(absent.pattern, std::string(name))) return absent.reason;
  }
  return std::nullopt;
}

}  // namespace tapvm
