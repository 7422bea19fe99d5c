// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/bulk_writer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <map>

#include "loader/output/bulk_format.hpp"
#include "loader/output/files/file_series.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kWriteSize = std::size_t{64} << 10;

std::uint64_t new_run_id() {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return static_cast<std::uint64_t>(now) ^ static_cast<std::uint64_t>(::getpid()) << 40;
}

class BulkFiles final : public EventSink {
 public:
  BulkFiles(OutputOptions options, std::uint32_t cpus) : options_(std::move(options)) {
    for (std::uint32_t cpu = 0; cpu < cpus; ++cpu) stream_of(cpu);
  }

  bool wants_values() const override { return false; }
  bool separates_cpus() const override { return true; }

  void take(const Event& event) override {
    const auto* print = std::get_if<Print>(&event.body);
    const std::uint32_t cpu = print != nullptr ? print->cpu : 0;
    const std::string_view text = event.text();
    Stream& stream = stream_of(cpu);
    const std::size_t needed = stream.pending.size() + text.size() + 2 * bulk::kBlockHeaderSize;
    if (!stream.files.has_room_for(needed)) start_next_file(cpu, stream);
    bulk::append_block(stream.pending, {run_, sequence_++, cpu, text});
    if (stream.pending.size() >= kWriteSize) stream.flush();
  }

  void flush() override {
    for (auto& [cpu, stream] : streams_) stream.flush();
  }

  void switch_file() override {
    for (auto& [cpu, stream] : streams_) start_next_file(cpu, stream);
  }

  void close() override {
    for (auto& [cpu, stream] : streams_) end_file(cpu, stream);
  }

 private:
  struct Stream {
    void flush() {
      files.write(pending);
      pending.clear();
    }

    FileSeries files;
    std::string pending;
  };

  Stream& stream_of(std::uint32_t cpu) {
    if (const auto found = streams_.find(cpu); found != streams_.end()) return found->second;
    FileSeries files({fmt::format("{}{}", options_.path, cpu), options_.rotation});
    return streams_.emplace(cpu, Stream{std::move(files), bulk::file_header()}).first->second;
  }

  void end_file(std::uint32_t cpu, Stream& stream) const {
    bulk::append_block(stream.pending, {run_, sequence_, cpu, {}});
    stream.flush();
    stream.files.close();
  }

  void start_next_file(std::uint32_t cpu, Stream& stream) const {
    end_file(cpu, stream);
    stream.files.open_next();
    stream.pending = bulk::file_header();
  }

  OutputOptions options_;  // The path lacks only the CPU's number.
  std::map<std::uint32_t, Stream> streams_;
  std::uint64_t run_ = new_run_id();
  std::uint64_t sequence_ = 0;
};

}  // namespace

std::unique_ptr<EventSink> open_bulk_files(const OutputOptions& options, std::uint32_t cpus,
                                           bool detached) {
  // These are SystemTap's names, which people's scripts look for.
  const std::string prefix =
      options.path.empty() ? "stpd_cpu" : options.path + (detached ? "_cpu" : "_");
  return std::make_unique<BulkFiles>(OutputOptions{prefix, options.rotation}, cpus);
}

}  // namespace tapvm::loader
