/* SPDX-License-Identifier: GPL-2.0-or-later */
ENTRY(register_kprobe)
__fentry__ = 0x100000;
SECTIONS {
	. = 0x100000;
	.notes : { *(.note.gnu.build-id) }
	.text : { *(.head.text) *(.text .text.*) }
	. = ALIGN(4096);
	.init.text : { __init_begin = .; *(.init.text) . += 16; __init_end = .; }
	.rodata : { *(.rodata .rodata.*) }
	. = ALIGN(4096);
	.data : {
		__start_kprobe_blacklist = .; *(kprobe_blacklist) __stop_kprobe_blacklist = .;
		*(.data .data.*)
	}
	.bss : { *(.bss) }
}
