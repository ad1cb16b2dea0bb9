# Written by git decapod. It prints the folder that git would take hooks from here, but for ours.
git config --type=path --get-all core.hooksPath | {
	folder=${0%/*}/../../hooks
	while IFS= read -r path; do
		case $path in
		*/decapod/chained-hooks) ;;
		*) folder=$path ;;
		esac
	done
	printf %s "$folder"
}
