# `make rpm` builds this from the release's tarball.
Name:           corewise
Version:        0.1.0
Release:        1%{?dist}
Summary:        Offline crash analyser for ELF core files
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make binutils-devel bzip2-devel zydis-devel >= 4
BuildRequires:  pkgconfig(libdw) >= 0.188 pkgconfig(libelf) pkgconfig(libdebuginfod) pkgconfig(libunwind-coredump)
BuildRequires:  pkgconfig(libpcre2-8) pkgconfig(jansson) pkgconfig(capstone) pkgconfig(libxxhash) pkgconfig(sqlite3)
BuildRequires:  pkgconfig(zlib) pkgconfig(libzstd) pkgconfig(liblz4) pkgconfig(liblzma) pkgconfig(libdeflate)
BuildRequires:  pkgconfig(libarchive)
# rpmbuild cannot see the libraries that are loaded on demand.
Requires:       sqlite-libs capstone lz4-libs bzip2-libs libarchive libunwind elfutils-debuginfod-client
Suggests:       gdb

%description
corewise unwinds a core, says what went wrong and what to do about it, and
groups many cores into one bucket per bug. It needs no ptrace and no network.

%prep
%setup -q

%build
%configure --disable-static-libs --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install zshcompletiondir=%{_datadir}/zsh/site-functions

%files
%{_bindir}/corewise
%{_datadir}/corewise
%{_datadir}/bash-completion/completions/corewise
%{_datadir}/zsh/site-functions/_corewise
%{_mandir}/man1/corewise.1*
%doc %{_docdir}/%{name}
