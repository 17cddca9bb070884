# Functions for the `build` scripts of the cases. See ../README.md for the variables.
# shellcheck shell=bash
# shellcheck disable=SC2086,SC2016 # FLAGS holds several words, and $ORIGIN is for the loader.

# build_scenarios [FLAGS]: the case's app.c or app.cpp, which includes scenario.h.
build_scenarios() {
    if [ -f "$HERE/app.cpp" ]; then
        $CXX $FLAGS -pthread -I"$COMMON" -o app "$HERE/app.cpp" "$@"
    else
        $CC $FLAGS -pthread -I"$COMMON" -o app "$HERE/app.c" "$@"
    fi
}

# system_library NAME: prints the path of an installed library.
system_library() {
    gcc -print-file-name="$1"
}

# build_tool OUTPUT SOURCE [FLAGS]: a stand-in for a Pin tool. Those are optimised at -O3.
build_tool() {
    local output=$1 source=$2
    shift 2
    $CXX ${FLAGS/-O2/-O3} -shared -fPIC -fno-exceptions -o "$output" "$COMMON/$source" "$@"
}

# build_tool_with_unwinder OUTPUT SOURCE [LIBRARY]: a tool whose _Unwind_GetIP comes from
# libunwind-dynamic.so, a copy of LIBRARY, or of LLVM's libunwind, under the name that Pin gives it.
build_tool_with_unwinder() {
    echo 'void _Unwind_GetIP(void) {}' |
        $CC -xc -shared -fPIC -Wl,-soname,libunwind-dynamic.so -o libunwind-dynamic.so -
    build_tool "$1" "$2" -L. -lunwind-dynamic -Wl,-rpath,'$ORIGIN'
    cp -L "$(system_library "${3:-libunwind.so.1}")" libunwind-dynamic.so
}

# build_hosts SOURCE [FLAGS]: `app` loads a tool with dlopen. `private` maps it with a loader of its
# own, and with DBI_RUNTIME=./pinbin runs it on a private stack, called from generated code.
build_hosts() {
    local source=$COMMON/$1 compiler=$CC
    shift
    [[ $source != *.cpp ]] || compiler=$CXX
    $CC -g -c "$COMMON/privload.c"
    $CC -g -shared -fPIC -o pinbin "$COMMON/dbi_runtime.c"
    $compiler $FLAGS -pthread -rdynamic -o app "$source" "$@" -ldl
    $compiler $FLAGS -pthread -rdynamic -DPRIVATE_RUNTIME -o private "$source" privload.o "$@" -ldl
    rm privload.o
}
