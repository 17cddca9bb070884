#!/bin/sh
# Prints the C source that compiles the given rule files in; see rules/shipped.h.
set -eu

echo '#include "rules/shipped.h"'
index=0
for file in "$@"; do
    echo "static const char text_${index}[] = \"\""
    LC_ALL=C sed -e 's/[\\"?]/\\&/g' -e 's/^/"/' -e 's/$/\\n"/' "$file"
    echo ';'
    index=$((index + 1))
done

echo 'const struct shipped_file shipped_files[] = {'
index=0
for file in "$@"; do
    echo "    {\"${file##*/}\", text_$index, sizeof text_$index - 1},"
    index=$((index + 1))
done
echo '};'
echo "const size_t shipped_file_count = $#;"
