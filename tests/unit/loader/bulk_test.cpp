// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/crc32.h"
#include "loader/base/text.hpp"
#include "loader/output/bulk_format.hpp"
#include "loader/output/bulk_merge.hpp"
#include "loader/output/bulk_writer.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Bulk : public Sandbox {
 protected:
  // CPU 0 prints the even lines, and CPU 1 the odd.
  void record(const std::string& name, int lines, Rotation rotation = {}) {
    const auto files = open_bulk_files({path(name), rotation}, 2, false);
    for (int line = 0; line < lines; ++line) {
      files->take({Print{.text = numbered_lines(line, line + 1), .cpu = line % 2U}});
    }
    files->close();
  }

  Outcome merge(std::vector<std::string> inputs) {
    for (std::string& input : inputs) input = path(input);
    write("merged", "");
    const bool sound = merge_bulk_files({inputs, {path("merged"), {}}}, messages_);
    return {sound ? 0 : 1, read("merged"), std::exchange(said_, "")};
  }

  static constexpr std::size_t kBlock = bulk::kBlockHeaderSize + 2;
};

TEST_F(Bulk, MergesInTheOrderPrinted) {
  record("t", 1000);
  EXPECT_EQ(merge({"t_1", "t_0", "t_1"}), prints(numbered_lines(0, 1000)));
}

TEST(BulkBlocks, CarryTheCrc32OfWhatFollowsTheChecksum) {
  std::string bytes;
  bulk::append_block(bytes, {1, 2, 3, numbered_lines(0, 1000)});
  EXPECT_EQ(little_endian(bytes, 4, 4), tvm_crc32(&bytes[8], bytes.size() - 8));
}

TEST_F(Bulk, SaysWhenACpusFileIsLeftOut) {
  record("t", 4);
  const Outcome merged = merge({"t_0"});
  EXPECT_EQ(merged.out, "0\n2\n");
  EXPECT_THAT(merged.err, HasSubstr("lack 2 blocks"));
}

TEST_F(Bulk, ADamagedByteIsNoticedAndCostsOnlyItsBlock) {
  record("t", 6);
  const std::string sound = read("t_0");
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string damaged = sound;
    damaged[at] ^= 0x02;
    write("t_0", damaged);
    std::string expected = numbered_lines(0, 6);
    if (const std::size_t block = (at - bulk::kFileHeaderSize) / kBlock; block < 3) {
      expected.erase(4 * block, 2);
    }
    const Outcome merged = merge({"t_0", "t_1"});
    EXPECT_THAT(merged, FailsWith("t_0 is")) << at;
    EXPECT_EQ(merged.out, expected) << at;
  }
}

// Summing what each header claims would take minutes.
TEST_F(Bulk, GetsThroughAFileOfFalseHeaders) {
  record("t", 2);
  std::string header;
  bulk::append_block(header, {0, 0, 0, std::string(bulk::kMaxBlockText, 'x')});
  header.resize(bulk::kBlockHeaderSize);
  std::string forged = bulk::file_header();
  while (forged.size() < 2 * bulk::kMaxBlockText) forged += header;
  write("t_0", forged + std::string(bulk::kMaxBlockText, '\0') +
                   read("t_0").substr(bulk::kFileHeaderSize));
  const Outcome merged = merge({"t_0", "t_1"});
  EXPECT_THAT(merged, FailsWith("t_0 is damaged"));
  EXPECT_EQ(merged.out, "0\n1\n");
}

TEST_F(Bulk, EveryCutIsNoticedAndKeepsTheWholeBlocks) {
  record("t", 4);
  const std::string sound = read("t_0");
  for (std::size_t size = 0; size < sound.size(); ++size) {
    write("t_0", sound.substr(0, size));
    const Outcome merged = merge({"t_0", "t_1"});
    EXPECT_THAT(merged, FailsWith("t_0 is")) << size;
    const auto holds = [&](std::size_t blocks) {
      return size >= bulk::kFileHeaderSize + blocks * kBlock;
    };
    EXPECT_EQ(merged.out,
              std::string(holds(1) ? "0\n" : "") + "1\n" + (holds(2) ? "2\n" : "") + "3\n");
  }
}

TEST_F(Bulk, RefusesOtherFilesByNameAndMergesTheRest) {
  record("t", 2);
  write("text", "hello, this is not it\n");
  write("newer", std::string("\177TVB\2\0\0\0", 8) + "whatever comes next");
  const Outcome merged = merge({"text", "t_0", "newer", "absent", "t_1"});
  EXPECT_EQ(merged.out, "0\n1\n");
  EXPECT_THAT(merged, AllOf(FailsWith("text is not a bulk file"), FailsWith("absent: No such file"),
                            FailsWith("newer has bulk format version 2")));
}

TEST_F(Bulk, NeverMixesRunsNorOverwritesAnInput) {
  record("a", 2);
  record("b", 2);
  EXPECT_THAT(failure_of([&] { merge({"a_0", "b_1"}); }), HasSubstr("different runs"));
  const std::string before = read("a_0");
  EXPECT_THAT(sh("tapvm-merge -o ./a_0 a_0 a_1"), FailsWith("both an input and the output"));
  EXPECT_EQ(read("a_0"), before);
}

TEST_F(Bulk, RotatedFilesStayWithinTheirSizeAndMerge) {
  record("t", 500, {1000, 0});
  EXPECT_EQ(sh("ls t_0.9; find . -name 't_*' -size +1000c"), prints("t_0.9\n"));
  EXPECT_EQ(sh("tapvm-merge t_*"), prints(numbered_lines(0, 500)));
}

TEST_F(Bulk, IsWhatTheCommandsWrite) {
  const std::string script = "probe oneshot { for (i = 0; i < 50000; i++) println(i) }";
  EXPECT_EQ(run(script, "-b"), prints(""));
  EXPECT_EQ(sh("tapvm-merge stpd_cpu0"), prints(numbered_lines(0, 50000)));
  EXPECT_EQ(run("probe oneshot { println(7) }", "-b -o t"), prints(""));
  EXPECT_EQ(sh("tapvm-run --merge -v t_0"), prints("[0,0,2] 7\n"));
}

}  // namespace
}  // namespace tapvm::loader
