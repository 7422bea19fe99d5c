// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The intrinsics name_of, value_of and flag_names take a table of named constants, which a tapset
// writes as a literal list: "SEEK_SET SEEK_CUR SEEK_END", "O_RDONLY=0/3 O_CREAT=0100 O_EXCL".
//
// An item is NAME, NAME=VALUE or, for a field among flags, NAME=VALUE/MASK. Without a value an item
// follows the one before: by counting up from 0, or for flag_names by doubling from 1. Flags are
// named in the list's order, and no bit is named twice.

#include "compiler/sema/model/program.hpp"

namespace tapvm {

// If `intrinsic` takes a table, makes its list stand for the table's number.
void adopt_name_list(Expr& intrinsic);

// Builds and numbers the tables of the lists that are still in the program.
void build_name_tables(Program& program);

}  // namespace tapvm
