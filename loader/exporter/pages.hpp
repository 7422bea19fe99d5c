// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/exporter/session_files.hpp"

namespace tapvm::loader {

struct Page {
  enum Status { kOk = 200, kNotFound = 404, kBadMethod = 405, kFailed = 500 };

  Status status;
  std::string text;
  const char* content_type = "text/plain; charset=utf-8";
};

// What the exporter has at each path.
class Pages {
 public:
  Pages(SessionFiles files, Messages& messages) : files_(std::move(files)), messages_(messages) {}

  Page get(std::string_view path) const;

 private:
  Page scrape(const std::vector<std::string>& names, bool must_exist) const;
  std::string report(const Failure& failure) const;

  SessionFiles files_;
  Messages& messages_;
};

}  // namespace tapvm::loader
