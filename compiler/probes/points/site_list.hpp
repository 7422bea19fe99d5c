// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/object/object.hpp"

namespace tapvm::probes {

// Gathers the sites of one probe point, and accounts for the places that it has to refuse.
class SiteList {
 public:
  explicit SiteList(const ProbePoint& point);

  bool returns() const { return returns_; }
  // The components from `first` on, as pp() shows them: ".return.maxactive(5)".
  std::string suffix(std::size_t first) const;

  // Whether a probe may go there. If not, the refusal is noted.
  bool admit(target::Object& object, target::Address address, std::string_view function);
  void add(target::Object& object, target::Address address, std::string point, std::string function,
           std::shared_ptr<const TargetScope> scope);
  // For a place that is known by name only.
  void add(target::SymbolicAddress address, std::string point, std::string function,
           std::shared_ptr<const TargetScope> scope);

  // The same for any kind of site.
  void refuse(std::string_view function, std::string reason, bool is_harmless);
  void add(ResolvedSite site) { sites_.push_back(std::move(site)); }
  Site& last() { return sites_.back().site; }

  // Functions of a return probe that have inlined copies too. They are a warning.
  void note_inlined(std::set<std::string> functions) { inlined_.merge(functions); }
  // Functions that some callers enter half way. They are a warning too.
  void note_split(std::set<std::string> functions) { split_.merge(functions); }
  // Callees whose calls by a jump are missed. They are a warning too.
  void note_jumped_to(std::set<std::string> functions) { jumped_to_.merge(functions); }
  // Inlined copies with entries that are not known. Naming their function is an error.
  void note_repeated(const std::vector<target::Site>& found);

  // Nothing was found at all, not even something to refuse.
  bool empty() const { return sites_.empty() && refusals_.empty(); }
  // Refusals are a warning, or an error if nothing else is left.
  std::vector<ResolvedSite> finish(Diagnostics& warnings) &&;

 private:
  struct Refusal {
    std::string function;
    std::string reason;
    bool is_harmless;  // The code can never run again, so no hit is lost.
  };

  void report_repeated(Diagnostics& warnings) const;

  const ProbePoint& point_;
  bool returns_;
  std::uint32_t max_active_ = 0;
  std::vector<ResolvedSite> sites_;
  std::vector<Refusal> refusals_;
  std::set<std::string> inlined_;
  std::set<std::string> split_;
  std::set<std::string> jumped_to_;
  std::set<std::string> repeated_;
};

// A hint that names the object's functions that are spelt much like `name`, or "".
std::string suggest_function(target::Object& object, const std::string& name);

}  // namespace tapvm::probes
