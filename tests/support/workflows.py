"""Running the commands of a written CI job, as a forge's runner would."""

import re

from support.tool import Result


def _value(expression, context):
    """Names and quoted text, joined by `||`, are all that our jobs use."""
    for term in map(str.strip, expression.split("||")):
        if term.startswith("'"):
            return term.strip("'")
        value = context
        for name in term.split("."):
            value = (value or {}).get(name)
        if value:
            return value
    return ""


def filled(values, context):
    def fill(text):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda found: _value(found[1], context), str(text))

    return {name: fill(text) for name, text in values.items()}


def run_steps(place, job, context):
    """Up to the first that fails. The tool is installed already, and no action is run."""
    output = ""
    for step in job["steps"]:
        if "run" not in step or step["name"] == "Install":
            continue
        env = filled(job["env"] | step.get("env", {}), context)
        ran = place.run("bash", "-e", "-o", "pipefail", "-c", step["run"], **env)
        output += ran.output
        if ran.status:
            return Result(ran.status, output, "")
    return Result(0, output, "")
