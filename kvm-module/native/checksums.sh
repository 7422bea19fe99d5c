#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Stands in for gendwarfksyms: gives each name on stdin the checksum that genksyms gives `int NAME`.
set -eu
while read -r name; do
	# That is a CRC-32, which gzip puts before the size that ends its output.
	crc=$(printf 'int %s ' "$name" | gzip | tail -c 8 | od -An -N4 -tx4 --endian=little)
	echo "#SYMVER $name 0x${crc# }"
done
