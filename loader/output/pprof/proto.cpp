// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/pprof/proto.hpp"

#include "loader/base/failure.hpp"

namespace tapvm::loader {

namespace {

constexpr unsigned kBytesType = 2;

std::uint64_t take_number(std::string_view& bytes) {
  const base::Leb128 number = base::first_leb128(bytes);
  if (number.length == 0) throw Failure("it ends inside a number");
  bytes.remove_prefix(number.length);
  return number.value;
}

}  // namespace

ProtoFields::ProtoFields(std::string_view bytes) {
  while (!bytes.empty()) {
    Field field{take_number(bytes), take_number(bytes), {}};
    if (field.tag % 8 == kBytesType && field.number <= bytes.size()) {
      field.bytes = bytes.substr(0, static_cast<std::size_t>(field.number));
      bytes.remove_prefix(field.bytes.size());
    } else if (field.tag % 8 != 0) {
      throw Failure("a field is cut short, or of an unknown type");
    }
    fields_.push_back(field);
  }
}

std::uint64_t ProtoFields::number(unsigned field) const {
  const std::vector<std::uint64_t> all = numbers(field);
  return all.empty() ? 0 : all.front();
}

std::vector<std::uint64_t> ProtoFields::numbers(unsigned field) const {
  std::vector<std::uint64_t> all;
  for (const Field& each : fields_) {
    if (each.tag == field << 3) all.push_back(each.number);
    if (each.tag != (field << 3 | kBytesType)) continue;
    for (std::string_view packed = each.bytes; !packed.empty();) all.push_back(take_number(packed));
  }
  return all;
}

std::vector<std::string_view> ProtoFields::all_bytes(unsigned field) const {
  std::vector<std::string_view> all;
  for (const Field& each : fields_) {
    if (each.tag == (field << 3 | kBytesType)) all.push_back(each.bytes);
  }
  return all;
}

}  // namespace tapvm::loader
