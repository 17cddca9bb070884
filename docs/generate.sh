#!/bin/sh
# Writes the manual's pages that are made from the rules, the table of facts and the limits.
# usage: generate.sh COREWISE FOLDER
set -eu
corewise=$1
folder=$2

"$corewise" rules list --no-user-rules --format markdown -o "$folder/diagnoses.md"
"$corewise" rules facts --format markdown -o "$folder/facts.md"
{
    cat <<'TEXT'
# Limits

Past a limit, corewise refuses the input with the error code `limit` or `timeout`, or gives a partial
result with a warning. The message names the limit. Four limits need no message:

- `LIMIT_INNER_FRAMES` and `LIMIT_OUTER_FRAMES`: the whole stack is still walked, and the report says where
  frames are left out and how many.
- `LIMIT_CACHED_IMAGES` and `LIMIT_CACHED_SIZE`: a binary is read again, with the same result.

The heuristics have small reaches of their own, such as how many instructions back a pointer's origin is
sought. Beyond one, a fact is unknown, or a frame is found by a weaker method and says so.

`make docs` generates this page from `analyzer/base/limits.h`.

| Area | Limit | Value | Bounds |
|---|---|--:|---|
TEXT
    awk '
        /^\/\* [A-Z][a-z ]+ \*\/$/ { area = substr($0, 4, length($0) - 6) }
        $1 == "#define" && $2 ~ /^LIMIT_/ {
            value = $3
            if (value ~ /^.IB\(/)
                value = substr(value, 5, length(value) - 5) " " substr(value, 1, 1) "iB"
            meaning = substr($0, index($0, "/* ") + 3)
            sub(/ *\*\/$/, "", meaning)
            print "| " area " | `" $2 "` | " value " | " meaning " |"
        }' "$(dirname "$0")/../analyzer/base/limits.h"
} >"$folder/limits.md"
