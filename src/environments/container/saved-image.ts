// What a run has installed outside the workspace is in its container alone, so a trial starts from an image of that.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PawlError } from '../../core/errors.ts';
import { runClient } from './engine.ts';
import type { Container } from './open-container.ts';

const DEADLINE_MS = 600_000;

/** The image is named after the trial's `folder`. Those whose folders have been swept away are removed first. */
export async function saveImage(
  { engine, name }: Container,
  folder: string,
  atEnd: (step: () => unknown) => void,
  signal: AbortSignal,
): Promise<string> {
  const family = `localhost/pawl-trial-${createHash('sha256').update(dirname(folder)).digest('hex').slice(0, 12)}`;
  const remove = (tag: string) => runClient(engine, ['rmi', `${family}:${tag}`]);
  const listed = await runClient(engine, ['images', '--format', '{{.Tag}}', family]);
  for (const tag of listed.ok ? listed.text.split('\n') : []) {
    if (!existsSync(join(dirname(folder), tag))) await remove(tag);
  }
  const image = `${family}:${basename(folder)}`;
  atEnd(() => remove(basename(folder)));
  const saved = await runClient(engine, ['commit', name, image], { deadlineMs: DEADLINE_MS, signal });
  if (saved.ok) return image;
  const next = `Check the space that ${engine.name} has, and that \`${engine.name} commit\` works.`;
  throw new PawlError('environment', `Cannot save the run's container for a trial: ${saved.text}\n${next}`);
}
