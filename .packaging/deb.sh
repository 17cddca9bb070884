#!/bin/sh
# Builds corewise_VERSION_ARCH.deb in the build folder; `make deb` runs it there. Needs dpkg-dev.
set -eu
version=$1
architecture=$(dpkg --print-architecture)
work=$PWD/deb-work
tree=$work/debian/corewise
umask 022

rm -rf "$work"
${MAKE:-make} -s install DESTDIR="$tree" prefix=/usr >/dev/null
install -s corewise-shared "$tree/usr/bin/corewise"
gzip -9n "$tree/usr/share/man/man1/corewise.1"
mv "$tree/usr/share/doc/corewise/LICENSE" "$tree/usr/share/doc/corewise/copyright"

echo "Source: corewise" >"$work/debian/control"
linked=$(cd "$work" && dpkg-shlibdeps -O "$tree/usr/bin/corewise" 2>/dev/null)
# dpkg-shlibdeps cannot see the libraries that are loaded on demand.
capstone=libcapstone$(pkg-config --modversion capstone | cut -d. -f1)
loaded="libsqlite3-0, $capstone, liblz4-1, libbz2-1.0, libarchive13, libunwind8, libdebuginfod1"

mkdir "$tree/DEBIAN"
cat >"$tree/DEBIAN/control" <<CONTROL
Package: corewise
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The corewise authors} <${DEBEMAIL:-root@localhost}>
Section: devel
Priority: optional
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${linked#shlibs:Depends=}, $loaded
Recommends: libisal2
Suggests: gdb, parallel
Description: offline crash analyser for ELF core files
 corewise unwinds a core, says what went wrong and what to do about it, and
 groups many cores into one bucket per bug. It needs no ptrace and no network.
CONTROL
dpkg-deb --root-owner-group --build "$tree" "corewise_${version}_$architecture.deb"
