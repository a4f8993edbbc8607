import { defineConfig } from '@playwright/test';
import { findChromium } from './chromium';

export default defineConfig({
  outputDir: '../../target/browser-tests',
  reporter: 'list',
  workers: 1,
  // A test that passes only on a retry is reported as flaky.
  retries: process.env.CI ? 2 : 0,
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: findChromium() },
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
  },
});
