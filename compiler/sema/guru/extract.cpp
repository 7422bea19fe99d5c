// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bytecode/format/digest.h"
#include "compiler/sema/guru/guru.hpp"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/c_text.hpp"
#include "compiler/syntax/embedded_c.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

const char* type_word(Type type) {
  return type == Type::kString ? "STRING" : "LONG";
}

Expr intrinsic(tvm_intrinsic which, Type type, std::size_t number, Location location) {
  Expr call = build::named(ExprKind::kIntrinsic, tvm_intrinsics[which].name, location);
  call.index = which;
  call.type = type;
  call.operands.push_back(build::number(static_cast<std::int64_t>(number), location));
  call.operands[0].type = Type::kLong;
  return call;
}

class Extraction {
 public:
  explicit Extraction(const SemaContext& context) : context_(context) {}

  std::vector<std::pair<std::string, std::string>> run(Program& program) {
    for_each_body(program, [this](Body& body) {
      for_each_expr(body.code, [this](Expr& expr) {
        if (c_form(expr) != CForm::kNone) replace(expr);
      });
    });
    std::vector<std::pair<std::string, std::string>> settings;
    if (std::string top = top_level(); !top.empty()) {
      settings.emplace_back(TVM_C_SETTING "top", std::move(top));
    }
    for (std::size_t number = 0; number < blocks_.size(); ++number) {
      settings.emplace_back(fmt::format(TVM_C_SETTING "{}", number), std::move(blocks_[number]));
    }
    return settings;
  }

 private:
  // So that the C compiler's messages point into the script.
  std::string located(std::string_view code, Location location) const {
    if (code.find("STAP_GLOBAL_") != std::string_view::npos) {
      throw CompileError(location, "STAP_GLOBAL_GET and STAP_GLOBAL_SET are not supported")
          .hint("pass the global as an argument, and assign the function's result to it");
    }
    const Position start = context_.sources.position(location);
    const std::size_t indent = code.starts_with('\n') ? 0 : start.column + 1;
    return fmt::format("#line {} {}\n{:{}}{}\n", start.line, c_string(start.file), "", indent,
                       code);
  }

  void replace(Expr& call) {
    const CForm form = c_form(call);
    const Location location = call.location;
    std::string head = fmt::format("{} {}", form > CForm::kFunction ? "expression" : "function",
                                   form == CForm::kProcedure ? "VOID" : type_word(call.type));
    std::vector<Expr> steps;
    for (Expr& argument : std::span(call.operands).subspan(1)) {
      head += fmt::format(" {} {}", type_word(argument.type), argument.text);
      const tvm_intrinsic pass =
          argument.type == Type::kString ? TVM_INTRINSIC_c_pass_string : TVM_INTRINSIC_c_pass;
      Expr step = intrinsic(pass, Type::kVoid, steps.size() + 1, location);
      step.operands.push_back(std::move(argument));
      steps.push_back(std::move(step));
    }
    const std::string block = fmt::format("{}\n{}", head, located(call.operands[0].text, location));
    const auto number = static_cast<std::size_t>(std::find(blocks_.begin(), blocks_.end(), block) -
                                                 blocks_.begin());
    if (number == blocks_.size()) blocks_.push_back(block);
    if (context_.sources.in_library(location)) library_files_.insert(location.file);

    const Type type = call.type == Type::kString ? Type::kString : Type::kLong;
    steps.push_back(
        intrinsic(type == Type::kString ? TVM_INTRINSIC_c_run_string : TVM_INTRINSIC_c_run, type,
                  number, location));
    call = build::node(ExprKind::kSequence, std::move(steps), location);
    call.type = type;
  }

  // Those of the user's scripts, after those of each library file whose C is called.
  std::string top_level() const {
    std::vector<const Script*> scripts;
    for (const FileId file : library_files_) scripts.push_back(&context_.library.script(file));
    for (const Script* script : context_.library.user_scripts()) scripts.push_back(script);
    std::string text;
    std::string suffix;
    for (const Script* script : scripts) {
      for (const Expr& block : script->embedded_c) {
        const bool goes_last = block.text.find("/* pragma:suffix */") != std::string::npos;
        (goes_last ? suffix : text) += located(block.text, block.location);
      }
    }
    return text + suffix;
  }

  const SemaContext& context_;
  std::vector<std::string> blocks_;
  std::set<FileId> library_files_;
};

}  // namespace

std::vector<std::pair<std::string, std::string>> extract_embedded_c(Program& program,
                                                                    const SemaContext& context) {
  return Extraction(context).run(program);
}

}  // namespace tapvm
