// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/prints.hpp"

#include <algorithm>

namespace tapvm::emission {

std::vector<tvm_operand> PrintEncoder::operands_of(const ir::Instruction& print) {
  Format format{std::string(module_.strings[print.subject()]), print.meaning};
  const ir::Meaning* meaning = print.meaning ? &module_.meanings[*print.meaning] : nullptr;
  const auto fields = print.inputs().last(meaning != nullptr ? meaning->fields.size() : 0);
  // Nothing stands for an empty string.
  std::vector<std::optional<ir::Operand>> arguments(print.operands.begin() + 1,
                                                    print.operands.end() - std::ssize(fields));
  for (const ir::Operand field : fields) {
    const bool is_shown = meaning->kind == TVM_MEANS_PLAIN_RECORD;
    // A value that the text shows is sent once. What %m sends is not what it is given.
    const auto same = is_shown || print.raises
                          ? arguments.end()
                          : std::find(arguments.begin(), arguments.end(), field);
    format.field_places.push_back(static_cast<std::uint32_t>(same - arguments.begin()));
    if (same != arguments.end()) continue;
    arguments.emplace_back(field);
    if (is_shown) continue;
    // These carry a value and draw nothing, so the format alone still gives the text.
    format.text += field.is_string() ? "%.0s" : "%.*s";
    if (!field.is_string()) arguments.emplace_back();
  }
  // "%c" alone reaches the ring as a bare byte, without its format.
  if (meaning != nullptr && format.text == "%c") {
    format.text += "%.0s";
    arguments.emplace_back();
  }

  std::vector<tvm_operand> operands{{number_of(format), TVM_OPERAND_INDEX}};
  for (const std::optional<ir::Operand>& argument : arguments) {
    if (argument && !argument->is_text()) {
      operands.push_back({argument->value, argument->kind});
    } else {
      const std::string_view text = argument ? module_.strings[argument->id()] : "";
      operands.push_back({image_.strings.intern(text), TVM_OPERAND_STRING});
    }
  }
  return operands;
}

std::uint32_t PrintEncoder::number_of(const Format& format) {
  const auto [known, is_new] = numbers_.try_emplace(format);
  if (!is_new) return known->second;
  const std::uint32_t usual = image_.strings.intern(format.text);
  return known->second =
             taken_.insert(usual).second ? usual : image_.strings.add_apart(format.text);
}

void PrintEncoder::add_meanings() {
  for (const auto& [format, number] : numbers_) {
    if (!format.meaning) continue;
    const ir::Meaning& meaning = module_.meanings[*format.meaning];
    image_.meanings.push_back({meaning.kind, image_.strings.intern(meaning.name), number});
    for (std::size_t field = 0; field < meaning.fields.size(); ++field) {
      image_.meanings.push_back({TVM_MEANS_FIELD, image_.strings.intern(meaning.fields[field]),
                                 format.field_places[field]});
    }
    for (const auto& [name, place] : meaning.named_arguments) {
      image_.meanings.push_back({TVM_MEANS_FIELD, image_.strings.intern(name), place});
    }
  }
}

}  // namespace tapvm::emission
