// The least that an agent costs on Node: no streaming, record, sandbox or checks.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import http from 'node:http';

const [url, task] = process.argv.slice(2);

function drain(stream, done, source = stream, end = 'end') {
  const chunks = [];
  stream.on('data', (chunk) => chunks.push(chunk));
  source.on(end, () => done(Buffer.concat(chunks).toString()));
}

const TOOLS = {
  read: ({ path }) => readFileSync(path, 'utf8'),
  bash: ({ command }) =>
    new Promise((done) => {
      const child = spawn('bash', ['-c', command], { stdio: ['ignore', 'pipe', 'ignore'] });
      drain(child.stdout, done, child, 'close');
    }),
};
const tools = Object.keys(TOOLS).map((name) => ({ type: 'function', function: { name } }));
const messages = [{ role: 'user', content: task }];

for (;;) {
  const body = JSON.stringify({ model: 'scripted', tools, messages });
  const reply = await new Promise((done) => http.request(url, { method: 'POST' }, (got) => drain(got, done)).end(body));
  const [{ message }] = JSON.parse(reply).choices;
  if (!message.tool_calls) break;
  messages.push(message);
  for (const { id, function: wanted } of message.tool_calls) {
    messages.push({ role: 'tool', tool_call_id: id, content: await TOOLS[wanted.name](JSON.parse(wanted.arguments)) });
  }
}
