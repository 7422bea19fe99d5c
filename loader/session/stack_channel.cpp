// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/session/stack_channel.hpp"

#include <sys/ioctl.h>

#include "loader/base/failure.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

tapvm_numbered_bytes numbered(u32 number, std::string_view bytes) {
  return {reinterpret_cast<std::uintptr_t>(bytes.data()), static_cast<u32>(bytes.size()), number};
}

}  // namespace

std::optional<tapvm_met_file> StackChannel::take_met_file() const {
  tapvm_met_file file{};
  if (::ioctl(device_, TAPVM_TAKE_MET_FILE, &file) >= 0) return file;
  if (errno == ENOENT) return std::nullopt;
  throw system_failure("get the files of user stacks");
}

std::optional<u32> StackChannel::offer_file(int descriptor) const {
  tapvm_met_file file{};
  file.descriptor = descriptor;
  if (::ioctl(device_, TAPVM_OFFER_FILE, &file) < 0) return std::nullopt;
  return file.number;
}

bool StackChannel::supply_table(u32 number, std::string_view table) const {
  tapvm_numbered_bytes request = numbered(number, table);
  if (::ioctl(device_, TAPVM_SUPPLY_TABLE, &request) >= 0) return true;
  if (errno == ENOSPC) return false;
  throw system_failure("supply an unwind table");
}

std::optional<std::string> StackChannel::completed_stack(u32 number) const {
  std::string placed(string_size_, '\0');
  tapvm_numbered_bytes request = numbered(number, placed);
  if (!takes_tables_ || ::ioctl(device_, TAPVM_GET_COMPLETED, &request) < 0) return std::nullopt;
  placed.resize(request.size);
  return placed;
}

std::string StackChannel::kernel_symbol(std::uint64_t address) const {
  tapvm_kernel_symbol symbol{address, {}};
  if (device_ < 0 || ::ioctl(device_, TAPVM_NAME_ADDRESS, &symbol) < 0) return {};
  const std::string_view text = field_text(symbol.text);
  return text.starts_with("0x") ? "" : std::string(text.substr(0, text.find('/')));
}

}  // namespace tapvm::loader
