// SPDX-License-Identifier: GPL-2.0-or-later
// The .tvm reader and the verifier, and what the loader does with a file before it is verified.
#include "bytecode/verifier/verifier.h"
#include "loader/program/editor.hpp"
#include "loader/program/limits.hpp"
#include "tests/fuzz/programs/damage.hpp"

using namespace tapvm::fuzz;
using namespace tapvm::loader;

namespace {

// On libFuzzer's own copy, which has no byte to spare at its end.
bool passes(std::string_view file) {
  tvm_image image{};
  tvm_refusal refusal{};
  const bool passed =
      tvm_image_read(&image, file.data(), file.size(), &refusal) && tvm_verify(&image, &refusal);
  tvm_image_release(&image);
  FUZZ_REQUIRE(passed || (refusal.rule < TVM_RULE_COUNT && refusal.reason[0] != '\0'));
  return passed;
}

template <typename Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const Failure& failure) {
    FUZZ_REQUIRE(*failure.what() != '\0');
    return false;
  }
}

void use(const Program& program, bool passed) {
  const Program copy = Editor(program).finish();
  FUZZ_REQUIRE(passes(copy.bytes()) == passed);
  FUZZ_REQUIRE(Editor(copy).finish().bytes() == copy.bytes());
  FUZZ_REQUIRE(succeeds([&] { program.listing(); }) == passed);
  if (passed && !program.sites().empty()) program.place_of_function(program.sites()[0].handler);
  succeeds([&] { requested_parameters(program.settings()); });
  succeeds([&] {
    Editor editor(program);
    editor.store(program.settings());
    if (program.image().global_count != 0) {
      editor.set_global(std::string(program.text(program.image().globals->name)) + "=1");
    }
    FUZZ_REQUIRE(passes(editor.finish().bytes()) || !passed);
  });
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view file = as_text(data, size);
  const bool passed = passes(file);
  FUZZ_REQUIRE(succeeds([&] { use(Program("input", std::string(file)), passed); }) || !passed);
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  Random random(seed);
  std::string file(as_text(data, size));
  if (random.percent(50)) {
    if (const std::string changed = damaged(file, random); changed != file) {
      return hand_back(changed, data, room);
    }
  }
  // Sections give their sizes, so a change of length seldom gets far.
  mutate_bytes(file, size != 0 && random.percent(70) ? size : room);
  if (random.percent(98)) reseal(file);
  return hand_back(file, data, room);
}
