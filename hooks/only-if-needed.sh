# The last full check left a ticket that says what its verdict rested on. While all that stands, and git finds nothing
# staged that could be a secret or break a decision, Python would only say the same again.
(
	unset GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS
	export GIT_NO_REPLACE_OBJECTS=1 LC_ALL=C
	finds_nothing() { found=$(git "$@") && [ -z "$found" ]; }
	place=$(git rev-parse --git-dir --symbolic-full-name HEAD) || exit
	ticket=${place%?refs/heads/*}/decapod-ticket.sh
	[ -f "$ticket" ] && . "$ticket" || exit
	for replaced in "$hooks"/*.old; do [ ! -e "$replaced" ] || exit; done
	[ "${place##*refs/heads/}" = "$branch" ] && [ "${DECAPOD_AGENT_ID:-$owner}" = "$agent" ] &&
		[ "$(date +%s)" -lt "$expires" ] && still_stands && { [ -z "$beats" ] || printf . >>"$beats"; }
) 2>/dev/null
case $? in
0) exit 0 ;;
3) set -- --keep-ticket ;; # It was something staged. A new ticket would find that too.
esac
