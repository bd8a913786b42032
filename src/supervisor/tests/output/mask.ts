/** What differs between two runs of the same failure. Other numbers stay: they may be the failure. */
const NOISE: [RegExp, string][] = [
  [
    /\b\d{4}-\d\d-\d\d[T _]\d\d[:_-]\d\d[:_-]\d\d(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d(?:\.\d+)?/g,
    'TIME',
  ],
  [/\b(duration_ms:?|Duration|Time:|(?:Total time|Time elapsed):) .*?(?=<<<| -- in |$)/gm, '$1'],
  [/\([\d.]{1,20} ?m?s\)$|\b(in|took|after) \d[\d.]{0,20} ?(?:m?s|seconds?)\b/gm, 'TIME'],
  [/^( *[✓✔✖×❯] .*) \d+ms$/gm, '$1'],
  [/(at |\+|pc=|addr=)0x[0-9a-f]{6,16}\b/gi, '$1ADDRESS'],
  [/\b(goroutine|pid|node:|thread '[^'\n]{0,200}') ?\(?\d+/gi, '$1'],
  [/(?:\/private)?\/(?:tmp|var\/tmp|var\/folders\/[^/\s]+\/[^/\s]+\/T)\/(?:pytest-of-[^/\s]+\/)?[^/\s'":)]+/g, 'TEMP'],
  [/(\.[a-z]{1,5}|node:[\w/]{1,99}):\d+(?::\d+)?\b/g, '$1'],
  [/(File "[^"\n]{1,500}", line|\.\w{1,4}: line) \d+/g, '$1'],
  [/^(>? {0,8})\d+ ?\|/gm, '$1|'],
  [/(\([^()\n]{1,40}\) is in .{0,500})?\/outputs\/\d+\.txt\b/g, 'SAVED'],
  [/^ +((Compiling|Downloaded) \S+ v\d|Finished .* target\(s\)|Blocking waiting).*\n/gm, ''],
];

/** Noise too, except on a line that compares values. */
const LIKELY_NOISE = /\b\d[\d.]{0,20} ?(?:[mµn]?s|sec(?:ond)?s?)\b|\b0x[0-9a-f]{8,16}\b|\b1[6-9]\d{8}(?:\d{3})?\b/g;
const COMPARISON = /assert|expect|actual|received|\bgot\b|\bwant|[=!]=|^\s*([+-]|left:|right:) /i;

export function maskNoise(text: string): string {
  const masked = NOISE.reduce((rest, [noise, mask]) => rest.replace(noise, mask), text);
  return masked
    .replace(/^.*\d.*/gm, (line) => (COMPARISON.test(line) ? line : line.replace(LIKELY_NOISE, 'NOISE')))
    .trim();
}
