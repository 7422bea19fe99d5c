// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <thread>

#include "compiler/target/files/file.hpp"

namespace tapvm::target::testing {

/// Serves a directory over HTTP, on a free port of the loopback interface, while it lives.
class FileServer {
 public:
  explicit FileServer(std::string directory);
  FileServer(const FileServer&) = delete;
  FileServer& operator=(const FileServer&) = delete;
  ~FileServer();

  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  void answer(const Descriptor& client) const;

  std::string directory_;
  Descriptor listener_;
  std::string url_;
  std::thread thread_;
};

}  // namespace tapvm::target::testing
