// SPDX-License-Identifier: GPL-2.0-or-later
// Programs give the same facts in every form of debug information.
#include <fmt/core.h>

#include "compiler/target/model/symbol_table.hpp"
#include "compiler/target/names/cxx_names.hpp"
#include "tests/unit/target/fixture.hpp"

namespace tapvm::target::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// What some commands make of copies of tests/data/programs, under the name `program`.
class BuiltProgram {
 public:
  explicit BuiltProgram(const std::string& commands, bool is_sysroot = false)
      : directory_(scratch_directory()), target_(options(is_sysroot)) {
    run(fmt::format("cp tests/data/programs/* {0} && cd {0} && {1}", directory_, commands));
    object_ = &target_.program((is_sysroot ? "" : directory_) + "/program");
  }

  Object* operator->() { return object_; }
  Object& operator*() { return *object_; }

  std::vector<std::string> warnings;

 private:
  TargetOptions options(bool is_sysroot) {
    TargetOptions options;
    options.architecture = "x86_64";
    options.sysroot = is_sysroot ? directory_ : "";
    options.warn = [this](const std::string& text) { warnings.push_back(text); };
    return options;
  }

  std::string directory_;
  Target target_;
  Object* object_ = nullptr;
};

std::string built_by(const std::string& compiler, const std::string& afterwards = "true") {
  return fmt::format("{} -O2 -g orders.c other.c -o program && {}", compiler, afterwards);
}

void expect_all_facts(BuiltProgram& program) {
  const Site take = only_site(*program, "take");
  EXPECT_EQ(take.place.file, "orders.c");
  const std::vector<Variable> variables = program->variables(take);
  ASSERT_THAT(describe(variables), ElementsAre("order: r5", "amount: r4"));
  const Type log = variables[0].type->target.find_member("log").value().type;
  EXPECT_EQ(log->target.find_member("_fileno").value().type.spelling(), "int");
  EXPECT_EQ(program->find_type("struct order").value().size(), 16U);
  EXPECT_FALSE(program->global_seen_from(take, "counter").value().location.is_gone());

  const Site bump = only_site(*program, "bump");
  EXPECT_EQ(bump.instance, Instance::Inlined);
  EXPECT_EQ(program->global_seen_from(take, "level").value().type.size(), 2U);
  EXPECT_EQ(program->global_seen_from(bump, "level").value().type.size(), 8U);
  EXPECT_EQ(program->global("level", "other.c").value().type.size(), 8U);
  EXPECT_FALSE(program->statements(named("take")).empty());
  EXPECT_THAT(program.warnings, ElementsAre());
}

/// Where a function of some source has its result.
std::string result_of(const std::string& command, const std::string& source) {
  BuiltProgram program(fmt::format("echo '{}' | {} -O2 -g -w - -o program", source, command));
  const Variable result = program->return_value(only_site(*program, "make")).value();
  return result.location.is_gone() ? "gone" : to_string(result.location);
}

TEST(ProgramResults, AClassThatCannotBeCopiedComesBackInMemory) {
  const auto with = [](const std::string& member) {
    return result_of("g++ -xc++", fmt::format("struct C {{ long a; C() : a(1) {{}} {} }}; "
                                              "C make() {{ return C(); }} int main() {{}}",
                                              member));
  };
  const std::string in_memory = with("~C() {}");
  EXPECT_NE(with(""), in_memory);
  EXPECT_EQ(with("C(const C&) = delete; C(C&&) = default;"), with(""));
  EXPECT_EQ(with("C(const C&) = delete;"), in_memory);
  EXPECT_EQ(with("C& operator=(C&&) { return *this; }"), in_memory);
  EXPECT_EQ(with("C(const C&, int = 0) {}"), "gone");
}

TEST(ProgramResults, OneThatClangMayHaveRemovedIsNotRead) {
  EXPECT_EQ(result_of("clang -xc",
                      "int putchar(int); __attribute__((noinline)) static int make(int a) "
                      "{ putchar(a); return 42; } int main(int n) { return make(n); }"),
            "gone");
}

TEST(ProgramParameters, AFloatWithNoPrototypeIsNotRead) {
  BuiltProgram program(
      "echo 'float old(a, b) float a; int b; { return a + b; } int main() {}' | "
      "gcc -xc -O2 -g -w - -o program");
  const std::vector<Variable> parameters = program->variables(only_site(*program, "old"));
  EXPECT_TRUE(parameters.at(0).location.is_gone());
  EXPECT_FALSE(parameters.at(1).location.is_gone());
}

TEST(ProgramSites, InlinedCodeWithEntriesThatAreNotKnownIsMarked) {
  for (const char* compiler : {"gcc", "clang"}) {
    BuiltProgram program(fmt::format(R"(cat > a.c <<'END'
      volatile int sink;
      #define DEFINE(name) static inline void name(int n) {{ sink = n; }}
      DEFINE(often)
      DEFINE(once)
      int main(int n) {{
        _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++) {{
          often(n + i);
          sink = 0;
        }}
        once(n);
      }}
END
      {} -O2 -g -w a.c -o program)",
                                     compiler));
    EXPECT_TRUE(only_site(*program, "often").may_be_repeated) << compiler;
    EXPECT_FALSE(only_site(*program, "once").may_be_repeated) << compiler;
  }
}

using DebugForms = ::testing::TestWithParam<std::string>;

TEST_P(DebugForms, GiveTheSameFacts) {
  BuiltProgram program(GetParam());
  expect_all_facts(program);
}

INSTANTIATE_TEST_SUITE_P(
    All, DebugForms,
    ::testing::Values(
        built_by("gcc"), built_by("gcc -flto"), built_by("gcc -flto -flto-partition=max"),
        built_by("gcc -fdebug-types-section"), built_by("gcc -fdebug-types-section -gdwarf-4"),
        built_by("gcc -gsplit-dwarf"), built_by("gcc -gsplit-dwarf -gdwarf-4"),
        built_by("gcc -gsplit-dwarf -fdebug-prefix-map=$PWD=/moved/away"), built_by("clang"),
        built_by("clang -gdwarf-4"), built_by("gcc", "dwz program"),
        "clang -O2 -g -gsplit-dwarf -c orders.c other.c && clang orders.o other.o -o program",
        built_by("gcc", "cp program twin && dwz -m shared -r program twin"),
        built_by("gcc -flto", "cp program twin && dwz -m $PWD/shared program twin"),
        built_by("gcc", "objcopy --compress-debug-sections=zlib program"),
        built_by("gcc", "objcopy --compress-debug-sections=zlib-gnu program"),
        built_by("gcc", "objcopy --compress-debug-sections=zstd program")));

TEST(DebianDebugPackage, IsReadUnderASysroot) {
  BuiltProgram program(
      built_by("gcc",
               "cp program twin && mkdir -p usr/lib/debug/.dwz && "
               "dwz -m usr/lib/debug/.dwz/all -M /usr/lib/debug/.dwz/all program twin && "
               "objcopy --compress-debug-sections usr/lib/debug/.dwz/all && "
               "objcopy --only-keep-debug --compress-debug-sections program "
               "usr/lib/debug/program.debug && strip program"),
      true);
  expect_all_facts(program);
}

TEST(MissingParts, AreErrorsAndNeverVoid) {
  const std::pair<std::string, const char*> cases[] = {
      {built_by("gcc", "cp program twin && dwz -m shared -r program twin && rm shared"),
       "needs shared"},
      {built_by("gcc", "cp program twin && dwz -m shared -r program twin && cp twin shared"),
       "another build"},
      {built_by("gcc -gsplit-dwarf", "rm *.dwo"), "orders.dwo"}};
  for (const auto& [commands, warning] : cases) {
    BuiltProgram program(commands);
    const Site take = only_site(*program, "take");
    EXPECT_THAT(error_of([&] { (void)program->variables(take); }),
                HasSubstr("needs debug information"));
    EXPECT_THAT(program.warnings, Contains(HasSubstr(warning)));
  }
}

TEST(MiniDebugInfo, NamesStaticFunctions) {
  BuiltProgram program(
      built_by("gcc",
               "objcopy --only-keep-debug program mini && objcopy -S -K hidden mini && xz mini && "
               "strip program && objcopy --add-section .gnu_debugdata=mini.xz program"));
  EXPECT_EQ(only_site(*program, "hidden").function, "hidden");
}

TEST(RustNames, AreThoseOfTheSource) {
  const std::pair<const char*, const char*> names[] = {
      {"_ZN4shop5price17h008c20cd27d81ce1E", "shop::price"},
      {"_ZN49_$LT$shop..Cart$u20$as$u20$core..fmt..Display$GT$3fmt17h27743a4d482faf99E",
       "shop::Cart::fmt"},
      {"_ZN4core3str21_$LT$impl$u20$str$GT$3len17he9cf07c4fbc12901E", "core::str::<impl str>::len"},
      {"_RNvMCs1234_4shopNtB2_4Cart3add", "shop::Cart::add"},
      {"_RINvCs1234_4shop5twicexEB2_", "shop::twice"}};
  for (const auto& [symbol, name] : names) {
    EXPECT_EQ(base_name(std::string(symbol) + ".llvm.42"), symbol);
    EXPECT_EQ(qualified_name(symbol), name);
  }
}

TEST(RustNames, FindFunctionsWithOrWithoutDwarf) {
  for (const char* options : {"-g", "-C symbol-mangling-version=v0"}) {
    BuiltProgram program(fmt::format("/usr/bin/rustc {} shop.rs -o program", options));
    for (const char* name : {"shop::price", "shop::pri*", "shop::Cart::add", "shop::Cart::fmt"}) {
      EXPECT_THAT(only_site(*program, name).function, HasSubstr("shop::")) << name;
    }
    EXPECT_EQ(program->functions(named("shop::twice")).size(), 2U);
  }
}

TEST(SymbolSuffixes, AreOnlyThoseOfCompilers) {
  for (const char* name : {"main.price", "main.(*Cart).Add", "main.part", "main.coldStart"}) {
    EXPECT_EQ(base_name(name), name);
  }
  EXPECT_EQ(base_name("f.part.0.cold"), "f");
  EXPECT_EQ(instance_of("f.lto_priv.0"), Instance::Whole);
  EXPECT_EQ(instance_of("f.lto_priv.0.isra.0"), Instance::Clone);
}

}  // namespace
}  // namespace tapvm::target::testing
