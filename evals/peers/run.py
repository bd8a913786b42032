"""Gives task folders to another agent, and grades them as `pawl eval` does. docs/measurements.md shows how to use it.

The same command goes on where it stopped. The agent's commands run in bubblewrap, which hides the tasks and the results.
"""

import argparse
import json
import math
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Neither library may ask the network for prices, or read the user's own settings.
os.environ.update(
    LITELLM_LOCAL_MODEL_COST_MAP="True", MSWEA_SILENT_STARTUP="1", MSWEA_GLOBAL_CONFIG_DIR=tempfile.mkdtemp()
)

COMMAND_SECONDS = 30
REPLY_SECONDS = 3600


def walled(command, workspace):
    hidden = [word for folder in ("/tmp", args.tasks, args.output) for word in ("--tmpfs", str(folder))]
    return shlex.join(
        ["bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        + [*hidden, "--bind", workspace, workspace, "--chdir", workspace, "bash", "-c", command]
    )


def shell(command, workspace):
    try:
        done = subprocess.run(
            f"exec {walled(command, workspace)}", shell=True, timeout=COMMAND_SECONDS, text=True, errors="replace",
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )
        return done.returncode, done.stdout
    except subprocess.TimeoutExpired:
        return -1, f"Timed out after {COMMAND_SECONDS} s."


def mini(prompt, workspace, record, in_text=False):
    """With the settings that it ships. As in Pawl, the budget is looked at before each request."""
    from litellm import ContextWindowExceededError
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.config import get_config_from_spec
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.exceptions import LimitsExceeded
    from minisweagent.models.litellm_model import LitellmModel
    from minisweagent.models.litellm_textbased_model import LitellmTextbasedModel

    used = {"steps": 0, "tokens": 0}

    class Model(LitellmTextbasedModel if in_text else LitellmModel):
        def query(self, messages, **options):
            if used["tokens"] >= args.token_budget:
                raise LimitsExceeded({"role": "exit", "content": "", "extra": {"exit_status": "token_budget"}})
            return super().query(messages, **options)

        def _query(self, messages, **options):
            response = super()._query(messages, **options)
            used.update(steps=used["steps"] + 1, tokens=used["tokens"] + response.usage.total_tokens)
            return response

    class Environment(LocalEnvironment):
        def execute(self, action, cwd="", **options):
            return super().execute({"command": walled(action["command"], workspace)}, cwd, **options)

    config = get_config_from_spec("mini_textbased.yaml" if in_text else "mini.yaml")
    config["model"]["model_kwargs"].update(api_base=args.base_url, api_key="none", timeout=REPLY_SECONDS)
    model = Model(model_name=f"openai/{args.model}", cost_tracking="ignore_errors", **config["model"])
    agent = DefaultAgent(model, Environment(cwd=workspace, **config["environment"]), output_path=record, **config["agent"])
    try:
        ending = agent.run(prompt)["exit_status"]
    except ContextWindowExceededError:
        ending = "context_overflow"
    return {**used, "ending": ending, "said_done": ending == "Submitted"}


def smolagents(prompt, workspace, record):
    """Its code cannot open files, so it gets a shell and a way to write one."""
    from smolagents import AgentError, CodeAgent, OpenAIModel, tool

    @tool
    def bash(command: str) -> str:
        """Runs a command in the workspace, and gives its exit code and output.

        Args:
            command: The command.
        """
        return "Exit code {}\n{}".format(*shell(command, workspace))

    @tool
    def write(path: str, content: str) -> str:
        """Writes a file in the workspace.

        Args:
            path: The file.
            content: All that it is to hold.
        """
        return shell(f"printf %s {shlex.quote(content)} > {shlex.quote(path)}", workspace)[1] or "Written."

    def keep_budget(step, agent):
        last = step.token_usage.total_tokens if step.token_usage else 0
        if agent.monitor.get_total_token_counts().total_tokens + last >= args.token_budget:
            agent.interrupt()

    model = OpenAIModel(args.model, api_base=args.base_url, api_key="none", client_kwargs={"timeout": REPLY_SECONDS})
    agent = CodeAgent([bash, write], model, step_callbacks=[keep_budget], verbosity_level=-1)
    try:
        ending = agent.run(prompt, return_full_result=True).state
    except AgentError:
        if not agent.interrupt_switch:
            raise
        ending = "token_budget"
    record.write_text(json.dumps(agent.memory.get_succinct_steps(), indent=2, default=str))
    used = {"steps": len(agent.monitor.step_durations), "tokens": agent.monitor.get_total_token_counts().total_tokens}
    return {**used, "ending": ending, "said_done": ending == "success"}


PEERS = {"mini": mini, "mini-text": lambda *given: mini(*given, in_text=True), "smolagents": smolagents}


def attempt(task):
    name = "-".join(task.relative_to(args.tasks).parts)
    kept = args.output / f"{name}.result.json"
    if kept.exists():
        return json.loads(kept.read_text())
    commands = json.loads((task / "task.json").read_text())
    checks = commands.get("check") or []
    prompt = (task / "prompt.md").read_text()
    # Pawl's system prompt says the same.
    for check in [checks] if isinstance(checks, str) else checks:
        prompt += f"\n\nWhen you finish, your work is checked with `{check}`."
    with tempfile.TemporaryDirectory() as workspace:
        shutil.copytree(task / "files", workspace, dirs_exist_ok=True)
        try:
            result = PEERS[args.peer](prompt, workspace, args.output / f"{name}.record.json")
        except Exception as error:
            print(f"{name} has no result, and the same command tries it again: {error}", file=sys.stderr)
            return None
        # Copied inside the walls, since the agent may have left a link where a hidden file goes.
        shutil.copytree(task / "hidden", staged := tempfile.mkdtemp(dir=workspace), dirs_exist_ok=True)
        code, _ = shell(f"cp -R {shlex.quote(staged)}/. . && {{ {commands['hiddenCheck']}\n}}", workspace)
    result = {"task": name, "solved": code == 0, **result}
    kept.write_text(json.dumps(result))
    print(json.dumps(result), flush=True)
    return result


def wilson(solved, attempts, z=1.96):
    middle, spread = solved + z * z / 2, z * math.sqrt(solved * (attempts - solved) / attempts + z * z / 4)
    return [round((middle + side * spread) / (attempts + z * z), 3) for side in (-1, 1)]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("peer", choices=PEERS)
parser.add_argument("tasks", type=lambda path: Path(path).resolve(), help="what `pawl eval --save-tasks` wrote")
parser.add_argument("--output", type=lambda path: Path(path).resolve(), required=True)
parser.add_argument("--model", required=True)
parser.add_argument("--base-url", required=True)
parser.add_argument("--token-budget", type=int, required=True)
parser.add_argument("--concurrency", type=int, default=1)
args = parser.parse_args()

tasks = sorted(path.parent for path in args.tasks.rglob("task.json"))
if not tasks:
    parser.error(f"{args.tasks} holds no task. Write some with `pawl eval --save-tasks`.")
args.output.mkdir(parents=True, exist_ok=True)
with ThreadPoolExecutor(args.concurrency) as pool:
    results = list(pool.map(attempt, tasks))
if None in results:
    sys.exit(1)
solved = sum(result["solved"] for result in results)
print(json.dumps({
    "peer": args.peer, "attempts": len(results), "solved": solved, "interval": wilson(solved, len(results)),
    "false_done": sum(result["said_done"] and not result["solved"] for result in results),
    **{key: sum(result[key] for result in results) for key in ("steps", "tokens")},
}))
