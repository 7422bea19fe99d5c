// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/names/rust_names.hpp"

// libiberty would otherwise declare basename() against the C library's own.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <cctype>
#include <cstdlib>
#include <memory>

namespace tapvm::target {
namespace {

/// Where the bracket at `open` closes, or the text's size.
std::size_t closing_bracket(std::string_view text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    if (text[at] == '<') ++depth;
    if (text[at] == '>' && text[at - 1] != '-' && --depth == 0) return at;
  }
  return text.size();
}

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Erases `<T>` from `Cart<T>` and `::<T>` from `twice::<T>`.
void erase_generic_arguments(std::string& path) {
  for (std::size_t at = 0; (at = path.find('<', at + 1)) != std::string::npos;) {
    const std::string_view text = path;
    const bool is_turbofish =
        text.substr(0, at).ends_with("::") && !text.substr(at).starts_with("<impl ");
    if (!is_turbofish && !is_word_letter(path[at - 1])) continue;
    const std::size_t start = is_turbofish ? at - 2 : at;
    path.erase(start, closing_bracket(path, at) + 1 - start);
    at = start == 0 ? 0 : start - 1;
  }
}

/// Turns `<Cart>::add` and `<Cart as Display>::fmt` into paths, if the type has a plain name.
void open_qualified_type(std::string& path) {
  if (!path.starts_with('<')) return;
  const std::size_t close = closing_bracket(path, 0);
  std::size_t end = 1;
  while (end < close && (is_word_letter(path[end]) || path[end] == ':')) ++end;
  if (end != close && path.compare(end, 4, " as ") != 0) return;
  path.erase(end, close + 1 - end).erase(0, 1);
}

}  // namespace

std::string rust_path(std::string_view symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(rust_demangle(std::string(symbol).c_str(), 0),
                                                    std::free);
  if (!text) return {};
  std::string path = text.get();
  erase_generic_arguments(path);
  open_qualified_type(path);
  return path;
}

}  // namespace tapvm::target
