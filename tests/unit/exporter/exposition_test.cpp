// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/exporter/exposition.hpp"

#include <gtest/gtest.h>

namespace tapvm::loader {
namespace {

using namespace std::string_literals;

// What is served for the sessions a and b.
std::string merged(const std::string& first, const std::string& second = "") {
  Exposition exposition;
  exposition.add(parse_metrics(first, "a").metrics);
  exposition.add(parse_metrics(second, "b").metrics);
  return exposition.text();
}

TEST(Exposition, SpellsSamplesOneWay) {
  EXPECT_EQ(merged("\n# a remark\n  m:x { z = \"1\" , e=\"\", b=\"2\", }\t-1.5e3  1700000000000 \n"
                   "n{} nan\no -inf\np 9223372036854775807\n"),
            "m:x{session=\"a\",b=\"2\",z=\"1\"} -1.5e3 1700000000000\nn{session=\"a\"} NaN\n"
            "o{session=\"a\"} -Inf\np{session=\"a\"} 9223372036854775807\n");
}

TEST(Exposition, GroupsWhatSessionsShare) {
  EXPECT_EQ(merged("m{k=\"1\"} 1\nn 5\nm{k=\"2\"} 2\n# TYPE m counter\n# HELP unused Nothing.\n",
                   "# HELP m Things.\n# TYPE m counter\nm{k=\"1\"} 3\n"),
            "# HELP m Things.\n# TYPE m counter\nm{session=\"a\",k=\"1\"} 1\n"
            "m{session=\"a\",k=\"2\"} 2\nm{session=\"b\",k=\"1\"} 3\nn{session=\"a\"} 5\n");
}

TEST(Exposition, DropsADisputedType) {
  EXPECT_EQ(merged("# TYPE m counter\nm 1\n", "# TYPE m gauge\nm 2\n"),
            "m{session=\"a\"} 1\nm{session=\"b\"} 2\n");
}

TEST(Exposition, KeepsAHistogramTogether) {
  EXPECT_EQ(merged("# TYPE h histogram\nh_bucket{le=\"+Inf\"} 2\nh_sum 7\nh_count 2\n", "h_c 1\n"),
            "# TYPE h histogram\nh_bucket{session=\"a\",le=\"+Inf\"} 2\nh_sum{session=\"a\"} 7\n"
            "h_count{session=\"a\"} 2\nh_c{session=\"b\"} 1\n");
}

TEST(Exposition, DropsATypeThatTheSamplesBelie) {
  const std::string histogram = "# TYPE h histogram\nh_bucket{le=\"1\"} 2\n";
  for (const char* other : {"h 1\n", "h_bucket{le=\"x\"} 1\n", "# TYPE h_sum gauge\nh_sum 1\n"}) {
    EXPECT_FALSE(merged(histogram, other).starts_with("# TYPE h ")) << other;
  }
  const std::string summary = "# TYPE s summary\ns{quantile=\"0.5\"} 2\n";
  EXPECT_TRUE(merged(summary).starts_with("# TYPE s summary\n"));
  EXPECT_TRUE(merged(summary, "s 1\n").starts_with("s{"));
}

TEST(Exposition, RenamesAScriptsOwnSessionLabel) {
  EXPECT_EQ(merged("m{session=\"1\",exported_session=\"2\"} 1\n"),
            "m{session=\"a\",exported_exported_session=\"1\",exported_session=\"2\"} 1\n");
}

TEST(Exposition, KeepsAnyBytesAsText) {
  EXPECT_EQ(merged("# HELP m \xff \"\\q\\n\nm{k=\"\xc3\xa9\xff\0\r\\\"\\n\\\\\\q} 1\"} 2\n"s),
            "# HELP m \\\\xff \"\\\\q\\n\n"
            "m{session=\"a\",k=\"\xc3\xa9\\\\xff\\\\x00\\\\x0d\\\"\\n\\\\\\\\q} 1\"} 2\n");
}

TEST(Exposition, LeavesOutEachUnfitLineAndSaysWhy) {
  const std::pair<std::string, std::string> kFaults[] = {
      {"hello, world\n", "expected a metric's name"},
      {"1m 1\n", "expected a metric's name"},
      {"m-1\n", "expected a metric's name"},
      {"m\n", "the value is not a number"},
      {"m 0x10\n", "the value is not a number"},
      {"m 1e999\n", "the value is not a number"},
      {"m 1-\n", "the value is not a number"},
      {"m nan\0\n"s, "the value is not a number"},
      {"m 1 2 3\n", "only a time"},
      {"m 1 99999999999999999999\n", "only a time"},
      {"m{k=1} 1\n", "expected LABEL="},
      {"m{a:b=\"1\"} 1\n", "expected LABEL="},
      {"m{k=\"1} 1\n", "a label's text has no closing quote"},
      {"m{k=\"a\"b\"} 1\n", "expected , or }"},
      {"m{k=\"1\",k=\"2\"} 1\n", "a label is given twice"},
      {"m{__name__=\"x\"} 1\n", "the label __name__"},
      {"tapvm_exporter_sessions 9\n", "names that start with"},
      {"good{k=\"\"} 2\n", "an earlier line"},
      {"# TYPE m number\n", "a TYPE is"},
      {"# TYPE good counter\n", "the metric has another TYPE"},
      {"m 12", "it has no newline"},
  };
  for (const auto& [line, fault] : kFaults) {
    const std::string text = "# TYPE good gauge\ngood 1\n" + line;
    const ParsedMetrics parsed = parse_metrics(text, "a");
    EXPECT_EQ(parsed.rejected_lines, 1U) << line;
    EXPECT_TRUE(parsed.first_fault.starts_with("line 3: " + fault)) << line << parsed.first_fault;
    EXPECT_EQ(merged(text), "# TYPE good gauge\ngood{session=\"a\"} 1\n") << line;
  }
}

}  // namespace
}  // namespace tapvm::loader
