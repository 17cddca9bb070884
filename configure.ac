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

dnl Linked in.
PKG_CHECK_MODULES([LINKED], [libdw >= 0.188 libelf libpcre2-8 jansson libdeflate zlib liblzma libzstd])
AC_CHECK_LIB([iberty], [cplus_demangle_v3_callback], [LINKED_LIBS="$LINKED_LIBS -liberty"],
             [AC_MSG_ERROR([libiberty is needed (libiberty-dev)])])
AC_CHECK_HEADER([Zydis/Zydis.h], [], [AC_MSG_ERROR([Zydis 4 is needed (libzydis-dev)])])
AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [],
             [AC_MSG_ERROR([Zydis 4 is needed (libzydis-dev)])])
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
AC_SUBST([PROGRAM_LIBS])

dnl Only their headers are needed here: each is inlined, or loaded when a run first uses it.
PKG_CHECK_MODULES([LOADED], [libxxhash sqlite3 capstone liblz4 libdebuginfod])
AC_CHECK_HEADERS([isa-l/igzip_lib.h])
AC_CHECK_HEADERS([libunwind-coredump.h], [],
                 [AC_MSG_WARN([without libunwind-dev there is no --unwinder libunwind])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs CMocka])])
AC_ARG_VAR([PYTEST], [the command that runs pytest, for make check])
AC_ARG_VAR([PYTHON], [Python 3.11 or later, for make check and make bench])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])
: "${PYTEST:=$PYTHON -m pytest}"

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [fail on a warning in analyzer/])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
