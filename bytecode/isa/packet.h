/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words of a hit at a netfilter site. tapset/net/netfilter.stp knows their numbers too. */
#ifndef TVM_PACKET_H
#define TVM_PACKET_H

enum tvm_packet_word {
	TVM_PACKET_BUFFER,
	TVM_PACKET_DEVICE_IN,
	TVM_PACKET_DEVICE_OUT,
	/* The address of the 32-bit verdict. */
	TVM_PACKET_VERDICT,
	/* 1 if the packet goes on after its contiguous bytes, else 0. */
	TVM_PACKET_PIECE_COUNT,
	/* The address and the size of a copy of that rest, or of enough to overfill a string. */
	TVM_PACKET_PIECES,
	TVM_PACKET_WORDS = TVM_PACKET_PIECES + 2
};

#endif
