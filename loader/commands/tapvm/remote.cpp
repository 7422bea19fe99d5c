// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/remote.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "loader/base/progress.hpp"
#include "loader/base/text.hpp"
#include "loader/commands/tapvm/check.hpp"
#include "loader/commands/tapvm/device_files.hpp"
#include "loader/commands/tapvm/device_targets.hpp"
#include "loader/commands/tapvm/diagnostics.hpp"
#include "loader/commands/tapvm/products.hpp"
#include "loader/remote/fleet.hpp"
#include "loader/remote/mirror.hpp"
#include "loader/run/input.hpp"

namespace tapvm::loader {

namespace {

RemotePrefix parse_prefix(const std::string& word) {
  if (word.empty() || word == "true" || word == "number") return RemotePrefix::kNumber;
  if (word == "host") return RemotePrefix::kHost;
  throw Failure(fmt::format("--remote-prefix has no value '{}'", word),
                "write --remote-prefix or --remote-prefix=host");
}

// What a .tvm file does not keep.
std::vector<std::string> far_arguments(const TapvmOptions& options, const Connection& device) {
  const RunOptions& run = options.common.run;
  std::vector<std::string> words(static_cast<std::size_t>(options.common.verbosity), "-v");
  const auto add = [&](const char* option, std::string value) {
    words.insert(words.end(), {option, std::move(value)});
  };
  add("-r", fmt::format("{}:{}", device.number(), device.address()));
  if (options.common.quiet) words.emplace_back("-w");
  if (run.command) add("-c", *run.command);
  for (const u32 pid : run.targets.pids) add("-x", std::to_string(pid));
  for (const std::string& cgroup : run.targets.cgroups) add("--cgroup", cgroup);
  for (const std::string& name : run.targets.names) add("--name", name);
  if (run.namespaces_pid != 0) add("--target-namespaces", std::to_string(run.namespaces_pid));
  if (run.runtime == Runtime::kUser) add("--runtime", "user");
  if (run.engines.engine != TVM_ENGINE_AUTO) add("--engine", engine_name(run.engines.engine));
  if (is_of_stacks(run.output.format)) add("--format", "folded");
  if (run.output.format == Format::kTimeline) add("--format", "timeline");
  if (options.check) words.emplace_back("--check");
  if (!run.name.empty()) words.insert(words.end(), {"--", run.name});
  return words;
}

// These ask for every event with its values. A device that sends no events gives text instead.
std::vector<std::string> event_arguments(const TapvmOptions& options) {
  const Format format = options.common.run.output.format;
  if (format != Format::kJson) return {};
  return {"--format", "json"};
}

// The paths in messages are the device's, not those of their copies.
void rename_paths(std::string& text, const std::string& root, const std::string& address) {
  const std::string name = address + ':';
  for (std::size_t at = 0; (at = text.find(root, at)) != std::string::npos; at += name.size()) {
    text.replace(at, root.size(), name);
  }
}

void reword(Report& report, const std::function<void(std::string&)>& change) {
  change(report.remark.message);
  for (std::string& hint : report.hints) change(hint);
  for (Remark& note : report.notes) change(note.message);
}

// Devices that run one kernel and are ready together, and what is made for them.
struct Batch {
  Fleet::Group devices;
  TapvmOptions options;
  std::shared_ptr<const Program> program{};
  bool is_finished = false;
};

class RemoteRun {
 public:
  RemoteRun(const TapvmOptions& options, Messages& messages)
      : options_(options),
        messages_(messages),
        targets_(options),
        merger_(options.remote, options.common.run.output, messages),
        fleet_(options.remote, merger_) {}

  // A device that is slow to connect joins when it can, so that the others need not wait for it.
  int run() {
    const bool runs = options_.check || (options_.last_pass == kRunPass && is_script());
    signals_.emplace();
    for (std::vector<Batch> batches; !(batches = gather(!runs)).empty();) {
      prepare(batches);
      if (!runs) break;
      for (const Batch& batch : batches) start(batch);
    }
    for (const std::string& unused : targets_.unused()) {
      messages_.warning(fmt::format("no device that answered runs the kernel of {}", unused));
    }
    fleet_.follow(*signals_);
    merger_.close();
    return has_failed_check_ || fleet_.has_failures() || merger_.has_failed() ? EXIT_FAILURE
                                                                              : EXIT_SUCCESS;
  }

 private:
  bool is_script() const { return options_.compile.goal == Goal::kBytecode; }

  template <typename Work>
  void attempt(const Batch& batch, const Work& work) try {
    work();
  } catch (const Failure& failure) {
    fleet_.heed_interruption();
    for (Connection* device : batch.devices) device->fail(failure);
  }

  std::vector<Batch> gather(bool waits_for_all) {
    std::optional<Progress> progress;
    // It would erase the question that ssh may ask about a single device.
    if (options_.remote.addresses.size() > 1 && !fleet_.has_started()) {
      progress.emplace(messages_, "Connecting");
    }
    std::vector<Batch> batches;
    for (Fleet::Group& group : fleet_.gather(*signals_, waits_for_all)) {
      const auto earlier = std::ranges::find(finished_, group[0]->kernel(), [](const Batch& batch) {
        return batch.devices[0]->kernel();
      });
      batches.push_back(earlier != finished_.end() ? *earlier : Batch{{}, options_});
      batches.back().devices = std::move(group);
    }
    if (batches.size() > 1 && !options_.name.empty() && options_.last_pass == kWritePass) {
      throw Failure(
          fmt::format("-m names one file, but the devices run {} kernels", batches.size()),
          "leave it out, and each file gets a name of its own");
    }
    return batches;
  }

  void prepare(std::vector<Batch>& batches) {
    for (Batch& batch : batches) {
      if (batch.is_finished) continue;
      attempt(batch, [&] { compile_for(batch); });
      if (!batch.program) continue;
      signals_.reset();  // A native build handles signals itself.
      attempt(batch, [&] { finish_program(batch); });
      signals_.emplace();
    }
  }

  void compile_for(Batch& batch) {
    const Progress progress(messages_, "Compiling");
    batch.options.compile.target = targets_.choose(batch.devices[0]->kernel());
    // If the device that supplies the files fails, the next one does.
    for (Connection* source : batch.devices) {
      if (!source->has_failed() && compile_with(*source, batch)) return;
    }
  }

  // False if the device failed meanwhile.
  bool compile_with(Connection& source, Batch& batch) {
    const DeviceKernel& kernel = source.kernel();
    Mirror mirror(kernel.release, [&](const std::string& path) {
      return fetch_once(source.address(), path, options_.cache.mode, [&](const std::string& known) {
        return fleet_.fetch(source, path, known, *signals_);
      });
    });
    std::optional<Failure> trouble;
    TapvmOptions options = batch.options;
    if (target::TargetOptions& target = options.compile.target; target.sysroot.empty()) {
      target.sysroot = mirror.root();
      // The compiler expects no exception from here.
      target.fetch = [&](const std::string& path) {
        try {
          if (!mirror.fill(path)) say_too_large(source, path.substr(mirror.root().size()));
        } catch (const Failure& failure) {
          trouble = failure;
        }
      };
    }
    const auto rename = [&](std::string& text) {
      rename_paths(text, mirror.root(), source.address());
    };
    const auto is_sound = [&] {
      fleet_.heed_interruption();
      if (trouble) throw Failure(*trouble);
      return !source.has_failed();
    };

    if (options.check) {
      Checklist list;
      check_compiling(options, list);
      list.reword(rename);
      if (!is_sound()) return false;
      has_failed_check_ |= list.has_failures();
      merger_.open();
      for (const Connection* device : batch.devices) {
        list.for_each_event([&](const Event& event) { merger_.add(device->number(), event); });
      }
      return true;
    }

    messages_.detail(fmt::format("Compiling for Linux {} on {}: {}.", kernel.release,
                                 kernel.machine, count_of(batch.devices.size(), "device")));
    if (options.compile.progress) {
      options.compile.progress = [&](std::string line) {
        rename(line);
        messages_.note(line);
      };
    }
    CompileResult result = compile(options.compile);
    if (!is_sound()) return false;
    for (Report& report : result.reports) reword(report, rename);
    report_diagnostics(result, messages_);
    merger_.add(source.number(), Merger::kResult, result.text);
    if (!result.ok) {
      throw Failure(fmt::format("{} for its kernel, {} on {}",
                                is_script() ? "the script does not compile" : "there is no result",
                                kernel.release, kernel.machine));
    }
    if (is_script()) batch.program = std::make_shared<Program>(program_of(result, options));
    return true;
  }

  void say_too_large(const Connection& source, const std::string& path) {
    messages_.warning(fmt::format("{}:{} is over {} MB, so it is not copied or used",
                                  source.address(), path, kLargestFetch >> 20),
                      "for a kernel, make an index there; for a program, give --sysroot");
  }

  void finish_program(Batch& batch) {
    TapvmOptions& options = batch.options;
    if (options.last_pass == kRunPass) options.name.clear();  // Here -m only names the session.
    batch.program = std::make_shared<Program>(
        write_products(to_store(*batch.program, options.common.run), options, messages_));
    if (options.last_pass == kRunPass && Input::is_wanted_by(*batch.program)) {
      messages_.warning("input probes get nothing with --remote");
    }
    batch.is_finished = true;
    finished_.push_back(batch);
  }

  void start(const Batch& batch) {
    const std::string_view program = batch.program ? std::string_view(batch.program->bytes()) : "";
    for (Connection* device : batch.devices) {
      fleet_.start(*device, {program, far_arguments(options_, *device), event_arguments(options_)});
    }
  }

  const TapvmOptions& options_;
  Messages& messages_;
  DeviceTargets targets_;
  Merger merger_;
  Fleet fleet_;
  std::optional<Signals> signals_;
  std::vector<Batch> finished_;
  bool has_failed_check_ = false;
};

}  // namespace

std::vector<Flag> remote_flags(TapvmOptions& options) {
  using Value = const std::string&;
  RemoteOptions& remote = options.remote;
  return {
      {"--remote", "[USER@]HOST", "Run on this device, over ssh; may be repeated",
       [&](Value address) {
         check_remote_address(address);
         remote.addresses.push_back(address);
       }},
      {"--remote-prefix", nullptr, "Start each line with its device's number; =host for its name",
       [&](Value word) { remote.prefix = parse_prefix(word); }},
      {"--remote-command", "COMMAND", "How to start tapvm-run there, such as 'sudo -n tapvm-run'",
       store_in(remote.command)},
      {"--remote-timeout", "SECONDS", "Give up on a device after this much silence; default 30",
       [&](Value seconds) {
         remote.patience =
             std::chrono::seconds(parse_option_number("--remote-timeout", seconds, 1, INT32_MAX));
       }},
  };
}

void check_remote_options(const TapvmOptions& options) {
  const RunOptions& run = options.common.run;
  const auto refuse = [](bool is_given, const char* option, const char* hint) {
    if (is_given) throw Failure(fmt::format("{} is not supported with --remote", option), hint);
  };
  if (options.remote.addresses.empty()) {
    // Otherwise a forgotten --remote would trace this machine.
    if (options.remote.command.empty() && options.remote.patience == RemoteOptions().patience)
      return;
    throw Failure("--remote-command and --remote-timeout need a device", "add --remote HOST");
  }
  refuse(!options.compile.target.architecture.empty(), "-a", "each device says what it is");
  constexpr char kByHand[] = "write the program with -p4, copy it there, and use tapvm-run";
  if (options.last_pass == kRunPass) {
    check_output_options(run.output);
    refuse(run.notifies, "--notify", "leave it out, and make the unit Type=exec");
    refuse(run.detach, "-F", kByHand);
    refuse(run.settings.contains(setting::kBulk), "-b", kByHand);
    refuse(!run.engines.profile_path.empty(), "--save-profile", kByHand);
    refuse(!run.engines.module_path.empty(), "--native-module", kByHand);
    refuse(run.engines.native == NativeUse::kWhenHot, "--native=hot", "give --native");
    require_file_for_rotation(run.output);
  }
  refuse(!options.index_to_make.empty(), "--make-index", "give the kernel's build tree with -r");
  refuse(!options.module_to_make.empty(), "--make-native", "give the kernel's build tree with -r");
}

int run_remotely(TapvmOptions options, Messages& messages) {
  RemoteOptions& remote = options.remote;
  if (options.check && remote.addresses.size() > 1 && remote.prefix == RemotePrefix::kNone) {
    remote.prefix = RemotePrefix::kHost;
  }
  return RemoteRun(options, messages).run();
}

}  // namespace tapvm::loader
