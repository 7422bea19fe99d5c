// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The symbols that native modules link to.
 *
 * With CONFIG_MODVERSIONS a module must know each symbol's checksum, but native ones are built
 * without tapvm.ko at hand. So genksyms is shown every symbol as `int NAME`, whose checksum the
 * compiler can work out. The runtime id, which registering checks, covers the real types.
 *
 * checkpatch-ignore: EXPORT_SYMBOL MULTISTATEMENT_MACRO_USE_DO_WHILE TRAILING_SEMICOLON
 */
#include <linux/export.h>

#ifdef __GENKSYMS__
#define TAPVM_EXPORT(name) int name; EXPORT_SYMBOL_GPL(name);
#else
#include "bytecode/interpreter/operations.h"
#include "kvm-module/native/native.h"

#define TAPVM_EXPORT(name) EXPORT_SYMBOL_GPL(name);
#endif

#include "kvm-module/native/exports.def"
