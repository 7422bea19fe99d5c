/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of direct calls. Those that change anything need tapvm_ways_lock. */
#ifndef TAPVM_DIRECT_H
#define TAPVM_DIRECT_H

#include "kvm-module/listeners/listener.h"

/* direct_hit.c: the places, by the address of their body. */
void tapvm_places_init(void);
void tapvm_places_add(struct tapvm_listener *first);
/* A hit may be using it until every CPU has taken an interrupt. */
void tapvm_places_remove(struct tapvm_listener *first);

/* prototypes.c: sets each `arguments` that the kernel's BTF tells. They are of one module or none. */
void tapvm_find_prototypes(struct tapvm_listener **places, u32 count);

/* unwrap.c: makes the calls that are still asleep under a trampoline independent of this module. */
void tapvm_unwrap_all(void);

#endif
