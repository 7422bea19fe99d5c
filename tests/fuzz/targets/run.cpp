// SPDX-License-Identifier: GPL-2.0-or-later
// Verify, then run: whatever the verifier accepts must run without a memory error, and end.
#include "tests/fuzz/machine/host.h"
#include "tests/fuzz/programs/damage.hpp"
#include "tests/fuzz/programs/mutations.hpp"
#include "tests/fuzz/programs/repair.hpp"

using namespace tapvm::fuzz;

namespace {

constexpr unsigned kDamagedPercent = 15;
constexpr unsigned kFreshPercent = 2;
constexpr size_t kReportEvery = 1000;

// libFuzzer's callbacks have nowhere else to keep these.
struct Campaign {
  Draft parent;  // The latest that passed. It stands in for one that does not.
  bool mutating = false;
  size_t mutants = 0;
  size_t accepted = 0;
} campaign;

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const bool accepted = fuzz_run_program(data, size);
  if (!campaign.mutating) return 0;  // Seeds do not count.
  campaign.mutating = false;
  campaign.accepted += accepted ? 1 : 0;
  if (++campaign.mutants % kReportEvery == 0) {
    fprintf(stderr, "accepted %zu of %zu mutants\n", campaign.accepted, campaign.mutants);
  }
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  Random random(seed);
  campaign.mutating = true;
  if (const tapvm::test::Image image({data, data + size}); image.accepted()) {
    campaign.parent = Draft(image.get());
  }
  const bool fresh = random.percent(kFreshPercent);
  Draft draft = fresh ? Draft() : campaign.parent;
  for (int left = fresh ? 10 : random.of({1, 1, 2, 3}); left > 0; left--) mutate(draft, random);
  const tapvm::test::Bytes file = repaired(std::move(draft), random);
  const std::string_view bytes = as_text(file.data(), file.size());
  if (random.percent(kDamagedPercent)) return hand_back(damaged(bytes, random), data, room);
  return hand_back(bytes, data, room);
}
