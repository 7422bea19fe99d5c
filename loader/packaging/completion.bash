# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2207
# Completion for tapvm, tapvm-run, tapvm-merge and tapvm-exporter.
# Options and toolbox names come from the command itself.

# Prints a line for each option: its name, and the name of its value if it takes one.
_tapvm_options() {
	local names value name
	if [[ $1 == *tapvm-merge ]]; then
		printf '%s\n' -h --help -V --version -v '-o FILE' '--format NAME'
		return
	fi
	"$1" --help 2>/dev/null | sed -En 's/^  (-[^ ]+( [^ ]+)?).*/\1/p' | while read -r names value; do
		for name in ${names//,/ }; do
			echo "$name${value:+ $value}"
		done
	done
}

_tapvm_offer() {
	COMPREPLY+=($(compgen -W "$*" -- "$cur"))
}

_tapvm_sessions() {
	local folder=/tmp/tapvm-$EUID path name
	[[ -z ${XDG_RUNTIME_DIR-} ]] || folder=$XDG_RUNTIME_DIR/tapvm
	((EUID)) || folder=/run/tapvm
	for path in "${TAPVM_RUN_DIR:-$folder}"/*; do
		name=${path##*/}
		name=${name%.*}
		[[ -e $path && $name == "$cur"* ]] && COMPREPLY+=("$name")
	done
}

# Completes the value of option $1, whose help calls it $2.
_tapvm_value() {
	case "$1 $2" in
	'--engine '*) _tapvm_offer interpreter jit native auto ;;
	'--format '*) _tapvm_offer text json folded flamegraph pprof timeline ;;
	'--facts '*) _tapvm_offer index dwarf btf symbols ;;
	'--color '* | '--colour '*) _tapvm_offer auto always never ;;
	'--native '*) _tapvm_offer hot ;;
	'--remote '*) _known_hosts_real -a -- "$cur" ;;
	*' 1-5') _tapvm_offer 1 2 3 4 5 ;;
	*' ARCH') _tapvm_offer x86_64 arm arm64 riscv64 ;;
	*' RELEASE|DIR')
		_kernel_versions
		_filedir -d
		;;
	*' FILE.ko') _filedir ko ;;
	*' FILE') _filedir ;;
	*' DIR') _filedir -d ;;
	*' PID') _pids ;;
	*' COMMAND') COMPREPLY=($(compgen -c -- "$cur")) ;;
	*' '[a-z]*'|'*) _tapvm_offer "${2//|/ }" ;;
	esac
}

_tapvm() {
	# shellcheck disable=SC2034
	local cur prev words cword split
	_init_completion -s || return
	local command=$1 name value word operands=0 switches=' ' i
	local -A takes=()
	__expand_tilde_by_ref command
	while read -r name value; do
		takes[$name]=$value
	done < <(_tapvm_options "$command")

	if $split || [[ $prev && ${takes[$prev]-} ]]; then
		_tapvm_value "$prev" "${takes[$prev]-}"
		return
	fi
	if [[ $cur == -* ]]; then
		_tapvm_offer "${!takes[*]}"
		return
	fi

	for ((i = 1; i < cword; i++)); do
		word=${words[i]}
		if [[ $word == -* ]]; then
			switches+="$word "
			[[ ${takes[$word]-} ]] && ((i++))
		else
			((operands++))
		fi
	done
	case "${command##*/} $operands$switches" in
	tapvm-exporter*) ;;
	tapvm-merge* | *' --merge '*) _filedir ;;
	'tapvm-run 0'*' -'[Ad]' '*) _tapvm_sessions ;;
	'tapvm-run 0'* | *' --make-native '*) _filedir tvm ;;
	tapvm-run*) ;;
	'tapvm 0'*' --example '*) _tapvm_offer "$("$command" --example 2>/dev/null | cut -d' ' -f1)" ;;
	'tapvm 0'*' -e '*) _filedir ;;
	'tapvm 0'*) _filedir '@(stp|st)' ;;
	*) _filedir ;;
	esac
} && complete -F _tapvm tapvm tapvm-run tapvm-merge tapvm-exporter
