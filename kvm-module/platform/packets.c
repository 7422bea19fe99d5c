// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a packet wherever its bytes lie: after its header, in pages, or in packets that are chained
 * to it. The address comes from a script, so skb_copy_bits() cannot be trusted with it.
 */
#include <linux/skbuff.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/device_memory.h"
#include "kvm-module/platform/mappings.h"
#include "kvm-module/platform/untouched.h"

/* A forged chain may go round. */
#define MOST_PACKETS 64

/* Each of these returns how many bytes it read, which may be fewer than `size`, or 0 on failure. */
static u32 read_page(void *to, const skb_frag_t *piece, u32 offset, u32 size)
{
	struct page *first = skb_frag_page(piece);
	unsigned long frame, flags;

	/* In some memory models, a page's number is worked out from its flags. */
	if (!first || !tvm_port_read(&flags, (unsigned long)first, sizeof(flags), false))
		return 0;
	offset += skb_frag_off(piece);
	frame = page_to_pfn(first) + (offset >> PAGE_SHIFT);
	offset = offset_in_page(offset);
	size = min_t(u32, size, PAGE_SIZE - offset);
	if (!pfn_valid(frame))
		return 0;
	if (PageHighMem(pfn_to_page(frame)))
		return tapvm_copy_from_page(to, pfn_to_page(frame), offset, size) ? size : 0;
	return tvm_port_read(to, (unsigned long)page_address(pfn_to_page(frame)) + offset, size,
			     false) ? size : 0;
}

static struct skb_shared_info *shared_part(const struct sk_buff *packet)
{
	unsigned char *base = NULL;
	sk_buff_data_t end;

#ifdef NET_SKBUFF_DATA_USES_OFFSET
	if (!tapvm_peek(base, packet->head))
		return NULL;
#endif
	return tapvm_peek(end, packet->end) ? (void *)(base + (unsigned long)end) : NULL;
}

static u32 read_piece(void *to, const struct sk_buff *packet, u32 offset, u32 size)
{
	u32 left, length, paged, i;
	struct skb_shared_info *shared;
	unsigned char *data;
	skb_frag_t piece;
	u8 pieces;

	for (left = MOST_PACKETS; left; left--) {
		if (!tapvm_peek(length, packet->len) || !tapvm_peek(paged, packet->data_len) ||
		    !tapvm_peek(data, packet->data))
			return 0;
		if (offset >= length) {
			offset -= length;
			if (left == MOST_PACKETS || !tapvm_peek(packet, packet->next))
				return 0;
			continue;
		}
		if (offset < length - paged) {
			size = min(size, length - paged - offset);
			return tvm_port_read(to, (unsigned long)data + offset, size, false) ? size : 0;
		}
		offset -= length - paged;
		shared = shared_part(packet);
		if (!shared || !tapvm_peek(pieces, shared->nr_frags) || pieces > MAX_SKB_FRAGS)
			return 0;
		for (i = 0; i < pieces; i++) {
			if (!tapvm_peek(piece, shared->frags[i]))
				return 0;
			if (offset < skb_frag_size(&piece))
				return read_page(to, &piece, offset,
						 min(size, skb_frag_size(&piece) - offset));
			offset -= skb_frag_size(&piece);
		}
		if (!tapvm_peek(packet, shared->frag_list))
			return 0;
	}
	return 0;
}

bool tvm_port_read_packet(void *to, s64 packet, u32 offset, u32 size)
{
	char block[TVM_READ_BLOCK];
	u32 done, part;

	if (!tapvm_is_address(packet))
		return false;
	for (done = 0; done < size; done += part) {
		part = read_piece(block + done, (void *)(unsigned long)packet, offset + done,
				  size - done);
		if (!part)
			return false;
	}
	memcpy(to, block, size);
	return true;
}
