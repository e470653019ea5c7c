#!/bin/sh
# install.sh install|uninstall PREFIX: adds or removes exactly the files that stage.sh lays out.
set -eu
action=$1 prefix=$2
umask 022
staged=$(mktemp -d)
trap 'rm -rf "$staged"' EXIT
sh packaging/stage.sh bin "$staged"

(cd "$staged" && find . ! -type d) | while IFS= read -r file; do
	target=$prefix/${file#./}
	if [ -L "$staged/$file" ] && [ -e "$target" ] && [ "$(readlink "$target")" != perclst ]; then
		echo "leaving $target alone: it overrides a built-in" >&2
		continue
	fi
	rm -f "$target" # a running program can be replaced, but not written to
	if [ "$action" = install ]; then
		mkdir -p "${target%/*}"
		cp -P "$staged/$file" "$target"
	fi
done
if [ "$action" = uninstall ]; then
	find "$prefix/share/doc/perclst" "$prefix/share/perclst" -depth -type d -empty -delete 2>/dev/null || true
else
	case ":$PATH:" in *":$prefix/bin:"*) ;; *) echo "add $prefix/bin to your PATH" >&2 ;; esac
fi
