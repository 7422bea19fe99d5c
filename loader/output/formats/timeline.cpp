// SPDX-License-Identifier: GPL-2.0-or-later
// The JSON form of Chromium's Trace Event Format, which Perfetto and speedscope also open. It knows
// only processes and threads, so the CPUs are the threads of one more process. With --remote, all
// of a device's tracks are.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>

#include "loader/base/descriptor.hpp"
#include "loader/base/json.hpp"
#include "loader/output/formats/buffered_format.hpp"
#include "loader/output/formats/formats.hpp"

namespace tapvm::loader {

namespace {

// Above all the ids that Linux gives.
constexpr std::int64_t kFirstFreeId = 1 << 22;
// For the ids of one device's threads and CPUs, which must differ from every other's.
constexpr std::int64_t kIdsPerHost = 2 * kFirstFreeId;
constexpr std::size_t kMostNames = 1 << 14;

struct Mark {
  explicit Mark(const Record& record)
      : kind(record.field<std::string_view>("kind")),
        name(record.field<std::string_view>("name")),
        detail(record.field<std::string_view>("detail")),
        thread(record.field<std::string_view>("thread")),
        time_ns(record.field<std::int64_t>("time_ns")),
        value(record.field<std::int64_t>("value")),
        pid(record.field<std::int64_t>("pid")),
        tid(record.field<std::int64_t>("tid")),
        cpu(record.field<std::int64_t>("cpu")) {}

  std::string_view kind, name, detail, thread;
  std::int64_t time_ns, value, pid, tid, cpu;

  // Each CPU has an idle thread, and they all have the id 0.
  bool is_on_cpu() const { return tid <= 0; }
};

const char* phase_of(std::string_view kind) {
  if (kind == "slice") return "X";
  if (kind == "begin") return "B";
  if (kind == "end") return "E";
  return kind == "counter" ? "C" : "i";
}

std::uint64_t at_least_zero(std::int64_t number) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(number, 0));
}

class TimelineFormat final : public BufferedFormat {
 public:
  TimelineFormat(std::unique_ptr<Destination> destination, Messages& messages)
      : BufferedFormat(std::move(destination)), messages_(messages) {}

  void take(const Event& event) override {
    const Record* record = event.record(kTimelineRecord);
    if (record == nullptr) return;
    const Mark mark(*record);
    const Host host = host_of(event.host, mark);
    const Track track = track_of(mark, host, event.host);
    JsonObject object;
    object.text("ph", phase_of(mark.kind))
        .number("pid", track.process)
        .number("tid", track.thread)
        .thousandths("ts", at_least_zero(static_cast<std::int64_t>(
                               static_cast<std::uint64_t>(mark.time_ns) + host.clock_shift)));
    if (mark.kind == "counter") {
      // A counter belongs to a process, so its name must tell the track.
      object.text("name", fmt::format("{} ({})", mark.name, track.label));
      return add(object.object("args", JsonObject().number("value", mark.value)));
    }
    object.text("name", mark.name).text("cat", "tapvm");
    if (mark.kind == "slice") object.thousandths("dur", at_least_zero(mark.value));
    if (!mark.detail.empty()) object.object("args", JsonObject().text("detail", mark.detail));
    add(object);
  }

  void switch_file() override {
    if (!has_files()) return;
    end_file();
    BufferedFormat::switch_file();
  }

  void close() override {
    end_file();
    BufferedFormat::close();
  }

 private:
  struct Host {
    std::int64_t number = 0;  // From 1, or 0 for this machine.
    std::uint64_t clock_shift = 0;
  };

  struct Track {
    std::int64_t process;
    std::int64_t thread;
    std::string label;
  };

  // Each device's clock began at its own boot. Its first mark is taken to have been made just now.
  Host host_of(std::string_view name, const Mark& mark) {
    if (name.empty()) return {};
    const auto [known, is_new] = hosts_.try_emplace(std::string(name));
    if (is_new) {
      const std::int64_t now = Clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
      const std::uint64_t length = mark.kind == "slice" ? at_least_zero(mark.value) : 0;
      known->second = {std::ssize(hosts_),
                       at_least_zero(now) - at_least_zero(mark.time_ns) - length};
    }
    return known->second;
  }

  Track track_of(const Mark& mark, Host host, std::string_view host_name) {
    const std::int64_t id = (mark.is_on_cpu() ? mark.cpu : mark.tid) & (kFirstFreeId - 1);
    const std::int64_t own_process = mark.is_on_cpu() ? kIdsPerHost - 1 : mark.pid;
    Track track{
        host.number != 0 ? host.number : own_process,
        host.number * kIdsPerHost + (mark.is_on_cpu() ? kFirstFreeId + id : id),
        mark.is_on_cpu() ? fmt::format("CPU {}", id) : fmt::format("{} {}", mark.thread, id)};
    if (names_.size() >= kMostNames) names_.clear();
    const bool is_plain_thread = host.number == 0 && !mark.is_on_cpu();
    name("thread_name", track, track.thread, is_plain_thread ? mark.thread : track.label);
    if (!is_plain_thread) {
      name("process_name", track, -1, host.number != 0 ? host_name : "CPUs");
    } else if (mark.pid == mark.tid || !names_.contains({track.process, -1})) {
      name("process_name", track, -1, mark.thread);
    }
    return track;
  }

  void name(std::string_view what, const Track& track, std::int64_t thread, std::string_view text) {
    const auto [known, is_new] = names_.try_emplace({track.process, thread});
    if (!is_new && known->second == text) return;
    known->second = text;
    add(JsonObject()
            .text("ph", "M")
            .number("pid", track.process)
            .number("tid", track.thread)
            .text("name", what)
            .object("args", JsonObject().text("name", text)));
  }

  void add(const JsonObject& object) {
    write((std::exchange(has_marks_, true) ? ",\n" : kStart) + object.str());
  }

  void end_file() {
    if (!std::exchange(has_marks_, false)) {
      messages_.loss("the timeline is empty: the script marked nothing",
                     "trace for longer or a busier target; a script marks the timeline by calling "
                     "timeline_slice() and its kin");
      write(kStart);
    }
    write("\n]}\n");
    names_.clear();
  }

  static constexpr const char* kStart = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";

  Messages& messages_;
  bool has_marks_ = false;
  std::map<std::string, Host> hosts_;
  // By process and thread, or -1 for the process itself.
  std::map<std::pair<std::int64_t, std::int64_t>, std::string> names_;
};

}  // namespace

std::unique_ptr<EventSink> timeline_format(std::unique_ptr<Destination> destination,
                                           Messages& messages) {
  return std::make_unique<TimelineFormat>(std::move(destination), messages);
}

}  // namespace tapvm::loader
