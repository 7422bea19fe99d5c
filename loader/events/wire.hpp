// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Events and messages as the frames of base/frames.hpp, for detached and remote links.
//
// A Print is just its text, in a kind of frame for each role. The other frames hold structures: a
// size, and then the members in the order that wire.cpp lists them. A later release may add kinds
// and last members, so a reader skips those that it does not know.

#include <optional>
#include <string>

#include "loader/base/frames.hpp"
#include "loader/events/event.hpp"

namespace tapvm::loader {

// The kind of frame whose text is that of such a Print.
char frame_kind_of(Print::Role role);

// Neither carries the host.
void append_event(std::string& bytes, const Event& event);
void append_message(std::string& bytes, const Message& message);

// Nothing if the frame holds something else. They throw if it is damaged.
std::optional<Event> event_in(const RawFrame& frame);
std::optional<Message> message_in(const RawFrame& frame);

}  // namespace tapvm::loader
