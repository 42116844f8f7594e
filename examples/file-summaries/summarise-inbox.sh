#!/bin/sh
# Writes summaries/NAME.json for each file in inbox/ that is new or has changed.
cd "$(dirname "$0")" || exit
mkdir -p summaries
status=0
for file in inbox/*; do
    [ -f "$file" ] || continue
    summary="summaries/${file#inbox/}.json"
    [ -f "$summary" ] && [ ! "$file" -nt "$summary" ] && continue
    if answer=$(terret run "Summarise the attached file" --attach "$file"); then
        printf '%s\n' "$answer" >"$summary"
        echo "$summary"
    else
        echo "no summary of $file" >&2
        status=1
    fi
done
exit $status
