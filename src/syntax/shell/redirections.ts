import type { HereDoc, Redirection } from 'unbash';
import { type Expander, expandText, expandValue, expandWord } from './expand.ts';
import type { Input, Output } from './parts.ts';
import { UNKNOWN, type Word } from './words.ts';

const NOT_A_FILE = /^\/dev\/(null|stdout|stderr|tty|fd\/\d+)$/;
const DESCRIPTOR = /^(\d+-?|-)$/;

/** Where a command's input comes from and which files its output goes to. */
export function readRedirections(redirections: readonly Redirection[], inherited: Input, expander: Expander) {
  let input = inherited;
  const outputs: Output[] = [];
  for (const redirection of redirections) {
    if (redirection.type === 'HereDoc') {
      feed(redirection, hereText(redirection, expander));
    } else if (redirection.type === 'HereString') {
      feed(redirection, redirection.target ? expandValue(redirection.target, expander) : UNKNOWN);
    } else {
      const { operator, target } = redirection;
      for (const path of target ? expandWord(target, expander) : [UNKNOWN]) {
        if (operator.startsWith('<') && path !== '/dev/null') feed(redirection, UNKNOWN);
        if (!operator.includes('>') || NOT_A_FILE.test(path) || (operator === '>&' && DESCRIPTOR.test(path))) continue;
        outputs.push({ path, appends: operator.endsWith('>>') || operator === '<>' });
      }
    }
  }
  return { input, outputs };

  function feed({ descriptor }: Redirection, text: Word) {
    const isStandardInput = !descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === 0);
    input = { from: 'redirection', text: isStandardInput ? text : UNKNOWN };
  }
}

function hereText({ body, delimiter }: HereDoc, expander: Expander): Word {
  if (body.parts) return expandText(body.parts, expander);
  return delimiter?.quoted ? body.text : body.text.replace(/\\([$`\\])/g, '$1');
}
