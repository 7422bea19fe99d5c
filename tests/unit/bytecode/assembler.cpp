// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/bytecode/assembler.hpp"

#include <stdexcept>

#include "bytecode/disassembler/disassembler.h"
#include "bytecode/runtime/render.h"
#include "bytecode/verifier/verifier.h"

namespace tapvm::test {
namespace {

// Appends to a string through a buffer so small that every flushing path is taken.
class StringSink {
 public:
  StringSink(std::string& text, std::size_t size) : text_(text), buffer_(size) {
    sink_ = {buffer_.data(), buffer_.data() + buffer_.size(), flush, this, false};
  }
  StringSink(const StringSink&) = delete;
  StringSink& operator=(const StringSink&) = delete;
  ~StringSink() { flush(&sink_); }

  tvm_sink* get() { return &sink_; }

 private:
  static void flush(tvm_sink* sink) {
    auto& self = *static_cast<StringSink*>(sink->owner);
    self.text_.append(self.buffer_.data(), sink->at);
    sink->at = self.buffer_.data();
  }

  std::string& text_;
  std::vector<char> buffer_;
  tvm_sink sink_{};
};

template <typename Record>
void lend(std::vector<Record>& from, Record*& records, uint32_t& count) {
  records = from.data();
  count = static_cast<uint32_t>(from.size());
}

}  // namespace

uint32_t Assembler::intern(std::string text) {
  strings.push_back(std::move(text));
  return static_cast<uint32_t>(strings.size() - 1);
}

tvm_operand Assembler::scalar(tvm_type type, uint32_t lock) {
  tvm_global global{};
  global.name = intern("g" + std::to_string(globals.size()));
  global.type = type;
  global.lock = lock;
  globals.push_back(global);
  return ix(static_cast<int64_t>(globals.size()) - 1);
}

tvm_operand Assembler::array(tvm_type type, uint32_t lock, uint32_t key_count) {
  const tvm_operand index = scalar(type, lock);
  globals.back().flags = TVM_GLOBAL_ARRAY;
  globals.back().key_count = key_count;
  return index;
}

tvm_function& Assembler::function() {
  tvm_function function{};
  function.name = intern("f" + std::to_string(functions.size()));
  function.int_registers = 4;
  function.string_registers = 4;
  return functions.emplace_back(function);
}

tvm_function& Assembler::handler(tvm_probe_kind kind) {
  tvm_site site{};
  site.kind = kind;
  site.handler = static_cast<uint32_t>(functions.size());
  site.amount = kind == TVM_PROBE_TIMER ? 1 : 0;
  site.symbol = kind == TVM_PROBE_KPROBE || kind == TVM_PROBE_KRETPROBE ? intern("symbol") : 0;
  sites.push_back(site);
  return function();
}

void Assembler::emit(int opcode, const std::vector<tvm_operand>& list) {
  instructions.push_back({static_cast<uint16_t>(opcode), static_cast<uint16_t>(list.size()),
                          static_cast<uint32_t>(operands.size()), 0});
  operands.insert(operands.end(), list.begin(), list.end());
  functions.back().instruction_count++;
}

Bytes Assembler::file() {
  std::vector<tvm_bytes> texts;
  for (const std::string& text : strings) {
    texts.push_back({text.data(), static_cast<uint32_t>(text.size())});
  }
  operands.reserve(1);  // C may not add even 0 to a null pointer.
  tvm_image image{};
  lend(texts, image.strings, image.string_count);
  lend(globals, image.globals, image.global_count);
  lend(functions, image.functions, image.function_count);
  lend(instructions, image.instructions, image.instruction_count);
  lend(operands, image.operands, image.operand_count);
  lend(guards, image.guards, image.guard_count);
  lend(sites, image.sites, image.site_count);
  lend(addresses, image.addresses, image.address_count);
  lend(tables, image.tables, image.table_count);
  lend(settings, image.settings, image.setting_count);
  lend(locations, image.locations, image.location_count);
  Bytes bytes(tvm_image_write(&image, nullptr, 0));
  tvm_image_write(&image, bytes.data(), bytes.size());
  return bytes;
}

tvm_parameters default_parameters() {
  tvm_parameters parameters;
  tvm_default_parameters(&parameters);
  return parameters;
}

Image::Image(Bytes file)
    : file_(std::move(file)),
      accepted_(tvm_image_read(&image_, file_.data(), file_.size(), &refusal_) &&
                tvm_verify(&image_, &refusal_)) {}

std::string Image::listing() const {
  std::string text;
  tvm_disassemble(&image_, StringSink(text, 7).get());
  return text;
}

Session::Session(const Bytes& file, tvm_parameters parameters, uint32_t cpus, uint64_t memory_limit)
    : image_(file), parameters_(parameters) {
  tvm_host host{};
  host.owner = this;
  host.cpus = cpus;
  host.memory_limit = memory_limit;
  host.wake = [](void*, bool) {};
  host.breathe = [](void*) { return true; };
  host.wait_for_reader = [](void* owner) {
    static_cast<Session*>(owner)->drain();
    return true;
  };
  machine_ = tvm_machine_create(file.data(), file.size(), &parameters_, &host, &refusal_);
}

tvm_status Session::status() const {
  tvm_status status;
  tvm_machine_status(machine_, &status);
  return status;
}

std::string Session::run() {
  if (machine_ == nullptr) throw std::runtime_error(refusal_.reason);
  tvm_machine_begin(machine_);
  tvm_machine_end(machine_);
  return drain();
}

const std::string& Session::drain() {
  const auto warn = [](void*, const char*, uint32_t) {};
  const std::unique_ptr<tvm_renderer, decltype(&tvm_renderer_destroy)> renderer(
      tvm_renderer_create(&image_.get(), warn, nullptr), tvm_renderer_destroy);
  std::vector<uint64_t> records(tvm_machine_has_output(machine_) ? parameters_.ring_size / 8 : 0);
  while (const long size = tvm_machine_read(machine_, records.data(), records.size() * 8)) {
    if (size == TVM_READ_TOO_SMALL && records.empty()) break;
    if (size < 0 ||
        !tvm_render(renderer.get(), records.data(), size, StringSink(output_, sink_size).get())) {
      throw std::runtime_error("the output does not suit the program");
    }
  }
  return output_;
}

tvm_error Session::error() {
  tvm_error error{};
  tvm_machine_take_error(machine_, &error);
  return error;
}

}  // namespace tapvm::test
