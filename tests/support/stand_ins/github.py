"""Stands in for GitHub. Requests and replies are held to GitHub's own description of its API."""

from urllib.parse import unquote

from support import programs
from support.stand_ins import openapi
from support.stand_ins.forge import StandIn
from support.stand_ins.server import Answer

_REPO = "/repos/{owner}/{repo}"
_ROUTES = {
    _REPO: None,
    _REPO + "/collaborators/{username}/permission": "_permission",
    _REPO + "/pulls": "_pulls",
    _REPO + "/pulls/{pull_number}": "_pull",
    _REPO + "/pulls/{pull_number}/reviews": "_list",
    _REPO + "/pulls/{pull_number}/comments": "_list",
}
# The membership of `second` is private, and so does not show.
_ASSOCIATIONS = {"rev": "MEMBER", "second": "CONTRIBUTOR", "reader": "MEMBER", "stranger": "NONE"}
_PERMISSIONS = {"rev": "admin", "second": "write", "reader": "read", "stranger": "read"}
_NOT_FOUND = Answer(404, {"message": "Not Found"})


class GitHub(StandIn):
    kind = "github"
    name = "acme/widget"
    variable = "GH_TOKEN"
    api_path = "/api/v3"
    head_ref = "refs/pull/{}/head"
    timespec = "seconds"
    unauthorized = {"message": "Bad credentials"}

    def __init__(self, project, description="ghes-3.17"):
        file = programs.TOOLS / "github-api" / f"{description}.json"
        self._paths = openapi.load(file, tuple(_ROUTES))
        super().__init__(project)

    def answer(self, call, path):
        assert call.headers["X-GitHub-Api-Version"] == "2022-11-28"
        assert call.headers["User-Agent"].startswith("git-decapod/")
        operation = openapi.Operation(self._paths, call, path)
        arguments = {name: unquote(value) for name, value in operation.arguments.items()}
        project_id = self.id_of(f"{arguments.pop('owner')}/{arguments.pop('repo')}")
        if project_id is None:
            return _NOT_FOUND
        if operation.template == _REPO:
            return operation.reply(Answer(200, self._project(self.name_of(project_id))))
        assert project_id == self.id_of(self.name)
        return operation.reply(getattr(self, _ROUTES[operation.template])(call, **arguments))

    def _project(self, name):
        return {"id": self.id_of(name), "full_name": name}

    def _permission(self, call, username):
        return Answer(200, {"permission": _PERMISSIONS[username]})

    def _brief(self, pull):
        is_merged = pull.state == "merged"
        return {
            "number": pull.number,
            "html_url": f"{self.root}/{self.name}/pull/{pull.number}",
            "state": "closed" if is_merged else pull.state,
            "title": pull.title,
            "body": pull.body,
            "draft": pull.is_draft,
            "head": {"ref": pull.head, "repo": self._project(pull.fork)},
            "base": {"ref": pull.base, "repo": self._project(self.name)},
            "merge_commit_sha": pull.merged_as or "7" * 40,
            "merged_at": pull.ended_at if is_merged else None,
            "closed_at": pull.ended_at,
        }

    def _whole(self, pull):
        is_merged = pull.state == "merged"
        merged_by = {"login": "rev"} if is_merged else None
        return {**self._brief(pull), "merged": is_merged, "merged_by": merged_by}

    def _pulls(self, call):
        if call.method == "POST":
            return self._create(call.fields)
        assert call.query["state"] == "all"
        owner, branch = call.query["head"].split(":")
        theirs = [one for one in self.pulls if one.fork.startswith(f"{owner}/")]
        return self.page(call, [self._brief(one) for one in theirs[::-1] if one.head == branch])

    def _create(self, fields):
        owner, branch = fields["head"].split(":")
        fork = fields.get("head_repo", self.name)
        assert fork.startswith(f"{owner}/")
        assert self.repositories[fork].rev(f"refs/heads/{branch}")
        if self.has_open(fork, branch):
            errors = [{"code": "custom", "message": "A pull request already exists."}]
            return Answer(422, {"message": "Validation Failed", "errors": errors})
        pull = self.add(fields["title"], fields["body"], branch, fields["base"], fork)
        pull.is_draft = fields["draft"]
        return Answer(201, self._whole(pull))

    def _pull(self, call, pull_number):
        if int(pull_number) > len(self.pulls):
            return _NOT_FOUND
        pull = self.pulls[int(pull_number) - 1]
        if call.method == "PATCH":
            for name, value in call.fields.items():
                setattr(pull, name, value)
        return Answer(200, self._whole(pull))

    def _list(self, call, pull_number):
        pull = self.pulls[int(pull_number) - 1]
        return self.page(call, pull.list(call.path.rpartition("/")[2]))

    def _review(self, pull, state, text, by):
        self.follow_branch(pull)
        review = {
            "id": next(self.ids),
            "user": {"login": by},
            "author_association": _ASSOCIATIONS[by],
            "state": state,
            "body": text,
            "commit_id": pull.commit,
            "submitted_at": self.now(),
        }
        pull.list("reviews").append(review)
        return review

    def request_changes(self, pull, text, lines=(), by="rev"):
        """`lines` has a path, a line and a text for each comment. Line None is a removed one."""
        self._on_lines(pull, self._review(pull, "CHANGES_REQUESTED", text, by), lines)

    def comment_on_lines(self, pull, lines, by="rev"):
        self._on_lines(pull, self._review(pull, "COMMENTED", "", by), lines)

    def _on_lines(self, pull, review, lines):
        for path, line, body in lines:
            side = "RIGHT" if line else "LEFT"
            place = {"path": path, "side": side, "original_line": line or 1, "line": 99}
            pull.list("comments").append(
                {**place, "body": body, "pull_request_review_id": review["id"]}
            )

    def approve(self, pull, by="rev"):
        self._review(pull, "APPROVED", "", by)

    def comment(self, pull, text, by="rev"):
        self._review(pull, "COMMENTED", text, by)

    def begin_review(self, pull, by="rev"):
        del self._review(pull, "PENDING", "", by)["submitted_at"]

    def dismiss(self, pull, by="rev"):
        theirs = [one for one in pull.list("reviews") if one["user"]["login"] == by]
        theirs[-1]["state"] = "DISMISSED"
