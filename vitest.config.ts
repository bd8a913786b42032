import { defineConfig } from 'vitest/config';

const shared = { setupFiles: ['test/support/clean-environment.ts'], testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    // Most tests wait for other processes, so none of the cores needs keeping free.
    maxWorkers: '100%',
    projects: [
      { test: { ...shared, name: 'quick', include: ['test/**/*.test.ts'], exclude: ['test/full/**'] } },
      {
        // Real models and real installs: slow, and each wants every core.
        test: {
          ...shared,
          name: 'full',
          include: ['test/full/**/*.test.ts'],
          testTimeout: 600_000,
          hookTimeout: 600_000,
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
