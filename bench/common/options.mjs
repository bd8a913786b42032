import { parseArgs } from 'node:util';

export function quit(problem) {
  console.error(`${problem}\nFor the usage: npm run bench -- --help`);
  process.exit(2);
}

/** `peers` and `growth` run together, so each accepts the other's options. */
export function readOptions() {
  const options = {
    rounds: { type: 'string', default: '5' },
    'no-size': { type: 'boolean' },
    keep: { type: 'string' },
  };
  try {
    const { values } = parseArgs({ options });
    if (!/^[1-9]\d*$/.test(values.rounds)) throw new Error('--rounds takes a whole number above 0.');
    return { rounds: Number(values.rounds), hasSize: !values['no-size'], keep: values.keep };
  } catch (error) {
    return quit(error.message);
  }
}
