#compdef perclst
_perclst() {
	local -a matches
	matches=(${(f)"$(perclst --builtin completion zsh -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
	if (($#matches)); then compadd -a matches; else _files; fi
}
if [[ $funcstack[1] == _perclst ]]; then _perclst "$@"; else compdef _perclst perclst; fi
