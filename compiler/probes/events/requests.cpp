// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/events/requests.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/text.hpp"
#include "compiler/sema/points/arguments.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

using ScopePtr = std::shared_ptr<const TargetScope>;

constexpr std::int64_t kLargestReply = 64 << 20;
constexpr std::size_t kLongestFileName = 255;

// `$value` is the text of a request, or the reply to one.
class RequestScope final : public TargetScope {
 public:
  RequestScope(ScopePtr outer, bool replies) : outer_(std::move(outer)), replies_(replies) {}

  Expr expand(const TargetExpression& expression, Temporaries& temporaries) const override {
    return is_value(expression) ? text() : outer_->expand(expression, temporaries);
  }

  Expr store(const TargetExpression& place, Op op, Expr value,
             Temporaries& temporaries) const override {
    if (!is_value(place)) return outer_->store(place, op, std::move(value), temporaries);
    if (!replies_) {
      throw CompileError("$value holds what was written, and cannot be changed")
          .hint("copy it to a variable; only a .read probe gives a reply");
    }
    if (op != Op::kNone && op != Op::kConcatenate) {
      throw CompileError("$value is a string, so only = and .= can change it");
    }
    const char* change = op == Op::kNone ? "__tvm_reply_set" : "__tvm_reply_append";
    return build::sequence(build::list(build::call(change, build::list(std::move(value))), text()));
  }

  std::vector<std::string> variables() const override { return {"$value:string"}; }

 private:
  static Expr text() { return build::call("__tvm_request_text", {}); }

  // Throws for any other context variable.
  static bool is_value(const TargetExpression& expression) {
    if (expression.root != TargetExpression::Root::kVariable) return false;
    if (expression.name != "$value") {
      throw CompileError(fmt::format("there is no {} here", expression.name))
          .hint("this kind of probe has only $value");
    }
    if (expression.address_of || expression.pretty != 0 || !expression.path.empty()) {
      throw CompileError("$value is a string, with no members and no address");
    }
    return true;
  }

  ScopePtr outer_;
  bool replies_;
};

const std::string& checked_path(const Expr& path) {
  const std::string_view text = path.text;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find('/', start), text.size());
    const std::string_view part = text.substr(start, end - start);
    if (part.empty() || part == "." || part == ".." || part.size() > kLongestFileName ||
        part.find('\0') != std::string_view::npos) {
      throw CompileError(path.location, fmt::format("{} cannot name a procfs file", quote(text)))
          .hint("give a path within the script's own folder, such as \"count\" or \"disk/reads\"");
    }
  }
  return path.text;
}

void make_file(const ProbePoint& point, Site& site) {
  const bool reads = point.find("read") != nullptr;
  const Expr& path = point.components[0].argument;
  site.kind = reads ? SiteKind::kProcfsRead : SiteKind::kProcfsWrite;
  site.symbol = path.present() ? checked_path(path) : "command";
  site.offset = reads ? 0400 : 0200;
  if (const Component* mask = point.find("umask")) {
    site.offset = (reads ? 0444 : 0222) & ~argument_within(*mask, 0, 0777);
  }
  if (const Component* size = point.find("maxsize")) {
    site.amount = argument_within(*size, 1, kLargestReply);
  }
  site.spread = point.find("whole") != nullptr ? 1 : 0;
}

class RequestProvider final : public ProbeProvider {
 public:
  explicit RequestProvider(ScopePtr outer) : outer_(std::move(outer)) {}

  std::vector<std::string> patterns() const override {
    std::vector<std::string> forms{"__input.char", "__input.line"};
    for (const std::string_view file :
         {"procfs", "procfs.umask(number)", "procfs(string)", "procfs(string).umask(number)"}) {
      for (const char* access :
           {".write", ".read", ".read.maxsize(number)", ".read.maxsize(number).whole"}) {
        forms.emplace_back(file).append(access);
      }
    }
    return forms;
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& /*warnings*/) override {
    Site site = site_for(point);
    if (point.components[0].name == "procfs") {
      make_file(point, site);
    } else {
      site.kind = SiteKind::kInput;
      site.amount = point.find("line") != nullptr ? 1 : 0;
      site.point = fmt::format("input.{}", point.components[1].name);
    }
    auto scope = std::make_shared<RequestScope>(outer_, site.kind == SiteKind::kProcfsRead);
    return {{std::move(site), std::move(scope)}};
  }

 private:
  ScopePtr outer_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_request_provider(ScopePtr outer) {
  return std::make_unique<RequestProvider>(std::move(outer));
}

}  // namespace tapvm::probes
