/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <err.h>

/* The result of a call that must succeed. */
#define CHECK(call) ({ long result_ = (long)(call); if (result_ == -1) err(1, "%s", #call); result_; })
