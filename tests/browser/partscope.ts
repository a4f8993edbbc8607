// The page as tests drive it. Any test fails on a console error, or on a request that leaves the site.
import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { AxeBuilder } from '@axe-core/playwright';
import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { serve } from './server';

export { expect };

/** Every later release must still open the files in formats/. */
export const format = (name: string) => readFileSync(new URL(`formats/${name}`, import.meta.url), 'utf8').trim();

/** A link's fragment, from its texts in JSON. */
export const packed = (kind: string, json: string) => `#${kind}=1.${deflateSync(json).toString('base64url')}.z`;

/** From the next visit on, and until it is disposed of, each worker first runs this function, from its source text. */
export function prefixWorker(page: Page, prefix: () => void) {
  return page.addInitScript((source) => {
    window.Blob = class extends Blob {
      constructor(parts: BlobPart[] = [], options?: BlobPropertyBag) {
        super(options?.type === 'text/javascript' ? [source, ...parts] : parts, options);
      }
    };
  }, `(${String(prefix)})();`);
}

export class Partscope {
  readonly faults: string[] = [];
  readonly stage: Locator;
  readonly editor: Locator;
  readonly output: Locator;
  readonly why: Locator;
  readonly timeline: Locator;
  readonly predicate: Locator;

  constructor(
    readonly page: Page,
    readonly url: string,
  ) {
    this.stage = page.getByRole('region', { name: 'Stage' });
    this.editor = page.getByRole('textbox', { name: 'SQL editor' });
    this.output = page.locator('.output');
    this.why = page.getByRole('region', { name: 'Why' });
    this.timeline = page.getByRole('region', { name: 'Timeline' });
    this.predicate = this.stage.getByRole('textbox', { name: 'WHERE' });
  }

  async open(fragment = '') {
    await this.page.goto(this.url + fragment);
    await this.page.waitForFunction(() => window.partscope);
    await expect(this.stage).toBeVisible();
  }

  async openSandbox() {
    await this.open('#sandbox');
  }

  /** As if an earlier visit had. */
  async store(key: string, text: string) {
    await this.page.addInitScript(([key, text]) => localStorage.getItem(key) ?? localStorage.setItem(key, text), [key, text] as const);
  }

  /** Through `window.partscope`. */
  run(sql: string): Promise<string> {
    return this.page.evaluate((script) => window.partscope.run(script), sql);
  }

  /** Through the editor. */
  async submit(sql: string) {
    await this.editor.fill(sql);
    await this.editor.press('ControlOrMeta+Enter');
  }

  async press(name: string, within: Locator | Page = this.page) {
    await within.getByRole('button', { name, exact: true }).click();
  }

  /** From the Share menu. */
  async shared(name: 'Link' | 'Embed'): Promise<string> {
    await this.press('Share');
    const field = this.page.getByRole('textbox', { name, exact: true });
    await expect(field).not.toHaveValue('');
    const text = await field.inputValue();
    await this.page.keyboard.press('Escape');
    return text;
  }

  async lens(name: string) {
    await this.press(name, this.stage.getByRole('group', { name: 'Lens' }));
  }

  replica(number: number): Locator {
    return this.stage.locator(`[data-replica="${number}"]`);
  }

  part(name: string, within = this.stage): Locator {
    return within.locator(`[data-part="${name}"]`);
  }

  async expectParts(names: string[], within = this.stage) {
    await expect(within.locator('.part-name')).toHaveText(names);
  }

  /** Each row is its cells, with a space between them; a changed cell is `old→new`. */
  async expectRows(rows: Locator, expected: string[]) {
    const read = (elements: Element[]) => {
      const cell = ({ children, textContent }: Element) => [...children].map((value) => value.textContent).join('→') || textContent;
      return elements.map((row) => [...row.querySelectorAll('.cell')].map(cell).join(' '));
    };
    await expect.poll(() => rows.evaluateAll(read)).toEqual(expected);
  }

  async expectAccessible() {
    const { violations } = await new AxeBuilder({ page: this.page }).analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual([]);
  }
}

export const test = base.extend<{ partscope: Partscope }, { siteUrl: string }>({
  siteUrl: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      const site = await serve();
      await use(site.url);
      site.close();
    },
    { scope: 'worker' },
  ],
  partscope: async ({ page, siteUrl }, use) => {
    const partscope = new Partscope(page, siteUrl);
    const { faults } = partscope;
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
    page.on('request', (request) => /^http/.test(request.url()) && !request.url().startsWith(siteUrl) && faults.push(request.url()));
    await use(partscope);
    expect(faults).toEqual([]);
  },
});
