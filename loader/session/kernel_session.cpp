// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdint>

#include "loader/session/device.hpp"
#include "loader/session/session.hpp"

namespace tapvm::loader {

namespace {

u64 address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

class KernelSession final : public Session {
 public:
  KernelSession(const Program& program, tvm_parameters& parameters, const Subjects& subjects)
      : device_(open_device()), site_count_(program.image().site_count) {
    require_capable_module(module_version(device_.get()), program);
    tell_module(device_.get(), subjects);

    tapvm_load load{address_of(program.bytes().data()), program.bytes().size(), parameters, {}};
    if (!call(TAPVM_LOAD, &load)) {
      if (errno == ESRCH) throw Failure("the target has exited");
      throw errno == ENOEXEC ? program.refused(load.refusal) : failure("load " + program.name());
    }
    parameters = load.parameters;
    trial_copies_ = map_for_trials(subjects.files);
  }

  bool start() override {
    const FileCopies copies = std::move(trial_copies_);
    if (call(TAPVM_START, nullptr)) return true;
    if (errno == EINTR) return false;
    throw failure("start the script");
  }

  void wait(int requests, int input, Deadline deadline) override {
    wait_for({{device_.get(), POLLPRI}, {requests, POLLIN}, {input, POLLIN}}, deadline);
  }

  void input(u32 site, std::string_view text) override {
    tapvm_input request{address_of(text.data()), static_cast<u32>(text.size()), site};
    require(TAPVM_INPUT, &request, "pass input to the script");
  }

  void stop() override { require(TAPVM_STOP, nullptr, "stop the script"); }

  tvm_status status() override {
    tvm_status status{};
    require(TAPVM_GET_STATUS, &status, "get the script's status");
    return status;
  }

  std::optional<tvm_error> take_error() override {
    tvm_error error{};
    if (call(TAPVM_TAKE_ERROR, &error)) return error;
    if (errno == ENOENT) return std::nullopt;
    throw failure("get the script's errors");
  }

  std::vector<tvm_site_report> site_reports() override {
    std::vector<tvm_site_report> reports(site_count_);
    tapvm_site_reports request{address_of(reports.data()), 0, site_count_};
    require(TAPVM_GET_SITES, &request, "get the probes' reports");
    return reports;
  }

  int device() const override { return device_.get(); }
  int output_descriptor() const override { return device_.get(); }

  std::optional<std::size_t> read(std::span<std::byte> buffer) override {
    for (;;) {
      const ssize_t size = ::read(device_.get(), buffer.data(), buffer.size());
      if (size >= 0) return static_cast<std::size_t>(size);
      if (errno == EMSGSIZE) return std::nullopt;
      if (errno != EINTR) throw failure("read the script's output");
    }
  }

 private:
  static Failure failure(const std::string& action) {
    return errno == EPERM ? permission_failure() : system_failure(action);
  }

  bool call(unsigned long request, void* argument) const {
    return ::ioctl(device_.get(), request, argument) >= 0;
  }

  void require(unsigned long request, void* argument, const char* action) const {
    while (!call(request, argument)) {
      if (errno != EINTR) throw failure(action);
    }
  }

  Descriptor device_;
  u32 site_count_;
  FileCopies trial_copies_;
};

}  // namespace

std::unique_ptr<Session> open_kernel_session(const Program& program, tvm_parameters& parameters,
                                             const Subjects& subjects) {
  return std::make_unique<KernelSession>(program, parameters, subjects);
}

}  // namespace tapvm::loader
