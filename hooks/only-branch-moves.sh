# Git calls this hook three times for every ref that it fetches or moves, so most calls must end here.
case $1 in
prepared) ;;
committed) [ -n "$DECAPOD_OVERRIDE" ] || exit 0 ;;
*) exit 0 ;;
esac
case $input in *" refs/heads/"*) ;; *) exit 0 ;; esac
