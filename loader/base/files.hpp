// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

Descriptor open_to_read(const std::string& path);

// Reads to the end, but stops soon after `limit` bytes, so that endless input can be refused.
std::string read_to_end(int descriptor, std::size_t limit, const std::string& name);
std::string read_file(const std::string& path, std::size_t limit);
// The start of a file, or "" if it cannot be read.
std::string peek_file(const std::string& path);

// Replaces `path` only once all of `bytes` are written.
void write_file_atomically(const std::string& path, std::string_view bytes, unsigned mode = 0666);

// Throws if the two paths name one regular file.
void refuse_to_overwrite(const std::string& input, const std::string& output);

// A new directory under $TMPDIR.
std::string make_temporary_directory();
// A file under $TMPDIR that has no name.
Descriptor open_temporary_file();
// The names in a directory, without . and .. ; nothing, with errno set, if it cannot be read.
std::optional<std::vector<std::string>> list_directory(const std::string& path);

void write_standard_output(std::string_view bytes);
bool is_regular_file(const std::string& path);

}  // namespace tapvm::loader
