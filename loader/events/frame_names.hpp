// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// A frame of a stack, as a folded line has it.

#include <string>
#include <string_view>

namespace tapvm::loader {

inline constexpr char kCutFrame[] = "[cut]";
inline constexpr char kNoStackFrame[] = "[no stack]";
inline constexpr char kUnknownFrame[] = "[unknown]";
// As the file of a place in the kernel.
inline constexpr char kKernelFile[] = "[kernel.kallsyms]";
inline constexpr std::string_view kKernelSuffix = "_[k]";
// Of code that no table covers, and that was left by its frame pointer.
inline constexpr std::string_view kGuessedSuffix = "_[fp]";

// Any name as one frame: `;`, `\`, a leading space and what is not printable become \xNN.
std::string frame_named(std::string_view name);
// Code without a symbol goes by its file, so that its samples add up.
std::string frame_of_file(std::string_view path);

// Only then can a line such as "busy on cpu 1" be told from a stack and its weight.
bool reads_as_stack(std::string_view stack);
// With its spaces escaped, if it would not read so otherwise.
std::string readable_as_stack(std::string stack);

struct FrameParts {
  std::string name;  // Printable, but without the escapes that only the folded form needs.
  bool is_in_kernel = false;
  bool is_guessed = false;
};

FrameParts parts_of_frame(std::string_view frame);
// The frame whose parts have that name. The escapes that it has already are kept.
std::string frame_shown_as(std::string_view name);

}  // namespace tapvm::loader
