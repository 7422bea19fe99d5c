// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "bytecode/format/image.h"

namespace tapvm {

// A function that prints named values. It takes a name, a format with its values unless it is
// print_record, and then a name and a value for each field.
struct RecordFunction {
  std::string_view name;
  tvm_meaning_kind kind;
};

inline constexpr RecordFunction kRecordFunctions[] = {
    {"print_record", TVM_MEANS_PLAIN_RECORD}, {"printf_record", TVM_MEANS_RECORD},
    {"__print_part", TVM_MEANS_PART},         {"__print_record_end", TVM_MEANS_RECORD_END},
    {"__print_stack", TVM_MEANS_STACK},       {"__print_user_frames", TVM_MEANS_USER_FRAMES},
};

}  // namespace tapvm
