import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/stored/make.ts'], setupFiles: ['test/support/clean-environment.ts'], testTimeout: 600_000 },
});
