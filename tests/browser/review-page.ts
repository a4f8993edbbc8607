// Review mode as tests drive it.
import type { Locator, Page } from '@playwright/test';
import { test as base, expect } from './partscope';

export { expect };

export class Review {
  readonly form: Locator;
  readonly report: Locator;

  constructor(
    readonly page: Page,
    readonly url: string,
  ) {
    this.form = page.getByRole('region', { name: 'Plan', exact: true });
    this.report = page.getByRole('region', { name: 'Report' });
  }

  async open(fragment = '#review') {
    await this.page.goto(this.url + fragment);
    await expect(this.form).toBeVisible();
  }

  field(name: string): Locator {
    return this.form.getByRole('textbox', { name, exact: true });
  }

  section(name: string): Locator {
    return this.report.getByRole('region', { name });
  }

  async unfold(title: string) {
    const summary = this.form.locator('details:not([open]) > summary', { hasText: new RegExp(`^${title}`) });
    if (await summary.count()) await summary.click();
  }

  async fill(texts: Record<string, string>) {
    for (const [name, text] of Object.entries(texts)) {
      await this.unfold(name);
      await this.field(name).fill(text);
    }
  }

  async choose(name: string, content: string | Buffer) {
    await this.unfold(name);
    await this.form.getByLabel(`File for ${name}`, { exact: true }).setInputFiles({ name: 'rows.csv', mimeType: 'text/csv', buffer: Buffer.from(content) });
  }

  async press(name: string, within: Locator | Page = this.page) {
    await within.getByRole('button', { name, exact: true }).click();
  }

  async expectRegions(regions: string[]) {
    await expect(this.report.getByRole('group', { name: 'Diagram' }).getByRole('button')).toHaveText(regions);
  }

  async settled() {
    await expect(this.report.getByRole('button', { name: 'Copy as Markdown' })).toBeEnabled();
  }

  async link(title: string): Promise<string> {
    return this.report.getByRole('group', { name: title, exact: true }).getByRole('textbox').inputValue();
  }

  clipboard(): Promise<string> {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}

export const test = base.extend<{ review: Review }>({
  review: async ({ partscope, context }, use) => {
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    const review = new Review(partscope.page, partscope.url);
    await review.open();
    await use(review);
  },
});
