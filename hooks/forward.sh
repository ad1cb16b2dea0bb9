#!/bin/sh
# Written by git decapod, so that the hooks which core.hooksPath named before keep running.
previous=@PREVIOUS@
[ -f "$previous" ] && [ -x "$previous" ] || exit 0
exec "$previous" "$@"
