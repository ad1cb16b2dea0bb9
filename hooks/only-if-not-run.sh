# In a worktree with no hooks of its own, the previous hook was ours, and has done the check.
if [ -f "$previous" ] && [ -x "$previous" ] && { read -r _ && read -r line; } <"$previous"; then
	case $line in "# Installed by git decapod."*) exit 0 ;; esac
fi
