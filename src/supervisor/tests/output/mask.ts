/** What differs between two runs of the same failure. Other numbers stay: they may be the failure. */
const NOISE: [RegExp, string][] = [
  [
    /\b\d{4}-\d\d-\d\d[T _]\d\d[:_-]\d\d[:_-]\d\d(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d(?:\.\d+)?/g,
    'TIME',
  ],
  [/\b(duration_ms:?|Duration|Time:|(?:Total time|Time elapsed):) .*?(?=<<<| -- in |$)/gm, '$1'],
  [/(\(|\b(?:in|took|after|elapsed:?|time:?) |\t)\d[\d.]{0,20} ?(?:[mµn]?s|sec(?:ond)?s?|min)\b/gi, '$1TIME'],
  [/^( *[✓✔✖×❯] .*) \d+ms$/gm, '$1'],
  [/(at |\+|[({]|, |pc=|addr=)0x[0-9a-f]{6,16}\b/gi, '$1ADDRESS'],
  [/\b(goroutine|pid|node:|thread '[^'\n]{0,200}') ?\(?\d+/gi, '$1'],
  [/(?:\/private)?\/(?:tmp|var\/tmp|var\/folders\/[^/\s]+\/[^/\s]+\/T)\/(?:pytest-of-[^/\s]+\/)?[^/\s'":)]+/g, 'TEMP'],
  [/(\.[a-z]{1,5}|node:[\w/]{1,99}):\d+(?::\d+)?\b/g, '$1'],
  [/(File "[^"\n]{1,500}", line|\.\w{1,4}: line) \d+/g, '$1'],
  [/^(>? {0,8})\d+ ?\|/gm, '$1|'],
  [/\/[\w-]{0,40}?\d+\.(log|txt|out)\b/g, '/SAVED.$1'],
  [/^ +(Compiling|Finished|Blocking|Downloaded|Downloading) .*\n/gm, ''],
];

export const maskNoise = (text: string) =>
  NOISE.reduce((rest, [noise, mask]) => rest.replace(noise, mask), text).trim();
