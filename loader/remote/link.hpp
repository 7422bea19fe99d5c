// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What `tapvm --remote`, the host, and `tapvm-run --serve`, the device, say to each other.
// They send the frames of base/frames.hpp, whose kinds are the words below.
// The two may be of different releases, so each skips frames and fields that it does not know.

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

// The device starts with this line. What a login shell printed before it is skipped.
inline constexpr std::string_view kRemoteGreeting = "\ntapvm remote 1\n";

enum class Word : char {
  // From the host.
  kFetch = 'f',        // A path. Answered by kContents, if it has any, and then by kFound.
  kKnown = 'h',        // Before kFetch: the fingerprint of a copy that the host has.
  kWantsEvents = 'w',  // Before kRun. Fields: more arguments, for a device that can send events.
  kProgram = 'p',      // The next piece of a .tvm file. Answered by kAlive.
  kRun = 'r',          // Fields: the seconds of silence to allow, then arguments of tapvm-run.
  kStop = 's',

  // From the device.
  kKernel = 'k',         // First of all. Fields: the machine, release, version and build id.
  kContents = 'c',       // The next piece of what was found.
  kFound = 'n',          // One byte: a Found.
  kOutput = 'o',         // What tapvm-run would write on standard output,
  kMessage = 'm',        // and on standard error.
  kEvents = 'v',         // After kWantsEvents these two take their place. Each carries a stream of
  kTypedMessages = 'u',  // the frames of events/wire.hpp, in pieces.
  kCommandOutput = 'x',  // The standard output and error of the commands of -c and system().
  kCommandErrors = 'y',
  kEnded = 'e',  // One byte: the exit status.

  kAlive = 'a',  // From both while a script runs, several times within the silence allowed.
};

enum class Found : char {
  kNothing = '-',
  kFile = 'f',
  kDirectory = 'd',  // The contents are its names, as fields. Those of directories end in a slash.
  kLink = 'k',  // Two fields: the shortest start of the path that is a link, and its real path.
  kTooLarge = 'l',
  kSame = 's',  // A file that is as kKnown said.
};

inline constexpr std::size_t kLinkPiece = std::size_t{32} << 10;
inline constexpr std::size_t kLargestFetch = std::size_t{64} << 20;
inline constexpr int kSignsPerSilence = 6;

// Each field is ended by a NUL.
std::string pack_fields(const std::vector<std::string>& fields);
std::vector<std::string> unpack_fields(std::string_view bytes);

// One end of the conversation. Nothing here blocks, and any thread may send.
class Link {
 public:
  struct Said {
    Word word;
    std::string text;
  };

  Link(Descriptor in, Descriptor out);

  int in() const { return in_.get(); }
  // Negative unless something waits to be written.
  int out_if_behind();

  void greet();
  void send(Word word, std::string_view text = {});
  void send_in_pieces(Word word, std::string_view text);
  // Writes what fits. Once the other end is gone, all is dropped.
  void flush();
  // The other end then finds the end of its input.
  void hang_up();

  // Reads what has come. False at the end.
  bool receive();
  // Drops all up to the end of the greeting. False if that has yet to come.
  bool find_greeting();
  // Throws if the bytes are not frames.
  std::optional<Said> next();

 private:
  Descriptor in_;
  Descriptor out_;
  std::string received_;
  std::mutex sending_;
  std::string unsent_;
};

void make_nonblocking(const Descriptor& descriptor);
// Appends what a non-blocking descriptor has now. False at its end.
bool read_waiting(int descriptor, std::string& bytes);

}  // namespace tapvm::loader
