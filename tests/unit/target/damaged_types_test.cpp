// SPDX-License-Identifier: GPL-2.0-or-later
// Types that only a damaged file could describe get an error, not an endless walk.
#include "compiler/target/model/convention.hpp"
#include "compiler/target/model/type_table.hpp"
#include "tests/unit/target/fixture.hpp"

namespace tapvm::target::testing {
namespace {

// Type N is a structure of two anonymous members of type N - 1.
class DoublingTypes : public TypeTable {
 public:
  DoublingTypes() : TypeTable(8) {}

 private:
  TypeInfo read(std::uint64_t id) override {
    TypeInfo info;
    info.kind = TypeKind::Struct;
    if (id > 1) info.members.assign(2, {"", {*this, id - 1}});
    return info;
  }
  std::vector<NamedType> definitions(TypeKind /*kind*/, std::string_view /*name*/) override {
    return {};
  }
  std::vector<std::int64_t> enumerator_values(std::string_view /*name*/) override { return {}; }
};

TEST(DamagedTypes, OneThatDoublesAtEveryLevelIsRefused) {
  DoublingTypes table;
  EXPECT_FALSE(Type(table, 10).find_member("absent"));
  const Type vast(table, 100);
  const auto refusal = ::testing::HasSubstr("too many parts");
  EXPECT_THAT(error_of([&] { (void)vast.find_member("absent"); }), refusal);
  EXPECT_THAT(error_of([&] { (void)result_location(*find_architecture("arm"), vast); }), refusal);
}

}  // namespace
}  // namespace tapvm::target::testing
