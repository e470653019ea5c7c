#!/bin/sh
# stage.sh BINARIES DEST: lays out all that is installed under DEST.
# BINARIES may be for another system, so the pages come from ./bin.
set -eu
binaries=$1 dest=$2
mkdir -p "$dest/bin" "$dest/share/man/man1" "$dest/share/doc/perclst" "$dest/share/perclst" \
	"$dest/share/bash-completion/completions" "$dest/share/zsh/site-functions" "$dest/share/fish/vendor_completions.d"

# Only the binaries just built, with no extension and no config.
own() { env -i HOME=/nonexistent PATH="$PWD/bin" "$@"; }

# page NAME turns the --help on stdin into a man page.
page() {
	sed 's/\\/\\e/g; s/-/\\-/g' | awk -v name="$1" '
		NR == 1 { sub(/^Usage: /, ""); usage = $0; next }
		NR == 3 { printf ".TH %s 1\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n", toupper(name), name, $0, usage; next }
		/^[A-Z][A-Za-z ]*:$/ { sub(/:$/, ""); print ".SH " toupper($0); next }
		/^  / { sub(/^ +/, ""); if (!sub(/  +/, "\n")) sub(/ /, "\n"); print ".TP"; print; next }
		NF { print ".PP"; print }
		END { print ".SH SEE ALSO\nperclst(1), and the manual in share/doc/perclst." }' |
		sed 's/…/.../g' >"$dest/share/man/man1/$1.1"
}

for program in cmd/*; do
	name=${program#cmd/}
	install -m 755 "$binaries/$name" "$dest/bin/$name"
	own "$name" --help | sed '/^Plumbing:/,/^$/d' | page "$name"
done
for name in $(own perclst help --jq '.[] | select(.kind == "builtin").name'); do
	ln -sf perclst "$dest/bin/perclst-$name"
	own perclst "$name" --help | page "perclst-$name"
done

cp share/completion/perclst.bash "$dest/share/bash-completion/completions/perclst"
cp share/completion/perclst.zsh "$dest/share/zsh/site-functions/_perclst"
cp share/completion/perclst.fish "$dest/share/fish/vendor_completions.d/perclst.fish"
cp share/pipeline.schema.json "$dest/share/perclst/"
cp -R README.md README.ja.md docs examples "$dest/share/doc/perclst/"
