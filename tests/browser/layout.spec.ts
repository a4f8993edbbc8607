// A lesson on each size of screen, at the desk and in Present.
import { expect, test } from './partscope';

const SCREENS = [
  { width: 1920, height: 1080, colorScheme: 'dark' },
  { width: 1440, height: 900, colorScheme: 'light' },
  { width: 390, height: 844, colorScheme: 'dark' },
] as const;

for (const { colorScheme, ...viewport } of SCREENS) {
  test(`every row, the legend and the explanation are in sight: ${colorScheme}, ${viewport.width} wide`, async ({ partscope, page }) => {
    const expectInSight = async (selector: string) => {
      await expect(page.locator(selector).first()).toBeVisible();
      for (const element of await page.locator(selector).all()) await expect(element).toBeInViewport({ ratio: 0.95 });
    };
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await partscope.open('#learn/duplicates/2/run');
    await expectInSight('.row, .legend, .predicate, .timeline, .masthead');
    await partscope.stage.locator('.row.tone-replaced').click();
    await expectInSight('.row, .why-lead');
    await partscope.expectAccessible();

    await partscope.press('Clear the selection');
    await partscope.press('Present');
    await expectInSight('.beat');
    await expectInSight('.row, .talk-controls');
    await partscope.expectAccessible();
  });
}

test('a few rows grow to use the stage, and many do not', async ({ partscope }) => {
  const rowHeight = async () => (await partscope.stage.locator('.row').first().boundingBox())?.height ?? 0;
  await partscope.open();
  const few = await rowHeight();
  await partscope.press('Sandbox');
  await expect(partscope.stage.locator('.part-name')).toHaveCount(4);
  expect(few).toBeGreaterThan(1.4 * (await rowHeight()));
});

test('the parts that a merge replaces fade out, and leave nothing behind', async ({ partscope, page }) => {
  await page.emulateMedia({ reducedMotion: 'no-preference' });
  await partscope.open('#learn/duplicates/4');
  const fading = page.waitForFunction(() => document.querySelectorAll('.card.gone').length);
  await partscope.press('Run');
  expect(await (await fading).jsonValue()).toBe(2);
  await expect(page.locator('.card')).toHaveCount(1);
});

test('a long script does not crowd out its answer', async ({ partscope }) => {
  await partscope.openSandbox();
  await partscope.submit(`${'-- a line\n'.repeat(20)}SELECT 41 + 1`);
  await expect(partscope.output.getByRole('cell', { name: '42' })).toBeInViewport({ ratio: 1 });
});
