// Rewrites the two files that follow from the code. The library's types come from dist/, so build first.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { flagsPage } from './flags-page.ts';
import { ROOT } from './from-compiler.ts';
import { listApi } from './listing.ts';

writeFileSync(join(ROOT, 'api.txt'), listApi());
writeFileSync(join(ROOT, 'docs/flags.md'), flagsPage());
