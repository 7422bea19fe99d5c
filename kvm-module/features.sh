#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Prints the names of the tests in features.c that a kernel passes, or nothing if it cannot tell.
# Usage: features.sh Module.symvers COMPILER [FLAG]...
tests=$(dirname "$0")/features.c
symbols=$1
shift

# The dollars are awk's.
# shellcheck disable=SC2016
judge='
FILENAME == tests {
	if (/^(FEATURE|EXPORTED)\(/) {
		split($0, words, /[(,] */)
		name = names[++count] = words[2]
		if (/^EXPORTED/)
			needs[name] = words[3]
	}
	test_at[FNR] = name
	next
}
FILENAME == symbols { is_exported[$2] = 1; next }
/: (fatal )?error: / {
	split($0, place, ":")
	if (place[1] ~ /features\.c$/ && test_at[place[2]] != "")
		failed[test_at[place[2]]] = 1
	else
		print >"/dev/stderr"
}
END {
	for (i = 1; failed["EVERYTHING"] && i <= count; i++)
		if (!failed[names[i]] && (!(names[i] in needs) || is_exported[needs[names[i]]]))
			print names[i]
}'

[ -f "$symbols" ] || symbols=/dev/null
LC_ALL=C "$@" -w -fsyntax-only -fdiagnostics-color=never "$tests" 2>&1 |
	awk -v tests="$tests" -v symbols="$symbols" "$judge" "$tests" "$symbols" -
