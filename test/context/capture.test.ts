import fc from 'fast-check';
import { expect, test } from 'vitest';
import { abbreviateJson } from '../../src/context/abbreviate-json.ts';
import { createCapture } from '../../src/context/capture.ts';

function capture(text: string, maxChars: number, chunkSize = 65_536, hasRoom = true) {
  const saved: Uint8Array[] = [];
  const file = { path: '/out', write: (bytes: Uint8Array) => saved.push(bytes) > 0, close() {} };
  const captured = createCapture({ openOutput: () => (hasRoom ? file : undefined) } as any, maxChars);
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkSize) captured.push(bytes.subarray(at, at + chunkSize));
  return { shown: captured.finish(), saved: Buffer.concat(saved).toString() };
}

test('any output fits the limit, is whole in the file, and does not depend on chunking', () => {
  const line = fc.tuple(fc.constantFrom('ok ', 'Error: x ', '😀é'), fc.nat(300)).map(([word, n]) => word.repeat(n));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 40, size: 'max' }), fc.integer({ min: 7, max: 5000 }), (lines, size) => {
      const text = lines.join('\n');
      const { shown, saved } = capture(text, 2000, size);
      expect(shown.length).toBeLessThanOrEqual(2000);
      expect(shown.isWellFormed()).toBe(true);
      expect(text.length <= 2000 ? shown : saved).toBe(text);
      expect(shown).toBe(capture(text, 2000).shown);
    }),
  );
});

test('the tag names exactly the lines that are missing', () => {
  const { shown } = capture(Array.from({ length: 5000 }, (_, i) => `${i + 1}\n`).join(''), 2000);
  const [, before, from, to, after] = /(\d+)\n\[… output omitted, lines (\d+) to (\d+) …\]\n(\d+)/
    .exec(shown)
    .map(Number);
  expect([from, to]).toEqual([before + 1, after - 1]);
});

test('repeated noise and passing tests do not crowd out the one real error', () => {
  const noise = Array.from({ length: 5000 }, (_, i) => `ok ${i} - handles an error\nretry ${i} failed\n`).join('');
  expect(capture(`${noise}panic: the real one\n${noise}`, 4000).shown).toContain('10001: panic: the real one');
});

test('with no room for a file, the model is not sent to one', () => {
  expect(capture('x\n'.repeat(5000), 2000, 1000, false).shown).toMatch(/could not be saved\.\]$/);
});

test('large JSON keeps its shape, its last keys and its long ids', () => {
  const rows = Array.from({ length: 2000 }, (_, i) => `{"id": 1234567890123456789${i}, "note": "${'n'.repeat(300)}"}`);
  const { shown } = capture(`{"rows": [${rows.join(',')}], "status": "late"}`, 3000);
  const json = shown.slice(0, shown.indexOf('\n[This JSON'));
  expect(JSON.parse(json)).toMatchObject({
    status: 'late',
    rows: expect.arrayContaining([expect.stringMatching(/of 2000 items/)]),
  });
  expect(json).toContain('12345678901234567891999');
});

test('abbreviated JSON is always JSON', () => {
  fc.assert(
    fc.property(fc.array(fc.jsonValue(), { size: 'large' }), (value) => {
      expect(JSON.parse(abbreviateJson(JSON.stringify(value), 600))).toBeInstanceOf(Array);
    }),
  );
});
