// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/backend/compiled.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "bytecode/disassembler/disassembler.h"
#include "bytecode/runtime/sink.h"
#include "compiler/conditions.hpp"
#include "compiler/deep_stack.hpp"
#include "compiler/diagnostics/report.hpp"
#include "compiler/emit/emit.hpp"
#include "compiler/sema/elaborate.hpp"
#include "compiler/sema/points/basic_providers.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::test {
namespace {

class PrimitiveScope final : public TargetScope {
 public:
  Expr expand(const TargetExpression& expression, Temporaries&) const override {
    if (expression.name == "$register") return build::register_value(5);
    if (expression.name == "$address") return build::address("", "jiffies", 0);
    const Space space = expression.name == "$user" ? Space::kUser : Space::kKernel;
    return build::load(build::register_value(5), 4, true, space);
  }
  std::shared_ptr<const TargetScope> at_entry() const override {
    return std::make_shared<PrimitiveScope>();
  }
};

class HitProvider final : public ProbeProvider {
 public:
  std::vector<std::string> patterns() const override { return {"hit", "hit.return"}; }
  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics&) override {
    const SiteKind kind = point.find("return") ? SiteKind::kKretprobe : SiteKind::kKprobe;
    return {
        {{.kind = kind, .symbol = "f", .point = point.text()}, std::make_shared<PrimitiveScope>()}};
  }
};

std::vector<std::uint8_t> compile_script(const std::string& script, bool optimize) {
  CompileOptions options;
  options.target.architecture = "x86_64";
  SourceManager sources;
  Diagnostics diagnostics;
  target::Target target(options.target);
  const Environment environment{ScriptArguments(options.arguments),
                                make_condition_lookup(options, target)};
  Library library(sources, environment, diagnostics);
  Providers providers;
  add_basic_providers(providers);
  providers.probes.push_back(std::make_unique<HitProvider>());
  library.add_user_script("test.stp", script);
  const Program program = elaborate({sources,
                                     library,
                                     providers,
                                     diagnostics,
                                     {.keep_unused_code = true, .show_unread_globals = false}});
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    if (diagnostic.severity == Severity::kError)
      throw CompileError(render(make_report(diagnostic, sources)));
  }
  return emit(program, sources, target, {.optimize = optimize});
}

std::string disassemble(const tvm_image& image) {
  struct Output {
    std::array<char, 4096> buffer{};
    std::string text;
  } output;
  const auto flush = [](tvm_sink* sink) {
    Output& owner = *static_cast<Output*>(sink->owner);
    owner.text.append(owner.buffer.data(), sink->at);
    sink->at = owner.buffer.data();
  };
  tvm_sink sink{output.buffer.begin(), output.buffer.end(), flush, &output, false};
  tvm_disassemble(&image, &sink);
  flush(&sink);
  return output.text;
}

}  // namespace

Compiled::Compiled(const std::string& script, bool optimize) {
  run_on_deep_stack([&] { file_ = compile_script(script, optimize); });
  tvm_refusal refusal{};
  if (!tvm_image_read(&image_, file_.data(), file_.size(), &refusal)) {
    throw CompileError(refusal.reason);
  }
  std::istringstream listing(disassemble(image_));
  for (std::string line; std::getline(listing, line);) listing_.push_back(line);
}

std::string Compiled::text(std::uint32_t string) const {
  return {image_.strings[string].data, image_.strings[string].size};
}

std::string Compiled::code(const std::string& function) const {
  auto line = std::find_if(listing_.begin(), listing_.end(), [&](const std::string& text) {
    return text.starts_with("function " + function + ":");
  });
  if (line == listing_.end()) return "no such function";
  std::string joined;
  while (++line != listing_.end() && !line->empty()) {
    joined += (joined.empty() ? "" : "; ") + line->substr(line->find_first_not_of(" 0123456789"));
  }
  return joined;
}

std::vector<std::string> Compiled::lines(const std::string& prefix) const {
  std::vector<std::string> found;
  for (const std::string& line : listing_) {
    if (line.starts_with(prefix)) found.push_back(line.substr(prefix.size()));
  }
  return found;
}

}  // namespace tapvm::test
