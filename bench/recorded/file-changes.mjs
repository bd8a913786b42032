// The recordings hold no snapshots, so the state of the files is inferred from the calls.
import { createHash } from 'node:crypto';
import { isShell } from './runs.mjs';

export const INFERENCE = `The recordings hold no snapshots, so file changes are inferred from the calls. An editor call that succeeded changes
its file, and an exact reversal changes it back. A here-document sets the file that it is sent to. Any other command
that looks as if it writes (a redirection, sed -i, rm, git checkout, a script that opens a file to write) makes a new
state, unless it repeats the last such command. A missed write makes a re-run look like a repeat, and hides a version
of the files. A write that changed nothing, or fell outside the project, does the opposite. Returns to an earlier state
through the shell are not seen.`;

const HERE_DOCUMENT = /^(.*)<<-?\s*(['"]?)(\w+)\2(.*)\n([\s\S]*?)\n\3$/gm;
const REDIRECTION = /(?<![\d&=<>-])>(>?)\s*(?!\/dev\/)([\w./~-]+)/;
const WRITING_COMMAND =
  /\b(sed|perl) +(-\w+ +)*-\w*i|(^|[;&|] *)(rm|mv|cp|touch|tee|patch) |\bgit (checkout|restore|reset|clean|stash|apply|revert)\b/m;
const WRITING_CODE = /open\(.*,\s*['"][wa]b?\+?['"]|\.write_text\(/;
const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"/gs;

const digest = (value) => createHash('sha256').update(JSON.stringify(value)).digest('hex');
const nameOf = (path) => String(path).split('/').at(-1);

/** Gives a function that takes each step of one run in turn, and gives the id of the files after it. */
export function inferFiles() {
  /** For each path, what was last written whole and the edits since. */
  const files = new Map();
  const writingScripts = new Set();
  const otherWrites = [];

  function create(path, content) {
    files.set(path, [digest(content)]);
    if (WRITING_CODE.test(content)) writingScripts.add(nameOf(path));
    else writingScripts.delete(nameOf(path));
  }

  function edit({ command, path, file_text, old_str, new_str, insert_line }) {
    if (command === 'create') return create(path, String(file_text));
    const edits = files.get(path) ?? [];
    if (command === 'undo_edit' || edits.at(-1) === digest([new_str, old_str])) edits.pop();
    else edits.push(digest([old_str ?? insert_line, new_str]));
    if (edits.length) files.set(path, edits);
    else files.delete(path);
  }

  function shell(command) {
    let writes = false;
    const rest = command.replace(HERE_DOCUMENT, (_, before, _quote, _mark, after, body) => {
      const [redirection, appends, path] = REDIRECTION.exec(before + after) ?? [];
      if (path && !appends) create(path, body);
      else writes ||= Boolean(path) || WRITING_CODE.test(body);
      return (before + after).replace(redirection, '');
    });
    const bare = rest.replace(QUOTED, '_');
    const scripts = [...bare.matchAll(/\bpython[\d.]* +(\S+)/g)].map(([, path]) => nameOf(path));
    writes ||= REDIRECTION.test(bare) || WRITING_COMMAND.test(bare) || WRITING_CODE.test(rest);
    writes ||= scripts.some((name) => writingScripts.has(name));
    if (writes && otherWrites.at(-1) !== command) otherWrites.push(command);
  }

  return (step) => {
    if (isShell(step)) shell(String(step.args?.command ?? ''));
    else if (isEdit(step) && !hasFailed(step)) edit(step.args);
    return digest([[...files].sort(), otherWrites.length]);
  };
}

const isEdit = ({ args }) => ['create', 'str_replace', 'insert', 'undo_edit'].includes(args?.command);

/** The editor has no exit code, and says so in its output. */
export const hasFailed = (step) =>
  isShell(step) ? Boolean(step.exit) : /^\s*(ERROR|Error|No replacement)/.test(String(step.output ?? ''));
