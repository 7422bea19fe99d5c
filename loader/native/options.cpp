// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/native/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/format/digest.h"

namespace tapvm::loader {

namespace {

constexpr const char* kEngineNames[] = {"auto", "interpreter", "jit", "native"};
static_assert(std::size(kEngineNames) == TVM_ENGINES);

bool names_bytecode_engine(const EngineOptions& options) {
  return options.engine == TVM_ENGINE_INTERPRETER || options.engine == TVM_ENGINE_JIT;
}

}  // namespace

tvm_engine parse_engine(const std::string& name) {
  for (u32 engine = 0; engine < TVM_ENGINES; ++engine) {
    if (name == kEngineNames[engine]) return static_cast<tvm_engine>(engine);
  }
  throw Failure(fmt::format("--engine is interpreter, jit, native or auto, not '{}'", name));
}

NativeUse parse_native_use(const std::string& word) {
  if (word == "hot") return NativeUse::kWhenHot;
  if (word.empty() || word == "true") return NativeUse::kAtStart;
  throw Failure(fmt::format("--native has no value '{}'", word), "write --native or --native=hot");
}

const char* engine_name(u32 engine) {
  return engine < TVM_ENGINES ? kEngineNames[engine] : "unknown";
}

void check_engine_options(const EngineOptions& options, bool in_kernel) {
  const char* name = engine_name(options.engine);
  if (!in_kernel && (options.engine == TVM_ENGINE_JIT || options.engine == TVM_ENGINE_NATIVE)) {
    throw Failure(fmt::format("--runtime=user has no {} engine", name),
                  "it has only the interpreter; leave out one of the two options");
  }
  if (options.engine == TVM_ENGINE_NATIVE && options.native == NativeUse::kWhenHot) {
    throw Failure("--engine=native runs native code from the start, and --native=hot only later",
                  "leave out one of them");
  }
  const bool starts_native =
      options.native == NativeUse::kAtStart ||
      (options.native != NativeUse::kWhenHot && !options.module_path.empty());
  if (names_bytecode_engine(options) && starts_native) {
    throw Failure(fmt::format("--engine={} rules out native code from the start", name),
                  "leave it out, or give --native=hot to start on that engine");
  }
}

bool has_embedded_c(const Program& program) {
  const tvm_image& image = program.image();
  return std::any_of(image.settings, image.settings + image.setting_count,
                     [&](const tvm_setting& each) { return tvm_is_embedded_c(&image, &each); });
}

bool requires_native(const Program& program, const EngineOptions& options, bool in_kernel) {
  if (!has_embedded_c(program)) return options.engine == TVM_ENGINE_NATIVE;
  if (in_kernel && !names_bytecode_engine(options)) return true;
  throw Failure(fmt::format("{} has embedded C, which only the native engine runs", program.name()),
                fmt::format("leave out {}", in_kernel ? "--engine" : "--runtime=user"));
}

}  // namespace tapvm::loader
