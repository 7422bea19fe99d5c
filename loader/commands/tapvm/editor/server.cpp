// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/editor/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "compiler/editor/assistant.hpp"
#include "compiler/target/files/cache_directory.hpp"
#include "compiler/target/files/file.hpp"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/commands/tapvm/editor/channel.hpp"
#include "loader/commands/tapvm/editor/places.hpp"

namespace tapvm::loader {

namespace {

using Json = nlohmann::json;

// The protocol's own numbers.
enum class ErrorCode : std::int16_t {
  kParse = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kInternal = -32603,
  kNotInitialized = -32002,
};
constexpr int kErrorSeverity = 1;
constexpr int kWarningSeverity = 2;
constexpr int kWholeTextSync = 1;
constexpr int kItemKinds[] = {14, 3, 6, 5, 23, 9};  // In the order of Choice::Kind.

struct Refusal {
  ErrorCode code;
  std::string message;
};

// The library copies and frees values by recursion.
Json parse_shallow(const std::string& body) {
  constexpr int kDeepest = 64;
  return Json::parse(body, [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepest) throw Refusal{ErrorCode::kParse, "the message is nested too deeply"};
    return true;
  });
}

void send(Json message) {
  message["jsonrpc"] = "2.0";
  EditorChannel::send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
}

Json range_in(std::string_view text, std::size_t start, std::size_t end) {
  const auto place = [&](std::size_t offset) {
    const EditorPosition position = editor_position(text, offset);
    return Json{{"line", position.line}, {"character", position.character}};
  };
  return {{"start", place(start)}, {"end", place(end)}};
}

std::size_t offset_in(std::string_view text, const Json& position) {
  return offset_at(text, {position.at("line"), position.at("character")});
}

// A fault in the library is shown where the script leads to it.
Json diagnostic_of(const Report& report, const ScriptSource& script) {
  const auto is_here = [&](const Remark& remark) { return remark.file == script.name; };
  const auto cause = std::ranges::find_if(report.notes, is_here);
  Remark place = is_here(report.remark) ? report.remark : Remark();
  if (!is_here(report.remark) && cause != report.notes.end()) place = *cause;
  std::string message = report.remark.message;
  for (const std::string& hint : report.hints) message += "\nhint: " + hint;
  Json related = Json::array();
  for (const Remark& note : report.notes) {
    if (!is_here(note)) continue;
    const Json range = range_in(script.text, note.offset, note.offset + note.length);
    related.push_back(
        {{"location", {{"uri", script.name}, {"range", range}}}, {"message", note.message}});
  }
  return {{"range", range_in(script.text, place.offset, place.offset + place.length)},
          {"severity", report.severity == Severity::kError ? kErrorSeverity : kWarningSeverity},
          {"source", "tapvm"},
          {"message", message},
          {"relatedInformation", related}};
}

// An editor can open only a file, so a built-in one is written to the cache, read-only.
std::string path_to_open(const assist::LibraryFile& file) {
  if (!file.is_builtin) return std::filesystem::absolute(file.path);
  const std::optional<std::string> cache = target::open_cache_directory();
  if (!cache) throw Refusal{ErrorCode::kInternal, "there is no cache to hold the library's file"};
  const std::filesystem::path path = std::filesystem::absolute(*cache) / file.path;
  std::filesystem::create_directories(path.parent_path());
  if (target::read_file(path) != file.text) write_file_atomically(path, file.text, 0444);
  return path;
}

class LanguageServer {
 public:
  explicit LanguageServer(const CompileOptions& options) : assistant_(options) {}

  int run() {
    while (!has_exited_) {
      // While keys are coming, the last text is the only one worth checking.
      while (!unchecked_.empty() && !channel_.has_input())
        check(unchecked_.extract(unchecked_.begin()).value());
      const std::optional<std::string> body = channel_.receive();
      if (!body) break;
      take(*body);
    }
    return is_shut_down_ ? EXIT_SUCCESS : EXIT_FAILURE;
  }

 private:
  void take(const std::string& body) {
    Json id;
    bool is_notification = false;
    const auto refuse = [&](ErrorCode code, const std::string& why) {
      if (!is_notification) send({{"id", id}, {"error", {{"code", code}, {"message", why}}}});
    };
    try {
      const Json message = parse_shallow(body);
      if (message.contains("result") || message.contains("error")) return;
      if (message.contains("id")) id = message.at("id");
      if (!message.contains("method") || !message.at("method").is_string()) {
        throw Refusal{ErrorCode::kInvalidRequest, "the message names no method"};
      }
      is_notification = !message.contains("id");
      const Json params = message.value("params", Json::object());
      if (is_notification) return note(message.at("method"), params);
      send({{"id", id}, {"result", answer(message.at("method"), params)}});
    } catch (const Refusal& refusal) {
      refuse(refusal.code, refusal.message);
    } catch (const Json::parse_error& error) {
      refuse(ErrorCode::kParse, error.what());
    } catch (const Json::exception& error) {
      refuse(ErrorCode::kInvalidParams, error.what());
    } catch (const std::exception& error) {
      refuse(ErrorCode::kInternal, error.what());
    }
  }

  void note(const std::string& method, const Json& params) {
    if (method == "exit") has_exited_ = true;
    if (!is_initialized_ || !method.starts_with("textDocument/")) return;
    const std::string uri = params.at("textDocument").at("uri");
    if (method == "textDocument/didOpen") {
      scripts_[uri] = {uri, params.at("textDocument").at("text")};
    } else if (method == "textDocument/didChange") {
      for (const Json& change : params.at("contentChanges")) apply(change, script_of(params).text);
    } else if (method == "textDocument/didClose") {
      scripts_.erase(uri);
    }
    unchecked_.insert(uri);
  }

  static void apply(const Json& change, std::string& text) {
    const bool is_part = change.contains("range");
    const std::size_t start = is_part ? offset_in(text, change.at("range").at("start")) : 0;
    const std::size_t end = is_part ? offset_in(text, change.at("range").at("end")) : text.size();
    text.replace(start, std::max(start, end) - start, change.at("text").get<std::string>());
  }

  void check(const std::string& uri) {
    Json diagnostics = Json::array();
    if (const auto script = scripts_.find(uri); script != scripts_.end()) {
      for (const Report& report : assistant_.check(script->second)) {
        diagnostics.push_back(diagnostic_of(report, script->second));
      }
    }
    send({{"method", "textDocument/publishDiagnostics"},
          {"params", {{"uri", uri}, {"diagnostics", diagnostics}}}});
  }

  Json answer(const std::string& method, const Json& params) {
    if (method == "initialize") return initialize();
    if (!is_initialized_) throw Refusal{ErrorCode::kNotInitialized, "`initialize` must come first"};
    if (is_shut_down_) throw Refusal{ErrorCode::kInvalidRequest, "the server has been shut down"};
    if (method == "shutdown") {
      is_shut_down_ = true;
      return nullptr;
    }
    const auto at_caret = [&](auto question) {
      const ScriptSource& script = script_of(params);
      return (this->*question)(script, offset_in(script.text, params.at("position")));
    };
    if (method == "textDocument/completion") return at_caret(&LanguageServer::complete);
    if (method == "textDocument/hover") return at_caret(&LanguageServer::hover);
    if (method == "textDocument/definition") return at_caret(&LanguageServer::definitions);
    throw Refusal{ErrorCode::kMethodNotFound, fmt::format("{} is not supported", method)};
  }

  Json initialize() {
    is_initialized_ = true;
    return {
        {"serverInfo", {{"name", "tapvm"}}},
        {"capabilities",
         {{"textDocumentSync", {{"openClose", true}, {"change", kWholeTextSync}, {"save", true}}},
          {"completionProvider", {{"triggerCharacters", {".", "$", "@", ">", "\""}}}},
          {"hoverProvider", true},
          {"definitionProvider", true}}}};
  }

  ScriptSource& script_of(const Json& params) {
    const auto found = scripts_.find(params.at("textDocument").at("uri"));
    if (found == scripts_.end())
      throw Refusal{ErrorCode::kInvalidParams, "that document is not open"};
    return found->second;
  }

  Json complete(const ScriptSource& script, std::size_t offset) {
    const editor::Completion completion = assistant_.complete(script, offset);
    const Json range = range_in(script.text, completion.start, offset);
    Json items = Json::array();
    for (const editor::Choice& choice : completion.choices) {
      Json item{{"label", choice.name},
                {"kind", kItemKinds[static_cast<std::size_t>(choice.kind)]},
                {"textEdit", {{"range", range}, {"newText", choice.name}}}};
      if (!choice.signature.empty()) item["detail"] = choice.signature;
      if (!choice.description.empty()) item["documentation"] = choice.description;
      items.push_back(std::move(item));
    }
    return {{"isIncomplete", completion.is_cut}, {"items", std::move(items)}};
  }

  // As plain text, so that a name from a program cannot pass for markup.
  Json hover(const ScriptSource& script, std::size_t offset) {
    std::vector<std::string> entries;
    for (const editor::Choice& found : assistant_.explain(script, offset)) {
      entries.push_back(found.signature + (found.description.empty() ? "" : "\n") +
                        found.description);
    }
    if (entries.empty()) return nullptr;
    return {{"contents", {{"kind", "plaintext"}, {"value", join(entries, "\n\n")}}}};
  }

  Json definitions(const ScriptSource& script, std::size_t offset) {
    Json places = Json::array();
    for (const auto& [file, at] : assistant_.definitions(script, offset)) {
      places.push_back({{"uri", file != nullptr ? file_uri(path_to_open(*file)) : script.name},
                        {"range", range_in(file != nullptr ? file->text : script.text, at, at)}});
    }
    return places;
  }

  EditorChannel channel_;
  editor::Assistant assistant_;
  std::map<std::string, ScriptSource> scripts_;  // By URI, which is also each one's name.
  std::set<std::string> unchecked_;
  bool is_initialized_ = false;
  bool is_shut_down_ = false;
  bool has_exited_ = false;
};

}  // namespace

int serve_editor(const CompileOptions& options) {
  return LanguageServer(options).run();
}

}  // namespace tapvm::loader
