const pawl = `Pawl is a coding agent that checks its own work.

Usage:
  pawl [TASK]         Talk to Pawl in this terminal; /help lists its commands and keys
  pawl run TASK       Do a task, run the checks, and exit with the outcome
  pawl resume ID      Go on with a run, after any ending or crash
  pawl diff ID        Show what a run changed
  pawl undo ID        Take a run's changes back, and nobody else's
  pawl fork ID        Go on from an earlier step, in a copy of the files
  pawl replay ID      Check that today's harness would send the same requests
  pawl runs           List this project's runs
  pawl show ID        Print a run step by step, or one request as it was sent
  pawl export ID      Write a run as HTML, Markdown, ATIF, a patch or an audit log
  pawl view [ID]      Look at runs in a browser, finished or live
  pawl eval TASKS     Score models and strategies on tasks with hidden tests
  pawl permissions    List the rules in force, or forget a saved one
  pawl memory         List, edit or forget what Pawl has noted
  pawl mcp            Add, list or remove MCP servers
  pawl doctor         Check the set-up: programs, settings, model and checks
  pawl serve          Take tasks over HTTP, for a team
  pawl acp            Serve an editor, over the Agent Client Protocol
  pawl worker         Work on the runs of a fleet
  pawl completion SH  Print the completion script for bash, zsh or fish
  pawl --version      Print the version

Without an ID, or with --last, a command takes this project's last run.

Flags for a conversation, besides pawl run's for the model, checks, budgets and permissions:
  --continue          Go on with this project's last conversation
  --resume ID         Go on with that one
  --plan              Change nothing until you have accepted a plan

Flags for every command:
  -C DIR              Work in DIR. Paths in other flags start from there
  --json              Print one JSON object per line
  -h, --help          Help for a command, as in: pawl run --help

Examples:
  pawl
  pawl --plan "move the settings to TOML"
  pawl run "make the date tests pass"
  pawl run "fix the lint errors" --check "npm run lint" --approve auto
  pawl diff --last
  pawl undo --last
`;

const run = `Usage: pawl run TASK [flags]

Works on TASK until the model says it is done, then runs the checks itself.
Progress goes to stderr and the answer to stdout. A TASK of - is read from stdin.

Model:
  --model PROVIDER/NAME   anthropic, openai, google, openrouter, deepseek, ollama,
                          openai-compatible or local. Default: follows the key that is set
  --base-url URL          The server's address, ending in the API's version, such as /v1
  --effort LEVEL          none, low, medium, high, xhigh or max
  --context-window N      The model's window, in tokens. History is compacted to stay in it
  --max-output-tokens N   The most tokens in one reply
  --idle-timeout TIME     How long the model may be silent before a retry

Further models, each as PROVIDER/NAME or PROVIDER/NAME@URL:
  --fallback-model M      Takes over in an outage
  --stronger-model M      Takes over when the run is stuck
  --summary-model M       Summarises when the context is full
  --review-model M        Reviews the work; implies --review
  --planner-model M       Makes the plans of --strategy plan
  --embedding-model M     Lets recall search by meaning

How it works:
  --actions HOW           tools (default), text: fenced blocks, or code: JavaScript
  --strategy NAME         react (default), plan, reflexion, ralph or orchestrate
  --workflow FILE         A JavaScript or TypeScript module that owns the control flow
  --max-workers N         How many workers work at once (4)
  --max-depth N           How deep workers may start workers (2)

What done means:
  --check CMD             A command that must pass; repeatable. Default: detected
  --no-check              Run no checks
  --require-check         Exit with 1 if the outcome is unverified
  --max-fixes N           How often a failed check goes back to the model (3)
  --check-timeout TIME    How long one check may take (15m)
  --allow-test-changes    Accept changes to existing tests and to what runs them
  --allow-old-failures    End unverified, not failed, if only what failed at the start still fails
  --review                Have a reviewer with a fresh context hold the diff against the task
  --after-edit CMD        Run after edits, and show the model new findings; repeatable
  --scope GLOB            The paths that may change; repeatable. Other changes are reverted

Budgets:
  --max-steps N (200)     --max-cost USD (10)     --max-time TIME (2h)     --token-budget N

Permissions:
  --approve MODE          risky: ask only for what undo cannot take back (default)
                          ask: before every change     auto: never ask, and stay in the sandbox
  --sandbox MODE          workspace (default), read-only or off
  --network WHAT          off (default), on, or hosts, as in pypi.org,localhost:5432
  --container IMAGE       Run every tool in one Docker or Podman container
  --tools a,b             Offer only these: bash, job, read, edit, write, search, list,
                          todo, stop, propose_check, note, recall, skill, web_fetch,
                          web_search, computer, delegate, mcp__SERVER__*
  --computer WHERE        Offer the computer tool: browser, display or off (default)
  --trust                 Use the project's settings even where they widen permissions,
                          until they change

Other:
  --stdin                 Attach standard input to the task
  -C DIR                  Work in DIR
  --json                  Print events as JSON lines; the last is the result

Exit codes:
  0 verified or unverified   1 failed   2 bad usage   3 stuck   4 over budget
  5 needs the user   6 error   130 cancelled

Examples:
  pawl run "make the date tests pass"
  pawl run "add a --quiet flag" --check "cargo test" --max-cost 2 --approve auto
  npm test 2>&1 | pawl run "fix this failure" --stdin
  pawl run "explain src/parser.ts" --model local/default --tools read,search,list
`;

const resume = `Usage: pawl resume [ID|--last] [MESSAGE] [--allow [--for SPAN]|--deny] [flags of pawl run]

Goes on with a run after any ending or crash. A command that was cut off is never run again.
The run keeps its settings unless flags change them. Budgets count afresh from a MESSAGE.

  --last         This project's last run
  --allow        Say yes, once, to the question that the run ended on
  --for SPAN     With --allow, grant its rules too: for the run, the project, or a time such as 15m
  --deny         Say no to it

Examples:
  pawl resume --last
  pawl resume --last "now add a test for it"
  pawl resume --last --allow --for project
  pawl resume --last --max-steps 400
`;

const fork = `Usage: pawl fork [ID|--last] [MESSAGE] [--at STEP] [--into DIR] [flags of pawl run]

Starts a new run with the files and the conversation as they were after a step, in a new worktree.
The first run and its files stay as they are.

  --at STEP      The last step to keep; 0 is the start. Default: the last
  --into DIR     Where the worktree goes. Default: in Pawl's data folder

Example:
  pawl fork --last --at 12 --model anthropic/claude-opus-5-5
`;

const diff = `Usage: pawl diff [ID|--last] [--stat] [--json] [-C DIR]

Prints what the run changed, as a patch that git apply takes. Other people's changes are left out.

  --stat         Only the files, and how many lines each gained and lost

Example:
  pawl diff --last | less
`;

const undo = `Usage: pawl undo [ID|--last] [--to STEP|--redo] [--dry-run] [--json] [-C DIR]

Takes back what the run changed, through the shell too, and keeps what anyone else did.
A file where the two overlap is left alone and shown as a conflict; the exit code is then 1.

  --to STEP      Keep the changes up to and including this step
  --redo         Take back the last undo
  --dry-run      Say what would happen, and change nothing

Examples:
  pawl undo --last
  pawl undo --last --to 4 --dry-run
  pawl undo --last --redo
`;

const replay = `Usage: pawl replay [ID|--last] [--json] [-C DIR]

Runs the harness again from the journal, with no model and no side effects.
It stops at the first request that differs from the recorded one, and exits with 1.

Example:
  pawl replay --last
`;

const permissions = `Usage: pawl permissions [list] [--trust] [--json] [-C DIR]
       pawl permissions forget RULE...|trust

Lists the rules that hold in this project, and marks those that you saved from a question.
forget removes saved rules. "trust" withdraws trust in the project's settings.

  --trust        Trust the project's settings as they are, until they change

Example:
  pawl permissions forget net:registry.npmjs.org
`;

const runs = `Usage: pawl runs [--stats] [--all] [--json] [-C DIR]

Lists this project's 50 newest runs.

  --all     Every run of every project
  --stats   Sum up outcomes, cost and tool failures by day, project and model

Examples:
  pawl runs --all --json
  pawl runs --stats --all
`;

const exportRun = `Usage: pawl export [ID|--last] [--format FORMAT] [--output FILE] [-C DIR]

Writes a run, with its workers, to stdout or a file.

  --format FORMAT   Default: by the ending of FILE, or else markdown
                      html       The viewer, in one file (.html)
                      markdown   A transcript (.md)
                      atif       A trajectory for Harbor (.json)
                      patch      What the run changed (.patch)
                      audit      A JSON line for each tool call, approval and check (.jsonl)
  --output FILE     Write to FILE, in place of what it holds

Examples:
  pawl export --last --output run.html
  pawl export --last --format audit | jq 'select(.decision == "denied")'
`;

const show = `Usage: pawl show [ID|--last] [--receipt|--request N] [--full] [--json] [-C DIR]

Prints a run with the tokens, cost and tool outcomes of each step. Any unique start or end of an ID will do.

  --last         This project's last run
  --receipt      Only the receipt, as Markdown for a pull request
  --request N    Only the body of the Nth request, as it was sent
  --full         Whole arguments and outputs, as the model saw them

Examples:
  pawl show --last
  pawl show --last --receipt | gh pr comment --body-file -
  pawl show --last --request 2 | jq .messages
`;

const view = `Usage: pawl view [ID|--last] [--port N] [--no-open] [--json] [-C DIR]

Serves a page on this machine with every run: its steps, diffs, charts and what the model saw.
It prints the address, which holds a token, and runs until Ctrl+C. Without an ID, it opens the list.

  --last       This project's last run
  --port N     Default: a free one
  --no-open    Only print the address

Examples:
  pawl view
  pawl view --last
  pawl view --port 7400 --no-open
`;

const doctor = `Usage: pawl doctor [--model PROVIDER/NAME] [--base-url URL] [--trust] [--json] [-C DIR]

Checks the programs, folders, settings, model and checks that a run here would use.
It sends nothing to any server, and exits with 1 if a run could not start.

Example:
  pawl doctor --model anthropic/claude-sonnet-5-6
`;

const acp = `Usage: pawl acp [flags of pawl run]

Speaks the Agent Client Protocol on stdin and stdout. An editor starts it, and names each conversation's folder.
The flags hold for every conversation. docs/editors.md has the set-up for Zed, JetBrains and Neovim.

Example:
  pawl acp --model anthropic/claude-opus-5-5 --max-cost 2
`;

const worker = `Usage: pawl worker --temporal HOST:PORT --database URL [flags]

Works on the runs that pawl serve accepts for a fleet. Start any number, each with its own
PAWL_HOME and with the providers' keys. docs/fleet.md has the set-up.

  --temporal HOST:PORT   Temporal's address. Add /NAMESPACE for another than default
  --database URL         PostgreSQL, as postgres://USER:PASSWORD@HOST/NAME. Default: PAWL_DATABASE_URL
  --concurrency N        How many runs at once. Default: 4
  --grace TIME           After SIGTERM, how long a run gets to finish its step. Default: 25s

Example:
  pawl worker --temporal 127.0.0.1:7233 --database postgres://pawl@127.0.0.1/pawl
`;

const completion = `Usage: pawl completion bash|zsh|fish

Prints a script that completes commands, flags, their values and run ids.

  --line TEXT    What the script asks at each Tab: the ways to complete this command line

Examples:
  echo 'eval "$(pawl completion bash)"' >> ~/.bashrc
  echo 'eval "$(pawl completion zsh)"' >> ~/.zshrc
  pawl completion fish > ~/.config/fish/completions/pawl.fish
`;

const mcp = `Usage: pawl mcp add NAME [flags] -- COMMAND [ARGS]
       pawl mcp add --transport http NAME URL [flags]
       pawl mcp list | remove NAME | login NAME | logout NAME

Manages MCP servers. list starts the trusted ones, to show their state and count their
tools. login signs in to a remote server with OAuth, in a browser.

  --scope, -s SCOPE       user (default): mcp.json in your config folder
                          project: .mcp.json at the project's root
  --transport, -t TYPE    stdio, http or sse
  --env, -e NAME=VALUE    A variable for the command; may be repeated
  --header, -H "N: V"     A header for the URL; may be repeated
  --trust                 Trust the project's servers, hooks and settings as they are
  -C DIR                  Work in DIR
  --json                  Print JSON lines

In single quotes, '\${VAR}' is stored as it is, and filled in when the server starts.
`;

const memory = `Usage: pawl memory [list] [--user] [--episodes] [--all]
       pawl memory search WORDS [--user|--episodes] [--trust]
       pawl memory add TEXT [--user]
       pawl memory edit [ID] [--user]
       pawl memory forget ID... | --all [--user|--episodes]

Shows and changes what Pawl remembers: notes for this project, your notes for all projects, and an episode for each run.
edit opens one note, or all of the project's, in $VISUAL or $EDITOR.

  --user                Your notes for all projects, and only those
  --episodes            Episodes, and only those
  --all                 list: notes and episodes. forget: this project's notes and episodes
  --trust               Trust the project's settings, such as its embedding model
  --json                One JSON object for each entry
  -C DIR                The project

Examples:
  pawl memory add "The tests need TZ=UTC."
  pawl memory search time zone
`;

const serve = `Usage: pawl serve [flags]
       pawl serve token create NAME --budget USD/day|USD/month|none [flags]
       pawl serve token list | revoke NAME

Takes tasks over HTTP, and runs each in a clone of a configured repository. The API is
described at /openapi.json, and the viewer is at /. Runs go on after a restart.

  --config FILE          Repositories, policy and webhook. Default: serve.json in your config folder
  --port N               Default: 7295. 0 takes a free one
  --host ADDRESS         Default: 127.0.0.1. There is no TLS: put a proxy in front of any other
  --concurrency N        How many runs work at once. Default: 4
  --json                 Print JSON lines

In a fleet, pawl worker does the runs. docs/fleet.md has the set-up.

  --temporal HOST:PORT   Temporal's address. Add /NAMESPACE for another than default
  --database URL         PostgreSQL, also for tokens. Default: PAWL_DATABASE_URL
  --failover TIME        A worker that is silent for this long loses its runs. Default: 20s

token create prints the token, once. Only its hash is kept.

  --budget USD/PERIOD    What its runs may spend, such as 20/day. Needed with the run scope
  --scopes A,B           Of read, run and approve. Default: read,run
  --repositories A,B     Default: all
  --expires TIME         Default: 90d

Examples:
  echo '{"repositories": {"app": {"source": "/srv/app"}}}' > serve.json
  pawl serve token create ci --budget 20/day
  pawl serve --config serve.json
`;

const evaluate = `Usage: pawl eval TASKS... [flags] [flags of pawl run]
       pawl eval --from-git [REPOSITORY] [flags] [flags of pawl run]

Tries each task under each variant, grades it with tests that the agent cannot read, and
reports. The same command goes on where it stopped. TASKS is a folder of tasks, a checkout
of Aider's polyglot benchmark, or a JSON Lines file of HumanEval or SWE-bench.

A task is a folder with prompt.md, files/, hidden/, solution/ and a task.json such as
{"check": "npm test", "hiddenCheck": "node --test hidden.test.js"}.

The variants are all combinations of these. Repeat each, or list the first three with commas:
  --model PROVIDER/NAME   Or PROVIDER/NAME@URL, for one with an address of its own
  --actions MODE          tools, text or code
  --strategy NAME         react, plan, reflexion, ralph or orchestrate
  --workflow FILE         A workflow, beside the strategies

Tasks:
  --task GLOB             Only the tasks with such an id (repeatable)
  --sample N              N tasks, always the same ones. 21-40 takes the next 20
  --seed TEXT             Draws another sample. Default: 1
  --from-git              Make tasks from commits that changed both code and tests
  --commits N             How many of those, newest first. Default: 20
  --clones DIR            Clones for SWE-bench, as OWNER__NAME. Default: clone from GitHub
  --setup CMD             Install dependencies in each workspace first, with the network on
  --validate              Only see that each task fails at the start and passes when solved
  --save-tasks DIR        Only write the tasks out, as task folders

Running:
  --repeats N             Attempts at each task by each variant. Default: 1
  --concurrency N         Attempts at once. Default: one for each core, up to 4
  --max-cost USD          For the whole evaluation, over all its starts. Default: 10
  --max-run-cost USD      For one attempt
  --output DIR            Where the results go. Default: in Pawl's data folder
  --server URL            Run on a Pawl server, with the token in PAWL_SERVER_TOKEN
  --push REMOTE           A repository of that server's, to push the starting files to
  --repository NAME       Its name there, if the server has several

The other flags of pawl run hold for each attempt, such as --base-url and --token-budget.
Here --approve is auto, and --max-time is 30m.

Examples:
  pawl eval evals/tasks --model anthropic/claude-opus-5-5 --strategy react,plan --repeats 3
  pawl eval HumanEval.jsonl.gz --sample 20 --model ollama/qwen3 --token-budget 30000
  pawl eval --from-git --setup "npm ci" --max-cost 5
`;

export const HELP = {
  eval: evaluate,
  pawl,
  serve,
  mcp,
  memory,
  run,
  resume,
  fork,
  diff,
  undo,
  replay,
  permissions,
  runs,
  show,
  view,
  export: exportRun,
  doctor,
  acp,
  worker,
  completion,
};
