// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/elaborate.hpp"

#include "compiler/sema/argument_checks.hpp"
#include "compiler/sema/checks.hpp"
#include "compiler/sema/counters.hpp"
#include "compiler/sema/elision/prune.hpp"
#include "compiler/sema/elision/unread_globals.hpp"
#include "compiler/sema/gather.hpp"
#include "compiler/sema/names/name_tables.hpp"
#include "compiler/sema/targets/entry.hpp"
#include "compiler/sema/types/complete.hpp"
#include "compiler/sema/types/inference.hpp"
#include "compiler/sema/types/shapes.hpp"

namespace tapvm {

Program elaborate(const SemaContext& context) {
  Diagnostics& diagnostics = context.diagnostics;
  Program program = gather_program(context);
  if (diagnostics.has_errors()) return {};

  drop_unread_library_globals(program, context);
  settle_shapes(program, diagnostics);
  if (diagnostics.has_errors()) return {};

  warn_of_oversights(program, context);
  check_foreach_stores(program, diagnostics);
  check_counters(program, diagnostics);
  infer_types(program, context.sources, diagnostics);
  if (diagnostics.has_errors()) return {};

  complete_types(program, diagnostics);
  if (diagnostics.has_errors()) return {};

  if (context.options.show_unread_globals) print_unread_user_globals(program, context.sources);
  hoist_entry_values(program, diagnostics);
  // They have had their say in the types.
  std::erase_if(program.handlers, [](const Handler& handler) {
    return handler.sites.front().kind == SiteKind::kNever;
  });
  settle_regparm(program);
  prune_program(program, context.sources);
  settle_argument_checks(program);
  build_name_tables(program);
  return program;
}

}  // namespace tapvm
