// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/exporter/metrics.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <set>

#include "loader/base/failure.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::size_t kLongestTimestamp = 18;  // Digits that always fit 64 bits.

using Labels = std::map<std::string, std::string>;

// Bytes that are not UTF-8 become the text \xNN, as in the tapset's macros.
std::string escaped(std::string_view text, bool in_quotes) {
  std::string result;
  for (;;) {
    const std::size_t end = text.find('\n');
    for (const char byte : printable(text.substr(0, end))) {
      if (byte == '\\' || (byte == '"' && in_quotes)) result += '\\';
      result += byte;
    }
    if (end == std::string_view::npos) return result;
    result += "\\n";
    text.remove_prefix(end + 1);
  }
}

// The number as Prometheus would have it spelt.
std::optional<std::string> as_number(const std::string& word) {
  for (const char* special : {"NaN", "Inf", "+Inf", "-Inf"}) {
    if (word.size() == std::strlen(special) && ::strcasecmp(word.c_str(), special) == 0) {
      return special;
    }
  }
  if (word.empty() || word.find_first_not_of("0123456789+-.eE") != std::string::npos) return {};
  char* end = nullptr;
  if (!std::isfinite(std::strtod(word.c_str(), &end)) || *end != '\0') return {};
  return word;
}

bool has_number(const Labels& labels, const char* name) {
  const auto label = labels.find(name);
  return label != labels.end() && as_number(label->second);
}

// The words of one line. Blanks may stand between any two.
class LineScanner {
 public:
  explicit LineScanner(std::string_view line) : rest_(line) {}

  bool at_end() {
    skip_blanks();
    return rest_.empty();
  }

  bool take(char mark) {
    skip_blanks();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string word() {
    skip_blanks();
    return cut(rest_.find_first_of(kBlanks));
  }

  std::string metric_name() {
    std::string metric = name(true);
    if (metric.empty() || (!rest_.empty() && rest_.find_first_of(" \t{") != 0)) {
      throw Failure("expected a metric's name, of letters, digits, _ and :, and then its value");
    }
    if (metric.starts_with(kOwnMetrics)) {
      throw Failure(fmt::format("names that start with {} are reserved", kOwnMetrics));
    }
    return metric;
  }

  Labels labels() {
    Labels found;
    if (!take('{')) return found;
    while (!take('}')) {
      const std::string label = name(false);
      if (label.empty() || !take('=') || !take('"')) throw Failure("expected LABEL=\"TEXT\"");
      if (label == "__name__") throw Failure("the label __name__ is reserved");
      if (!found.emplace(label, text(true)).second) throw Failure("a label is given twice");
      if (take('}')) break;
      if (!take(',')) throw Failure("expected , or } after a label");
    }
    return found;
  }

  // Up to the closing quote, or else the end. A backslash that starts no escape is itself.
  std::string text(bool in_quotes) {
    std::string plain;
    while (!rest_.empty()) {
      char byte = cut(1)[0];
      if (byte == '"' && in_quotes) return escaped(plain, true);
      if (byte == '\\' && rest_.find_first_of(in_quotes ? "\\n\"" : "\\n") == 0) {
        byte = cut(1)[0];
        if (byte == 'n') byte = '\n';
      }
      plain += byte;
    }
    if (in_quotes) throw Failure("a label's text has no closing quote");
    return escaped(plain, false);
  }

 private:
  void skip_blanks() { cut(rest_.find_first_not_of(kBlanks)); }

  std::string cut(std::size_t size) {
    std::string start(rest_.substr(0, size));
    rest_.remove_prefix(start.size());
    return start;
  }

  std::string name(bool may_have_colons) {
    skip_blanks();
    std::size_t size = 0;
    for (const unsigned char byte : rest_) {
      const bool fits = std::isalpha(byte) != 0 || byte == '_' ||
                        (size > 0 && std::isdigit(byte) != 0) || (may_have_colons && byte == ':');
      if (!fits) break;
      ++size;
    }
    return cut(size);
  }

  std::string_view rest_;
};

class MetricsParser {
 public:
  MetricsParser(Metrics& metrics, std::string_view session)
      : metrics_(metrics), session_(session_label(session)) {}

  // Throws, having changed nothing, if the line is unfit.
  void add(LineScanner line) {
    if (line.take('#')) {
      add_comment(line);
    } else if (!line.at_end()) {
      add_sample(line);
    }
  }

 private:
  void add_comment(LineScanner& line) {
    const std::string kind = line.word();
    if (kind != "HELP" && kind != "TYPE") return;
    const std::string name = line.metric_name();
    if (kind == "HELP") {
      if (!line.at_end() && metrics_[name].help.empty()) metrics_[name].help = line.text(false);
      return;
    }
    const std::string type = line.word();
    constexpr std::string_view kTypes[] = {"counter", "gauge", "histogram", "summary", "untyped"};
    if (std::ranges::count(kTypes, type) == 0 || !line.at_end()) {
      throw Failure("a TYPE is counter, gauge, histogram, summary or untyped");
    }
    std::string& known = metrics_[name].type;
    if (!known.empty() && known != type) throw Failure("the metric has another TYPE already");
    known = type;
  }

  void add_sample(LineScanner& line) {
    const std::string name = line.metric_name();
    const Labels labels = line.labels();
    const std::string value = value_and_time(line);
    const std::string series = written(labels);
    if (!seen_.insert(name + series).second) {
      throw Failure("an earlier line has the same name and labels");
    }
    Metric& metric = metrics_[name];
    metric.samples.push_back(series + ' ' + value);
    metric.all_have_le &= has_number(labels, "le");
    metric.all_have_quantile &= has_number(labels, "quantile");
  }

  static std::string value_and_time(LineScanner& line) {
    const auto value = as_number(line.word());
    if (!value) throw Failure("the value is not a number");
    const std::string time = line.word();
    if (time.size() > kLongestTimestamp ||
        time.find_first_not_of("0123456789") != std::string::npos || !line.at_end()) {
      throw Failure("only a time in milliseconds may follow the value");
    }
    return time.empty() ? *value : *value + ' ' + time;
  }

  // One spelling for each series: to Prometheus, an empty label is an absent one.
  std::string written(Labels labels) const {
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    if (auto own = labels.extract("session")) {
      while (own.key() == "session" || labels.contains(own.key())) own.key().insert(0, "exported_");
      labels.insert(std::move(own));
    }
    std::string text = '{' + session_;
    for (const auto& [name, value] : labels) text += fmt::format(",{}=\"{}\"", name, value);
    return text + '}';
  }

  Metrics& metrics_;
  std::string session_;
  std::set<std::string> seen_;
};

}  // namespace

ParsedMetrics parse_metrics(std::string_view text, std::string_view session) {
  ParsedMetrics parsed;
  MetricsParser parser(parsed.metrics, session);
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    try {
      if (line.size() == text.size()) throw Failure("it has no newline, so it may have been cut");
      parser.add(LineScanner(line));
    } catch (const Failure& fault) {
      if (parsed.rejected_lines++ == 0) {
        parsed.first_fault = fmt::format("line {}: {}", number, fault.what());
      }
    }
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return parsed;
}

std::string session_label(std::string_view session) {
  return fmt::format("session=\"{}\"", escaped(session, true));
}

}  // namespace tapvm::loader
