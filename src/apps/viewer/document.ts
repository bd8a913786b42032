// The page as one document. Its policy lets nothing run or load but its own script and style.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { escaped } from '../../core/format.ts';
import { shippedFile } from '../../environments/shipped-file.ts';
import type { PageSetup } from './packing.ts';

let assets: { script: string; style: string } | undefined;

function readAssets() {
  return {
    script: readFileSync(shippedFile('viewer/page.js'), 'utf8'),
    style: readFileSync(shippedFile('viewer/page.css'), 'utf8'),
  };
}

const hashOf = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M1 14V9l5-4v4l5-4v4l4-3v8z" fill="#4263eb"/></svg>',
)}`;

export function pageDocument(setup: PageSetup): { html: string; policy: string } {
  assets ??= readAssets();
  const { script, style } = assets;
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    'img-src data:',
    ...(setup.packed ? [] : ["connect-src 'self'"]),
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  // Without a "<", no text can end the element that it is in.
  const data = JSON.stringify(setup).replaceAll('<', escaped('<'));
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Pawl</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
<div id="page"><noscript>This page needs JavaScript.</noscript></div>
<script type="application/json" id="setup">${data}</script>
<script>${script}</script>
</html>
`;
  return { html, policy };
}
