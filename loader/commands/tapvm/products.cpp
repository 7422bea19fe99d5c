// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/products.hpp"

#include <fmt/core.h>

#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/commands/tapvm/native.hpp"
#include "loader/detach/session_name.hpp"
#include "loader/program/editor.hpp"

namespace tapvm::loader {

namespace {

Program with_native_module(const Program& program, std::string_view module) {
  Editor editor(program);
  editor.set_native_module(module);
  return editor.finish();
}

}  // namespace

Program program_of(const CompileResult& result, const TapvmOptions& options) {
  return {options.script ? "the script" : options.compile.scripts[0].name,
          {result.bytecode.begin(), result.bytecode.end()}};
}

Program to_store(const Program& program, const RunOptions& options) {
  Editor editor(program);
  editor.store(options.settings);
  for (const std::string& assignment : options.globals) editor.set_global(assignment);
  Program stored = editor.finish();
  stored.verify();
  return stored;
}

Program write_products(Program program, TapvmOptions& options, Messages& messages) {
  const bool keeps = options.keep_files || !options.keep_in.empty();
  const bool writes =
      options.last_pass == kWritePass || (options.last_pass == kRunPass && !options.name.empty());
  const bool builds = may_build_at_start(program, options);
  if (!keeps && !writes && !builds && options.last_pass == kRunPass) return program;

  Program stored = to_store(program, options.common.run);
  const std::string source = builds ? native_source(stored, options, messages) : "";
  // The file's checksum gives different programs different names.
  const std::string name = !options.name.empty()
                               ? options.name
                               : fmt::format("tapvm_{:08x}", little_endian(stored.bytes(), 12, 4));
  if (keeps) {
    const std::string directory =
        options.keep_in.empty() ? make_temporary_directory() : options.keep_in;
    const std::string stem = directory + "/" + session_name_for(name);
    write_file_atomically(stem + ".tvm", stored.bytes());
    write_file_atomically(stem + ".lst", stored.listing());
    if (!source.empty()) keep_native_source(source, directory, options);
    messages.note(fmt::format("Keeping temporary directory \"{}\"", directory));
  }
  if (options.last_pass == kTranslatePass) {
    write_standard_output(source.empty() ? stored.listing() : source);
  } else if (builds) {
    stored = with_native_module(stored, native_module(stored, source, options, messages));
    // If it could not be built, that has been said.
    options.common.run.engines.native = NativeUse::kIfCarried;
  }
  if (writes) {
    write_file_atomically(name + ".tvm", stored.bytes());
    messages.detail(fmt::format("Pass 4: wrote {}.tvm, {} bytes.", name, stored.bytes().size()));
  }
  if (options.last_pass == kWritePass) write_standard_output(name + ".tvm\n");
  return stored;
}

}  // namespace tapvm::loader
