// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/deep_stack.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#include <exception>

#include "compiler/syntax/limits.hpp"

namespace tapvm {
namespace {

// Enough for unoptimized and instrumented builds too.
constexpr std::size_t kBytesPerLevel = 4096 * sizeof(void*);
constexpr std::size_t kStackBytes = limits::kNesting * kBytesPerLevel;
constexpr std::size_t kGuardBytes = 1 << 16;

struct Job {
  const std::function<void()>& work;
  std::exception_ptr thrown;
};

void* run_job(void* argument) {
  auto& job = *static_cast<Job*>(argument);
  try {
    job.work();
  } catch (...) {
    job.thrown = std::current_exception();
  }
  return nullptr;
}

bool run_in_thread(Job& job, void* stack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread{};
  const bool started = mprotect(stack, kGuardBytes, PROT_NONE) == 0 &&
                       pthread_attr_setstack(&attributes, stack, kStackBytes) == 0 &&
                       pthread_create(&thread, &attributes, run_job, &job) == 0;
  pthread_attr_destroy(&attributes);
  if (started) pthread_join(thread, nullptr);
  return started;
}

}  // namespace

void run_on_deep_stack(const std::function<void()>& work) {
  // A thread's own heap would grow by a system call for each page.
  mallopt(M_ARENA_MAX, 1);
  Job job{work, nullptr};
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  const bool done = stack != MAP_FAILED && run_in_thread(job, stack);
  if (stack != MAP_FAILED) munmap(stack, kStackBytes);
  // Under tight resource limits, the caller's stack still serves any ordinary script.
  if (!done) run_job(&job);
  if (job.thrown) std::rethrow_exception(job.thrown);
}

}  // namespace tapvm
