// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/events/event.hpp"
#include "loader/native/engines.hpp"
#include "loader/program/program.hpp"

namespace tapvm::loader {

// Puts what a runtime counts into words. The program must be verified.
class Reporter {
 public:
  using SiteReports = std::span<const tvm_site_report>;

  Reporter(const Program& program, const tvm_parameters& in_force, Messages& messages);

  void script_error(const tvm_error& error);
  // Names each refused site, once. False if no probe that was asked for is attached.
  bool refused_sites(SiteReports reports);
  // Names each probe point for whose code no target was seen to load a file.
  void unmet_points(SiteReports reports);
  void other_copies(SiteReports reports);
  // False if the script was stopped for overload or for too many skips.
  bool stop_cause(const tvm_status& status);
  void losses(const tvm_status& status, SiteReports reports);
  // For -t.
  void timings(SiteReports reports, const Swaps& swaps,
               const std::function<void(const Event&)>& take) const;

 private:
  struct ProbeLoss {
    std::size_t site;
    u64 count;
    std::string text;
  };

  std::vector<Place> chain_of(const tvm_error& error) const;
  std::string cure_for(const tvm_error& error) const;
  std::string budget_cure(u32 site) const;
  std::string probe_at(std::size_t site) const;
  void minor_loss(const char* cause, u64 count, std::string_view text, std::string_view hint);
  void cut_strings(u64 count);
  void unread_values(u64 count);
  void skipped_hits(SiteReports reports, tvm_skip_cause cause);
  void list_losses(std::string_view cause, const std::vector<ProbeLoss>& losses,
                   std::string_view hint);

  const Program& program_;
  tvm_parameters in_force_;
  Messages& messages_;
  std::vector<bool> refusal_reported_;
};

}  // namespace tapvm::loader
