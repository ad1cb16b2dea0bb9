#!/bin/sh
# Takes git decapod's hooks out and puts the earlier ones back. It needs only git, in case the tool is gone.
set -e
cd "$(git rev-parse --git-common-dir)"
settings() { git config --file config "$@"; }

for hook in pre-commit pre-merge-commit pre-push pre-receive reference-transaction; do
	# The pre-commit framework and lefthook rename a hook that they find.
	for file in "hooks/$hook" "hooks/$hook.legacy" "hooks/$hook.old"; do
		if [ ! -L hooks ] && grep -qs '^# Installed by git decapod\.' "$file"; then
			rm "$file"
			earlier=hooks.before-decapod/$hook
			if [ -e "$earlier" ] || [ -L "$earlier" ]; then mv "$earlier" "$file"; fi
		fi
	done
	settings --remove-section "hook.decapod-$hook" 2>/dev/null || true
done
for link in hooks.before-decapod/* hooks.before-decapod/.[!.]*; do
	if [ "$(readlink "$link")" = "../hooks/${link#*/}" ]; then rm "$link"; fi
done
rmdir hooks.before-decapod 2>/dev/null || true
if [ -e decapod/made-hooks-folder ]; then rmdir hooks 2>/dev/null || true; fi

case $(settings core.hooksPath || true) in
*/decapod/hooks)
	if [ -e decapod/hooks-path-before ]; then
		settings core.hooksPath "$(cat decapod/hooks-path-before)"
	else
		settings --unset core.hooksPath
	fi
	;;
esac
for file in config config.worktree worktrees/*/config.worktree; do
	if grep -qs /decapod/chained-hooks.config "$file"; then
		git config --file "$file" --remove-section 'includeif.gitdir:/**/**'
	fi
done
rm -rf decapod/chained-hooks decapod/chained-hooks.config
rm -rf decapod/hooks decapod/declared decapod/hooks-path-before decapod/made-hooks-folder decapod/installed-hooks
rm -f decapod/remove-hooks.sh
