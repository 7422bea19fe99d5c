// SPDX-License-Identifier: GPL-2.0-or-later
// The names of SystemTap 5.6's library that tapvm leaves out, and why. A name may have wildcards. A
// function's ends in "()", and an alias's stands for its `.return` too. The suite `PeerNames` fails
// if a missing name has no row here, or if a row is not needed.

// These belong to other programs.
{"print_java_backtrace()", "it needs SystemTap's agent inside a Java virtual machine"},
{"sprint_java_backtrace()", "it needs SystemTap's agent inside a Java virtual machine"},
{"python.function*", "it needs markers in a Python interpreter, and SystemTap's helper for them"},
{"stap.*", "it is a marker in SystemTap's own translator"},
{"staprun.*", "it is a marker in SystemTap's own loader"},
{"module_size()", "a script is not built into a module of its own; tapvm -v gives its size"},

// Scripts name these with a `?` beside their successors, so as synonyms they would count twice.
{"generic.fop.aio_read", "Linux has replaced generic_file_aio_read; use generic.fop.read_iter"},
{"generic.fop.aio_write", "Linux has replaced generic_file_aio_write; use generic.fop.write_iter"},
{"generic.fop.read", "Linux has replaced generic_file_read; use generic.fop.read_iter"},
{"generic.fop.readv", "Linux has replaced generic_file_readv; use generic.fop.read_iter"},
{"generic.fop.sendfile", "Linux has replaced generic_file_sendfile; use generic.fop.splice_read"},
{"generic.fop.write", "Linux has replaced generic_file_write; use generic.fop.write_iter"},
{"generic.fop.writev", "Linux has replaced generic_file_writev; use generic.fop.write_iter"},
{"scsi.ioentry.mq_prep", "Linux has replaced scsi_mq_prep_fn; use scsi.ioentry.prepare"},
{"scsi.ioentry.scsilib", "Linux has replaced scsi_prep_fn; use scsi.ioentry.prepare"},
{"scsi.ioentry.sd", "Linux has replaced sd_prep_fn; use scsi.ioentry.prepare"},
{"scsi.ioentry.sr", "Linux has replaced sr_prep_fn; use scsi.ioentry.prepare"},
{"socket.aio_read", "Linux has replaced sock_aio_read; use socket.read_iter"},
{"socket.aio_write", "Linux has replaced sock_aio_write; use socket.write_iter"},
{"socket.readv", "Linux has replaced sock_readv; use socket.read_iter"},
{"socket.writev", "Linux has replaced sock_writev; use socket.write_iter"},

// This has no successor.
{"vfs.block_sync_page", "Linux no longer has a sync_page operation"},

// No supported architecture has these system calls.
{"*syscall.gethostname", "only Alpha has that call; other architectures use uname"},
{"*syscall.*pselect7", "Linux has no such call; use syscall.pselect6"},
{"*syscall.timerfd", "Linux has replaced that call; use syscall.timerfd_create"},
{"*syscall.tux", "it belonged to the TUX web server, which was never part of Linux"},
{"*syscall.vm86_warning", "Linux no longer has that stand-in for vm86; use syscall.vm86"},
