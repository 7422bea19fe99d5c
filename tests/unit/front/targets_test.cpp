// SPDX-License-Identifier: GPL-2.0-or-later
// Target expressions, against a made-up family of probes: fake(N) has N sites, where `$site` is the
// site's number, `$odd` exists at every other one, and `$p` and `$q` point to different C types.

#include <gmock/gmock.h>

#include "compiler/diagnostics/report.hpp"
#include "compiler/sema/elaborate.hpp"
#include "compiler/sema/listing.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/printer.hpp"
#include "tests/unit/front/support.hpp"

namespace tapvm::testing {
namespace {

using ::testing::HasSubstr;
using Root = TargetExpression::Root;

struct FakeType : DebugType {
  explicit FakeType(std::string text) : name(std::move(text)) {}
  bool same_as(const DebugType& other) const override {
    return static_cast<const FakeType&>(other).name == name;
  }
  std::string name;
};

class FakeScope : public TargetScope {
 public:
  FakeScope(std::int64_t site, bool returns, int& questions)
      : site_(site), returns_(returns), questions_(questions) {}

  // Each accessor is a load.
  Expr expand(const TargetExpression& whole, Temporaries& /*temporaries*/) const override {
    ++questions_;
    if (whole.name == "$site") return build::number(site_);
    if (whole.name == "$odd" && site_ % 2 == 1) return build::number(1);
    if (whole.root == Root::kVariable && whole.name != "$p" && whole.name != "$q") {
      throw target::Error("no " + whole.name, "look elsewhere");
    }
    Expr value =
        whole.root == Root::kVariable ? build::register_value(returns_ ? 0 : 5) : whole.base;
    for (std::size_t i = 0; i < whole.path.size(); ++i)
      value = build::load(std::move(value), 8, false);
    if (whole.root != Root::kValue) value.debug_type = std::make_shared<FakeType>(whole.name);
    return value;
  }

  std::shared_ptr<const TargetScope> at_entry() const override {
    return returns_ ? std::make_shared<FakeScope>(site_, false, questions_) : nullptr;
  }

 private:
  std::int64_t site_;
  bool returns_;
  int& questions_;
};

class FakeProvider : public ProbeProvider {
 public:
  explicit FakeProvider(int& questions) : questions_(questions) {}

  std::vector<std::string> patterns() const override {
    return {"fake(number)", "fake(number).return"};
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& /*warnings*/) override {
    const bool returns = point.find("return") != nullptr;
    std::vector<ResolvedSite> sites;
    for (std::int64_t i = 0; i < point.components[0].argument.number; ++i) {
      sites.push_back({{.kind = returns ? SiteKind::kKretprobe : SiteKind::kKprobe,
                        .point = "site" + std::to_string(i)},
                       std::make_shared<FakeScope>(i, returns, questions_)});
    }
    return sites;
  }

 private:
  int& questions_;
};

class Targets : public ::testing::Test {
 protected:
  // The listing, or the errors.
  std::string compile(const std::string& script) {
    SourceManager sources;
    Diagnostics diagnostics;
    const Environment environment{ScriptArguments(), {}};
    Library library(sources, environment, diagnostics);
    Providers providers;
    providers.probes.push_back(std::make_unique<FakeProvider>(questions_));
    providers.global_scope = std::make_shared<FakeScope>(0, false, questions_);
    library.add_user_script("t.stp", script);
    program_ = elaborate({sources, library, providers, diagnostics, options_});
    if (!diagnostics.has_errors()) return squeeze(list_program(program_));
    std::string errors;
    for (const Diagnostic& diagnostic : diagnostics.all())
      errors += render(make_report(diagnostic, sources));
    return errors;
  }

  SemaOptions options_;
  Program program_;
  int questions_ = 0;
};

TEST_F(Targets, UnusedAliasVariablesAreNeverAskedAbout) {
  compile("probe a = fake(30000) { x = $gone; y = sprint(x, $p->m) } probe a { print(1) }");
  ASSERT_EQ(program_.handlers.size(), 1U);
  EXPECT_EQ(program_.handlers[0].sites.size(), 30000U);
  EXPECT_EQ(questions_, 0);
}

TEST_F(Targets, SitesWithTheSameCodeShareAHandler) {
  EXPECT_EQ(compile(R"(probe fake(4) { print(@defined($odd) ? $odd : "none") })"),
            R"(# probes site0 site2 { printf("none"); } site1 site3 { printf("%d", 1); })");
}

TEST_F(Targets, DefinedRulesOutBranches) {
  EXPECT_EQ(compile("probe fake(1) { x = $gone; if (!@defined($odd->a) || $odd) print(2) else f(x);"
                    "print(@choose_defined($gone, @choose_defined($site, $gone))) }"),
            R"(# probes site0 { printf("%d", 2); printf("%d", 0); })");
  EXPECT_THAT(compile("global g = 1 probe fake(1) { print(g && @defined($gone) ? $gone : 7) }"),
              HasSubstr(", 7)"));
}

TEST_F(Targets, AFailureNamesItsPlaceCauseAndSite) {
  const std::string errors = compile("probe fake(2) { print($odd) }");
  EXPECT_THAT(errors, HasSubstr("t.stp:1:23: error: no $odd"));
  EXPECT_THAT(errors, HasSubstr("hint: look elsewhere"));
  EXPECT_THAT(errors, HasSubstr("note: at probe point site0"));
}

TEST_F(Targets, SkipBadVariablesForgivesBothKindsOfFault) {
  options_.skip_bad_variables = true;
  EXPECT_THAT(compile("probe fake(1) { print($gone, @defined($gone), $p->m) }"),
              HasSubstr(", 0, 0, __read_kernel_or_zero(@kregister(5), 8, 0))"));
}

TEST_F(Targets, TypesFlowThroughLocalsAndResults) {
  EXPECT_THAT(compile(R"(function f(x) { if (!x) return 0; return @cast(x, "t") }
                         function g() { return f(1) }
                         probe fake(1) { a = $p; b = a; print(b->m, g()->m, (b ? a : 0)->m) })"),
              HasSubstr("@kderef(8, b), @kderef(8, g()), @kderef(8, b ? a : 0))"));
  EXPECT_THAT(compile("probe fake(1) { a = 1; print(a->m) }"),
              HasSubstr("C type of 'a' is not known"));
  EXPECT_THAT(compile("probe fake(1) { if (pid()) a = $p else a = $q; print(a->m) }"),
              HasSubstr("C type of 'a' is not known"));
  EXPECT_THAT(compile("probe fake(1) { for (a = $p; a; a = $q) print(a->m) }"),
              HasSubstr("different C types"));
}

TEST_F(Targets, AFunctionWithContextVariablesIsCopiedOnlyWhereItDiffers) {
  compile(
      "function f() { return @defined($odd) } function g() { print(f()) } probe fake(6) { g() }");
  EXPECT_EQ(program_.handlers.size(), 2U);
  EXPECT_EQ(program_.functions.size(), 4U);
}

TEST_F(Targets, EntryValuesMoveToTheEntryBody) {
  EXPECT_EQ(
      compile(R"(probe fake(1).return { x = @entry($gone); print($p, @entry($p), @entry("s" . ""),
                                                                       @entry($p)) })"),
      R"(# probes site0 # on entry { @slot(0) = @kregister(5); @slot(1) = "s" . ""; } )"
      R"(# on return { printf("%d%d%s%d", @kregister(0), @slot(0), @slot(1), @slot(0)); })");
  EXPECT_THAT(compile("probe fake(1) { print(@entry(1)) }"),
              HasSubstr("handler of a return probe"));
  EXPECT_THAT(compile("probe fake(1).return { x = 1; print(@entry(x)) }"),
              HasSubstr("'x' has no value yet"));
}

}  // namespace
}  // namespace tapvm::testing
