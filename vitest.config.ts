import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{ts,tsx}'],
    testTimeout: 180_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    // Hundreds of tests race real processes on two cores. The report names any that needed its second try.
    retry: process.env.CI ? 1 : 0,
    // Tests of the screen's colours must not depend on the developer's own choice.
    env: { NO_COLOR: '' },
  },
});
