"""Stands in for GitLab, under a sub-path and with nested groups.

No package has GitLab's description of its API. The routes, parameters and fields here are from
reading its documents and its source: lib/api/ and app/services/merge_requests/.
"""

import re
from urllib.parse import unquote

from support.stand_ins.forge import PEOPLE, StandIn
from support.stand_ins.server import Answer

_PAGING = {"page", "per_page"}
_ONE = r"/merge_requests/(\d+)"
_NEW = {"title", "description", "source_branch", "target_branch", "target_project_id"}
# The method, the path below a project's, what answers, and the parameters that we may send.
_ROUTES = (
    ("GET", "", "_project", set()),
    ("GET", r"/members/all/(\d+)", "_member", set()),
    ("GET", "/merge_requests", "_search", {"state", "source_branch", *_PAGING}),
    ("POST", "/merge_requests", "_create", _NEW),
    ("GET", _ONE, "_show", set()),
    ("PUT", _ONE, "_change", {"description", "target_branch"}),
    ("GET", _ONE + "/(notes)", "_list", {"order_by", "sort", *_PAGING}),
    ("GET", _ONE + "/(reviewers|versions)", "_list", _PAGING),
)
_LEVELS = {"rev": 40, "second": 30, "reader": 20}
_NOT_FOUND = Answer(404, {"message": "404 Not found"})


def _user(name):
    return {"id": PEOPLE.index(name), "username": name, "name": name.title(), "state": "active"}


class GitLab(StandIn):
    """`obeyed` has the quick actions that were set off. `moved` maps old paths to new ones."""

    kind = "gitlab"
    name = "acme/tools/widget"
    variable = "GITLAB_TOKEN"
    sub_path = "/gitlab"
    api_path = "/api/v4"
    head_ref = "refs/merge-requests/{}/head"
    timespec = "milliseconds"
    unauthorized = {"error": "invalid_token", "error_description": "Token is expired."}

    def __init__(self, project, tls=None):
        self.obeyed = []
        self.moved = {}
        super().__init__(project, tls)

    def answer(self, call, path):
        project, rest = re.fullmatch(r"/projects/([^/]+)(.*)", path).groups()
        project = unquote(project)
        if project in self.moved and call.method != "GET":
            return Answer(405, {"message": "Non GET methods are not allowed for moved projects"})
        if project.isdecimal():
            project_id = int(project)
        else:
            project_id = self.id_of(self.moved.get(project, project))
        if project_id is None:
            return Answer(404, {"message": "404 Project Not Found"})
        for method, pattern, name, allowed in _ROUTES:
            if method == call.method and (found := re.fullmatch(pattern, rest)):
                assert set(call.fields if call.body else call.query) <= allowed
                assert name in ("_project", "_create") or project_id == self.id_of(self.name)
                return getattr(self, name)(call, project_id, *found.groups())
        raise AssertionError(f"{call.method} {path} is not a route")

    def _project(self, call, project_id):
        return Answer(200, {"id": project_id, "path_with_namespace": self.name_of(project_id)})

    def _member(self, call, project_id, user_id):
        name = PEOPLE[int(user_id)]
        if name not in _LEVELS:
            return _NOT_FOUND
        return Answer(200, {**_user(name), "access_level": _LEVELS[name]})

    def _shown(self, pull):
        is_merged = pull.state == "merged"
        return {
            "id": 5000 + pull.number,
            "iid": pull.number,
            "web_url": f"{self.root}/{self.name}/-/merge_requests/{pull.number}",
            "state": pull.state.replace("open", "opened"),
            "title": pull.title,
            "description": pull.body,
            "draft": pull.is_draft,
            "source_branch": pull.head,
            "target_branch": pull.base,
            "source_project_id": self.id_of(pull.fork),
            "target_project_id": self.id_of(self.name),
            "sha": pull.commit,
            "merge_commit_sha": pull.merge_commit,
            "squash_commit_sha": pull.squash_commit,
            "merge_user": _user("rev") if is_merged else None,
            "merged_at": pull.ended_at if is_merged else None,
            "closed_at": None if is_merged else pull.ended_at,
            "updated_at": self.now(),
        }

    def _search(self, call, project_id):
        assert call.query["state"] == "all"
        found = [one for one in self.pulls[::-1] if one.head == call.query["source_branch"]]
        return self.page(call, [self._shown(one) for one in found])

    def _saved(self, description):
        """As the versions do that end a code block at the first line of three backticks."""
        outside = re.sub(r"(?ms)^```.+?\n```$", "", description)
        self.obeyed += re.findall(r"(?m)^/\w+", outside)
        return description.replace("\r", "").rstrip()

    def _create(self, call, project_id):
        fields = call.fields
        fork, branch = self.name_of(project_id), fields["source_branch"]
        assert fields.get("target_project_id", project_id) == self.id_of(self.name)
        assert self.repositories[fork].rev(f"refs/heads/{branch}")
        if self.has_open(fork, branch):
            return Answer(409, {"message": ["Another open merge request already exists"]})
        body = self._saved(fields["description"])
        pull = self.add(fields["title"], body, branch, fields["target_branch"], fork)
        pull.is_draft = pull.title.lower().startswith(("draft:", "[draft]", "(draft)"))
        return Answer(201, self._shown(pull))

    def _show(self, call, project_id, number):
        if int(number) > len(self.pulls):
            return _NOT_FOUND
        return Answer(200, self._shown(self.pulls[int(number) - 1]))

    def _change(self, call, project_id, number):
        assert call.fields
        pull = self.pulls[int(number) - 1]
        pull.body = self._saved(call.fields.get("description", pull.body))
        pull.base = call.fields.get("target_branch", pull.base)
        return Answer(200, self._shown(pull))

    def _list(self, call, project_id, number, name):
        """A note that may not be read is taken out after the paging, so a page can be empty."""
        items = self.pulls[int(number) - 1].list(name)
        if call.query.get("sort") != "asc":
            items = items[::-1]
        page = self.page(call, items)
        return page._replace(body=[one for one in page.body if one is not None])

    def follow_branch(self, pull):
        before = pull.commit
        super().follow_branch(pull)
        if pull.commit != before:
            version = {"id": next(self.ids), "created_at": self.now()}
            pull.list("versions").append({**version, "head_commit_sha": pull.commit})

    def comment(self, pull, text, by="rev", **more):
        note = {"id": next(self.ids), "body": text, "author": _user(by), "created_at": self.now()}
        pull.list("notes").append({**note, "system": False, "internal": False, **more})

    def _set_state(self, pull, by, state):
        others = [one for one in pull.list("reviewers") if one["user"] != _user(by)]
        pull.lists["reviewers"] = [*others, {"user": _user(by), "state": state}]

    def comment_on_lines(self, pull, lines, by="rev"):
        """`lines` has a path, a line and a text for each comment. Line None is a removed one."""
        self.follow_branch(pull)
        for path, line, body in lines:
            old_line = None if line else 1
            position = {"old_path": path, "new_path": path, "old_line": old_line, "new_line": line}
            self.comment(pull, body, by, type="DiffNote", position=position)

    def request_changes(self, pull, text, lines=(), by="rev"):
        self.comment_on_lines(pull, lines, by)
        self.comment(pull, text, by)
        self.comment(pull, "requested changes", by, system=True)
        self._set_state(pull, by, "requested_changes")

    def approve(self, pull, by="rev"):
        self.comment(pull, "approved this merge request", by, system=True)
        self._set_state(pull, by, "approved")

    def begin_review(self, pull, by="rev"):
        self._set_state(pull, by, "review_started")

    def dismiss(self, pull, by="rev"):
        self._set_state(pull, by, "unreviewed")
