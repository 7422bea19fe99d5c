# SPDX-License-Identifier: GPL-2.0-or-later
# What DKMS runs. It fails a kernel's whole installation if a module does not build, so then this
# builds kvm-module/unbuilt.c, which only says so when it is loaded.
kbuild = $(MAKE) -C $(KERNEL) M=$(CURDIR)

modules:
	$(kbuild) modules || $(kbuild) TAPVM_UNBUILT=y modules
