// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/reader.hpp"

#include <poll.h>

#include "loader/base/vital_thread.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kBatchSize = std::size_t{256} << 10;
// A script that never stops printing must not keep orders waiting.
constexpr int kBatchesBetweenOrders = 64;
constexpr std::chrono::milliseconds kPatience{500};

}  // namespace

Reader::Reader(Session& session, Printer& printer, Messages& messages)
    : session_(session),
      printer_(printer),
      messages_(messages),
      capacity_(kBatchSize),
      batch_(std::make_unique_for_overwrite<std::byte[]>(capacity_)) {}

void Reader::resume() {
  thread_.adopt(start_vital_thread(messages_, [this] { run(); }));
}

void Reader::finish() {
  pause();
  while (print_batch() != 0) {
  }
  printer_.flush();
}

void Reader::catch_up() {
  std::unique_lock lock(mutex_);
  // If the last request is still unmet, the destination is stalled.
  if (caught_up_ != orders_.catch_ups) return;
  ++orders_.catch_ups;
  thread_.bell().ring();
  progress_.wait_for(lock, kPatience, [&] { return caught_up_ == orders_.catch_ups; });
}

void Reader::switch_file() {
  const std::lock_guard lock(mutex_);
  orders_.switch_file = true;
  thread_.bell().ring();
}

void Reader::run() {
  for (;;) {
    const unsigned ready =
        wait_for({{thread_.bell().descriptor(), POLLIN}, {session_.output_descriptor(), POLLIN}});
    if ((ready & 1) == 0) {
      print_waiting();
    } else if (!obey_orders()) {
      return;
    }
  }
}

bool Reader::obey_orders() {
  thread_.bell().silence();
  const bool is_last = thread_.must_end();
  std::unique_lock lock(mutex_);
  const Orders orders = orders_;
  orders_.switch_file = false;
  lock.unlock();

  print_waiting();
  if (orders.switch_file) printer_.switch_file();

  lock.lock();
  caught_up_ = orders.catch_ups;
  progress_.notify_one();
  return !is_last;
}

// After a short batch it is cheaper to sleep than to chase the script record by record.
void Reader::print_waiting() {
  for (int batch = 0; batch < kBatchesBetweenOrders; ++batch) {
    if (print_batch() < capacity_ / 2) break;
  }
  printer_.flush();
}

std::size_t Reader::print_batch() {
  for (;;) {
    if (const auto size = session_.read({batch_.get(), capacity_})) {
      printer_.print_records({batch_.get(), *size});
      return *size;
    }
    capacity_ *= 2;
    batch_ = std::make_unique_for_overwrite<std::byte[]>(capacity_);
  }
}

}  // namespace tapvm::loader
