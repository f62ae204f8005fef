# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# shellcheck shell=bash

_softhfi() {
	local i word=${COMP_WORDS[COMP_CWORD]} offered

	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	# Names come from topology files, so they must not pass through compgen's expansion.
	COMPREPLY=()
	while IFS= read -r offered; do
		[[ -n $offered && $offered == "$word"* ]] && COMPREPLY+=("$(printf %q "$offered")")
	done < <("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | sort -u)
	return 0
}

complete -o default -F _softhfi softhfi
