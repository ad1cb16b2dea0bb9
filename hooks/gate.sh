#!/bin/sh
# Installed by git decapod. `git decapod uninstall` removes it.
hook=@HOOK@
python=@PYTHON@
entry=@ENTRY@
previous=@PREVIOUS@

# Both the previous hook and ours need what git sent. The dot keeps the last newline.
case $hook in
pre-push | pre-receive | reference-transaction) input=$(command -p cat && echo .) && input=${input%.} ;;
*) input= ;;
esac
if [ -f "$previous" ] && [ -x "$previous" ]; then
	printf %s "$input" | "$previous" "$@" || exit
fi
@FILTERS@
if [ -x "$python" ] && [ -f "$entry" ]; then
	printf %s "$input" | "$python" -E -P -m decapod_git.frontends.githooks "$hook" "$@"
elif command -v git-decapod >/dev/null; then
	printf %s "$input" | git-decapod hook "$hook" "$@"
else
	echo "git decapod guards this repository, but it is no longer installed for $python." >&2
	echo "Install it again and run: git decapod doctor" >&2
	echo "Or, to remove its hooks, run: sh \"\$(git rev-parse --git-common-dir)/decapod/remove-hooks.sh\"" >&2
	exit 1
fi
