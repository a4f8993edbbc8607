// Runs a workload in a fresh Chromium, on any page that offers `window.partscope.run`.
import { execFileSync } from 'node:child_process';
import { type Browser, chromium, type Page } from '@playwright/test';
import { findChromium } from '../tests/browser/chromium';
import { serve } from '../tests/browser/server';
import type { Step } from './workload';

export interface Contender {
  folder: string;
  headers?: Record<string, string>;
}

export type Timing = { milliseconds: number; answer: string } | { error: string };

export interface Run {
  /** From the start of navigation to the answer to `SELECT 1`. */
  firstAnswer: number;
  /** In step with the workload, up to the first error. */
  timings: Timing[];
  /** The most that the tab's process held, sampled after each step. */
  peakBytes: number;
}

const PATIENCE = 120_000;

export async function run({ folder, headers }: Contender, steps: Step[]): Promise<Run> {
  const [site, browser] = await Promise.all([serve(folder, headers), chromium.launch({ executablePath: findChromium() })]);
  try {
    const page = await browser.newPage();
    await page.goto(site.url, { waitUntil: 'commit' });
    await page.waitForFunction(() => 'partscope' in window, null, { polling: 2, timeout: PATIENCE });
    const firstAnswer = await page.evaluate(() => window.partscope.run('SELECT 1').then(() => performance.now()));
    const result: Run = { firstAnswer, timings: [], peakBytes: 0 };
    for (const step of steps) {
      const timing = await time(page, step).catch((error: Error) => ({ error: error.message }));
      result.timings.push(timing);
      if ('error' in timing) break;
      result.peakBytes = Math.max(result.peakBytes, await residentBytes(browser));
    }
    return result;
  } finally {
    await browser.close();
    site.close();
  }
}

function time(page: Page, step: Step): Promise<Timing> {
  return page.evaluate(async ({ sql, runs, patience }) => {
    const times = [];
    let answer = '';
    while (times.length < runs) {
      const start = performance.now();
      answer = await new Promise<string>((resolve, reject) => {
        setTimeout(() => reject(new Error('no answer in time')), patience);
        window.partscope.run(sql).then(resolve, reject);
      });
      times.push(performance.now() - start);
    }
    return { answer, milliseconds: times.sort((left, right) => left - right)[Math.floor(runs / 2)] ?? NaN };
  }, { ...step, patience: PATIENCE });
}

/** WebAssembly never gives memory back, so a sample after a step covers the step. */
async function residentBytes(browser: Browser): Promise<number> {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  await session.detach();
  const tabs = processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => id);
  const kibibytes = execFileSync('ps', ['-o', 'rss=', '-p', tabs.join()], { encoding: 'utf8' }).split('\n');
  return 1024 * Math.max(...kibibytes.map(Number));
}
