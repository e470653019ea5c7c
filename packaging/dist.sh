#!/bin/sh
# dist.sh VERSION: packs dist/build/OS-ARCH into archives and Debian packages, with checksums.
set -eu
version=${1#v}
umask 022
for build in dist/build/*; do
	platform=${build##*/}
	name=perclst-$version-$platform
	sh packaging/stage.sh "$build" "dist/$name"
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	if [ "${platform%-*}" = linux ]; then
		mkdir -p dist/deb/DEBIAN
		mv "dist/$name" dist/deb/usr
		mv dist/deb/usr/share/zsh/site-functions dist/deb/usr/share/zsh/vendor-completions
		# A build that is no release sorts before every release.
		case $1 in v[0-9]*) deb_version=$version ;; *) deb_version=0~$version ;; esac
		cat >dist/deb/DEBIAN/control <<-END
			Package: perclst
			Version: $deb_version
			Architecture: ${platform#*-}
			Maintainer: The perclst maintainers
			Recommends: git
			Section: devel
			Priority: optional
			Description: run Claude Code headless, in named sessions and pipelines
		END
		dpkg-deb --root-owner-group -Zgzip --build dist/deb "dist/$name.deb"
	fi
	rm -rf dist/deb "dist/$name"
done
rm -rf dist/build
cd dist
shasum -a 256 perclst-* >SHA256SUMS
