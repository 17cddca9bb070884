AC_PREREQ([2.69])
AC_INIT([corewise], [0.1.0])
AC_CONFIG_SRCDIR([analyzer/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB
m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is needed; ./bootstrap installs it])])

dnl NEED_HEADER(HEADER, LIBRARY)
AC_DEFUN([NEED_HEADER], [AC_CHECK_HEADER([$1], [],
         [AC_MSG_ERROR([$1 is missing: install $2 with its headers, or run ./bootstrap build])])])

dnl Linked in.
PKG_CHECK_MODULES([LINKED], [libdw >= 0.188 libelf libpcre2-8 >= 10.32 jansson >= 2.11 libdeflate zlib liblzma libzstd >= 1.4])
dnl Only their headers are needed here: each is inlined, or loaded when a run first uses it.
PKG_CHECK_MODULES([LOADED], [libxxhash >= 0.8 sqlite3 >= 3.24 capstone >= 4 liblz4 libdebuginfod libarchive >= 3.3.3])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $LINKED_CFLAGS $LOADED_CFLAGS -DPCRE2_CODE_UNIT_WIDTH=8"
NEED_HEADER([elfutils/libdw.h], [elfutils])
NEED_HEADER([elfutils/debuginfod.h], [libdebuginfod])
NEED_HEADER([libelf.h], [libelf])
NEED_HEADER([pcre2.h], [PCRE2])
NEED_HEADER([jansson.h], [Jansson])
NEED_HEADER([libdeflate.h], [libdeflate])
NEED_HEADER([zlib.h], [zlib])
NEED_HEADER([lzma.h], [xz])
NEED_HEADER([zstd.h], [zstd])
NEED_HEADER([lz4frame.h], [lz4])
NEED_HEADER([bzlib.h], [bzip2])
NEED_HEADER([xxhash.h], [xxHash])
NEED_HEADER([sqlite3.h], [SQLite])
NEED_HEADER([archive.h], [libarchive])
NEED_HEADER([capstone/capstone.h], [Capstone])
NEED_HEADER([Zydis/Zydis.h], [Zydis 4])
AC_CHECK_HEADERS([isa-l/igzip_lib.h])
AC_CHECK_HEADERS([libunwind-coredump.h], [],
                 [AC_MSG_WARN([without the headers of libunwind there is no --unwinder libunwind])])
CPPFLAGS=$saved_CPPFLAGS

AC_CHECK_LIB([iberty], [rust_demangle_callback], [LINKED_LIBS="$LINKED_LIBS -liberty"],
             [AC_MSG_ERROR([libiberty from binutils 2.35 or later is needed; run ./bootstrap build])])
AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [],
             [AC_MSG_ERROR([Zydis 4 is needed; ./bootstrap build makes it where the system has none])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

dnl Loading them as shared libraries takes a quarter of a whole run on a small core.
AC_ARG_ENABLE([static-libs], [AS_HELP_STRING([--disable-static-libs],
              [link to shared libraries even where static ones are installed])])
PROGRAM_LIBS=$LINKED_LIBS
AS_IF([test "$enable_static_libs" != no], [
    AC_MSG_CHECKING([for static libraries])
    saved_LIBS=$LIBS
    static_libs="-Wl,-Bstatic $LINKED_LIBS -Wl,-Bdynamic"
    LIBS="$static_libs $LIBS"
    AC_LINK_IFELSE([AC_LANG_CALL([], [dwarf_begin_elf])],
                   [PROGRAM_LIBS=$static_libs; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
    LIBS=$saved_LIBS
])

AC_ARG_ENABLE([static-program], [AS_HELP_STRING([--enable-static-program],
              [link everything in, as make static does])])
AS_IF([test "$enable_static_program" = yes], [
    AC_DEFINE([STATIC_PROGRAM])
    AS_IF([test "$ac_cv_header_libunwind_coredump_h" = yes && test "$(uname -m)" = x86_64],
          [unwind_libs="-lunwind-coredump -lunwind-x86_64 -lunwind"])
    PROGRAM_LIBS="-static -Wl,--gc-sections $unwind_libs -larchive -lnettle -lsqlite3 -lcapstone $LINKED_LIBS -llz4 -lbz2 -lm"
])
AC_SUBST([PROGRAM_LIBS])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs CMocka])])
AC_ARG_VAR([PYTEST], [the command that runs pytest, for make check])
AC_ARG_VAR([PYTHON], [Python 3.11 or later, for make check and make bench])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])
: "${PYTEST:=$PYTHON -m pytest}"

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [fail on a warning in analyzer/])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
