/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The series of Linux that tapvm is tested on. An older one is refused, and a newer one is tried. */
#ifndef TAPVM_KERNELS_H
#define TAPVM_KERNELS_H

#define TAPVM_OLDEST_KERNEL "5.10"
#define TAPVM_NEWEST_KERNEL "7.3"

#endif
