// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/library/packed_file.hpp"

#include <zlib.h>

#include <new>

namespace tapvm {

std::string PackedFile::text() const {
  std::string text(size, '\0');
  uLongf room = size;
  // The data is the build's own, so only memory can fail.
  if (uncompress(reinterpret_cast<Bytef*>(text.data()), &room,
                 reinterpret_cast<const Bytef*>(deflated.data()), deflated.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  return text;
}

}  // namespace tapvm
