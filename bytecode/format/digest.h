/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TVM_DIGEST_H
#define TVM_DIGEST_H

#include "bytecode/format/image.h"

TVM_BEGIN_C

/* Settings whose keys start with this hold the script's embedded C. */
#define TVM_C_SETTING "c:"

bool tvm_is_embedded_c(const struct tvm_image *image, const struct tvm_setting *setting);

/*
 * Covers all that native code is made from. It leaves out what such code finds in the loaded
 * program: what -G and -D set, source locations, and where the sites are.
 */
u64 tvm_image_digest(const struct tvm_image *image);

TVM_END_C

#endif
