// Present mode and the embed.
import { expect, type Partscope, test } from './partscope';

const slide = ({ page }: Partscope) => page.getByRole('group', { name: 'Slide' });

async function click(partscope: Partscope, key: string, shows: string) {
  await partscope.page.keyboard.press(key);
  await expect(slide(partscope)).toContainText(shows);
}

test('a clicker walks prediction, run and reveal, and back again', async ({ partscope, page }) => {
  await partscope.open();
  await partscope.press('Present');
  await expect(slide(partscope)).toContainText('has just been paid');
  await expect(slide(partscope)).not.toContainText('How many rows');
  await expect(page).toHaveURL(/\?present#learn\/duplicates\/1$/);

  await click(partscope, 'PageDown', 'How many rows will the table have');
  await partscope.expectParts(['202608_1_1_1']);
  await partscope.expectAccessible();
  await click(partscope, 'ArrowRight', '(right)');
  await partscope.expectParts(['202608_1_1_1', '202608_2_2_1']);
  await expect(slide(partscope)).not.toContainText('Order 2 is there');
  await click(partscope, 'Space', 'Order 2 is there');
  await click(partscope, 'PageDown', 'Ask for the final answer');

  await click(partscope, 'PageUp', 'Order 2 is there');
  await click(partscope, 'ArrowLeft', '(right)');
  await page.keyboard.press('PageUp');
  await partscope.expectParts(['202608_1_1_1']);
  await click(partscope, 'PageUp', 'has just been paid');

  await page.keyboard.press('Escape');
  await expect(partscope.editor).toBeVisible();
  await expect(page).toHaveURL(/\/#learn\/duplicates\/1$/);
});

test('a link opens a step in Present, with notes and a reset', async ({ partscope, page }) => {
  const notes = page.getByRole('note', { name: 'Speaker notes' });
  await partscope.open('?present#learn/duplicates/2/run');
  await partscope.expectRows(partscope.stage.locator('.row.tone-replaced'), ['2 placed 2026-08-04']);
  await expect(notes).toHaveCount(0);
  await partscope.press('Notes');
  await expect(notes).toContainText('FINAL is a way of reading');
  await page.keyboard.press('n');
  await expect(notes).toHaveCount(0);
  await click(partscope, 'Home', 'One order, written twice');
  await partscope.expectParts(['202608_1_1_1']);
});

test('a talk solves the challenge, and stops at the end of its lesson', async ({ partscope, page }) => {
  await partscope.open('?present#learn/duplicates/6');
  await click(partscope, 'PageDown', 'CREATE TABLE orders_fixed');
  await click(partscope, 'PageDown', 'Solved');
  await click(partscope, 'PageDown', 'now share a partition');
  await expect(page.getByRole('button', { name: 'Forward' })).toBeDisabled();
});

test('the speed control slows a merge', async ({ partscope, page }) => {
  await page.emulateMedia({ reducedMotion: 'no-preference' });
  await partscope.open('?present#learn/duplicates/4');
  await partscope.press('½×');
  await click(partscope, 'PageDown', 'OPTIMIZE TABLE');
  const rate = page.waitForFunction(() => document.querySelector('.row[data-gliding]')?.getAnimations()[0]?.playbackRate);
  await page.keyboard.press('PageDown');
  expect(await (await rate).jsonValue()).toBe(0.5);
});

test('in the sandbox the clicker walks the timeline', async ({ partscope, page }) => {
  await partscope.openSandbox();
  await partscope.run('CREATE TABLE t (n UInt8) ENGINE = MergeTree ORDER BY n; INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)');
  await partscope.expectParts(['all_1_1_0', 'all_2_2_0']);
  await partscope.press('Present');
  await click(partscope, 'PageUp', 'VALUES (1)');
  await partscope.expectParts(['all_1_1_0']);
  await click(partscope, 'PageDown', 'VALUES (2)');
  await partscope.expectParts(['all_1_1_0', 'all_2_2_0']);
  await partscope.expectAccessible();
  await click(partscope, 'Home', 'The start');
  await page.keyboard.press('Escape');
  await expect(partscope.editor).toBeVisible();
});

test('the embed code shows the step in a frame, without the header', async ({ partscope, page }) => {
  await partscope.open('#learn/duplicates/4');
  const code = await partscope.shared('Embed');
  await page.route('**/wiki', (route) => route.fulfill({ contentType: 'text/html', body: code }));
  await page.goto(`${partscope.url}wiki`);
  const frame = page.frameLocator('iframe');
  await expect(frame.getByRole('heading', { name: 'Force the merge' })).toBeVisible();
  await expect(frame.getByRole('navigation', { name: 'Mode' })).toHaveCount(0);
  await frame.getByRole('button', { name: 'Forward' }).click();
  await expect(frame.getByRole('group', { name: 'Slide' })).toContainText('OPTIMIZE TABLE');
  await page.keyboard.press('ArrowRight');
  await expect(frame.locator('.part-name')).toHaveText(['202608_1_2_2']);
});
