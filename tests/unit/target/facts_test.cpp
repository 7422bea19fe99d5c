// SPDX-License-Identifier: GPL-2.0-or-later
// Every source that can answer a question must give the right answer, on each architecture.
#include <fmt/core.h>

#include <algorithm>

#include "compiler/target/model/convention.hpp"
#include "tests/unit/target/fixture.hpp"

namespace tapvm::target::testing {
namespace {

using ::testing::Combine;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Values;
using Lines = std::vector<std::string>;
using Build = std::tuple<std::string, Source, std::string>;

class Facts : public ::testing::TestWithParam<Build> {
 protected:
  bool is_arm() const { return std::get<0>(GetParam()) == "arm"; }
  Lines parameters(const std::string& name) {
    return describe(kernel_.variables(only_site(kernel_, name)));
  }
  std::string result(const std::string& name) {
    const std::optional<Variable> value = kernel_.return_value(only_site(kernel_, name));
    return value ? value->type.spelling() + ": " + to_string(value->location) : "void";
  }
  /// What the module would make of an address: relative to the symbol that the test names.
  std::int64_t resolve(const SymbolicAddress& address, const std::string& origin) {
    const std::vector<Symbol> anchors = kernel_.symbols(address.symbol);
    EXPECT_EQ(anchors.size(), 1U) << address.symbol;
    return static_cast<std::int64_t>(anchors.at(0).address -
                                     kernel_.symbols(origin).at(0).address) +
           address.offset;
  }

  Target target_{options_for(built_kernel(std::get<0>(GetParam()), std::get<2>(GetParam())),
                             std::get<1>(GetParam()))};
  Object& kernel_ = target_.kernel();
};

class AnySource : public Facts {};
class WithTypes : public Facts {};
class WithDebugInfo : public Facts {};
class AnyFlags : public Facts {};

std::string title(const ::testing::TestParamInfo<Build>& info) {
  const auto& [architecture, source, flags] = info.param;
  std::string text = fmt::format("{}_{}{}", architecture, to_string(source), flags);
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return text;
}

const auto kMachines = Values("x86_64", "arm");
INSTANTIATE_TEST_SUITE_P(, AnySource,
                         Combine(kMachines,
                                 Values(Source::Dwarf, Source::Index, Source::Btf, Source::Symbols),
                                 Values("-O2")),
                         title);
INSTANTIATE_TEST_SUITE_P(, WithTypes,
                         Combine(kMachines, Values(Source::Dwarf, Source::Index, Source::Btf),
                                 Values("-O2")),
                         title);
INSTANTIATE_TEST_SUITE_P(, WithDebugInfo,
                         Combine(kMachines, Values(Source::Dwarf, Source::Index), Values("-O2")),
                         title);
INSTANTIATE_TEST_SUITE_P(, AnyFlags,
                         Combine(kMachines, Values(Source::Dwarf),
                                 Values("-O0", "-O2 -gdwarf-4 -gz",
                                        "-O2 -fno-merge-debug-strings")),
                         title);

TEST_P(AnySource, DescribesTheTarget) {
  EXPECT_EQ(target_.release(), kRelease);
  EXPECT_EQ(target_.architecture().word_size, is_arm() ? 4U : 8U);
  EXPECT_EQ(target_.build_id().size(), 20U);
  EXPECT_EQ(kernel_.build_id(), target_.build_id());
  EXPECT_EQ(kernel_.source(), std::get<1>(GetParam()));
  EXPECT_EQ(target_.config("CONFIG_HZ"), "250");
  EXPECT_EQ(target_.config("CONFIG_NAME"), "a b");
  EXPECT_EQ(target_.config("CONFIG_SMP"), "");
  EXPECT_EQ(target_.config("CONFIG_H"), "");
}

TEST_P(AnySource, AliasesAreOneSite) {
  EXPECT_EQ(only_site(kernel_, "alias_of_take").address, only_site(kernel_, "take").address);
  EXPECT_EQ(only_site(kernel_, "alias_of_take").function, "alias_of_take");
  EXPECT_TRUE(only_site(kernel_, "*take").is_external);
  EXPECT_THAT(kernel_.functions(named("ake")), IsEmpty());
  EXPECT_THAT(kernel_.functions(named("sink")), IsEmpty());
}

TEST_P(AnySource, StaticsOfOneNameAreReachedThroughUniqueNeighbours) {
  const std::vector<Site> twins = kernel_.functions(named("twin"));
  ASSERT_EQ(twins.size(), 2U);
  for (const Site& site : twins) {
    const SymbolicAddress address = kernel_.code_address(site.address);
    EXPECT_FALSE(site.is_external);
    EXPECT_GE(address.offset, 0);
    EXPECT_EQ(resolve(address, "twin"), static_cast<std::int64_t>(site.address - twins[0].address));
  }
  EXPECT_THAT(target_.layouts_used(), ElementsAre(""));
}

TEST_P(AnySource, APlainEntryDependsOnNoLayout) {
  EXPECT_EQ(kernel_.code_address(only_site(kernel_, "pairs").address),
            (SymbolicAddress{"", "pairs", 0}));
  EXPECT_THAT(target_.layouts_used(), IsEmpty());
}

TEST_P(AnySource, ClonesAreEntriesAndPartsAreNot) {
  EXPECT_EQ(only_site(kernel_, "cloned").instance, Instance::Clone);
  const Site part = only_site(kernel_, "split.part.0");
  EXPECT_EQ(part.instance, Instance::Fragment);
  const std::vector<Site> sites = kernel_.functions(named("split"));
  EXPECT_EQ(sites.size(), kernel_.has_debug_info() ? 3U : 1U);
  for (const Site& site : sites) EXPECT_NE(site.address, part.address);
}

TEST_P(AnySource, KnowsWhatCannotBeProbed) {
  const auto why = [&](const char* name) {
    return kernel_.why_unprobeable(only_site(kernel_, name).address).value_or("");
  };
  EXPECT_THAT(why("early"), HasSubstr("initialization"));
  EXPECT_THAT(why("forbidden"), HasSubstr("blacklist"));
  EXPECT_EQ(why("take"), "");
  EXPECT_TRUE(kernel_.is_init_code(only_site(kernel_, "early").address));
  EXPECT_FALSE(kernel_.is_init_code(only_site(kernel_, "forbidden").address));
}

TEST_P(AnySource, FindsModulesAndTracepoints) {
  EXPECT_THAT(target_.module_names("my-*"), ElementsAre("my_module"));
  EXPECT_EQ(target_.module("absent"), nullptr);
  Object* module = target_.module("my-module");
  ASSERT_NE(module, nullptr);
  EXPECT_EQ(module->source(), kernel_.source());
  EXPECT_EQ(module->code_address(only_site(*module, "module_work").address),
            (SymbolicAddress{"my_module", "module_work", 0}));
  EXPECT_TRUE(module->is_init_code(only_site(*module, "module_start").address));
  ASSERT_EQ(kernel_.tracepoints("t*").size(), 1U);
  EXPECT_EQ(kernel_.tracepoints("*").at(0).name, "tick");
}

TEST_P(WithTypes, LocatesParametersInRegistersPairsAndStackSlots) {
  if (is_arm()) {
    EXPECT_EQ(parameters("scalars"),
              (Lines{"a: r0", "b: r1", "c: r2", "d: r3", "e: mem(r13)", "f: mem(r13 + 4)",
                     "g: mem(r13 + 8)", "h: mem(r13 + 12)"}));
    EXPECT_EQ(parameters("pairs"),
              (Lines{"a: r0", "b: {r2:4, r3:4}", "c: mem(r13)", "d: mem(r13 + 8)"}));
    EXPECT_EQ(parameters("by_value"), (Lines{"a: r0", "b: r1", "c: r2", "pair: {r3:4, mem(r13):4}",
                                             "large: mem(r13 + 4)", "last: mem(r13 + 24)"}));
    EXPECT_EQ(parameters("gives_large"), Lines{"seed: r1"});
  } else {
    EXPECT_EQ(parameters("scalars"), (Lines{"a: r5", "b: r4", "c: r1", "d: r2", "e: r8", "f: r9",
                                            "g: mem(r7 + 8)", "h: mem(r7 + 16)"}));
    EXPECT_EQ(parameters("pairs"), (Lines{"a: r5", "b: r4", "c: r1", "d: r2"}));
    EXPECT_EQ(parameters("by_value"), (Lines{"a: r5", "b: r4", "c: r1", "pair: {r2:8, r8:8}",
                                             "large: mem(r7 + 8)", "last: r9"}));
    EXPECT_EQ(parameters("gives_large"), Lines{"seed: r4"});
  }
  EXPECT_EQ(parameters("alias_of_take"), parameters("take"));
  EXPECT_EQ(describe(kernel_.tracepoint_parameters("tick")),
            is_arm() ? (Lines{"cpu: r1", "when: {r2:4, r3:4}"}) : (Lines{"cpu: r4", "when: r1"}));
}

TEST_P(WithTypes, LocatesResults) {
  EXPECT_EQ(result("scalars"), "int: r0");
  EXPECT_EQ(result("pairs"), is_arm() ? "long long int: {r0:4, r1:4}" : "long long int: r0");
  EXPECT_EQ(result("gives_large"),
            is_arm() ? "struct large: mem(entry(r0))" : "struct large: mem(r0)");
  EXPECT_EQ(result("consume"), "void");
}

TEST_P(WithTypes, LaysOutStructuresForTheTarget) {
  const Type record = kernel_.find_type("record").value();
  const auto member = [&](const char* name) {
    const Member found = record.find_member(name).value();
    return fmt::format("{} @{}:{} {}", found.type.spelling(), found.bit_offset, found.bit_size,
                       found.type.resolved()->is_signed ? "signed" : "unsigned");
  };
  const unsigned big = is_arm() ? 128 : 192;
  EXPECT_EQ(record.size(), is_arm() ? 64U : 72U);
  EXPECT_EQ(member("tag"), is_arm() ? "char @0:0 unsigned" : "char @0:0 signed");
  EXPECT_EQ(member("name"), fmt::format("char const* @{}:0 unsigned", is_arm() ? 32 : 64));
  EXPECT_EQ(member("big"), fmt::format("u64 @{}:0 unsigned", big));
  EXPECT_EQ(member("low"), fmt::format("unsigned int @{}:3 unsigned", big + 64));
  EXPECT_EQ(member("high"), fmt::format("int @{}:7 signed", big + 67));
  EXPECT_EQ(member("second"), fmt::format("unsigned char @{}:0 unsigned", big + 88));
  EXPECT_EQ(member("colour"), fmt::format("enum colour @{}:0 signed", big + 288));
  EXPECT_EQ(record.find_member("grid")->type.size(), 24U);
  EXPECT_FALSE(record.find_member("absent"));
  EXPECT_EQ(kernel_.find_type("unsigned long")->size(), is_arm() ? 4U : 8U);
  EXPECT_EQ(kernel_.find_type("const struct pair *")->spelling(), "struct pair*");
  EXPECT_EQ(kernel_.find_type("u64")->size(), 8U);
  EXPECT_FALSE(kernel_.find_type("union record"));
}

TEST_P(WithTypes, CompletesDeclarationsAndRefusesToGuess) {
  const Type pointer = kernel_.find_type("struct record")->find_member("hidden")->type;
  EXPECT_TRUE(pointer->target.find_member("secret"));
  EXPECT_EQ(kernel_.enumerator("RED"), -1);
  EXPECT_EQ(kernel_.enumerator("BLUE"), 40);
  EXPECT_EQ(kernel_.enumerator("PINK"), std::nullopt);
  EXPECT_THAT(error_of([&] { (void)kernel_.find_type("namesake"); }),
              HasSubstr("several different"));
  EXPECT_THAT(error_of([&] { (void)kernel_.enumerator("PRIVATE"); }), HasSubstr("in another"));
}

TEST_P(WithTypes, AModuleSeesItsOwnTypesAndTheKernels) {
  Object& module = *target_.module("my_module");
  const std::vector<Variable> variables = module.variables(only_site(module, "module_work"));
  EXPECT_EQ(describe(variables), is_arm() ? (Lines{"local: r0", "amount: {r2:4, r3:4}"})
                                          : (Lines{"local: r5", "amount: r4"}));
  const Type record = variables.at(0).type->target.find_member("record")->type->target;
  EXPECT_TRUE(record.find_member("hidden")->type->target.find_member("secret"));
  EXPECT_TRUE(module.find_type("struct large"));
  EXPECT_FALSE(kernel_.find_type("struct local"));
  EXPECT_THAT(target_.layouts_used(), ElementsAre("", "my_module"));
}

TEST_P(WithDebugInfo, FindsInlinedInstancesInEveryUnit) {
  Lines amounts;
  for (const Site& site : kernel_.functions(named("everywhere"))) {
    EXPECT_EQ(site.instance, Instance::Inlined);
    EXPECT_EQ(site.place.file, "include/linux/shapes.h");
    amounts.push_back(describe(kernel_.variables(site)).at(0));
  }
  EXPECT_THAT(amounts, ::testing::UnorderedElementsAre("amount: 3", "amount: 4", "amount: 5"));
  EXPECT_EQ(kernel_.functions(named("*ywher?")).size(), 3U);
  EXPECT_EQ(kernel_.functions(named("*", "shapes.h")).size(), 3U);
  EXPECT_THAT(kernel_.functions({.name = "everywhere", .file = {}, .inlined = false}), IsEmpty());
  EXPECT_EQ(only_site(*target_.module("my_module"), "everywhere").instance, Instance::Inlined);
  EXPECT_EQ(only_site(kernel_, "abc").place.file, "kernel.c");
}

TEST_P(WithDebugInfo, AClonesParametersAreWhereTheCompilerPutThem) {
  EXPECT_EQ(parameters("cloned"), (Lines{"mode: 7", is_arm() ? "amount: r0" : "amount: r5"}));
  EXPECT_EQ(result("cloned"), "int: gone");
}

TEST_P(WithDebugInfo, FoldedFunctionsKeepTheirParameters) {
  for (const char* name : {"folded_one", "folded_two"}) {
    EXPECT_EQ(parameters(name), Lines{is_arm() ? "value: r0" : "value: r5"});
  }
}

TEST_P(WithDebugInfo, FindsFunctionsByFileAndLine) {
  EXPECT_EQ(kernel_.variables(only_site(kernel_, "twin", "other.c")).at(0).name, "second");
  EXPECT_EQ(kernel_.variables(only_site(kernel_, "twin", "k*.c")).at(0).name, "first");
  EXPECT_THAT(kernel_.functions(named("twin", "ther.c")), IsEmpty());
  const unsigned line = marked_line("last");
  const std::vector<Site> sites = kernel_.functions({"*", "kernel.c", line, line});
  ASSERT_EQ(sites.size(), 1U);
  EXPECT_EQ(sites[0].function, "take");
  EXPECT_EQ(sites[0].place, (SourcePlace{"kernel.c", marked_line("take")}));
}

TEST_P(WithDebugInfo, FindsStatementsLabelsAndTheirLocals) {
  const unsigned offset = marked_line("call") - marked_line("take");
  const std::vector<Site> calls = kernel_.statements({"take", "kernel.c", offset, offset, true});
  ASSERT_EQ(calls.size(), 1U);
  EXPECT_EQ(calls[0].place.line, marked_line("call"));
  EXPECT_EQ(kernel_.site_at(calls[0].address)->function, "alias_of_take");
  const std::vector<Variable> variables = kernel_.variables(calls[0]);
  ASSERT_EQ(variables.size(), 3U);
  EXPECT_FALSE(variables[1].location.is_gone());
  EXPECT_THAT(to_string(variables[2].location),
              ::testing::StartsWith(is_arm() ? "mem(r13" : "mem(r7"));
  EXPECT_TRUE(kernel_.variables(only_site(kernel_, "take")).at(2).location.is_gone());

  const std::vector<Site> labels = kernel_.labels(named("take"), "o*");
  ASSERT_EQ(labels.size(), 1U);
  EXPECT_EQ(labels[0].label, "out");
  EXPECT_EQ(labels[0].place.line, marked_line("out"));
  // On ARM the compiler deletes the label, and leaves its address at the function's entry.
  EXPECT_GT(labels[0].address, calls[0].address);
}

TEST_P(AnySource, TellsADistanceFromTheAnchorWithoutBindingToTheBuild) {
  const Address anchor = kernel_.symbols("register_kprobe").at(0).address;
  EXPECT_EQ(kernel_.distance_from_anchor(anchor + 48), 48);
  EXPECT_EQ(kernel_.distance_from_anchor(anchor - 16), -16);
  EXPECT_THAT(target_.layouts_used(), IsEmpty());
}

TEST_P(WithDebugInfo, FindsGlobalsRelativeToTheAnchor) {
  const Variable record = kernel_.global("the_record").value();
  const SymbolicAddress& address = record.location.pieces.at(0).expression.address;
  EXPECT_EQ(address.symbol, "register_kprobe");
  EXPECT_EQ(resolve(address, "the_record"), 0);
  EXPECT_EQ(record.type.find_member("grid")->type.spelling(), "int[2][3]");

  const Site near = only_site(kernel_, "call_first_twin");
  EXPECT_EQ(kernel_.global("twin_count", "other.c")->type.size(), is_arm() ? 4U : 8U);
  EXPECT_EQ(kernel_.global("twin_count", {}, &near)->type.size(), 2U);
  EXPECT_THAT(error_of([&] { (void)kernel_.global("twin_count"); }),
              HasSubstr("@var(\"twin_count@"));
  EXPECT_FALSE(kernel_.global("on_stack"));
  EXPECT_EQ(to_string(target_.module("my_module")->global("module_state")->location),
            "mem(&my_module:module_state+0)");
}

TEST_P(WithDebugInfo, CodeSeesNoStaticOfAnotherUnit) {
  const Site here = only_site(kernel_, "take");
  const Site there = only_site(kernel_, "call_second_twin");
  EXPECT_EQ(kernel_.global_seen_from(here, "twin_count")->type.size(), 2U);
  EXPECT_EQ(kernel_.global_seen_from(there, "twin_count")->type.size(), is_arm() ? 4U : 8U);
  EXPECT_TRUE(kernel_.global_seen_from(there, "only_there"));
  EXPECT_FALSE(kernel_.global_seen_from(here, "only_there"));
  EXPECT_TRUE(kernel_.global("only_there"));
  EXPECT_EQ(kernel_.global_seen_from(here, "the_hidden")->type.spelling(), "struct hidden");
  EXPECT_FALSE(kernel_.global_seen_from(here, "absent"));
}

TEST_P(WithDebugInfo, OfSeveralMatchingFilesTheShortestIsMeant) {
  EXPECT_EQ(kernel_.global("twin_count", "*.c")->location,
            kernel_.global("twin_count", "other.c")->location);
}

TEST_P(AnySource, ASymbolGivesAnAddressWithoutAType) {
  const Variable record = kernel_.untyped_global("the_record").value();
  EXPECT_EQ(resolve(record.location.pieces.at(0).expression.address, "the_record"), 0);
  EXPECT_EQ(record.type.spelling(), "void");
  EXPECT_FALSE(kernel_.untyped_global("twin_count"));
  EXPECT_FALSE(kernel_.untyped_global("take"));
}

TEST_P(AnySource, ATracepointBelongsToTheSystemOfItsUnit) {
  EXPECT_EQ(kernel_.tracepoints("tick").at(0).system, kernel_.has_debug_info() ? "clock" : "");
  EXPECT_EQ(target_.module("my_module")->tracepoints("*").at(0).system, "lone");
}

TEST_P(AnyFlags, GiveTheSameFacts) {
  EXPECT_EQ(parameters("pairs").at(1), is_arm() ? "b: {r2:4, r3:4}" : "b: r4");
  EXPECT_EQ(kernel_.functions(named("everywhere")).size(), 3U);
  EXPECT_EQ(kernel_.find_type("record")->find_member("high")->bit_offset, is_arm() ? 195U : 259U);
  Object& module = *target_.module("my_module");
  EXPECT_EQ(module.variables(only_site(module, "module_work")).at(1).name, "amount");
}

TEST(Btf, NeverGuessesAtNamesakesClonesOrLines) {
  Target target(options_for(built_kernel("x86_64"), Source::Btf));
  Object& kernel = target.kernel();
  const Site twin = kernel.functions(named("twin")).at(1);
  EXPECT_THAT(error_of([&] { (void)kernel.variables(twin); }),
              HasSubstr("several functions share"));
  EXPECT_THAT(error_of([&] { (void)kernel.variables(only_site(kernel, "cloned")); }),
              HasSubstr("needs debug information"));
  EXPECT_THAT(error_of([&] { (void)kernel.statements(named("take")); }), HasSubstr("only BTF"));
  EXPECT_THAT(error_of([&] { (void)kernel.global("the_record"); }), HasSubstr("only BTF"));
}

TEST(Btf, RefusesAFunctionWhoseNamesakeWasAlwaysInlined) {
  // Kbuild gives this option to a pahole that has it.
  const char* option = "$(pahole --help | grep -o -m1 -e --skip_encoding_btf_inconsistent_proto)";
  Target target(options_for(built_kernel("x86_64", "-O2", option), Source::Btf));
  Object& kernel = target.kernel();
  EXPECT_THAT(error_of([&] { (void)kernel.variables(only_site(kernel, "shadowed")); }),
              ::testing::AllOf(HasSubstr("'shadowed'"), HasSubstr("needs debug information")));
}

// Its types have the sizes that they have on x86_64.
TEST(Convention, Arm64PassesLargeStructuresByAddress) {
  Target target(options_for(built_kernel("x86_64"), Source::Dwarf));
  Object& kernel = target.kernel();
  const auto locate = [&](const char* name) {
    const Site site = only_site(kernel, name);
    Lines lines;
    for (const Location& location :
         argument_locations(*find_architecture("aarch64"), kernel.return_value(site)->type,
                            kernel.variables(site))) {
      lines.push_back(to_string(location));
    }
    return lines;
  };
  EXPECT_EQ(locate("by_value"), (Lines{"r0", "r1", "r2", "{r3:8, r4:8}", "mem(r5)", "r6"}));
  EXPECT_EQ(locate("gives_large"), Lines{"r0"});
}

}  // namespace
}  // namespace tapvm::target::testing
