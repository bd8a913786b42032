// The first thing shown of a run: how it ended, and what that rests on.
import type { ComponentChildren } from 'preact';
import { formatCost, formatDuration, listed } from '../../../core/format.ts';
import { grouped } from '../../common/spend.ts';
import { visible } from '../../common/text.ts';
import type { Outline } from '../data.ts';
import { toneOf } from '../status.ts';
import { Text } from './bits.tsx';
import { Block } from './output.tsx';
import { runLink, stepLink } from './route.ts';
import { useSource } from './source.ts';
import { Tree } from './tree.tsx';

const MOST_TROUBLES = 8;

const UNENDED: Record<string, string> = {
  running: 'This run is still going.',
  unfinished: 'This run has no ending: it was killed, or the disk failed. pawl resume goes on with it.',
};

export function ReceiptPane({ outline: { facts, rows } }: { outline: Outline }) {
  const { id, receipt, outcome, usage } = facts;
  const { desk, exported } = useSource();
  // The reader's own `pawl` has neither a service's runs, nor one that came as a file.
  const next = desk || exported ? undefined : receipt?.next;
  const failures = rows.filter(({ marks }) => marks.some(({ tone }) => tone === 'bad'));
  const figures = [
    ['Steps', grouped(facts.steps)],
    ['Cost', facts.costUsd === null ? 'unknown' : formatCost(facts.costUsd)],
    ['Time', formatDuration(facts.ms)],
    ['Tokens in', grouped(usage.input)],
    ['Cached', `${Math.round((100 * usage.cacheRead) / (usage.input || 1))}%`],
    ['Tokens out', grouped(usage.output)],
  ];
  return (
    <div class="pane">
      <article class="sheet" aria-label="Receipt">
        <section class={`verdict ${toneOf(outcome)}`}>
          <h2>{outcome.replace('_', ' ')}</h2>
          {/* It may quote a command, in which a backtick is no decoration. */}
          <Block text={receipt?.message ?? UNENDED[outcome] ?? ''} isProse={outcome !== 'needs_user'} />
        </section>
        <dl class="figures">
          {figures.map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        <dl class="facts">
          <Fact name="Next">{next && <Block text={next} />}</Fact>
          <Fact name="Task">
            <Block text={facts.task} isProse />
          </Fact>
          <Fact name="Answer">{receipt?.answer && <Block text={receipt.answer} isProse />}</Fact>
          {receipt?.sections.map(({ title, rows }) => (
            <Fact key={title} name={title}>
              <Block text={rows.join('\n')} isProse />
            </Fact>
          ))}
          <Fact name="Changed">
            {Boolean(receipt?.changedFiles.length) && (
              <a href={runLink(id, 'changes')}>{visible(listed(receipt?.changedFiles ?? []))}</a>
            )}
          </Fact>
          <Fact name="Failures">
            {failures.length > 0 && (
              <div class="troubles">
                {failures.slice(0, MOST_TROUBLES).map(({ step, title, marks }) => (
                  <a key={step} href={stepLink(id, step)}>
                    <span>Step {step}</span>
                    <span class="ellipsis faint">{visible(title)}</span>
                    <span class="badge bad">{marks[0]?.label}</span>
                  </a>
                ))}
                {failures.length > MOST_TROUBLES && (
                  <span class="faint">
                    and {grouped(failures.length - MOST_TROUBLES)} more. The key n goes to the next.
                  </span>
                )}
              </div>
            )}
          </Fact>
          <Fact name="Workers">{facts.children.length > 0 && <Tree facts={facts} most={12} />}</Fact>
          <Fact name="Workspace">
            <code>
              <Text>{facts.workspace}</Text>
            </code>
          </Fact>
        </dl>
      </article>
    </div>
  );
}

const Fact = ({ name, children }: { name: string; children: ComponentChildren }) =>
  children ? (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  ) : null;
