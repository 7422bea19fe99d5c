// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes that the loader fires, with what it reads from its input. */
#include <linux/slab.h>

#include "kvm-module/hits/hit.h"
#include "kvm-module/probes/probes.h"

int tapvm_probes_input(struct tapvm_probes *probes, u32 site, const char __user *text, u32 size)
{
	const struct tvm_machine *machine = probes->machine;
	/* One byte more than fits lets the cut be counted. */
	struct tvm_request request = { .size = min(size, machine->parameters.string_size) };

	if (site >= machine->image.site_count || machine->image.sites[site].kind != TVM_PROBE_INPUT)
		return -EINVAL;
	request.text = memdup_user_nul(text, request.size);
	if (IS_ERR(request.text))
		return PTR_ERR(request.text);
	/* The lock keeps this from overlapping the end handlers. */
	mutex_lock(&probes->lock);
	if (probes->live)
		tapvm_hit(probes->attachments[site]->handler, NULL, NULL, &request);
	mutex_unlock(&probes->lock);
	kfree(request.text);
	return 0;
}

static int attach_input(struct tapvm_attachment *attachment)
{
	return 0;
}

static void detach_inputs(struct tapvm_attachment **attachments, u32 count)
{
}

const struct tapvm_probe_kind tapvm_input_kind = {
	.size = sizeof(struct tapvm_attachment),
	.attach = attach_input,
	.detach = detach_inputs,
};
