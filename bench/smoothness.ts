// How long the page's main thread is held while someone scrubs, types or plays, and how long a jump takes.
import { type Browser, chromium, type Page } from '@playwright/test';
import { findChromium } from '../tests/browser/chromium';
import { serve } from '../tests/browser/server';

const repeat = (count: number, statement: (index: number) => string) => Array.from({ length: count }, (_, index) => statement(index)).join(';');

const SESSIONS = {
  'ten million rows': `CREATE TABLE t (k UInt32, v UInt32) ENGINE = ReplacingMergeTree ORDER BY k;
    ${repeat(10, (index) => `INSERT INTO t SELECT number * 7 + ${index}, number FROM numbers(1000000)`)}`,
  '4,000 parts': `CREATE TABLE t (k UInt32, v UInt32) ENGINE = MergeTree PARTITION BY k % 100 ORDER BY k;
    ${repeat(40, () => 'INSERT INTO t SELECT number, number FROM numbers(400)')}`,
  '500 statements': `CREATE TABLE t (k UInt32, v UInt32) ENGINE = ReplacingMergeTree ORDER BY k SETTINGS index_granularity = 4;
    ${repeat(100, (index) => `INSERT INTO t VALUES (${index % 20}, 1), (${index % 7}, 2); SELECT * FROM t FINAL;
      INSERT INTO t VALUES (${index % 30}, 3); ALTER TABLE t UPDATE v = 0 WHERE k = 3; SIM WAIT 1 MINUTE`)}`,
};

const ACTIVITIES: Record<string, (page: Page) => Promise<void>> = {
  async scrubbing(page) {
    const slider = page.getByRole('slider', { name: 'Statement' });
    const { x, y, width } = (await slider.boundingBox()) ?? { x: 0, y: 0, width: 0 };
    await page.mouse.move(x + width - 4, y + 4);
    await page.mouse.down();
    for (const along of [0.5, 1]) await page.mouse.move(x + width * along, y + 4, { steps: 25 });
    await page.mouse.up();
  },
  async typing(page) {
    for (const name of ['SQL editor', 'WHERE']) {
      await page.getByRole('textbox', { name }).click();
      await page.keyboard.type(' k > 5 AND v < 300', { delay: 80 });
    }
  },
  async playing(page) {
    for (let step = 0; step < 3; step++) await page.getByRole('button', { name: 'Step back' }).click();
    await page.waitForTimeout(1000);
    await page.getByRole('button', { name: 'Play', exact: true }).click();
    await page.waitForTimeout(3000);
  },
};

interface TraceEvent {
  name: string;
  tid: number;
  /** The thread's own microseconds, which other work on the machine does not add to. */
  tdur?: number;
  args: { name?: string };
}

async function longestTask(browser: Browser, page: Page, activity: (page: Page) => Promise<void>): Promise<number> {
  await browser.startTracing(page, { categories: ['toplevel'] });
  await activity(page);
  await page.waitForTimeout(1000);
  const { traceEvents } = JSON.parse(String(await browser.stopTracing())) as { traceEvents: TraceEvent[] };
  const threads = new Set(traceEvents.filter(({ args }) => args.name === 'CrRendererMain').map(({ tid }) => tid));
  return traceEvents.reduce((longest, { tid, tdur = 0 }) => (threads.has(tid) ? Math.max(longest, tdur) : longest), 0) / 1000;
}

/** From the slider's event until the page has laid out that moment, for 20 places all over the timeline. */
async function jumps(): Promise<number[]> {
  const slider = document.querySelector('.track input') as HTMLInputElement;
  const times = [];
  for (let jump = 1; jump <= 20; jump++) {
    const position = Math.floor(((jump * 0.618) % 1) * Number(slider.max));
    if (position === slider.valueAsNumber) continue;
    const start = performance.now();
    await new Promise((resolve) => {
      new MutationObserver(resolve).observe(slider, { attributeFilter: ['aria-valuetext'] });
      slider.valueAsNumber = position;
      slider.dispatchEvent(new Event('input', { bubbles: true }));
    });
    document.body.getBoundingClientRect();
    times.push(performance.now() - start);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  return times.sort((left, right) => left - right);
}

export const SMOOTHNESS_COLUMNS = [...Object.keys(ACTIVITIES).map((name) => `longest task, ${name}`), 'median jump', 'slowest jump'];

/** Each session's name, and milliseconds in step with the columns. */
export async function* smoothness(folder: string): AsyncGenerator<[string, number[]]> {
  const [site, browser] = await Promise.all([serve(folder), chromium.launch({ executablePath: findChromium() })]);
  try {
    for (const [name, script] of Object.entries(SESSIONS)) {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
      await page.goto(`${site.url}#sandbox`);
      await page.waitForFunction(() => window.partscope);
      await page.evaluate((sql) => window.partscope.run(sql), script);
      await page.waitForTimeout(2000);
      const figures = [];
      for (const activity of Object.values(ACTIVITIES)) figures.push(await longestTask(browser, page, activity));
      await page.getByRole('textbox', { name: 'WHERE' }).clear();
      const times = await page.evaluate(jumps);
      yield [name, [...figures, times[times.length >> 1] ?? NaN, times.at(-1) ?? NaN]];
      await page.close();
    }
  } finally {
    await browser.close();
    site.close();
  }
}
