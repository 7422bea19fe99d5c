// SPDX-License-Identifier: GPL-2.0-or-later
/* The places that the compiler keeps probes out of, for programs that it did not make. */
#include <linux/kallsyms.h>
#include <linux/module.h>

#include "kvm-module/listeners/listener.h"
#include "kvm-module/platform/arch.h"

static const struct hazard {
	const char *architecture;
	const char *pattern;
	bool returns_only;
} hazards[] = {
#define TVM_HAZARD(architecture, pattern, returns_only, ...) { architecture, pattern, returns_only },
#include "bytecode/isa/hazards.def"
#undef TVM_HAZARD
};

/* The kernel's glob_match() is optional. This nests once for each star. */
static bool matches(const char *pattern, const char *name)
{
	for (; *pattern != '*'; pattern++, name++)
		if (*pattern != *name || !*name)
			return *pattern == *name;
	while (!matches(pattern + 1, name))
		if (!*name++)
			return false;
	return true;
}

bool tapvm_is_hazard(unsigned long address, bool returns)
{
	char name[KSYM_SYMBOL_LEN] = "";
	const struct hazard *hazard;

	if (within_module(address, THIS_MODULE))
		return true;
	sprint_symbol_no_offset(name, address);
	*strchrnul(name, ' ') = 0;
	for (hazard = hazards; hazard < hazards + ARRAY_SIZE(hazards); hazard++)
		if ((returns || !hazard->returns_only) &&
		    (!*hazard->architecture || !strcmp(hazard->architecture, TAPVM_ARCHITECTURE)) &&
		    matches(hazard->pattern, name))
			return true;
	return false;
}
