// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "loader/base/files.hpp"
#include "loader/remote/connection.hpp"

namespace tapvm::loader {

// A temporary sysroot, into which a device's files are copied as the compiler seeks them.
// Whatever the device sends, nothing is written outside it, and no link of its leads out.
class Mirror {
 public:
  using Fetch = std::function<Fetched(const std::string& path)>;

  Mirror(std::string release, Fetch fetch);
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror();

  const std::string& root() const { return root_; }
  // Makes a path under the root what it is on the device, and ignores any other. A directory gets
  // an empty stand-in for each entry. False if the file is too large to copy.
  bool fill(const std::string& rooted);

 private:
  bool add_link(const std::string& path, const std::vector<std::string>& fields);
  bool store(const std::string& path, const Fetched& fetched);
  bool is_borrowed(const std::string& path) const;
  bool may_borrow(const std::string& path) const;
  void make_directories(const std::string& path) const;
  void add_stand_ins(const std::string& directory, std::string_view names) const;

  std::string release_;
  Fetch fetch_;
  std::string root_;
  std::set<std::string> filled_;
  std::map<std::string, std::string> links_;
  std::set<std::string> borrowed_;  // Links to this machine's own files.
};

}  // namespace tapvm::loader
