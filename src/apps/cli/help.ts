const pawl = `Pawl is a coding agent that checks its own work.

Usage:
  pawl run TASK       Do a task, run the checks, and exit with the outcome
  pawl runs           List this project's runs
  pawl show ID        Print a run step by step, or one request as it was sent
  pawl doctor         Check the set-up: programs, settings, model and checks
  pawl --version      Print the version

Flags for every command:
  -C DIR              Work in DIR
  --json              Print one JSON object per line
  -h, --help          Help for a command, as in: pawl run --help

Examples:
  pawl run "make the date tests pass"
  pawl run "fix the lint errors" --check "npm run lint" --approve auto
  pawl show --last
`;

const run = `Usage: pawl run TASK [flags]

Works on TASK until the model says it is done, then runs the checks itself.
Progress goes to stderr and the answer to stdout. A TASK of - is read from stdin.

Model:
  --model PROVIDER/NAME   anthropic, openai, google, openrouter, deepseek, ollama,
                          openai-compatible or local. Default: follows the key that is set
  --base-url URL          The server's address, ending in the API's version, such as /v1
  --effort LEVEL          none, low, medium, high, xhigh or max
  --context-window N      The model's window, in tokens
  --max-output-tokens N   The most tokens in one reply
  --idle-timeout TIME     How long the model may be silent before a retry

What done means:
  --check CMD             A command that must pass; repeatable. Default: detected
  --no-check              Run no checks
  --require-check         Exit with 1 if the outcome is unverified
  --max-fixes N           How often a failed check goes back to the model (3)
  --check-timeout TIME    How long one check may take (15m)

Budgets:
  --max-steps N (200)     --max-cost USD (10)     --max-time TIME (2h)     --token-budget N

Permissions (commands run without a sandbox):
  --approve MODE          risky: ask before commands and before writing outside the workspace (default)
                          ask: before every change too     auto: never ask
  --tools a,b             Offer only these: bash, job, read, edit, write, search, list
  --trust                 Use the project's settings even where they widen permissions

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

const runs = `Usage: pawl runs [--all] [--json] [-C DIR]

Lists this project's 50 newest runs.

  --all     Every run of every project

Example:
  pawl runs --all --json
`;

const show = `Usage: pawl show ID|--last [--request N] [--full] [--json] [-C DIR]

Prints a run with the tokens, cost and tool outcomes of each step. Any unique start or end of an ID will do.

  --last         This project's last run
  --request N    Only the body of the Nth request, as it was sent
  --full         Whole arguments and outputs, as the model saw them

Examples:
  pawl show --last
  pawl show --last --request 2 | jq .messages
`;

const doctor = `Usage: pawl doctor [--model PROVIDER/NAME] [--base-url URL] [--trust] [--json] [-C DIR]

Checks the programs, folders, settings, model and checks that a run here would use.
It sends nothing to any server, and exits with 1 if a run could not start.

Example:
  pawl doctor --model anthropic/claude-sonnet-5-6
`;

export const HELP = { pawl, run, runs, show, doctor };
