// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/native/kbuild.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/checksum.hpp"
#include "compiler/native/runtime.hpp"
#include "compiler/native/source.hpp"
#include "compiler/target/files/file.hpp"
#include "kvm-module/tapvm.h"

namespace tapvm::native {
namespace {

constexpr std::string_view kExports[] = {
#define TAPVM_EXPORT(name) #name,
#include "kvm-module/native/exports.def"
};

// The stack protector would guard only arrays of fixed size that hold an instruction's operands.
constexpr char kKbuild[] = R"(obj-m := {module}.o
{module}-y := {object}.o
KBUILD_EXTRA_SYMBOLS := $(src)/tapvm.symvers

ccflags-y := -I$(src) -I$(src)/kvm-module/platform -O2 $(if $(CONFIG_CC_IS_GCC),-fpeel-loops) \
	-Wno-unused -Wno-declaration-after-statement -Wno-vla -Werror=int-conversion {protector} \
	-DTAPVM_RUNTIME_ID={runtime} -DTAPVM_KERNEL_ID='"{kernel}"'
ccflags-y += $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11)
ccflags-remove-y := $(CC_FLAGS_FTRACE)
)";

// kvm-module/native/exports.c says why these are the checksums.
std::string symbol_versions() {
  std::string text;
  for (const std::string_view name : kExports) {
    const std::string declaration = fmt::format("int {} ", name);
    text += fmt::format("{:#010x}\t{}\ttapvm\tEXPORT_SYMBOL_GPL\t\n", base::checksum(declaration),
                        name);
  }
  return text;
}

void put(const std::string& directory, std::string_view name, std::string_view content) {
  for (std::size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
    ::mkdir(fmt::format("{}/{}", directory, name.substr(0, end)).c_str(), 0755);
  }
  target::NewFile file(fmt::format("{}/{}", directory, name));
  file.write_at(0, content);
  file.commit();
}

}  // namespace

void lay_out(const std::string& directory, const std::string& source,
             const std::string& kernel_id) {
  const std::string_view name = kSourceName;
  const bool has_script_c = source.find("\n#line ") != std::string::npos;
  put(directory, name, source);
  put(directory, "Kbuild",
      fmt::format(kKbuild, fmt::arg("module", TAPVM_NATIVE_NAME),
                  fmt::arg("object", name.substr(0, name.find('.'))),
                  fmt::arg("protector", has_script_c ? "" : "-fno-stack-protector"),
                  fmt::arg("runtime", runtime_id()), fmt::arg("kernel", kernel_id)));
  put(directory, "tapvm.symvers", symbol_versions());
  for (const PackedFile& header : runtime_headers()) put(directory, header.path, header.text());
}

std::vector<std::string> make_command(const Toolchain& toolchain, const std::string& directory) {
  // Debug information and BTF would take longer than the code does.
  std::vector<std::string> command{"make",
                                   "-s",
                                   "-C",
                                   toolchain.tree,
                                   "M=" + directory,
                                   "KCFLAGS=-g0",
                                   "CONFIG_DEBUG_INFO_BTF_MODULES="};
  command.insert(command.end(), toolchain.variables.begin(), toolchain.variables.end());
  command.emplace_back("modules");
  return command;
}

std::string module_path(const std::string& directory) {
  return directory + "/" TAPVM_NATIVE_NAME ".ko";
}

}  // namespace tapvm::native
